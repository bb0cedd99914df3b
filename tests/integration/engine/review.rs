//! What a reviewer is told: risk, renames, secrets, and a stored plan that cannot be swapped.

use keenauth::plan::{Changeset, Digest, Record, RecordError, Risk::*, SecretReason};
use serde_json::{Value, json};

use super::{changeset, lenient, state};
use crate::service::fixtures::*;

fn between(
    old: impl IntoIterator<Item = Value>,
    new: impl IntoIterator<Item = Value>,
) -> Changeset {
    changeset(&state(document(old)), &lenient(document(new)))
}

#[test]
#[rustfmt::skip]
fn risk_is_that_of_the_most_dangerous_field() {
    let branding: fn(&str, Value) -> Value = |_, spec| singleton("branding", spec);
    let unknown: fn(&str, Value) -> Value = |key, spec| resource("role", key, spec);
    let grant = |permissions| json!({"api_grants": [{"api": "a", "permissions": permissions}]});
    let cases = [
        (branding, json!({"logo_url": "a"}), json!({"logo_url": "b"}), Low),
        (branding, json!({"logo_url": "a"}), json!({"logo_url": null}), Destructive),
        (connection, json!({}), json!({"name": "New", "display_name": "New"}), Low),
        (connection, json!({}), json!({"name": "New", "strategy": "other"}), Sensitive),
        (connection, json!({}), json!({"field_of_tomorrow": 1}), Sensitive),
        (connection, json!({}), json!({"status": "disabled"}), Destructive),
        (connection, json!({"status": "disabled"}), json!({}), Sensitive),
        (connection, json!({"settings": {"a": 1}}), json!({"settings": {"a": 2}}), Sensitive),
        (connection, json!({"settings": {"a": 1}}), json!({}), Destructive),
        (connection, json!({"client_secret": placeholder("A")}), json!({}), Destructive),
        (application, json!({"redirect_uris": ["a"]}), json!({"redirect_uris": ["b", "a"]}), Sensitive),
        (application, json!({"redirect_uris": ["a"]}), json!({"redirect_uris": ["b"]}), Destructive),
        (application, json!({"redirect_uris": ["a"]}), json!({}), Destructive),
        (application, grant(json!(["p"])), grant(json!(["p", "q"])), Sensitive),
        (application, grant(json!(["p", "q"])), grant(json!(["p"])), Destructive),
        (api, json!({"permissions": [{"name": "p", "description": "a"}]}), json!({"permissions": [{"name": "p", "description": "b"}]}), Sensitive),
        (unknown, json!({"name": "a"}), json!({"name": "b"}), Sensitive),
    ];
    for (make, old, new, risk) in cases {
        let changes = between([make("a", old.clone())], [make("a", new.clone())]);
        assert_eq!((changes.summary().update, changes.risk()), (1, risk), "{old} to {new}");
    }
    assert_eq!(between([], [api("a", json!({}))]).risk(), Sensitive);
}

#[test]
fn a_new_key_for_the_same_resource_looks_like_a_rename() {
    let other = |key, name: &str| connection(key, json!({"name": name, "strategy": name}));
    let changes = between(
        [other("db", "Mail"), other("old", "A")],
        [other("users", "Mail"), other("new", "B")],
    );
    let renames = changes.likely_renames();
    let keys: Vec<_> = renames.iter().map(|(old, new)| (&*old.key, &*new.key)).collect();
    assert_eq!((keys, changes.risk()), (vec![("db", "users")], Destructive));
}

#[test]
fn only_a_secret_that_the_environment_lacks_is_written() {
    let renamed = connection("has", json!({"name": "New", "client_secret": placeholder("OTHER")}));
    let changes = between([confidential("has")], [renamed, confidential("lacks")]);
    let [write] = &changes.secret_writes[..] else { panic!("{changes:?}") };
    let expected = ("lacks", "/spec/client_secret", "SECRET", SecretReason::Required);
    assert_eq!((&*write.key, &*write.pointer, &*write.name, write.reason), expected);
}

#[test]
fn a_stored_plan_is_read_only_under_its_own_digest_and_format() {
    let record = Record {
        name: "login-1".into(),
        config_uid: "uid".into(),
        environment_id: "env".into(),
        prune: false,
        changeset: between([], [api("a", json!({}))]),
    };
    let other = Record { name: "login-2".into(), ..record.clone() };
    assert!(matches!(
        Record::from_bytes(&other.to_bytes(), &record.digest()),
        Err(RecordError::Tampered)
    ));
    let later = br#"{"format":2,"plan":[]}"#;
    assert!(matches!(Record::from_bytes(later, &Digest::of(later)), Err(RecordError::Format(2))));
}
