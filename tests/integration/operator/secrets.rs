//! A secret goes from its Secret to an approved apply, and nowhere else.

use keenauth::plan::Digest;
use serde_json::{Value, json};

use super::scene::*;
use crate::support::Action;

/// The secret values in each apply so far.
fn sent(scene: &Scene) -> Vec<Vec<String>> {
    let records = scene.proxy.records().into_iter().filter(|it| it.request.is("POST", "/apply"));
    let values = |body: Value| {
        let secrets = body["secrets"].as_array().into_iter().flatten();
        secrets.map(|it| it["value"].as_str().unwrap().into()).collect()
    };
    records.map(|it| values(it.request.json())).collect()
}

fn settled(rules: Value) -> Scene<'static> {
    let scene = Scene::with(rules);
    scene.supply(json!({"GITHUB": "the-first"}));
    scene.put("login", &[github("GitHub")]);
    scene.settle("login");
    scene
}

#[test]
fn an_approval_waits_for_a_secret_that_is_absent_unlabelled_keyless_or_empty() {
    let scene = Scene::start();
    let unlabelled =
        json!({"kind": "Secret", "metadata": {"name": "login"}, "stringData": {"OTHER": "x"}});
    scene.admin.create(&unlabelled);
    scene.put("login", &[github("GitHub")]);
    scene.wait_for_plan("login-1", "SecretMissing");
    assert_eq!(scene.verdict(&scene.approve("login-1")), "Counted");
    let says = |text| wait_that(&scene.admin, "login", |it| ready(it).1.contains(text));

    let config = says("kubectl label secret login");
    let command = ready(&config).1.split('`').nth(1).unwrap();
    scene.admin.kubectl(&command.split(' ').skip(1).collect::<Vec<_>>()).ok();
    says("has no key GITHUB");
    scene.supply(json!({"GITHUB": " \n"}));
    says("has a value that is empty under GITHUB");
    assert_eq!(scene.applies_sent(), 0);

    scene.supply(json!({"GITHUB": "\u{feff}at-last\r\n"}));
    scene.wait_for_phase("login-1", "Applied");
    assert_eq!(sent(&scene), [["at-last"]]);
}

#[test]
fn a_secret_is_sent_again_only_when_its_value_changes_and_that_is_approved() {
    let scene = settled(json!({"approval": {"auto": {"upTo": "None"}}}));
    scene.put("login", &[github("Sign in with GitHub")]);
    scene.settle("login");

    scene.supply(json!({"GITHUB": "the-second"}));
    let spec = scene.wait_for_plan("login-3", "AwaitingApproval")["spec"].take();
    assert_eq!(
        (&spec["secretWrites"][0]["reason"], &spec["risk"]),
        (&json!("Rotation"), &json!("Sensitive"))
    );
    scene.supply(json!({"GITHUB": "the-third"}));
    scene.wait_for_plan("login-4", "AwaitingApproval");
    assert_eq!(scene.verdict(&scene.approve("login-3")), "PlanClosed");
    scene.settle("login");
    assert_eq!(sent(&scene), [vec!["the-first"], vec![], vec!["the-third"]]);

    let planned = scene.plans_requested();
    scene.admin.patch("Secret", "login", &json!({"metadata": {"labels": {"team": "identity"}}}));
    scene.supply(json!({"GITHUB": "the-third", "OTHER": "unrelated"}));
    scene.admin.delete("Secret", "login");
    scene.set_rules(json!({"driftInterval": "1s"}));
    scene.wait_for_exports(2);
    scene.wait("login", "InSync");
    assert_eq!(scene.plans_requested(), planned);
}

