//! Hidden values: covered by the digest, and in nothing that is stored or shown.

use keenauth::{
    cluster::preview,
    plan::{self, Changeset, Record},
    render::Review,
};
use serde_json::{Value, json};

use super::{changeset, lenient, state};
use crate::service::fixtures::*;

fn settings(settings: Value) -> Value {
    document([connection("a", json!({"settings": settings}))])
}

fn between(old: &Value, new: &Value) -> Changeset {
    changeset(&state(settings(old.clone())), &lenient(settings(new.clone())))
}

fn record(changeset: Changeset) -> Record {
    let (name, config_uid, environment_id) = ("a-1".into(), "uid".into(), "env".into());
    Record { name, config_uid, environment_id, prune: true, changeset }
}

/// Free-form data, in which each text under the name `NAME` holds `MARKER`.
fn data(rng: &mut fastrand::Rng, depth: usize, is_secret: bool) -> Value {
    match rng.usize(..if depth == 0 { 3 } else { 7 }) {
        0 => Value::Null,
        1 | 2 if is_secret => format!("MARKER{}", "x".repeat(40 * rng.usize(..3))).into(),
        1 | 2 => rng.u8(..3).into(),
        3 => (0..rng.usize(..3)).map(|_| data(rng, depth - 1, is_secret)).collect(),
        _ => json!({"a": data(rng, depth - 1, is_secret), "NAME": data(rng, depth - 1, true)}),
    }
}

#[test]
fn no_hidden_value_or_hash_is_shown_and_risk_is_what_it_would_be() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let sides = [(); 2].map(|()| json!({"a": data(&mut rng, 3, false)}).to_string());
        let named = |name| {
            sides
                .clone()
                .map(|it| serde_json::from_str::<Value>(&it.replace("NAME", name)).unwrap())
        };
        let ([old, new], [plain_old, plain_new]) = (named("apiKey"), named("b"));
        let changes = between(&old, &new);
        assert_eq!(changes.risk(), between(&plain_old, &plain_new).risk(), "{old} to {new}");

        let stored = record(changes.clone());
        assert!(!String::from_utf8(stored.to_bytes()).unwrap().contains("MARKER"));
        let plan = plan::compute(&lenient(settings(new)), &state(settings(old)), true);
        let shown = json!([
            Review::of(&changes).plain_text(None),
            Review::of(&changes).markdown(),
            preview::of(&changes, &[], 0),
            plan.for_display(),
            stored.for_display(),
            changes.undo(&lenient(settings(json!({})))),
        ])
        .to_string();
        assert!(!shown.contains("MARKER") && !shown.contains("hidden:"), "{shown}");
    }
}

#[test]
fn a_rename_is_recognised_though_its_markers_differ() {
    let defaults = json!({"status": "active", "display_name": null, "client_secret": null});
    let spec = |name| with(defaults.clone(), json!({"name": name, "settings": {"token": "a"}}));
    let named = |key| document([connection(key, spec(key))]);
    assert_eq!(changeset(&state(named("old")), &lenient(named("new"))).likely_renames().len(), 1);
}

#[test]
fn the_digest_covers_a_hidden_value() {
    let digest = |value| record(between(&json!({}), &json!({"password": value}))).digest();
    assert_eq!(digest(json!("1")), digest(json!("1")));
    assert_ne!(digest(json!("1")), digest(json!("2")));
    assert_ne!(digest(json!("1")), digest(json!(1)));
}

#[test]
fn a_value_that_was_stored_in_the_clear_is_hidden_when_it_is_read() {
    let stored = record(between(&json!({"b": "MARKER-1"}), &json!({"b": "MARKER-2"}))).to_bytes();
    let stored = String::from_utf8(stored).unwrap().replace("b\"", "token\"");
    let read = Record::from_bytes(stored.as_bytes(), &plan::Digest::of(stored.as_bytes())).unwrap();
    assert!(!format!("{read:?}").contains("MARKER"), "{read:?}");
    assert!(Review::of(&read.changeset).plain_text(None).contains("token: (hidden)  # changed"));
}

#[test]
fn what_a_placeholder_replaces_in_a_list_is_hidden_and_its_neighbours_are_not() {
    let list = |pin| json!({"users": [{"name": "shown", "pin": pin}, {"token": "MARKER"}]});
    let changes = between(&list(json!("MARKER")), &list(placeholder("PIN")));
    let stored = String::from_utf8(record(changes).to_bytes()).unwrap();
    assert!(!stored.contains("MARKER") && stored.contains("shown"), "{stored}");
}
