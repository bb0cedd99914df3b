//! Secrets in a connection's `settings`, from the config to the review and back.

use serde_json::{Value, json};

use super::team::*;
use crate::{
    cli::{fixtures::*, hidden::*},
    operator::scene::Scene,
    service::nested_secrets,
    support::Cluster,
};

#[test]
fn a_hidden_value_is_in_no_plan_and_undo_keeps_the_documents() {
    let team = Team::start();
    team.accept(&team.propose([secretive(1)]));
    let plan = team.propose([secretive(2)]);
    for format in ["text", "markdown", "json", "yaml"] {
        assert_hides(&keenauth(&team.viewer, &format!("show {plan} -o {format}")).ok());
    }
    assert_hides(&team.admin.get("KeenauthPlan", &plan).to_string());
    assert_hides(&team.admin.get("KeenauthConfig", "login")["status"].to_string());
    team.accept(&plan);
    assert_hides(&json!(team.operator().audit()).to_string());

    let undo = keenauth(&team.viewer, &format!("undo {plan} -o json")).output();
    let mut expected = secretive(2);
    expected["spec"]["settings"]["token_endpoint"] = "https://sso.example/1".into();
    assert_eq!(
        serde_json::from_str::<Value>(&undo.stdout).unwrap()["resources"],
        json!([expected])
    );
    assert_has(&undo.stderr, "/spec/settings/clientSecret of connection/sso held a hidden value");
}

#[test]
fn a_nested_placeholder_is_asked_for_sent_and_rotated() {
    let team = Team::start();
    let literal = document([with_settings(json!({"client_secret": "x"}))]);
    let refusal = team.author.try_apply(&team.manifest("login", json!({"document": literal})));
    assert_has(&format!("{refusal:?}"), "name: NAME}} in its place");

    let placeholder = &github()["spec"]["client_secret"];
    let sso = with_settings(json!({"client_secret": placeholder, "signers": [placeholder]}));
    team.configure(json!({"document": document([sso])}));
    team.wait("login", "SecretMissing");
    team.supply(json!({"GITHUB_SECRET": "MARKER"}));
    team.accept(&team.waiting_plan());
    keenauth(&team.author, "rotate login connection/sso").ok();
    let plan = team.waiting_plan();
    assert_has(&keenauth(&team.viewer, &format!("show {plan}")).ok(), "2 secrets to rotate");
    team.accept(&plan);
    let applies = team.keenauth.log().into_iter().filter(|it| it["type"] == "config_plan.applied");
    assert_eq!(Vec::from_iter(applies.map(|it| it["secrets_written"].clone())), [2, 2]);
}

#[test]
fn the_operator_asks_for_a_placeholder_that_an_earlier_service_stored_as_data() {
    let (service, environment) = nested_secrets::upgraded();
    let cluster = Cluster::shared();
    let scene = Scene::unconnected(cluster, &service, cluster.namespace("team"), environment);
    scene.connect("production", &scene.proxy.url(), &scene.keenauth.key, json!({}));
    let scene = scene.running(&[]);
    scene.put_spec("login", json!({"document": nested_secrets::nested()}));
    assert_has(&scene.wait("login", "SecretMissing")["status"].to_string(), "needs the key PIN");
}
