//! Whatever stops a plan before its apply is sent does stop it, however far behind the operator is.

use serde_json::{Value, json};

use super::scene::*;
use crate::support::{Proxy, wait_until};

/// A scene whose plan `login-1` has this reason, and the proxy on the way to its API server.
fn waiting(rules: Value, reason: &str) -> (Scene<'static>, Proxy) {
    let scene = Scene::idle(rules);
    let api = scene.cluster.proxy();
    let scene = scene.running_through(&api, &[]);
    scene.put("login", &[database("db", "Users")]);
    scene.wait_for_plan("login-1", reason);
    (scene, api)
}

/// Makes a change after the operator has seen the last of two approvals and before it can act on
/// that: once where its watches tell it of the change, and once where they are silent.
fn while_the_operator_is_held_up(change: fn(&Scene), check: fn(&Scene)) {
    for are_watches_silent in [false, true] {
        let (scene, api) = waiting(json!({"approval": {"required": 2}}), "AwaitingApproval");
        scene.approve("login-1");
        assert_stops_at(&scene, "AwaitingApproval", "1 of 2");
        let second = scene.admin.grant(&scene.cluster.user("reviewer-2"), "keenauth-approver");

        // A new approval makes it prove the admission policy, by a dry run of a forged one.
        let proof = api.hold("POST", "/keenauthapprovals");
        decide(&second, &scene.admin.get(PLAN, "login-1"), json!({})).unwrap();
        proof.wait_for_one();
        if are_watches_silent {
            api.streams().stall(|request| request.watches(""));
        }
        change(&scene);
        drop(proof);
        check(&scene);
    }
}

#[track_caller]
fn assert_stops_at(scene: &Scene, reason: &str, text: &str) {
    scene.wait_unapplied("login", |it| ready(it).0 == reason && ready(it).1.contains(text));
}

fn reject(scene: &Scene) {
    let rejection = json!({"decision": "Reject", "comment": "Not today"});
    decide(&scene.reviewer, &scene.admin.get(PLAN, "login-1"), rejection).unwrap();
}

#[track_caller]
fn assert_rejected(scene: &Scene) {
    assert_stops_at(scene, "PlanRejected", "Not today");
    scene.wait_for_phase("login-1", "Rejected");
    wait_until("the rejection's audit record", || {
        let is_it = |it: &Value| {
            it["event"] == "Rejected" && it["approvals"].to_string().contains("Not today")
        };
        scene.operator().audit().iter().any(is_it)
    });
}

fn only_plan(scene: &Scene) {
    scene.set_rules(json!({"mode": "PlanOnly"}));
}

fn suspend(scene: &Scene) {
    scene.admin.patch(CONFIG, "login", &json!({"spec": {"suspend": true}}));
}

#[test]
fn a_rejection_while_the_operator_is_held_up_stops_the_apply_and_is_recorded() {
    while_the_operator_is_held_up(reject, assert_rejected);
}

#[test]
fn plan_only_set_while_the_operator_is_held_up_stops_the_apply() {
    while_the_operator_is_held_up(only_plan, |scene| assert_stops_at(scene, "PlanOnly", ""));
}

#[test]
fn requiring_more_approvals_while_the_operator_is_held_up_stops_the_apply() {
    while_the_operator_is_held_up(
        |scene| scene.set_rules(json!({"approval": {"required": 3}})),
        |scene| assert_stops_at(scene, "AwaitingApproval", "2 of 3"),
    );
}

#[test]
fn a_suspension_while_the_operator_is_held_up_stops_the_apply() {
    while_the_operator_is_held_up(suspend, |scene| assert_stops_at(scene, "Suspended", ""));
}

#[test]
fn deleting_the_approvals_while_the_operator_is_held_up_stops_the_apply() {
    while_the_operator_is_held_up(
        |scene| scene.admin.delete(APPROVAL, ""),
        |scene| assert_stops_at(scene, "AwaitingApproval", "0 of 2"),
    );
}

#[test]
fn a_rejection_that_a_silent_watch_hides_stops_the_apply() {
    let (scene, api) = waiting(json!({"mode": "PlanOnly"}), "PlanOnly");
    assert_eq!(scene.verdict(&scene.approve("login-1")), "Counted");
    api.streams().stall(|request| request.watches("keenauthapprovals"));
    reject(&scene);
    scene.set_rules(json!({"mode": "Apply"}));
    assert_rejected(&scene);
}

#[test]
fn plan_only_that_a_silent_watch_hides_stops_the_apply() {
    let (scene, api) = waiting(json!({}), "AwaitingApproval");
    api.streams().stall(|request| request.watches("keenauthenvironments"));
    only_plan(&scene);
    scene.approve("login-1");
    assert_stops_at(&scene, "PlanOnly", "");
}

#[test]
fn a_suspension_that_a_silent_watch_hides_stops_the_apply() {
    let (scene, api) = waiting(json!({}), "AwaitingApproval");
    api.streams().stall(|request| request.watches("keenauthconfigs"));
    suspend(&scene);
    scene.approve("login-1");
    assert_stops_at(&scene, "Suspended", "");
}

/// It takes most of a minute, which is how long a watch may be silent.
#[test]
fn a_silent_watch_is_noticed_and_work_resumes_once_it_flows() {
    let (scene, api) = waiting(json!({}), "AwaitingApproval");
    api.streams().stall(|request| request.watches("keenauthapprovals"));
    let operator = scene.operator();
    // A new list makes it ready again, so `/readyz` may say so only for a moment.
    wait_until("the silence to be noticed", || {
        let readiness = operator.http.get("/readyz");
        let is_unready = readiness.status == 503 && readiness.text().contains("silent");
        is_unready || operator.process.log().contains("cannot watch")
    });
    api.streams().resume();
    operator.wait_until_ready();
    scene.settle("login");
}
