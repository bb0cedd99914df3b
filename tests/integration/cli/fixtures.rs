//! Documents, and a folder to run commands in.

use std::{fs, path::Path};

use keenauth::{
    document::{Document, Strictness},
    plan::{self, Changeset, State},
};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Cmd, Environment, temp_dir};

pub fn resource(kind: &str, key: &str, spec: Value) -> Value {
    json!({"kind": kind, "key": key, "spec": spec})
}

pub fn document(resources: impl IntoIterator<Item = Value>) -> Value {
    json!({"resources": Vec::from_iter(resources)})
}

pub fn database(key: &str) -> Value {
    resource(
        "connection",
        key,
        json!({"type": "database", "strategy": "password", "name": "Users"}),
    )
}

/// Its secret is named `GITHUB_SECRET`.
pub fn github() -> Value {
    let secret = json!({"secret_ref": {"source": "env", "name": "GITHUB_SECRET"}});
    let spec =
        json!({"type": "social", "strategy": "github", "name": "GitHub", "client_secret": secret});
    resource("connection", "github", spec)
}

/// A web application with `fields` besides the required ones.
pub fn application(key: &str, fields: Value) -> Value {
    let mut spec = json!({"name": format!("The {key}"), "type": "web"});
    spec.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    resource("application", key, spec)
}

/// Text that gzip can hardly shrink.
pub fn noise(rng: &mut fastrand::Rng, length: usize) -> String {
    (0..length).map(|_| rng.alphanumeric()).collect()
}

/// What takes an environment from `before` to `after`, with prune.
pub fn changes(before: &Value, after: &Value) -> Changeset {
    let state = State::from_export(&before.clone().try_into().unwrap()).unwrap();
    let after = Document::parse(after.clone().try_into().unwrap(), Strictness::Lenient).unwrap();
    Changeset::new(&plan::compute(&after, &state, true), &state, &plan::random_hash())
}

pub fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

pub struct Folder(TempDir);

impl Default for Folder {
    fn default() -> Self {
        Self(temp_dir())
    }
}

impl Folder {
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn json(&self, name: &str, content: &Value) -> &Self {
        self.write(name, format!("{content:#}"))
    }

    /// `keenauth config WORDS` here, with no environment.
    pub fn offline(&self, words: &str) -> Cmd {
        Cmd::new("keenauth").arg("config").args(words.split(' ')).dir(self.path())
    }

    /// The same, pointed at an environment.
    pub fn online(&self, environment: &Environment, words: &str) -> Cmd {
        environment.keenauth(&["config"]).args(words.split(' ')).dir(self.path())
    }
}

/// Free-form data whose names and values one YAML reader or another takes for something else.
pub fn awkward() -> Value {
    let texts = [
        "no",
        "NO",
        "y",
        "on",
        "null",
        "~",
        "",
        " a",
        "a ",
        "0123",
        "0x1f",
        "0o7",
        "1e3",
        "1_000",
        "1.0",
        "12:30",
        "2026-10-12",
        ".inf",
        "<<",
        "=",
        "*a",
        "&a",
        "!a",
        "#a",
        "a #b",
        "a: b",
        "- a",
        "---",
        "a\nb\n",
        "a\r\nb",
        "\t",
        "'\"",
        "\u{85}",
        "\u{2028}",
        "\u{feff}",
        "\u{7f}",
        "é🔑",
    ];
    let mut data: Value = texts.iter().map(|text| (*text, json!(text))).collect();
    data["values"] =
        json!([null, true, 1.5, 1e-7, -3, [], {}, [[1], {"a": null}], "x ".repeat(200)]);
    data
}