#[test]
fn a_rotation_is_automatic_only_by_its_own_switch() {
    let scene = settled(json!({}));
    scene.set_rules(json!({"approval": {"auto": {"upTo": "Destructive"}}}));
    scene.supply(json!({"GITHUB": "the-second"}));
    scene.wait_for_plan("login-2", "AwaitingApproval");
    scene.set_rules(json!({"approval": {"auto": {"upTo": "None", "rotations": true}}}));
    scene.wait_for_phase("login-2", "Applied");
    assert_eq!(sent(&scene), [["the-first"], ["the-second"]]);
}

#[test]
fn a_secret_that_the_environment_had_is_unverified_until_it_is_rotated() {
    let scene = Scene::holding(&[github("GitHub")], json!({}));
    scene.supply(json!({"GITHUB": "maybe-another"}));
    scene.put("login", &[github("GitHub")]);
    let config = scene.wait("login", "InSync");
    assert_says(
        &config,
        "SecretsUnverified",
        &["connection/github", "kubectl keenauth rotate login"],
    );
    assert_eq!(scene.applies_sent(), 0);

    scene.annotate("login", "config.keenauth.com/rotate", "now");
    scene.settle("login");
    assert!(condition(&scene.admin.get(CONFIG, "login"), "SecretsUnverified").is_null());
    assert_eq!(sent(&scene), [["maybe-another"]]);
}

#[test]
fn a_key_is_never_read_as_a_client_secret_nor_the_other_way_round() {
    let scene = Scene::with(json!({"approval": {"auto": {"upTo": "Destructive"}}}));
    let placeholder = json!({"secret_ref": {"source": "env", "name": "KEENAUTH_SECRET_KEY"}});
    let mut spec = spec(&[with(github("GitHub"), "client_secret", placeholder)]);
    spec["secretsFrom"] = json!([{"secretRef": {"name": "production"}}]);
    scene.put_spec("login", spec);
    assert_says(&scene.wait("login", "SecretMissing"), "Ready", &["labelled for credentials"]);

    // The operator has this variable in its own environment.
    let placeholder = json!({"secret_ref": {"source": "env", "name": "KUBECONFIG"}});
    scene.put("login", &[with(github("GitHub"), "client_secret", placeholder)]);
    scene.wait("login", "SecretMissing");

    let key = json!({"KEENAUTH_SECRET_KEY": scene.keenauth.key});
    put_secret(&scene.admin, "production", "client-secrets", key);
    let config = scene.wait("login", "EnvironmentUnavailable");
    assert_says(&config, "Ready", &["labelled for client-secrets"]);
    assert_eq!(scene.applies_sent(), 0);
}

#[test]
fn a_marker_in_a_secret_in_a_document_or_in_a_reply_is_shown_nowhere() {
    const MARKER: &str = "MARKER-7f3a";
    let scene = Scene::start();
    let inline = with(github("GitHub"), "client_secret", json!(MARKER));
    let refused =
        scene.admin.try_apply(&scene.manifest("inline", spec(std::slice::from_ref(&inline))));
    let mut shown = refused.unwrap_err().message;
    assert!(shown.contains("secret value"), "{shown}");

    let text = document(&[inline]).to_string();
    for (name, text) in
        [("whole", text.as_str()), ("broken", &text[..text.find(MARKER).unwrap() + MARKER.len()])]
    {
        scene.admin.create(
            &json!({"kind": "ConfigMap", "metadata": {"name": name}, "data": {"document": text}}),
        );
        scene.put_spec(name, json!({"documentFrom": [{"configMapRef": {"name": name}}]}));
        shown += &scene.wait(name, "InvalidDocument").to_string();
    }
    scene.put("misspelt", &[with(database("db", "Users"), "clientSecret", json!(MARKER))]);
    shown += &scene.wait("misspelt", "InvalidDocument")["status"].to_string();
    scene.admin.delete(CONFIG, "misspelt");
    assert_eq!(scene.plans_requested(), 0);

    let echo = |call, status| {
        scene.proxy.on_call("POST", call, move || {
            Action::Answer(problem(status, "invalid", &format!("bad secret {MARKER}")))
        });
    };
    scene.supply(json!({"GITHUB": MARKER}));
    echo("/config-plans", 500);
    scene.put("login", &[github("GitHub")]);
    assert_says(&scene.wait("login", "EnvironmentUnavailable"), "Ready", &["bad secret [secret]"]);
    echo("/apply", 422);
    scene.wait_for_plan("login-1", "AwaitingApproval");
    scene.approve("login-1");
    assert_says(&scene.wait("login", "ApplyFailed"), "Ready", &["withheld"]);
    scene.events("Failed");

    for kind in [CONFIG, PLAN, APPROVAL, ENVIRONMENT, "Event"] {
        shown += &Value::from(scene.admin.list(kind)).to_string();
    }
    let operator = scene.operator();
    shown += &[operator.process.log(), operator.process.stdout(), operator.metrics()].concat();
    shown += &scene.reviewer.kubectl(&["keenauth", "show", "login-1"]).ok();
    assert!(!shown.contains(MARKER) && !shown.contains(&scene.keenauth.key), "{shown}");
    let mut carriers = scene.proxy.records();
    carriers.retain(|it| String::from_utf8_lossy(&it.request.body).contains(MARKER));
    assert!(carriers.iter().all(|it| it.request.is("POST", "/apply")));
}

