//! Placeholders inside a connection's `settings`.

use serde_json::{Value, json};

use super::fixtures::*;
use crate::{
    cli::fixtures::{Folder, assert_has},
    support::{Environment, Service},
};

const POINTERS: [&str; 2] = ["/spec/settings/signers/0", "/spec/settings/smtp/pin"];

fn with_settings(settings: Value) -> Value {
    document([connection("a", json!({"settings": settings}))])
}

pub fn nested() -> Value {
    with_settings(json!({"smtp": {"pin": placeholder("PIN")}, "signers": [placeholder("SIGNER")]}))
}

/// A service on the database in which release 0.1.0 stored [`nested`].
pub fn upgraded() -> (Service, Environment) {
    let service = Service::restore(include_str!("placeholders-as-data.sql"), &"1".repeat(64));
    let environment = Environment::new(&service.url(), "key-of-the-first-release");
    (service, environment)
}

fn required(plan: &Value) -> Vec<&str> {
    items(&plan["warnings"]).iter().map(|warning| text(&warning["pointer"])).collect()
}

/// Applies a document with a value for each secret that its plan asks for.
fn apply(environment: &Environment, document: &Value) {
    let plan = environment.plan(document, false);
    let value = |pointer| with(secret("a", "MARKER"), json!({"pointer": pointer}));
    try_apply(environment, &plan, &Vec::from_iter(required(&plan).into_iter().map(value))).ok();
}

fn sealed(service: &Service) -> String {
    let sql = "SELECT group_concat(hex(sealed)) FROM secrets";
    database(service.data()).query_one(sql, [], |row| row.get(0)).unwrap()
}

#[test]
fn a_nested_secret_is_asked_for_sealed_rotated_and_dropped() {
    let ((service, environment), folder) = (start(), Folder::default());
    let plan = environment.plan(&nested(), false);
    assert_eq!(required(&plan), POINTERS);
    assert_eq!(verdict(&try_apply(&environment, &plan, &[])), "422 secret_required");

    let apply_file = folder.json("a.json", &nested()).online(&environment, "apply -f a.json --yes");
    let apply_file = apply_file.env("PIN", "MARKER-1").env("SIGNER", "MARKER-2");
    assert_has(&apply_file.ok(), "needs its settings.smtp.pin, from PIN");
    assert_eq!(rows(service.data(), "secrets"), 2);
    let (export, first) = (environment.export(), sealed(&service));
    assert_eq!(required(&export), POINTERS);
    assert!(
        !export.to_string().contains("MARKER") && !first.contains(&hex::encode_upper("MARKER"))
    );
    assert_has(&apply_file.ok(), "no changes");

    assert_has(&apply_file.args(["--rotate", "connection/a"]).ok(), "2 secrets to rotate");
    assert_ne!(sealed(&service), first);
    apply(&environment, &with_settings(json!({"smtp": {"pin": placeholder("RENAMED")}})));
    assert_eq!(rows(service.data(), "secrets"), 1);
}

#[test]
fn an_item_that_moves_in_a_list_does_not_inherit_anothers_secret() {
    let (_service, environment) = start();
    apply(&environment, &with_settings(json!({"signers": [placeholder("A"), placeholder("B")]})));
    let plan = environment.plan(&with_settings(json!({"signers": [placeholder("B")]})), false);
    assert_eq!(required(&plan), ["/spec/settings/signers/0"]);
    assert_eq!(verdict(&try_apply(&environment, &plan, &[])), "422 secret_required");
}

#[test]
fn a_placeholder_that_would_be_data_is_refused_with_where_it_belongs() {
    let (_service, environment) = start();
    let metadata = |data| document([application("a", json!({"metadata": data}))]);
    let consent =
        json!({"permissions": [{"name": "p", "consent_text_i18n": {"en": placeholder("A")}}]});
    let belongs = "inside its settings";
    let cases = [
        (metadata(json!({"a": [placeholder("A")]})), belongs),
        (metadata(json!({"client_secret": "x"})), belongs),
        (document([api("a", consent)]), belongs),
        (with_settings(placeholder("A")), belongs),
        (with_settings(json!({"n".repeat(250): placeholder("A")})), "shorten the names"),
        (with_settings(json!({"a": {"secret_ref": "A"}})), "malformed"),
        (with_settings(json!({"a": {"secret_ref": {"name": "A"}}})), "malformed"),
        (with_settings(json!({"a": {"secretRef": {"source": "env", "name": "A"}}})), "malformed"),
        (with_settings(json!({"a": placeholder("A").to_string()})), "malformed"),
    ];
    for (document, advice) in cases {
        let reply = try_plan(&environment, &document);
        assert_eq!(errors(&reply).len(), 1, "{document}: {reply}");
        assert_has(&reply.text(), advice);
    }
    try_plan(&environment, &metadata(json!({"secretRef": {"name": "a"}}))).ok();
}

#[test]
fn a_placeholder_that_an_earlier_release_stored_as_data_is_asked_for() {
    let (service, environment) = upgraded();
    let folder = Folder::default();
    folder.json("a.json", &nested()).json("export.json", &environment.export());
    let offline = folder.offline("plan -f a.json --against export.json -o json").json();
    assert_eq!(required(&offline), POINTERS);
    assert_eq!(required(&environment.plan(&nested(), false)), POINTERS);
    apply(&environment, &nested());
    service.restart();
    let plan = environment.plan(&nested(), false);
    assert_eq!((&plan["summary"]["no_op"], &plan["warnings"]), (&json!(1), &json!([])));
}
