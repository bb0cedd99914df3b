//! Changes made outside Git, and the cost of configs to which nothing happens.

use serde_json::{Value, json};

use super::scene::*;
use crate::support::{Action, Reply, unique, wait_until};

/// Renames the connection `db` after each apply, before the operator has the reply.
fn rename_after_each_apply(scene: &Scene, name: fn() -> String) {
    let direct = scene.keenauth.clone();
    scene.proxy.on_call("POST", "/apply", move || {
        let direct = direct.clone();
        Action::rewrite(move |reply| {
            direct.apply(&document(&[database("db", &name())]));
            reply
        })
    });
}

#[test]
fn drift_becomes_one_plan_that_says_so_and_costs_other_configs_nothing() {
    let rules = json!({"driftInterval": "1s", "approval": {"auto": {"upTo": "Destructive"}}});
    let scene = Scene::with(rules);
    scene.put("login", &[database("db", "Users")]);
    scene.put("apps", &[application("web", "Web")]);
    scene.wait("login", "InSync");
    let (other, planned) = (scene.wait("apps", "InSync"), scene.plans_requested());

    scene.keenauth.apply(&document(&[database("db", "Emergency")]));
    let plan = scene.wait_for_plan("login-2", "AwaitingApproval");
    assert_eq!(plan["spec"]["undoesDrift"], json!(["connection/db"]));
    let config = scene.admin.get(CONFIG, "login");
    assert_says(&config, "Drifted", &["connection/db"]);
    assert_says(&config, "Ready", &["emergency fix"]);
    scene.wait_for_exports(2);
    assert_eq!((scene.plans_requested(), scene.admin.get(CONFIG, "apps")), (planned + 1, other));
    assert_eq!(scene.events("Drifted").len(), 1);

    scene.set_rules(json!({"approval": {"auto": {"drift": true}}}));
    assert!(condition(&scene.wait("login", "InSync"), "Drifted").is_null());
    assert_eq!(scene.keenauth.spec("connection", "db").unwrap()["name"], "Users");
}

#[test]
fn drift_that_is_copied_into_git_needs_no_apply() {
    let scene = Scene::holding(&[database("db", "Users")], json!({"driftInterval": "1s"}));
    scene.put("login", &[database("db", "Users")]);
    scene.wait("login", "InSync");
    scene.keenauth.apply(&document(&[database("db", "Emergency")]));
    scene.wait_for_plan("login-1", "AwaitingApproval");
    scene.put("login", &[database("db", "Emergency")]);
    assert!(condition(&scene.wait("login", "InSync"), "Drifted").is_null());
    scene.wait_for_phase("login-1", "Superseded");
    assert_eq!(scene.applies_sent(), 0);
}

#[test]
fn an_update_that_comes_back_after_its_apply_stops_at_not_converging() {
    let auto = json!({"upTo": "Destructive", "drift": true});
    let rules = json!({"driftInterval": "1s", "approval": {"auto": auto}});
    let scene = Scene::holding(&[database("db", "users")], rules);
    // This environment lowers the case of every name that it stores.
    rename_after_each_apply(&scene, || "users".into());
    scene.put("login", &[database("db", "Users")]);
    assert_says(&scene.wait("login", "NotConverging"), "Ready", &["connection/db", "/spec/name"]);
    scene.operator().restart();
    scene.wait_for_exports(2);
    assert_eq!((scene.plans_requested(), scene.applies_sent()), (2, 1));
    scene.put("login", &[database("db", "users")]);
    scene.wait("login", "InSync");
}

#[test]
fn a_change_by_hand_between_an_apply_and_its_check_is_drift_and_waits_for_a_person() {
    let rules = json!({"approval": {"auto": {"upTo": "Destructive"}}});
    let scene = Scene::holding(&[database("db", "Old")], rules);
    rename_after_each_apply(&scene, || "Emergency".into());
    scene.put("login", &[database("db", "Users")]);
    let plan = scene.wait_for_plan("login-2", "AwaitingApproval");
    assert_eq!(plan["spec"]["undoesDrift"], json!(["connection/db"]));
    assert_says(&scene.admin.get(CONFIG, "login"), "Drifted", &["connection/db"]);
    assert_eq!(scene.applies_sent(), 1);

    scene.proxy.pass_all();
    scene.settle("login");
    assert_eq!(scene.keenauth.spec("connection", "db").unwrap()["name"], "Users");
}

#[test]
fn a_value_that_is_rewritten_differently_each_time_stops_at_not_converging_after_two_applies() {
    let auto = json!({"upTo": "Destructive", "drift": true});
    let rules = json!({"driftInterval": "1s", "approval": {"auto": auto}});
    let scene = Scene::holding(&[database("db", "Old")], rules);
    rename_after_each_apply(&scene, || unique("users"));
    scene.put("login", &[database("db", "Users")]);
    assert_says(&scene.wait("login", "NotConverging"), "Ready", &["connection/db"]);
    scene.wait_for_exports(2);
    assert_eq!(scene.applies_sent(), 2);
}

#[test]
fn a_hundred_settled_configs_cost_one_conditional_export_an_interval_and_nothing_else() {
    let resources: Vec<_> = (0..100).map(|n| application(&format!("app-{n}"), "App")).collect();
    let scene = Scene::idle(json!({"driftInterval": "1s"}));
    scene.keenauth.apply(&document(&resources));
    for (n, resource) in resources.into_iter().enumerate() {
        scene.put(&format!("app-{n}"), &[resource]);
    }
    let api = scene.cluster.proxy();
    let scene = scene.running_through(&api, &[]);
    let is_settled = |it: &Value| ready(it).0 == "InSync";
    wait_until("all to be in sync", || scene.admin.list(CONFIG).iter().all(is_settled));

    let (calls, requests) = (scene.proxy.records().len(), api.records().len());
    let started = std::time::Instant::now();
    scene.wait_for_exports(5);
    scene.operator().restart();
    scene.wait_for_exports(6);
    let calls = scene.proxy.records().split_off(calls);
    assert!(calls.iter().all(|it| it.request.is("GET", "/config-export")));
    assert!(calls.len() as u64 <= started.elapsed().as_secs() + 3, "{} exports", calls.len());
    assert_eq!(calls.iter().filter(|it| it.status == Some(200)).count(), 1);
    let mut writes = api.records().split_off(requests);
    writes.retain(|it| it.request.method != "GET" && !it.request.query.contains("dryRun"));
    assert!(writes.is_empty(), "{} {}", writes[0].request.method, writes[0].request.path);
}

#[test]
fn a_rollback_is_drift_even_if_the_export_lagged_after_the_apply() {
    let colour = |it: &str| [branding(json!({"primary_color": it}))];
    let scene = Scene::holding(&colour("#111111"), json!({"driftInterval": "1s"}));
    scene.put("looks", &colour("#222222"));
    scene.wait("looks", "AwaitingApproval");
    scene.proxy.on_call("GET", "/config-export", || Action::Answer(Reply::new(304, "")));
    scene.settle("looks");
    scene.proxy.pass_all();
    wait_that(&scene.admin, "looks", |it| it["status"]["confirmed"].is_null());
    scene.keenauth.apply(&document(&colour("#111111")));
    assert_says(&scene.wait("looks", "AwaitingApproval"), "Drifted", &["branding.primary_color"]);
}
