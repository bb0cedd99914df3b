//! A rejection holds against the automatic rule, whatever else happens around it.

use serde_json::{Value, json};

use super::scene::*;
use crate::support::Cluster;

fn automatic_once_it_may_apply() -> Value {
    json!({"mode": "PlanOnly", "approval": {"auto": {"upTo": "Sensitive"}}})
}

fn waiting_plan(scene: &Scene) -> Value {
    scene.put("login", &[database("db", "Users")]);
    scene.wait_for_plan("login-1", "PlanOnly")
}

#[test]
fn a_request_to_replan_does_not_lift_a_rejection_that_came_after_it() {
    let scene = Scene::with(automatic_once_it_may_apply());
    let plan = waiting_plan(&scene);
    scene.operator().process.kill();
    scene.annotate("login", REPLAN, "early");
    decide(&scene.admin, &plan, json!({"decision": "Reject"})).unwrap();
    scene.set_rules(json!({"mode": "Apply"}));
    scene.operator().restart();
    scene.wait_unapplied("login", |it| ready(it).0 == "PlanRejected");

    replan(&scene.admin, "login");
    scene.wait_for_phase("login-2", "Applied");
}

#[test]
fn a_rejection_that_cannot_be_proved_still_stops_the_automatic_rule() {
    let cluster = Cluster::start();
    let scene = Scene::on(&cluster, shared_service(), automatic_once_it_may_apply()).running(&[]);
    let plan = waiting_plan(&scene);
    scene.admin.delete("ValidatingAdmissionPolicyBinding", "keenauth-approvals");
    cluster.wait_for_policies();
    let rejection = decide(&scene.admin, &plan, json!({"decision": "Reject"})).unwrap();
    assert_eq!(scene.verdict(&rejection), "PolicyMissing");
    scene.set_rules(json!({"mode": "Apply"}));
    scene.wait_unapplied("login", |it| ready(it).0 == "ApprovalPolicyMissing");

    scene.admin.kubectl(&["apply", "--server-side", "-f", "config/cluster/policies.yaml"]).ok();
    let config = scene.wait_unapplied("login", |it| ready(it).0 == "AwaitingApproval");
    assert_says(&config, "Ready", &["not automatic", &rejection]);
}
