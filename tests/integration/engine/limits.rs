//! One budget spans a config's parts, its inline text and its overrides.

use flate2::Compression;
use keenauth::{
    cluster::{
        assemble::{self, Content, Unusable},
        stored::gzip,
    },
    crd::KeenauthConfigSpec,
    document::{Document, ReadLimits},
};
use serde_json::{Value, json};

const SMALL: ReadLimits = ReadLimits { text_bytes: 64 << 10, values: 1_000 };

fn spec(mut fields: Value) -> KeenauthConfigSpec {
    fields["environmentRef"] = json!({"name": "test"});
    serde_json::from_str(&fields.to_string()).unwrap()
}

fn read(parts: Vec<Content>, limits: ReadLimits) -> Result<Document, Unusable> {
    let references = vec![json!({"configMapRef": {"name": "part"}}); parts.len()];
    assemble::document(&spec(json!({"documentFrom": references})), parts, limits)
}

fn copies(text: &str, count: usize) -> Vec<Content> {
    (0..count).map(|_| Content::Text(text.into())).collect()
}

#[track_caller]
fn assert_too_large(outcome: Result<Document, Unusable>, cause: &str) {
    match outcome {
        Err(Unusable::TooLarge(message)) => assert!(message.contains(cause), "{message}"),
        other => panic!("{:?}", other.map(|document| document.values())),
    }
}

#[test]
fn parts_that_fit_one_by_one_are_too_large_together() {
    let items = |item: &str| vec![item; 200].join(",");
    let parts = [
        (format!(r#"{{"resources":[],"x":[{}]}}"#, items("0")), "1000 values"),
        (format!(r#"{{"resources":[],"x":[{}]}}"#, items("[{}]")), "1000 values"),
        (format!("resources: []\nx: [{}]", items("0")), "1000 values"),
        (format!("resources: []\nx:\n{}", "- a:\n".repeat(100)), "1000 values"),
        (format!("resources: []\n{}", "---\n".repeat(200)), "1000 values"),
        (format!("resources: []\nx: {}", "x".repeat(5_000)), "1000 values"),
        (format!("resources: []\nx: [&a [0, 0], {}]", items("*a")), "aliases expand"),
        (format!("resources: []\n#{}", "x".repeat(10_000)), "64 KiB of text"),
    ];
    for (part, cause) in parts {
        assert!(read(copies(&part, 1), SMALL).is_ok(), "{part}");
        assert_too_large(read(copies(&part, 10), SMALL), cause);
        assert!(read(copies(&part, 10), ReadLimits::FULL).is_ok(), "{part}");
    }
}

#[test]
fn text_that_is_unpacked_decoded_or_repeated_is_charged() {
    let limits = ReadLimits { values: usize::MAX, ..SMALL };
    let padded = format!("resources: []{}", " ".repeat(40_000));
    let packed = || Content::Gzip(gzip(padded.as_bytes(), Compression::fast()));
    assert!(read(vec![packed()], limits).is_ok());
    assert_too_large(read(vec![packed(), packed()], limits), "it unpacks to more than");

    let chinese = format!("\u{feff}resources: []\nx: {}", "登".repeat(30_000));
    let utf_16 = chinese.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_too_large(read(vec![Content::Gzip(utf_16)], limits), "64 KiB of text");

    let repeated = format!("resources: []\nx: [&a {}, *a, *a, *a]", "x".repeat(20_000));
    assert_too_large(read(copies(&repeated, 1), limits), "aliases expand");
}

#[test]
fn inline_text_and_overrides_share_the_budget() {
    let entry = json!({"kind": "api", "key": "a", "spec": {"x": vec![0; 400]}});
    let with = |overrides: usize| {
        let fields =
            json!({"document": {"resources": [entry]}, "overrides": vec![&entry; overrides]});
        assemble::document(&spec(fields), Vec::new(), SMALL)
    };
    assert!(with(1).is_ok());
    assert_too_large(with(2), "spec.overrides: ");
}

#[test]
fn a_document_is_read_with_just_the_values_that_it_reports() {
    let json = json!({"resources": [], "x": [1, null, {"a": "b".repeat(100)}]}).to_string();
    for text in [json.clone(), format!("---\n{json}")] {
        let within = |values| read(copies(&text, 1), ReadLimits { values, ..SMALL });
        let document = within(14).unwrap();
        assert_eq!((document.values(), document.bytes()), (14, json.len()));
        assert_too_large(within(13), "13 values");
    }
}

#[test]
fn a_fault_that_more_room_would_not_mend_is_invalid() {
    for text in ["a: [", "{\"a\"", "a: 1", &"[".repeat(200), "a: 1\n---\na: 2"] {
        assert!(matches!(read(copies(text, 1), SMALL), Err(Unusable::Invalid(_))), "{text}");
    }
}
