//! Files that would take a careless reader gigabytes or hours.

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::Compression;
use keenauth::cluster::stored::gzip;
use serde_json::{Map, Value, json};

use super::fixtures::*;

/// Its exit code, and its standard error. It must end within the harness's patience.
fn run(folder: &Folder, words: &str) -> (Option<i32>, String) {
    let process = folder.offline(words).spawn();
    (process.wait().code(), process.log())
}

#[track_caller]
fn refusal(folder: &Folder, words: &str) -> String {
    let (code, message) = run(folder, words);
    assert!(code == Some(1) && message.len() < 100_000, "{code:?}, {} bytes", message.len());
    message
}

fn fields(count: usize, value: &Value) -> Map<String, Value> {
    (0..count).map(|n| (format!("f{n}"), value.clone())).collect()
}

/// A KeenauthConfig that lists one gzipped ConfigMap as each of its parts.
fn config_of(text: &str, parts: usize) -> Folder {
    let packed = BASE64_STANDARD.encode(gzip(text.as_bytes(), Compression::fast()));
    let map = json!({
        "apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"},
        "binaryData": {"part": packed},
    });
    let config = json!({
        "apiVersion": "config.keenauth.com/v1alpha1", "kind": "KeenauthConfig",
        "spec": {"documentFrom": vec![json!({"configMapRef": {"name": "a"}}); parts]},
    });
    let folder = Folder::default();
    folder.json("map.json", &map).json("config.json", &config);
    folder
}

#[test]
fn small_parts_that_expand_are_refused_as_they_are_read() {
    let zeros = format!(r#"{{"resources":[],"x":[{}0]}}"#, "0,".repeat(3_000_000));
    assert_has(&refusal(&config_of(&zeros, 1), "validate -f ."), "more than 2000000 values");

    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(8));
    let aliases = format!("resources: []\na0: &a0 0\n{}", String::from_iter((1..7).map(level)));
    assert_has(&refusal(&config_of(&aliases, 100), "validate -f ."), "aliases expand");
}

#[test]
fn files_share_one_budget() {
    let folder = Folder::default();
    let part = format!(r#"{{"resources":[],"x":[{}0]}}"#, "0,".repeat(1_100_000));
    folder.write("a.json", &part).write("b.json", &part);
    let message = refusal(&folder, "validate -f .");
    assert_has(&message, "b.json:1:");
    assert_has(&message, "more than 2000000 values");
}

#[test]
fn an_endless_string_is_refused_before_it_is_copied() {
    let (folder, long) = (Folder::default(), "🔑".repeat(13 << 18));
    folder
        .write("a.json", format!(r#"{{"a\\": "\"{long}"}}"#))
        .write("a.yaml", format!("a: '{long}'"));
    for file in ["a.json", "a.yaml"] {
        assert_has(&refusal(&folder, &format!("validate -f {file}")), "longer than 12 MiB");
    }
}

#[test]
fn a_very_long_key_is_neither_compared_nor_repeated() {
    let (folder, key) = (Folder::default(), "k".repeat(400_000));
    let missing = resource("connection", &format!("x{key}x"), json!({}));
    folder.json("a.json", &document([database(&key)])).json("b.json", &json!([missing, missing]));
    folder.json("empty.json", &document([]));
    let message = refusal(&folder, "validate -f a.json --overrides b.json");
    assert_has(&message, "k… to override");
    assert_has(&refusal(&folder, "plan -f a.json --against empty.json"), "longer than 256 bytes");
}

#[test]
fn many_overrides_of_one_resource_are_applied_in_order() {
    let folder = Folder::default();
    let base = resource("role", "a", fields(150_000, &json!("x".repeat(25))).into());
    let overrides = (1..=20_000).map(|n| resource("role", "a", json!({"last": n})));
    folder.json("a.json", &document([base])).json("b.json", &overrides.collect());
    let process = folder.offline("plan -f a.json --overrides b.json --against a.json").spawn();
    assert!(process.wait().success());
    assert_has(&process.stdout(), "last: 20000");
}

#[test]
fn many_parts_are_joined_beside_many_fields() {
    let folder = Folder::default();
    let mut first = fields(100_000, &json!(0));
    first.insert("resources".into(), json!([]));
    folder.json("a.json", &first.into());
    for n in 0..30 {
        folder.write(&format!("b{n}.yaml"), "resources: []\n---\n".repeat(1_000));
    }
    assert_has(&refusal(&folder, "validate -f ."), "has 100000 problems");
}

#[test]
fn placeholders_under_a_long_name_do_not_each_repeat_it() {
    let folder = Folder::default();
    let placeholders = fields(1_000, &github()["spec"]["client_secret"]);
    let role = resource("role", "a", json!({"x".repeat(100_000): placeholders}));
    folder.json("a.json", &document([role])).json("empty.json", &document([]));
    assert_has(&refusal(&folder, "plan -f a.json --against empty.json"), "shorten the names");
}

#[test]
fn many_items_of_one_name_are_not_compared_each_with_each() {
    let folder = Folder::default();
    let api = |permissions: Vec<Value>| {
        document([resource(
            "api",
            "a",
            json!({"name": "A", "identifier": "a", "permissions": permissions}),
        )])
    };
    let described = |n| json!({"name": "read", "description": format!("{n}")});
    let mut after = Vec::from_iter((0..30_000).map(|n| json!({"name": "read", "n": n})));
    after.push(described(30_000));
    folder
        .json("before.json", &api((0..30_000).map(described).collect()))
        .json("after.json", &api(after));
    assert_eq!(run(&folder, "plan -f after.json --against before.json -o markdown").0, Some(0));
}

#[test]
fn a_large_top_level_field_is_in_only_one_part_of_a_manifest() {
    let folder = Folder::default();
    let mut written = document((0..100).map(|n| database(&format!("k{n}"))));
    written["notes"] = noise(&mut fastrand::Rng::with_seed(1), 400_000).into();
    folder.json("a.json", &written);
    let manifest = folder.offline("manifest -f a.json --name a --environment b").ok();
    assert!(manifest.len() < 1 << 20);
    let plan = folder.offline("plan -f - --against a.json -o json").stdin(manifest).json();
    assert_eq!(plan["summary"]["no_op"], 100);
}