#[test]
fn a_secret_that_was_sent_can_be_rotated_even_if_the_export_leaves_it_out() {
    let scene = Scene::idle(json!({}));
    scene.proxy.on_call("GET", "/config-export", || {
        Action::edit_json(|export| {
            for entry in export["resources"].as_array_mut().unwrap() {
                entry["spec"].as_object_mut().unwrap().remove("client_secret");
            }
        })
    });
    let scene = scene.running(&[]);
    scene.put("login", &[github("GitHub")]);
    for value in ["the-first", "the-second"] {
        scene.supply(json!({"GITHUB": value}));
        scene.settle("login");
    }
    assert_eq!(sent(&scene), [["the-first"], ["the-second"]]);
}

#[test]
fn a_value_that_is_still_encrypted_never_replaces_the_secret() {
    let scene = settled(json!({"approval": {"auto": {"rotations": true}}}));
    scene.supply(json!({"GITHUB": "ENC[AES256_GCM,data:Zm9v,iv:YmFy,tag:YmF6,type:str]"}));
    scene.put("login", &[github("GitHub"), with_key(github("Other"), "other")]);
    assert_says(&scene.wait("login", "SecretMissing"), "Ready", &["still encrypted", "GITHUB"]);
    assert_eq!(sent(&scene).len(), 1);
}

fn with_key(mut resource: Value, key: &str) -> Value {
    resource["key"] = key.into();
    resource
}

#[test]
fn a_hidden_value_is_in_no_refusal_and_in_no_hash_that_could_test_a_guess() {
    let scene = Scene::start();
    let plain = database("plain", "Users");
    let mail = with(database("mail", "Mail"), "settings", json!({"smtp_pass": "guessable"}));
    scene.put("login", &[plain, mail.clone()]);
    scene.settle("login");
    let held = scene.wait("login", "InSync")["status"]["claims"]["held"].take();
    for (key, is_guessed) in [("plain", true), ("mail", false)] {
        let guess = Digest::of_json(&scene.keenauth.spec("connection", key).unwrap());
        assert_eq!(held[format!("connection/{key}")] == guess.hex()[..16], is_guessed, "{key}");
    }

    let quoting = || Action::Answer(problem(422, "validation_failed", "guessable is too weak"));
    scene.proxy.on_call("POST", "/config-plans", quoting);
    scene.put("login", &[with(mail, "name", json!("Post"))]);
    let config = scene.wait("login", "InvalidDocument");
    assert_says(&config, "Ready", &["is too weak"]);
    assert!(
        !format!("{}{}", config["status"], scene.operator().process.log()).contains("guessable")
    );
}
