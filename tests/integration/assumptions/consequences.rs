//! Behind each breakage the operator does what the assumption's row says, and then comes to rest.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::breakages::{BREAKAGES, OTHER_DEFAULT, REVEALED, break_assumption, is_apply};
use crate::{
    operator::scene::*,
    support::{Action, Proxy, wait_until},
};

/// An apply, three to learn of a field that changes, and one to confirm. A loop passes it in seconds.
const MOST_PLANS: usize = 5;

/// Nothing is automatic. The operator's calls pass `scene.proxy`, which a scenario may use for a
/// fault of its own, and then the returned proxy, which has the breakage.
fn broken(name: &str) -> (Scene<'static>, Proxy) {
    let mut scene = Scene::idle(json!({}));
    let breakage = scene.service.proxy();
    break_assumption(name, &breakage, &scene.keenauth);
    scene.proxy = Proxy::to(&breakage.url());
    let rules = json!({"driftInterval": "1s", "approval": {"auto": {"upTo": "None"}}});
    scene.connect("production", &scene.proxy.url(), &scene.keenauth.key, rules);
    (scene.running(&[]), breakage)
}

/// Runs the scenario, and checks that the operator neither loops nor has applied unapproved.
fn behind(name: &str, scenario: impl FnOnce(&Scene)) {
    let (scene, _breakage) = broken(name);
    scenario(&scene);
    scene.wait_for_exports(2);
    let calls = (scene.plans_requested(), scene.applies_sent());
    scene.wait_for_exports(3);
    assert_eq!((scene.plans_requested(), scene.applies_sent()), calls, "plans and applies go on");
    assert!(scene.plans_requested() <= MOST_PLANS, "{} plans", scene.plans_requested());

    let applies = scene.proxy.records().into_iter().filter(|it| is_apply(&it.request));
    let applied_plans = BTreeSet::from_iter(applies.map(|it| it.request.path.clone()));
    assert!(applied_plans.len() <= scene.admin.list(APPROVAL).len(), "an apply had no approval");
}

fn users() -> Value {
    database("db", "Users")
}

/// Puts the config `login`, and returns its first plan once that waits with nothing applied.
fn offer(scene: &Scene, resources: &[Value]) -> Value {
    scene.put("login", resources);
    scene.wait_unapplied("login", |it| ready(it).0 == "AwaitingApproval");
    scene.admin.get(PLAN, "login-1")
}

fn apply(scene: &Scene, resources: &[Value]) -> Value {
    offer(scene, resources);
    scene.settle("login")
}

fn apply_github(scene: &Scene) {
    scene.supply(json!({"GITHUB": "the-first"}));
    apply(scene, &[github("GitHub")]);
}

fn lose_the_reply_to_an_apply(scene: &Scene) {
    offer(scene, &[users()]);
    scene.proxy.fail(1, is_apply, || Action::DropReply);
    scene.approve("login-1");
}

/// Approves a plan, and changes its resource by hand just before the apply arrives.
fn apply_just_after_a_change_by_hand(scene: &Scene) {
    offer(scene, &[users()]);
    let real = scene.keenauth.clone();
    scene.proxy.fail(1, is_apply, move || {
        real.apply(&document(&[database("db", "Emergency")]));
        Action::Pass
    });
    scene.approve("login-1");
}

#[test]
fn every_breakage_is_tried_on_the_operator() {
    let source = include_str!("consequences.rs");
    for (name, _) in BREAKAGES {
        assert!(source.contains(&format!("(\"{name}\"")), "no test here has {name}");
    }
}

#[test]
fn an_export_of_another_form_makes_the_environment_unavailable() {
    let (scene, _breakage) = broken("document-form");
    scene.put("login", &[users()]);
    scene.wait_unplanned("login", |it| ready(it).0 == "EnvironmentUnavailable");
    scene.wait_for_exports(1);
    assert_eq!((scene.plans_requested(), scene.applies_sent()), (0, 0));
}

#[test]
fn an_exports_version_does_not_matter() {
    behind("document-version", |scene| drop(apply(scene, &[users()])));
}

