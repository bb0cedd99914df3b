//! A source of users: a database, a social provider or a company's own identity provider.

use crate::document::table::{Field, Record, Shape};

pub(super) fn table() -> Record {
    let types = Shape::OneOf(&["database", "social", "enterprise"]);
    let settings =
        Shape::FreeForm { max_bytes: Some(32 << 10), max_depth: Some(8), holds_secrets: true };
    Record(vec![
        Field::new("type", types, "The family of provider.").changes("who can sign in"),
        Field::new("strategy", Shape::NAME, "The provider, such as `github`.")
            .changes("who can sign in"),
        Field::new("name", Shape::NAME, "The name that administrators see."),
        Field::new("display_name", Shape::LABEL, "The name on the sign-in button.").or_null(),
        Field::new("status", Shape::OneOf(&["active", "disabled"]), "Whether it can be used.")
            .or("active")
            .changes("who can sign in")
            .destructive_as("disabled", "disables the connection, which locks its users out"),
        Field::new("settings", settings, "The provider's own options.")
            .or_empty()
            .changes("how the provider signs people in"),
        Field::new("client_secret", Shape::Secret, "Where to find the provider's secret.")
            .or_null()
            .changes("the client secret"),
    ])
}
