//! Failures at the worst moments. Each ends well with no help, and with one apply.

use serde_json::json;

use super::scene::*;
use crate::support::{Action, Reply, Request, wait_until};

fn is_apply(request: &Request) -> bool {
    request.is("POST", "/apply")
}

fn is_applied_status(request: &Request) -> bool {
    request.is("PATCH", "/status") && request.json()[1]["value"]["phase"] == "Applied"
}

#[track_caller]
fn assert_applied_once(scene: &Scene) {
    scene.wait_for_phase("login-1", "Applied");
    scene.wait("login", "InSync");
    assert_eq!((scene.keenauth.count("config_plan.applied"), scene.admin.list(PLAN).len()), (1, 1));
    assert!(scene.operator().audit().iter().any(|it| it["event"] == "Applied"));
}

fn waiting(scene: &Scene) {
    scene.put("login", &[database("db", "Users")]);
    scene.wait_for_plan("login-1", "AwaitingApproval");
}

/// They ask for a short wait, or thirty would take minutes. The simulation has that case.
#[test]
fn thirty_503s_pass_by_themselves() {
    let scene = Scene::idle(json!({}));
    scene.proxy.fail(30, |request| request.method == "POST", || unavailable(Some("0")));
    let scene = scene.running(&[]);
    scene.put("login", &[database("db", "Users")]);
    assert_says(&scene.wait("login", "EnvironmentUnavailable"), "Reconciling", &["503"]);
    scene.settle("login");
    assert_eq!(scene.plans_requested(), 31);
}

#[test]
fn an_apply_whose_request_or_reply_is_lost_is_looked_up_before_it_is_sent_again() {
    for (fault, sent) in
        [((|| Action::DropRequest) as fn() -> Action, 2), (|| Action::DropReply, 1)]
    {
        let scene = Scene::start();
        waiting(&scene);
        scene.proxy.fail(1, is_apply, fault);
        scene.approve("login-1");
        assert_applied_once(&scene);
        assert_eq!(scene.applies_sent(), sent);
    }
}

#[test]
fn an_apply_that_did_not_arrive_passes_every_gate_again() {
    let scene = Scene::start();
    waiting(&scene);
    scene.proxy.fail(1, is_apply, || Action::Hang);
    let approval = scene.approve("login-1");
    wait_until("the apply", || scene.applies_sent() == 1);
    scene.operator().process.kill();
    scene.admin.delete(APPROVAL, &approval);
    scene.operator().restart();
    scene.wait_for_plan("login-1", "AwaitingApproval");
    assert_eq!((scene.applies_sent(), scene.keenauth.count("config_plan.applied")), (1, 0));
}

#[test]
fn the_status_write_after_an_apply_fails_or_the_process_dies_there() {
    for dies in [false, true] {
        let scene = Scene::idle(json!({}));
        let api = scene.cluster.proxy();
        let scene = scene.running_through(&api, &[]);
        waiting(&scene);
        api.fail(
            if dies { 1 } else { 2 },
            is_applied_status,
            if dies { || Action::Hang } else { || Action::DropRequest },
        );
        scene.approve("login-1");
        if dies {
            wait_until("the write", || {
                api.records().iter().any(|it| is_applied_status(&it.request))
            });
            scene.operator().restart();
        }
        assert_applied_once(&scene);
        assert_eq!(scene.applies_sent(), 1);
    }
}

#[test]
fn a_plan_that_the_environment_no_longer_knows_fails_until_someone_asks_again() {
    let scene = Scene::with(json!({"driftInterval": "1s"}));
    waiting(&scene);
    scene.proxy.fail(1, is_apply, || Action::Answer(problem(404, "not_found", "no such plan")));
    scene.approve("login-1");
    assert_says(&scene.wait("login", "ApplyFailed"), "Ready", &["no such plan", "replan"]);
    scene.wait_for_exports(2);
    assert_eq!(
        (scene.admin.get(PLAN, "login-1")["status"]["phase"].take(), scene.plans_requested()),
        (json!("Failed"), 1)
    );
    scene.annotate("login", REPLAN, "1");
    assert_eq!(scene.settle("login")["metadata"]["name"], "login-2");
}

#[test]
fn a_deleted_plan_is_made_again_under_a_new_name() {
    let scene = Scene::start();
    waiting(&scene);
    scene.admin.delete(PLAN, "login-1");
    scene.wait_for_plan("login-2", "AwaitingApproval");
}