#[test]
fn an_export_that_takes_no_kinds_needs_a_key_that_reads_all() {
    behind("export-kinds", |scene| {
        apply(scene, &[users()]);
        let permissions = ["config:read", "connection:read"];
        let key = scene.service.create_key(&scene.admin.namespace, &permissions);
        put_secret(&scene.admin, "production", "credentials", json!({"KEENAUTH_SECRET_KEY": key}));
        scene.wait("login", "Unauthorized");
    });
}

#[test]
fn a_change_to_a_field_that_exports_leave_out_is_not_found() {
    behind("export-fields", |scene| {
        apply(scene, &[with(users(), "display_name", json!("Staff"))]);
        scene.keenauth.apply(&document(&[with(users(), "display_name", json!("By hand"))]));
        scene.wait_for_exports(2);
        scene.wait("login", "InSync");
    });
}

#[test]
fn a_field_that_changes_by_itself_comes_to_be_ignored() {
    behind("export-stable", |scene| drop(apply(scene, &[users()])));
}

#[test]
fn without_placeholders_in_exports_a_secret_that_was_sent_can_still_be_rotated() {
    behind("export-placeholders", |scene| {
        apply_github(scene);
        scene.supply(json!({"GITHUB": "the-second"}));
        assert_eq!(scene.settle("login")["spec"]["secretWrites"][0]["reason"], "Rotation");
    });
}

#[test]
fn without_an_etag_each_drift_check_downloads_the_export() {
    behind("export-etag", |scene| {
        apply(scene, &[users()]);
        scene.wait_for_exports(2);
        assert!(scene.proxy.records().iter().all(|it| it.status != Some(304)));
    });
}

#[test]
fn without_the_environment_header_two_keys_look_like_two_environments() {
    behind("environment-header", |scene| {
        apply(scene, &[users()]);
        let key = scene.service.create_key(&scene.admin.namespace, &[]);
        scene.connect("again", &scene.proxy.url(), &key, json!({}));
        let [first, second] = ["production", "again"].map(|name| {
            let has_id = |it: &Value| it["status"]["environmentId"].is_string();
            scene.admin.wait_for(ENVIRONMENT, name, has_id)["status"]["environmentId"].take()
        });
        assert_ne!(first, second);
    });
}

#[test]
fn a_kind_of_another_name_is_applied_and_is_never_low_risk() {
    let client =
        |name| json!({"kind": "client", "key": "web", "spec": {"name": name, "type": "web"}});
    behind("kind-names", |scene| {
        apply(scene, &[client("Web")]);
        scene.put("login", &[client("Shop")]);
        assert_ne!(scene.settle("login")["spec"]["risk"], "Low");
    });
}

#[test]
fn the_environments_own_default_is_shown_and_applied() {
    behind("kind-defaults", |scene| {
        apply(scene, &[users()]);
        let shown = scene.reviewer.kubectl(&["keenauth", "show", "login-1"]).ok();
        assert!(shown.contains(OTHER_DEFAULT), "{shown}");
        assert_eq!(scene.keenauth.spec("connection", "db").unwrap()["display_name"], OTHER_DEFAULT);
    });
}

#[test]
fn another_order_of_kinds_costs_one_more_plan_at_most() {
    behind("kind-order", |scene| {
        apply(scene, &[users(), application("web", "Web")]);
        assert!(scene.plans_requested() <= 2);
    });
}

#[test]
fn no_value_is_sent_for_a_placeholder_that_the_environment_takes_for_data() {
    behind("nested-placeholders", |scene| {
        scene.supply(json!({"SMTP": "the-password"}));
        let placeholder = json!({"secret_ref": {"source": "env", "name": "SMTP"}});
        apply(scene, &[with(users(), "settings", json!({"smtp": {"password": placeholder}}))]);
        let applies = scene.proxy.records().into_iter().filter(|it| is_apply(&it.request));
        assert_eq!(Vec::from_iter(applies.map(|it| it.request.json())), [json!({"secrets": []})]);
    });
}

