//! An environment that is away for a moment, for good, or for as long as it says.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::scene::*;
use crate::support::{Action, Request, wait_until};

fn is_export(request: &Request) -> bool {
    request.is("GET", "/config-export")
}

fn is_plan(request: &Request) -> bool {
    request.is("POST", "/config-plans")
}

fn rules() -> Value {
    json!({"driftInterval": "1s"})
}

/// Brings the config `login` in sync, and waits until the environment's status is written too.
fn settled(scene: Scene<'static>) -> Scene<'static> {
    scene.put("login", &[database("db", "Users")]);
    scene.settle("login");
    scene.admin.wait_for(ENVIRONMENT, "production", |it| ready(it).0 == "Connected");
    scene
}

/// Waits until one of the calls after the first `earlier` has been answered 503.
fn wait_for_a_503(scene: &Scene, earlier: usize) {
    wait_until("a 503", || {
        scene.proxy.records()[earlier..].iter().any(|it| it.status == Some(503))
    });
}

/// Expects work to go on after `remedy` where an export has asked for a day's pause, and again where a plan has.
fn during_a_long_pause(remedy: fn(&Scene)) {
    for hits_export in [true, false] {
        let scene = settled(Scene::with(rules()));
        let is_call = if hits_export { is_export } else { is_plan };
        scene.proxy.fail(1, is_call, || unavailable(Some("86400")));
        if hits_export {
            wait_for_a_503(&scene, 0);
        }
        scene.put("login", &[database("db", "People")]);
        let paused = wait_that(&scene.admin, "login", |it| {
            ready(it).0 == "EnvironmentUnavailable" && ready(it).1.contains("503")
        });
        assert_says_when_it_ends(&paused);
        remedy(&scene);
        scene.settle("login");
    }
}

#[track_caller]
fn assert_says_when_it_ends(paused: &Value) {
    assert_says(paused, "Ready", &["Paused until"]);
    assert!(time_in_message(paused) > Timestamp::now() + SignedDuration::from_mins(10));
}

#[test]
fn a_long_pause_says_when_it_ends_and_a_new_url_lifts_it() {
    during_a_long_pause(|scene| scene.set_rules(json!({"url": scene.service.url()})));
}

#[test]
fn a_new_key_lifts_a_long_pause() {
    during_a_long_pause(|scene| {
        let key = scene.service.create_key(&scene.admin.namespace, &[]);
        put_secret(&scene.admin, "production", "credentials", json!({"KEENAUTH_SECRET_KEY": key}));
    });
}

#[test]
fn asking_to_replan_lifts_a_long_pause() {
    during_a_long_pause(|scene| replan(&scene.admin, "login"));
}

#[test]
fn asking_to_replan_does_not_lift_a_rate_limit() {
    let scene = Scene::with(rules());
    scene.proxy.fail(1, is_plan, || {
        Action::Answer(problem(429, "rate_limited", "slow down").with_header("retry-after", "3600"))
    });
    scene.put("login", &[database("db", "Users")]);
    scene.wait("login", "RateLimited");
    replan(&scene.admin, "login");
    scene.wait_for_exports(2);
    assert_says_when_it_ends(&scene.wait("login", "RateLimited"));
    assert_eq!(scene.plans_requested(), 1);
}

/// `with_fault` is given a function that makes the next export fail.
fn assert_one_failed_export_writes_no_status(with_fault: fn(&Scene, &dyn Fn())) {
    let scene = Scene::idle(rules());
    let api = scene.cluster.proxy();
    let scene = settled(scene.running_through(&api, &[]));
    scene.wait_for_exports(2);
    let earlier = api.records().len();
    for retry_after in [None, Some("1")] {
        let calls = scene.proxy.records().len();
        with_fault(&scene, &|| scene.proxy.fail(1, is_export, move || unavailable(retry_after)));
        wait_for_a_503(&scene, calls);
        scene.wait_for_exports(2);
        let requests = api.records().into_iter().skip(earlier).map(|it| it.request);
        let writes: Vec<_> =
            requests.filter(|it| it.writes_status()).map(|it| it.path.clone()).collect();
        assert!(writes.is_empty(), "with Retry-After {retry_after:?}: {writes:#?}");
    }
}

#[test]
fn one_failed_export_at_a_drift_interval_writes_no_status() {
    assert_one_failed_export_writes_no_status(|_, fail_next_export| fail_next_export());
}

#[test]
fn one_failed_export_after_a_restart_writes_no_status() {
    assert_one_failed_export_writes_no_status(|scene, fail_next_export| {
        scene.operator().process.kill();
        fail_next_export();
        scene.operator().restart();
    });
}

#[test]
fn exports_that_keep_failing_are_reported_until_one_works() {
    let scene = settled(Scene::with(rules()));
    scene.proxy.on_call("GET", "/config-export", || unavailable(None));
    assert_says(&scene.wait("login", "EnvironmentUnavailable"), "Ready", &["503"]);
    scene.admin.wait_for(ENVIRONMENT, "production", |it| ready(it).0 == "EnvironmentUnavailable");
    scene.proxy.pass_all();
    scene.wait("login", "InSync");
}
