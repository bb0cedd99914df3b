//! No config and no namespace can use up the plans of an environment that others share.

use std::time::Instant;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::scene::*;
use crate::support::{Cluster, wait_for_ok};

#[test]
fn deleting_and_creating_a_config_again_and_again_is_paced_as_edits_are() {
    let scene = Scene::start();
    let started = Instant::now();
    for round in 1..=10 {
        scene.put("login", &[database("db", &format!("Round {round}"))]);
        wait_that(&scene.admin, "login", |_| true);
        scene.admin.delete(CONFIG, "login");
    }
    scene.put("login", &[database("db", "The last")]);
    let plan = scene.wait("login", "AwaitingApproval")["status"]["plan"].take();
    assert!(plan.to_string().contains("The last"));
    let (plans, seconds) = (scene.plans_requested() as u64, started.elapsed().as_secs());
    assert!(plans <= 4 + seconds / 4, "{plans} plans in {seconds} s");
}

/// Waits until `planned` configs await approval and `limited` others wait for their namespace's
/// share, and returns the two groups.
#[track_caller]
fn wait_for_share(scene: &Scene, planned: usize, limited: usize) -> (Vec<Value>, Vec<Value>) {
    wait_for_ok("the namespace to have its share of plans", || {
        let (waiting, mut others): (Vec<_>, Vec<_>) =
            scene.admin.list(CONFIG).into_iter().partition(|it| ready(it).0 == "AwaitingApproval");
        others.retain(|it| ready(it).0 == "RateLimited" && ready(it).1.contains("share"));
        match (waiting.len(), others.len()) {
            counts if counts == (planned, limited) => Ok((waiting, others)),
            (planned, limited) => Err(format!("{planned} have a plan and {limited} are limited")),
        }
    })
}

/// An environment with a tier allows 100 open plans.
#[test]
fn each_of_two_namespaces_gets_half_of_the_open_plans_and_an_apply_frees_one() {
    let (cluster, service) = (Cluster::shared(), shared_service());
    let (admin, shop) = (cluster.namespace("team"), cluster.namespace("shop"));
    let keenauth = service.environment_with(&admin.namespace, &["--tier", "enterprise"]);
    let scene = Scene::unconnected(cluster, service, admin, keenauth);
    let rules = json!({"allowedNamespaces": [{"name": shop.namespace}]});
    scene.connect("production", &scene.proxy.url(), &scene.keenauth.key, rules);
    for n in 0..60 {
        scene.put(&format!("app-{n}"), &[application(&format!("app-{n}"), "App")]);
    }
    let scene = scene.running(&[&shop]);
    let (planned, limited) = wait_for_share(&scene, 50, 10);
    assert!(limited.iter().all(|config| time_in_message(config) > Timestamp::now()));
    assert_eq!(scene.plans_requested(), 50);

    shop.apply(&scene.manifest("apps", spec(&[application("shop-web", "Web")])));
    wait(&shop, "apps", "AwaitingApproval");
    scene.settle(planned[0]["metadata"]["name"].as_str().unwrap());
    wait_for_share(&scene, 50, 9);
    assert_eq!(scene.plans_requested(), 52);
}
