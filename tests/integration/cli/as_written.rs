//! Documents as people write them: what is read as it is, and what is refused before it misleads.

use serde_json::json;

use super::fixtures::*;
use crate::support::{Environment, Service};

fn with_metadata(yaml: &str) -> String {
    format!(
        "resources:\n- kind: application\n  key: web\n  spec:\n    name: Web\n    type: web\n    metadata: {yaml}\n"
    )
}

fn inline(yaml: &str) -> String {
    let document = with_metadata(yaml).replace('\n', "\n    ");
    format!(
        "apiVersion: config.keenauth.com/v1alpha1\nkind: KeenauthConfig\nspec:\n  document:\n    {document}"
    )
}

#[test]
fn a_number_that_would_change_is_refused_but_not_in_an_export_or_another_manifest() {
    let folder = Folder::default();
    let validate = |text: String| folder.write("a.yaml", text).offline("validate -f a.yaml");
    for number in
        ["1234567890123.9876543210987", "+15550100", "1.10", "2.0", "0x1F", "1234e56", "-0", ".5"]
    {
        let refusal = validate(with_metadata(&format!("{{id: {number}}}"))).fails();
        assert_has(
            &refusal,
            "a.yaml:7:20: this number would not come back as it is written; quote it",
        );
    }
    folder.write("export.yaml", with_metadata("{id: 1.10}"));
    let others = "---\n{apiVersion: v1, kind: Pod, cpu: 0.50}";
    validate(
        with_metadata("{a: [0, -3, 0.1, 1.0e-7, 0.0000001, 18446744073709551615, '1.10']}")
            + others,
    )
    .ok();
    folder.offline("plan -f a.yaml --against export.yaml").ok();

    let json =
        document([application("web", json!({"metadata": {"a\"1": [1.0, "ID"]}}))]).to_string();
    validate(json.clone()).ok();
    let service = Service::start();
    let environment = service.environment("production");
    for number in ["123456789012345678901", "1.00000000000000000001", "1e-999"] {
        let json = json.replace("\"ID\"", number);
        assert_has(&validate(json.clone()).fails(), "quote it");
        let body = format!("{{\"document\": {json}}}");
        let reply = environment.http.send("POST", "/v1/config-plans", |it| it.body(body)).unwrap();
        assert!(reply.status == 400 && reply.text().contains("quote it"), "{reply}");
    }
}

#[test]
fn what_kubectl_reads_otherwise_is_pointed_out_in_an_inline_document_only() {
    let folder = Folder::default();
    folder.json("none.json", &document([]));
    for data in ["{mode: on}", "{zip: 0123}", "{a: [1_000]}", "{no: Nei}", "{1.10: a}"] {
        folder.write("a.yaml", inline(data)).write("bare.yaml", with_metadata(data));
        let validated = folder.offline("validate -f a.yaml").output().stderr;
        let planned = folder.offline("plan -f a.yaml --against none.json -o markdown").ok();
        for said in [validated, planned] {
            assert_has(&said, "a.yaml:11:");
            assert_has(&said, "kubectl reads a boolean or a number");
        }
        assert_eq!(folder.offline("plan -f bare.yaml --against a.yaml").output().stderr, "");
    }
    folder.write("a.yaml", inline("{'no': 'on', 404: 1.5, a: True, b: 1.2.3, c: 12:30}"));
    assert_eq!(folder.offline("validate -f a.yaml").output().stderr, "");
}

#[test]
fn a_sops_file_is_named_as_one() {
    let folder = Folder::default();
    let (secret, sops) =
        ("'ENC[AES256_GCM,data:a,type:str]'", "\nsops: {mac: a, version: 3.9.0}\n");
    let encrypted_manifest = format!("apiVersion: {secret}\nkind: {secret}");
    for text in [format!("resources: [{{kind: {secret}}}]"), inline("{}"), encrypted_manifest] {
        assert_has(
            &folder.write("a.yaml", text + sops).offline("validate -f a.yaml").fails(),
            "encrypted by SOPS",
        );
    }
    folder.write("a.yaml", format!("apiVersion: v1\nkind: Secret{sops}---\n{}", inline("{}")));
    folder.offline("validate -f a.yaml").ok();
}

#[test]
fn more_than_a_thousand_other_manifests_are_passed_over() {
    let others = "apiVersion: v1\nkind: ConfigMap\n---\n".repeat(1025);
    Folder::default().offline("validate -f -").stdin(others + &inline("{}")).ok();
}

#[test]
fn an_extension_field_holds_anchors_and_is_not_sent() {
    let (service, folder) = (Service::start(), Folder::default());
    let proxy = service.proxy();
    let environment = Environment::new(&proxy.url(), &service.environment("a").key);
    folder.write("a.yaml", format!("x-web: &web {{a: 1}}\n{}", with_metadata("*web")));
    folder.offline("validate -f a.yaml").ok();
    assert_has(&folder.online(&environment, "plan -f a.yaml").ok(), "metadata: {a: 1}");
    assert_eq!(proxy.records()[0].request.json()["document"].get("x-web"), None);
    assert!(!folder.offline("manifest -f a.yaml --name a --environment b").ok().contains("x-web"));
}

#[test]
fn an_offline_plan_fails_on_a_wrong_type_or_a_missing_field() {
    let folder = Folder::default();
    folder.json("none.json", &document([]));
    let plan = |resource| {
        folder.json("a.json", &document([resource])).offline("plan -f a.json --against none.json")
    };
    for (fields, message) in [
        (json!({"redirect_uris": "https://a.example"}), "must be a list, not text"),
        (json!({"grant_types": [1]}), "must be text, not a number"),
        (json!({"metadata": null}), "must be an object, not null"),
        (json!({"api_grants": [{}]}), "/api_grants/0/api: is required"),
    ] {
        assert_has(&plan(application("web", fields)).fails(), message);
    }
    assert_has(&plan(application("web", json!({"type": "robot", "colour": 1}))).ok(), "may refuse");
}

#[test]
fn keys_take_commas_as_kinds_do() {
    let (service, folder) = (Service::start(), Folder::default());
    let environment = service.environment("production");
    let all = document(["a", "b", "c", "d"].map(database));
    environment.apply(&all);
    for keys in ["a,b", "{a,b}", "{a,x},b*"] {
        let export = folder.online(&environment, &format!("export -o json --keys {keys}")).json();
        assert_eq!(export["resources"].as_array().unwrap().len(), 2, "{keys}");
    }
    folder.json("a.json", &all).json("none.json", &document([]));
    assert_has(
        &folder.offline("plan -f a.json --against none.json --key a,b").ok(),
        "Sensitive (2)",
    );
}

#[test]
fn a_new_key_without_prune_gets_the_rename_hint() {
    let (service, folder) = (Service::start(), Folder::default());
    let environment = service.environment("production");
    environment.apply(&document([database("db"), application("other", json!({}))]));
    folder.json("a.json", &document([database("users"), application("web", json!({}))]));
    folder.json("export.json", &environment.export());
    for words in ["plan -f a.json", "plan -f a.json --against export.json", "apply -f a.json --yes"]
    {
        let plan = folder.online(&environment, words).ok();
        assert_has(&plan, "Creating connection/users looks like a rename of connection/db");
        assert_has(&plan, "connection/db stays");
        assert!(!plan.contains("application/other"), "{plan}");
    }
}