#[test]
fn a_config_goes_at_once_when_its_key_and_its_environment_are_gone() {
    let scene = Scene::start();
    waiting(&scene);
    scene.settle("login");
    scene.admin.delete("Secret", "production");
    scene.admin.delete(ENVIRONMENT, "production");
    scene.wait("login", "EnvironmentUnavailable");
    scene.admin.delete(CONFIG, "login");
    assert!(scene.admin.find(CONFIG, "login").is_none());
    assert!(scene.keenauth.spec("connection", "db").is_some());
}

#[test]
fn a_write_that_the_api_server_refuses_is_reported_and_retried_without_piling_up_plans() {
    let scene = Scene::idle(json!({}));
    let api = scene.cluster.proxy();
    api.on_call("POST", "/configmaps", || refusal(403, "exceeded quota"));
    let scene = scene.running_through(&api, &[]);
    // Too large for one object, even gzipped.
    let mut random = fastrand::Rng::with_seed(1);
    let mut uri = |_| {
        format!(
            "https://example.com/{}",
            String::from_iter((0..150).map(|_| random.alphanumeric()))
        )
    };
    let app = |n| {
        with(
            application(&format!("app-{n}"), "App"),
            "redirect_uris",
            (0..10).map(&mut uri).collect(),
        )
    };
    scene.put("login", &Vec::from_iter((0..150).map(app)));
    assert_says(&scene.wait("login", "WriteRefused"), "Stalled", &["exceeded quota"]);
    wait_until("three tries", || api.count("POST", "/configmaps") >= 3);
    api.pass_all();
    scene.settle("login");
    assert_eq!((scene.plans_requested(), scene.admin.list(PLAN).len()), (1, 1));
}

#[test]
fn a_plan_whose_status_is_refused_is_kept_and_applied_once_that_ends() {
    let is_plan_status =
        |request: &Request| request.writes_status() && request.path.contains("/keenauthplans/");
    let scene = Scene::idle(json!({}));
    let api = scene.cluster.proxy();
    api.fail(usize::MAX, is_plan_status, || refusal(422, "a rule forbids it"));
    let scene = scene.running_through(&api, &[]);
    scene.put("login", &[database("db", "Users")]);
    assert_says(&scene.wait("login", "WriteRefused"), "Stalled", &["a rule forbids it"]);
    wait_until("four tries", || {
        api.records().iter().filter(|it| is_plan_status(&it.request)).count() >= 4
    });
    let made = || (api.count("POST", "/keenauthplans"), scene.plans_requested());
    assert_eq!(made(), (1, 1), "KeenauthPlans created, and plans requested");

    api.pass_all();
    assert_eq!(scene.settle("login")["metadata"]["name"], "login-1");
    assert_eq!(made(), (1, 1), "KeenauthPlans created, and plans requested");
}

#[test]
fn a_malformed_object_affects_only_itself() {
    let scene = Scene::idle(json!({}));
    let mut deep = json!(1);
    (0..200).for_each(|_| deep = json!([deep]));
    let settings = with(database("db", "Deep"), "settings", json!({"deep": deep}));
    let deep = scene.manifest("deep", spec(&[settings])).to_string();
    scene.admin.kubectl(&["create", "-f", "-"]).stdin(deep).ok();
    scene.put_spec("shapeless", json!({"document": {"resources": {"kind": 7}}}));
    let scene = scene.running(&[]);
    waiting(&scene);
    scene.wait("shapeless", "InvalidDocument");
    let reason = ["get", "keenauthconfig", "deep", "-o", "jsonpath={.status.conditions[0].reason}"];
    wait_until("the deep one to be refused", || {
        scene.admin.kubectl(&reason).ok() == "InvalidDocument"
    });
}

#[test]
fn a_gateways_404_is_not_taken_for_the_fate_of_a_plan() {
    let scene = Scene::start();
    waiting(&scene);
    scene.proxy.on(|request| match request.method.as_str() {
        "POST" => Action::DropReply,
        _ => Action::Answer(Reply::new(404, "no route")),
    });
    scene.approve("login-1");
    wait_that(&scene.admin, "login", |it| ready(it).1.contains("answered 404"));
    assert_eq!(scene.operator().audit()[1]["event"], "Unconfirmed");
    scene.proxy.pass_all();
    assert_applied_once(&scene);
}

#[test]
fn a_refused_write_of_an_approvals_status_holds_up_no_plan() {
    let scene = Scene::idle(json!({}));
    let api = scene.cluster.proxy();
    api.on(|request| match request.writes_status() && request.path.contains("keenauthapprovals") {
        true => refusal(403, "denied by a policy"),
        false => Action::Pass,
    });
    let scene = scene.running_through(&api, &[]);
    for name in ["Users", "People"] {
        scene.put("login", &[database("db", name)]);
        scene.settle("login");
        assert_eq!(scene.keenauth.spec("connection", "db").unwrap()["name"], name);
    }
}