#[test]
fn a_stored_secret_in_a_plans_reply_is_hidden() {
    behind("plan-without-secrets", |scene| {
        apply_github(scene);
        scene.put("login", &[with(github("GitHub"), "client_secret", Value::Null)]);
        scene.settle("login");
        let objects = [PLAN, CONFIG, "Event"].map(|kind| scene.admin.list(kind));
        let process = &scene.operator().process;
        for (place, text) in [
            ("an object", json!(objects).to_string()),
            ("the review", scene.reviewer.kubectl(&["keenauth", "show", "login-2"]).ok()),
            ("the audit lines", process.stdout()),
            ("the log", process.log()),
        ] {
            assert!(!text.contains(REVEALED), "the secret is in {place}");
        }
    });
}

#[test]
fn an_error_of_another_form_shows_only_its_status() {
    behind("error-form", |scene| {
        scene.put("login", &[with(application("web", "Web"), "connections", json!(["absent"]))]);
        let config = scene.wait("login", "InvalidDocument");
        assert_says(&config, "Ready", &["answered 422."]);
    });
}

#[test]
fn without_a_lookup_a_lost_reply_stays_unsettled_and_the_apply_is_not_sent_again() {
    behind("plan-lookup", |scene| {
        lose_the_reply_to_an_apply(scene);
        wait_until("three lookups", || {
            scene.proxy.records().iter().filter(|it| it.status == Some(404)).count() >= 3
        });
        assert_eq!(scene.admin.get(PLAN, "login-1")["status"]["phase"], "Applying");
        assert_eq!(scene.applies_sent(), 1);
    });
}

#[test]
fn an_apply_of_another_form_fails_after_its_plan_was_made() {
    behind("apply-call", |scene| {
        offer(scene, &[users()]);
        scene.approve("login-1");
        scene.wait("login", "ApplyFailed");
    });
}

#[test]
fn an_apply_that_does_not_say_applied_is_looked_up() {
    behind("apply-status", |scene| {
        let plan = apply(scene, &[users()]);
        let id = plan["status"]["id"].as_str().unwrap();
        assert!(scene.proxy.count("GET", id) > 0, "it was recorded as applied without a lookup");
        assert_eq!(scene.applies_sent(), 1);
    });
}

#[test]
fn where_a_lookup_never_says_applied_the_refusal_of_a_second_apply_does() {
    behind("lookup-status", |scene| {
        lose_the_reply_to_an_apply(scene);
        scene.wait_for_phase("login-1", "Applied");
        assert_eq!(scene.applies_sent(), 2);
    });
}

#[test]
fn a_plan_that_could_be_applied_twice_is_looked_up_and_applied_once() {
    behind("apply-once", |scene| {
        lose_the_reply_to_an_apply(scene);
        scene.wait_for_phase("login-1", "Applied");
        assert_eq!(scene.applies_sent(), 1);
    });
}

#[test]
fn a_stale_plan_that_is_not_refused_overwrites_a_change_by_hand() {
    behind("apply-stale", |scene| {
        apply_just_after_a_change_by_hand(scene);
        scene.wait_for_phase("login-1", "Applied");
        assert_eq!(scene.keenauth.spec("connection", "db").unwrap()["name"], "Users");
    });
}

#[test]
fn a_refusal_with_an_unknown_code_is_a_failure() {
    behind("apply-refusals", |scene| {
        apply_just_after_a_change_by_hand(scene);
        scene.wait_for_phase("login-1", "Failed");
        assert_eq!(scene.keenauth.spec("connection", "db").unwrap()["name"], "Emergency");
    });
}

#[test]
fn a_rotation_that_the_environment_refuses_fails() {
    behind("secret-rotation", |scene| {
        apply_github(scene);
        scene.supply(json!({"GITHUB": "the-second"}));
        scene.wait_for_plan("login-2", "AwaitingApproval");
        scene.approve("login-2");
        scene.wait("login", "ApplyFailed");
    });
}
