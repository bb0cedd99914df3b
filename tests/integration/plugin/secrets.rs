//! Secrets in a connection's `settings`, from the config to the review and back.

use serde_json::{Value, json};

use super::team::*;
use crate::cli::{fixtures::*, hidden::*};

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

    let undo = keenauth(&team.viewer, &format!("undo {plan} -o json")).output();
    let mut expected = secretive(2);
    expected["spec"]["settings"]["token_endpoint"] = "https://sso.example/1".into();
    assert_eq!(
        serde_json::from_str::<Value>(&undo.stdout).unwrap()["resources"],
        json!([expected])
    );
    assert_has(&undo.stderr, "/spec/settings/clientSecret of connection/sso held a hidden value");
}
