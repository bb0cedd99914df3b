//! The operator, where exports change although the configuration does not.

use serde_json::{Value, json};

use super::breakages::{add_changing_field, is_apply, is_export, without_headers};
use crate::{
    operator::scene::*,
    support::{Action, Proxy},
};

/// Where in a connection's spec `last_used_at` appears.
const IN_THE_SPEC: &str = "";
const NESTED: &str = "/settings/provider";

fn connection(key: &str, region: &str) -> Value {
    with(database(key, "Users"), "settings", json!({"provider": {"region": region}}))
}

/// The environment has the connections `db` and `old`. The proxy is in front of the API server.
fn with_changing_field(within: &'static str) -> (Scene<'static>, Proxy) {
    let scene = Scene::idle(json!({"driftInterval": "1s"}));
    scene.keenauth.apply(&document(&[connection("db", "eu"), connection("old", "eu")]));
    scene.proxy.on(move |request| add_changing_field(request, within));
    let api = scene.cluster.proxy();
    (scene.running_through(&api, &[]), api)
}

/// Returns the config once the operator has seen the field change, and could plan to learn of it.
fn once_learnt(scene: &Scene, reason: &str) -> Value {
    scene.wait("login", reason);
    scene.wait_for_exports(3);
    scene.wait("login", reason)
}

fn pass_intervals_and_a_restart(scene: &Scene) {
    scene.wait_for_exports(5);
    scene.operator().restart();
    scene.wait_for_exports(3);
}

fn assert_costs_nothing(within: &'static str) {
    let (scene, api) = with_changing_field(within);
    scene.put("login", &[connection("db", "eu")]);
    once_learnt(&scene, "InSync");
    let (plans, requests) = (scene.plans_requested(), api.records().len());
    pass_intervals_and_a_restart(&scene);
    assert_eq!(scene.plans_requested(), plans, "drift intervals cost plans");
    let later = api.records().split_off(requests);
    assert_eq!(later.iter().filter(|it| it.request.writes_status()).count(), 0, "status writes");
    assert!(condition(&scene.wait("login", "InSync"), "Drifted").is_null());
    assert!(scene.admin.list("Event").iter().all(|it| it["reason"] != "Drifted"));
}

#[test]
fn a_field_that_changes_by_itself_costs_no_plan_and_no_status_write() {
    assert_costs_nothing(IN_THE_SPEC);
}

#[test]
fn a_nested_field_that_changes_by_itself_costs_no_plan_and_no_status_write() {
    assert_costs_nothing(NESTED);
}

fn assert_a_delete_keeps_waiting(within: &'static str) {
    let (scene, _api) = with_changing_field(within);
    scene.put_spec("login", pruning("connection", &[connection("db", "eu")]));
    let config = once_learnt(&scene, "AwaitingApproval");
    let plan = config["status"]["plan"]["name"].as_str().unwrap();
    let plans = scene.plans_requested();
    pass_intervals_and_a_restart(&scene);
    assert_eq!(scene.admin.get(PLAN, plan)["status"]["phase"], "Pending");
    assert_eq!(scene.plans_requested(), plans, "drift intervals cost plans");
    scene.approve(plan);
    scene.wait_for_phase(plan, "Applied");
    assert_eq!(scene.keenauth.spec("connection", "old"), None);
}

#[test]
fn a_field_that_changes_by_itself_does_not_supersede_a_waiting_delete() {
    assert_a_delete_keeps_waiting(IN_THE_SPEC);
}

#[test]
fn a_nested_field_that_changes_by_itself_does_not_supersede_a_waiting_delete() {
    assert_a_delete_keeps_waiting(NESTED);
}

#[test]
fn a_change_by_hand_is_found_beside_a_field_that_changes_by_itself() {
    for within in [IN_THE_SPEC, NESTED] {
        let (scene, _api) = with_changing_field(within);
        scene.put("login", &[connection("db", "eu")]);
        once_learnt(&scene, "InSync");
        scene.keenauth.apply(&document(&[connection("db", "us")]));
        assert_says(&scene.wait("login", "AwaitingApproval"), "Drifted", &["connection/db"]);
        assert_eq!(scene.applies_sent(), 0);
    }
}

/// While a rotation waits, exports lack `Keenauth-Environment` for as long as `meanwhile` takes.
fn assert_a_rotation_keeps_waiting(meanwhile: fn(&Scene)) {
    let scene = Scene::with(json!({"driftInterval": "1s"}));
    scene.supply(json!({"GITHUB": "the-first"}));
    scene.put("login", &[github("GitHub")]);
    scene.settle("login");
    scene.supply(json!({"GITHUB": "the-second"}));
    scene.wait_for_plan("login-2", "AwaitingApproval");

    // Without an ETag too, so that each of these exports is read in full.
    scene.proxy.on(|request| match is_export(request) {
        true => without_headers(request, &["keenauth-environment", "etag"]),
        false => Action::Pass,
    });
    meanwhile(&scene);
    scene.proxy.pass_all();
    scene.wait_for_exports(2);
    let config = scene.admin.get(CONFIG, "login");
    let phase = scene.admin.get(PLAN, "login-2")["status"]["phase"].take();
    assert_eq!((ready(&config).0, phase.as_str()), ("AwaitingApproval", Some("Pending")));

    scene.approve("login-2");
    scene.wait_for_phase("login-2", "Applied");
    let last_apply = scene.proxy.records().into_iter().rfind(|it| is_apply(&it.request)).unwrap();
    assert_eq!(last_apply.request.json()["secrets"][0]["value"], "the-second");
}

#[test]
fn a_rotation_keeps_waiting_while_exports_lack_the_environments_id() {
    assert_a_rotation_keeps_waiting(|scene| scene.wait_for_exports(3));
}

#[test]
fn a_rotation_keeps_waiting_through_a_restart_while_exports_lack_the_environments_id() {
    assert_a_rotation_keeps_waiting(|scene| {
        scene.operator().restart();
        scene.wait_for_exports(3);
    });
}
