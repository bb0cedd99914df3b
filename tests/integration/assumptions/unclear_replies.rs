//! The operator and the command line, where a reply does not say what became of a plan or an apply.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{
    bench::Bench,
    breakages::{is_apply, is_lookup, plan_of},
};
use crate::{
    cli::fixtures::assert_has,
    operator::scene::*,
    support::{Action, Cmd, Environment, Proxy, Reply, wait_until},
};

/// The call takes effect, and a gateway answers in its place.
fn gateway(status: u16) -> Action {
    Action::rewrite(move |_| Reply::new(status, "<html>No upstream</html>"))
}

/// Answers each apply with 202 and the plan as it is, and applies nothing.
fn only_accept_applies(proxy: &Proxy, real: &Environment) {
    let real = real.clone();
    proxy.on(move |request| match is_apply(request) {
        true => Action::Answer(Reply::from_json(202, &plan_of(request, &real))),
        false => Action::Pass,
    });
}

fn lookups(proxy: &Proxy) -> usize {
    proxy.records().iter().filter(|it| is_lookup(&it.request)).count()
}

/// Waits until the config says that `count` plans came to nothing, and returns when the next is due.
#[track_caller]
fn next_plan_after(scene: &Scene, count: usize) -> Timestamp {
    let words = format!("{count} plans came to nothing");
    let config = wait_that(&scene.admin, "login", |it| {
        ready(it).1.contains(&words) || scene.plans_requested() > count
    });
    assert_says(&config, "Ready", &[&words]);
    time_in_message(&config)
}

fn assert_counts_as_a_plan_spent(fault: fn() -> Action) {
    let scene = Scene::start();
    scene.proxy.on_call("POST", "/config-plans", fault);
    scene.put("login", &[database("db", "Users")]);
    let (fourth, fifth) = (next_plan_after(&scene, 3), next_plan_after(&scene, 4));
    // The first wait is 4 seconds and the second 8. The message gives whole seconds.
    assert!(fifth.duration_since(fourth) >= SignedDuration::from_secs(7), "{fourth}, {fifth}");
    assert_eq!(scene.keenauth.count("config_plan.created"), 4);
}

#[test]
fn a_plan_whose_connection_is_cut_counts_as_spent() {
    assert_counts_as_a_plan_spent(|| Action::DropReply);
}

#[test]
fn a_plan_whose_reply_ends_early_counts_as_spent() {
    assert_counts_as_a_plan_spent(|| {
        Action::rewrite(|reply| Reply { body: reply.body[..40].into(), ..reply })
    });
}

#[test]
fn a_plan_that_is_answered_502_counts_as_spent() {
    assert_counts_as_a_plan_spent(|| gateway(502));
}

#[test]
fn a_plan_that_is_answered_504_counts_as_spent() {
    assert_counts_as_a_plan_spent(|| gateway(504));
}

fn awaiting_approval() -> Scene<'static> {
    let scene = Scene::start();
    scene.put("login", &[database("db", "Users")]);
    scene.wait_for_plan("login-1", "AwaitingApproval");
    scene
}

#[test]
fn an_apply_that_is_only_accepted_is_looked_up_until_it_is_applied() {
    let scene = awaiting_approval();
    only_accept_applies(&scene.proxy, &scene.keenauth);
    scene.approve("login-1");
    let status = || scene.admin.get(PLAN, "login-1")["status"].take();
    wait_until("three lookups", || lookups(&scene.proxy) >= 3 || status()["phase"] == "Applied");
    assert_ne!(status()["phase"], "Applied");
    assert!(scene.operator().audit().iter().all(|it| it["event"] != "Applied"));

    let path = format!("/v1/config-plans/{}/apply", status()["id"].as_str().unwrap());
    scene.keenauth.http.post(&path, &json!({"secrets": []})).ok();
    scene.wait_for_phase("login-1", "Applied");
    scene.wait("login", "InSync");
    assert_eq!(scene.applies_sent(), 1);
}

#[test]
fn an_apply_that_a_gateway_answers_with_404_is_looked_up_and_ends_applied() {
    let scene = awaiting_approval();
    scene.proxy.on_call("POST", "/apply", || gateway(404));
    scene.approve("login-1");
    let plan = scene.admin.wait_for(PLAN, "login-1", |it| {
        matches!(it["status"]["phase"].as_str(), Some("Applied" | "Failed" | "Superseded"))
    });
    assert_eq!(plan["status"]["phase"], "Applied");
    scene.wait("login", "InSync");
    assert_eq!(scene.applies_sent(), 1);
}

fn config_apply(bench: &Bench) -> Cmd {
    let document = document(&[database("db", "Users")]);
    bench.keenauth("config apply -f - --yes --timeout 3s").stdin(document.to_string())
}

#[test]
fn config_apply_does_not_call_applied_what_was_only_accepted() {
    let bench = Bench::empty();
    only_accept_applies(&bench.proxy, &bench.real);
    let output = config_apply(&bench).output();
    assert!(output.code == Some(1) && !output.stdout.contains("Applied"), "{output:?}");
}

#[test]
fn config_apply_looks_up_an_apply_that_a_gateway_answers_with_404() {
    let bench = Bench::empty();
    bench.proxy.on_call("POST", "/apply", || gateway(404));
    assert_has(&config_apply(&bench).ok(), "Applied");
}

#[test]
fn an_apply_that_is_accepted_with_no_body_and_then_has_an_unknown_status_is_waited_for() {
    let scene = awaiting_approval();
    scene.proxy.on(|request| match request {
        _ if is_apply(request) => Action::rewrite(|_| Reply::new(202, "")),
        _ if is_lookup(request) => Action::edit_json(|plan| plan["status"] = json!("applying")),
        _ => Action::Pass,
    });
    scene.approve("login-1");
    wait_until("two lookups", || lookups(&scene.proxy) >= 2);
    scene.operator().restart();
    let so_far = lookups(&scene.proxy);
    wait_until("two more lookups", || lookups(&scene.proxy) >= so_far + 2);
    scene.proxy.pass_all();
    scene.wait_for_phase("login-1", "Applied");
    assert_eq!(scene.applies_sent(), 1);
}

#[test]
fn a_refusal_of_an_apply_does_not_repeat_a_hidden_value() {
    let mail = with(database("mail", "Mail"), "settings", json!({"smtp_pass": "MARKER"}));
    let quoting = || Action::Answer(problem(422, "smtp_failed", "cannot log in with MARKER"));
    let bench = Bench::empty();
    bench.proxy.on_call("POST", "/apply", quoting);
    let apply = bench.keenauth("config apply -f - --yes");
    let error = apply.stdin(document(std::slice::from_ref(&mail)).to_string()).fails();
    assert!(error.contains("422") && !error.contains("MARKER"), "{error}");

    let scene = Scene::start();
    scene.proxy.on_call("POST", "/apply", quoting);
    scene.put("login", &[mail]);
    scene.wait_for_plan("login-1", "AwaitingApproval");
    scene.approve("login-1");
    let status = scene.wait("login", "ApplyFailed")["status"].to_string();
    assert!(status.contains("422") && !status.contains("MARKER"), "{status}");
}
