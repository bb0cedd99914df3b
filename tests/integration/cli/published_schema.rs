//! `keenauth config validate --schema`.

use serde_json::{Value, json};

use super::fixtures::*;
use crate::support::{Proxy, Reply, Service};

/// It knows a kind that our tables lack, and has one alternative for each kind.
fn schema() -> Value {
    let spec = json!({"additionalProperties": false, "properties": {
        "name": {"pattern": "^[a-z]+$"},
        "level": {"enum": ["low"]},
    }});
    let kinds =
        [json!({"kind": {"const": "api"}}), json!({"kind": {"const": "role"}, "spec": spec})];
    let entry = json!({"oneOf": kinds.map(|kind| json!({"properties": kind}))});
    json!({"properties": {"resources": {"items": entry}}})
}

fn role(spec: &str) -> String {
    format!("resources:\n- kind: role\n  key: a\n  spec:\n    {spec}\n")
}

#[test]
fn the_schema_judges_instead_of_our_tables_and_no_error_quotes_a_value() {
    let folder = Folder::default();
    folder.json("schema.json", &schema());
    let validate =
        |spec| folder.write("a.yaml", role(spec)).offline("validate -f . --schema schema.json");
    assert_has(&validate("name: admin").ok(), "valid: 1 resource");
    for spec in ["name: MARKER", "level: MARKER", "colour: MARKER", "client_secret: MARKER"] {
        let refusal = validate(spec).fails();
        assert_has(&refusal, "a.yaml:5:5: role/a /resources/0/spec/");
        assert!(!refusal.contains("MARKER"), "{refusal}");
    }
    let refusal = folder
        .write("a.yaml", role("{}").replace("role", "x"))
        .offline("validate -f a.yaml --schema schema.json")
        .fails();
    assert_has(&refusal, "a.yaml:2:3:");
    assert_has(&folder.offline("validate -f a.yaml --schema a.yaml").fails(), "not a JSON Schema");
}

#[test]
fn only_the_url_that_is_given_is_fetched() {
    let (service, folder) = (Service::start(), Folder::default());
    folder.json("a.json", &document([github()]));
    let validate = |schema: &str| folder.offline(&format!("validate -f a.json --schema {schema}"));
    let published = service.proxy();
    let url = format!("{}/config/schema/v1.json", published.url());
    validate(&url).ok();
    assert_has(&validate(&format!("{}/none", service.url())).fails(), "answered 404");
    assert_has(&validate(&url.replace("http", "ftp")).fails(), "https, or http to loopback");

    folder.json("schema.json", &json!({"$ref": url}));
    assert_has(&validate("schema.json").fails(), "nothing else is fetched");
    let moved = Proxy::answering(move |_| Reply::new(302, "").with_header("location", &url));
    assert_has(&validate(&moved.url()).fails(), "a redirect, which is not followed");
    assert_eq!(published.records().len(), 1);
}
