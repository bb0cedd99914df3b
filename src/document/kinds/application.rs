//! A client that signs people in or asks for tokens.

use crate::document::{
    Kind,
    table::{Field, Record, Shape},
};

pub(super) fn table() -> Record {
    let types = Shape::OneOf(&["spa", "web", "native", "machine"]);
    let metadata = Shape::FreeForm { max_bytes: None, max_depth: None, holds_secrets: false };
    let connections = Shape::set_of(Shape::Reference(Kind::Connection), 1000);
    let grant = Shape::Record(Record(vec![
        Field::new("api", Shape::Reference(Kind::Api), "The API."),
        Field::new("permissions", Shape::set_of(Shape::Permission, 1000), "Which of the API's.")
            .or_empty(),
    ]));
    Record(vec![
        Field::new("name", Shape::NAME, "The name on consent pages."),
        Field::new("type", types, "The kind of client.").changes("how the client proves itself"),
        Field::new("redirect_uris", Shape::set_of(Shape::URL, 50), "Where a sign-in may return.")
            .or_empty()
            .changes("where tokens go"),
        Field::new("allowed_web_origins", Shape::set_of(Shape::URL, 20), "Sites that may call.")
            .or_empty()
            .changes("which sites can ask for tokens"),
        Field::new("grant_types", Shape::set_of(Shape::NAME, 20), "The OAuth flows it may use.")
            .or_empty()
            .changes("how tokens are obtained"),
        Field::new("jwks", Shape::object_up_to(16 << 10), "Its public keys, as a JWK Set.")
            .or_null()
            .changes("which keys are trusted"),
        Field::new("metadata", metadata, "Your own data about it.")
            .or_empty()
            .changes("data that other systems may act on"),
        Field::new("connections", connections, "The connections that it offers.")
            .or_empty()
            .changes("who can sign in"),
        Field::new("api_grants", Shape::set_of(grant, 1000), "The APIs that it may call.")
            .or_empty()
            .changes("what its tokens allow"),
    ])
}
