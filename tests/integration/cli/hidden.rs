//! What looks like a secret is printed by `export` and by nothing else.

use serde_json::{Value, json};

use super::fixtures::*;
use crate::support::{Action, Environment, Proxy, Reply, Service};

pub fn with_settings(settings: Value) -> Value {
    let spec = json!({"type": "social", "strategy": "oidc", "name": "SSO", "settings": settings});
    resource("connection", "sso", spec)
}

/// Every hidden value in it holds `MARKER` or `7391546`.
pub fn secretive(version: u32) -> Value {
    let text = format!("MARKER-{version}");
    with_settings(json!({
        "clientSecret": text,
        "smtp": {"smtp_pass": 73_915_460 + version},
        "credentials": [{"value": text}],
        "signer": format!("-----BEGIN PRIVATE KEY-----\n{text}\n-----END PRIVATE KEY-----\n"),
        "token_endpoint": format!("https://sso.example/{version}"),
    }))
}

#[track_caller]
pub fn assert_hides(text: &str) {
    assert!(["MARKER", "7391546", "hidden:"].iter().all(|it| !text.contains(it)), "{text}");
    assert_has(text, "(hidden)");
}

#[test]
fn no_plan_shows_a_hidden_value_of_the_document_or_of_the_environment() {
    let (service, folder) = (Service::start(), Folder::default());
    let environment = service.environment("production");
    environment.apply(&document([secretive(1)]));
    folder.json("export.json", &environment.export());
    let mut renamed = secretive(2);
    renamed["key"] = "other".into();
    for resource in [secretive(2), with_settings(json!({})), renamed] {
        folder.json("a.json", &document([resource]));
        for format in ["text", "markdown", "json"] {
            for against in ["", " --against export.json"] {
                let words = format!("plan -f a.json --prune -o {format}{against}");
                let plan = folder.online(&environment, &words).ok();
                assert_hides(&plan);
                assert_has(&plan, "https://sso.example/");
            }
        }
    }
    folder.json("a.json", &document([secretive(2)]));
    let applied = folder.online(&environment, "apply -f a.json --yes").ok();
    assert_hides(&applied);
    assert_has(&applied, "~ settings.clientSecret: (hidden)  # changed");
    assert!(!format!("{:?}{}", environment.log(), service.process.log()).contains("MARKER"));

    let export = folder.online(&environment, "export").output();
    assert_has(&export.stdout, "MARKER-2");
    assert_has(&export.stderr, "connection/sso /spec/settings/credentials/0/value");
    assert!(!export.stderr.contains("MARKER"), "{export:?}");
}

#[test]
fn a_stored_secret_in_a_reply_is_hidden() {
    let (service, folder) = (Service::start(), Folder::default());
    let proxy = service.proxy();
    let environment = Environment::new(&proxy.url(), &service.environment("production").key);
    environment.apply(&document([with_settings(json!({}))]));
    proxy.on(|request| match request.is("POST", "/config-plans") {
        false => Action::Pass,
        true => Action::edit_json(|plan| {
            let after = &github()["spec"]["client_secret"];
            plan["changes"][0]["fields"] = json!([
                {"pointer": "/spec/client_secret", "op": "replace", "before": "MARKER", "after": null},
                {"pointer": "/spec/settings/pin", "op": "replace", "before": "MARKER", "after": after},
            ]);
        }),
    });
    folder.json("a.json", &document([with_settings(json!({"a": 1}))]));
    for format in ["text", "json"] {
        assert_hides(&folder.online(&environment, &format!("plan -f a.json -o {format}")).ok());
    }
}

#[test]
fn an_environments_error_does_not_repeat_a_hidden_value() {
    let error = json!({"code": "invalid", "pointer": "/document", "message": "MARKER-1 is weak"});
    let proxy = Proxy::answering(move |_| Reply::from_json(422, &json!({"errors": [error]})));
    let folder = Folder::default();
    folder.json("a.json", &document([secretive(1)]));
    assert_hides(&folder.online(&Environment::new(&proxy.url(), "key"), "plan -f a.json").fails());
}

#[test]
fn a_document_cannot_hide_an_ordinary_value() {
    let uris = [
        "⟦hidden:https://one.example⟧",
        "https://two.example/#-----BEGIN PRIVATE KEY-----MARKER-----END PRIVATE KEY-----",
        "https://good.example--BEGIN PRIVATE KEY--@three.example/",
        "https://good.example--BEGIN @four.example/ PRIVATE KEY--END PRIVATE KEY--",
    ];
    let folder = Folder::default();
    folder.json("a.json", &document([application("web", json!({"redirect_uris": uris}))]));
    let plan =
        folder.json("none.json", &document([])).offline("plan -f a.json --against none.json").ok();
    for shown in ["https://one.example", "@three.example", "@four.example"] {
        assert_has(&plan, shown);
    }
    assert_has(&plan, "\"https://two.example/#\" (hidden)");
}
