//! The engine's rules and properties, and the API client. The rules that the planning API
//! specifies are in `service::specification`.

mod client;
mod documents;
mod hidden;
mod limits;
mod properties;
mod review;
pub mod strategies;

use keenauth::{
    document::{Document, Strictness, Value},
    plan::{self, Changeset, Digest, State},
};

fn value(json: serde_json::Value) -> Value {
    json.try_into().unwrap()
}

pub fn lenient(json: serde_json::Value) -> Document {
    Document::parse(value(json), Strictness::Lenient).unwrap()
}

/// The state of an environment whose export is this.
fn state(export: serde_json::Value) -> State {
    State::from_export(&value(export)).unwrap()
}

/// The changes that turn `state` into `document`, with prune.
fn changeset(state: &State, document: &Document) -> Changeset {
    Changeset::new(&plan::compute(document, state, true), state, &|text| {
        Digest::of(text.as_bytes()).hex().into()
    })
}
