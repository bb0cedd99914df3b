//! Bodies that could exhaust or confuse a parser.

use std::{io::Write, thread};

use serde_json::{Value, json};

use super::{
    fixtures::*,
    wire::{SMALL_REQUEST, Wire},
};

const MEMORY: u64 = 256 << 20;

#[test]
fn a_1_gib_body_is_refused_whether_or_not_it_says_its_length() {
    let (service, environment) = start();
    let mebibyte = " ".repeat(1 << 20);
    let framings = [
        (format!("Content-Length: {}", 1 << 30), mebibyte.clone()),
        ("Transfer-Encoding: chunked".into(), format!("100000\r\n{mebibyte}\r\n")),
    ];
    for (framing, piece) in framings {
        let wire = Wire::begin(&environment, &framing);
        let mut upload = wire.0.try_clone().unwrap();
        // The service may hang up before the end.
        let sender =
            thread::spawn(move || (0..1024).all(|_| upload.write_all(piece.as_bytes()).is_ok()));
        let reply = wire.rest();
        assert!(
            reply.starts_with("HTTP/1.1 413") && reply.contains("payload_too_large"),
            "{reply}"
        );
        sender.join().unwrap();
    }
    assert!(service.process.peak_rss() < MEMORY);
}

#[test]
fn malformed_json_is_refused_with_its_cause() {
    let (service, environment) = start();
    let apply = apply_path(&environment.plan(&document([]), false));
    let cases: [(Vec<u8>, &str); 9] = [
        ("[".repeat(100_000).into(), "nested deeper than 100 levels"),
        (r#"{"document":"#.repeat(100_000).into(), "nested deeper than 100 levels"),
        (r#"{"prune": false, "prune": true}"#.into(), "the key \"prune\" is repeated"),
        (r#"{"document": {"a": [{"b": 1, "\u0062": 2}]}}"#.into(), "the key \"b\" is repeated"),
        (b"{\"document\": \"Zo\xeb\"}".into(), "not UTF-8 at byte 16"),
        (r#"{"document": "\ud800"}"#.into(), "not valid JSON"),
        (r#"{"document": 1e999}"#.into(), "number out of range"),
        (
            format!("{SMALL_REQUEST}{SMALL_REQUEST}").into(),
            "trailing characters at line 1 column 30",
        ),
        ("document:\n  resources: []\n".into(), "at line 1 column 1"),
    ];
    for (body, cause) in cases {
        for path in [PLANS, &apply] {
            let reply = post_bytes(&environment, path, body.clone());
            assert_eq!(verdict(&reply), "400 malformed_request");
            assert!(text(&reply.json()["message"]).contains(cause), "{reply}");
        }
    }
    assert_eq!(post_bytes(&environment, PLANS, format!("\u{feff}{SMALL_REQUEST}\r\n")).status, 201);
    assert!(service.process.peak_rss() < MEMORY);
}

#[test]
fn one_long_name_does_not_multiply_the_reply() {
    let (_service, environment) = start();
    let under_long_name = |value: Value| {
        let members: Value = (0..1000).map(|n| (n.to_string(), value.clone())).collect();
        document([application("a", json!({"metadata": {"x".repeat(100_000): members}}))])
    };
    environment.apply(&under_long_name(json!(1)));
    let plan = try_plan(&environment, &under_long_name(json!(2)));
    assert_eq!(plan.ok()["summary"]["update"], 1);
    assert!(plan.body.len() < 300_000);

    let refusal = try_plan(&environment, &under_long_name(json!({"client_secret": "s"})));
    assert_eq!(errors(&refusal)[0], "secret_value /document/resources/0/spec/metadata");
    assert!(refusal.body.len() < 30_000);
}

#[test]
fn millions_of_tiny_values_are_refused_while_they_are_parsed() {
    let (service, environment) = start();
    let body =
        format!(r#"{{"document":{{"resources":[],"x":[{}0]}}}}"#, "[[0]],".repeat(1_800_000));
    assert_eq!(verdict(&post_bytes(&environment, PLANS, body)), "413 config_document_too_large");
    assert!(service.process.peak_rss() < MEMORY);
}

#[test]
fn misspelt_grants_of_many_long_permissions_each_get_their_suggestion() {
    let (_service, environment) = start();
    let name = |n: usize| format!("{n:04}{}", "x".repeat(250));
    let permissions = Vec::from_iter((0..1_000).map(|n| json!({"name": name(n)})));
    let misspelt = Vec::from_iter((0..100).map(|n| name(n) + "y"));
    let resources = [
        api("a", json!({"permissions": permissions})),
        application("b", json!({"api_grants": [{"api": "a", "permissions": misspelt}]})),
    ];
    let reply = try_plan(&environment, &document(resources)).json();
    assert_eq!(items(&reply["errors"]).len(), 100);
    for (n, error) in items(&reply["errors"]).iter().enumerate() {
        assert!(text(&error["message"]).ends_with(&format!("did you mean `{}`?", name(n))));
    }
}

#[test]
fn a_long_api_key_is_not_looked_up_for_each_permission() {
    let (_service, environment) = start();
    let grant = json!({"api": "x".repeat(5 << 20), "permissions": vec!["read"; 150_000]});
    let resources = [application("a", json!({"api_grants": [grant]}))];
    assert_eq!(verdict(&try_plan(&environment, &document(resources))), "422 validation_failed");
}
