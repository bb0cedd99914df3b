//! A config that has lost its status, as after a restore, is automatic about nothing that it may
//! have known.

use serde_json::{Value, json};

use super::scene::*;
use crate::support::Action;

fn automatic() -> Value {
    json!({"driftInterval": "1s", "approval": {"auto": {"upTo": "Destructive", "rotations": true}}})
}

fn restore(scene: &Scene, name: &str) {
    let old = scene.admin.get(CONFIG, name);
    scene.admin.delete(CONFIG, name);
    let mut new = scene.manifest(name, old["spec"].clone());
    new["metadata"]["annotations"] = old["metadata"]["annotations"].clone();
    scene.admin.create(&new);
}

#[track_caller]
fn wait_for_a_person(scene: &Scene, config: &str, resource: &str) {
    let caution = format!("{resource} did not come from this config");
    let config = wait_that(&scene.admin, config, |it| ready(it).1.contains(&caution));
    assert_eq!(ready(&config).0, "AwaitingApproval");
}

#[test]
fn an_emergency_fix_outlasts_a_restore_and_a_new_key_to_an_environment_without_an_id() {
    let scene = Scene::idle(automatic());
    scene.proxy.on(|_| {
        Action::rewrite(|mut reply| {
            reply.headers.remove("keenauth-environment");
            reply
        })
    });
    let scene = scene.running(&[]);
    scene.put("login", &[database("db", "Users")]);
    scene.wait("login", "InSync");
    scene.keenauth.apply(&document(&[with(database("db", "Users"), "status", json!("disabled"))]));
    scene.wait("login", "AwaitingApproval");

    let key = scene.service.create_key(&scene.admin.namespace, &[]);
    scene.connect("production", &scene.proxy.url(), &key, automatic());
    wait_for_a_person(&scene, "login", "connection/db");
    restore(&scene, "login");
    wait_for_a_person(&scene, "login", "connection/db");
    assert_eq!(scene.applies_sent(), 1);
}

#[test]
fn a_config_that_comes_back_first_does_not_prune_one_that_comes_back_later() {
    let apps = ["first", "later"].map(|key| application(key, key));
    let scene = Scene::holding(&apps, automatic());
    scene.put_spec("first", pruning("application", &apps[..1]));
    wait_for_a_person(&scene, "first", "application/later");
    scene.put("later", &apps[1..]);
    scene.wait("first", "InSync");
    assert_eq!(scene.applies_sent(), 0);
}

#[test]
fn a_setting_that_nobody_has_chosen_yet_is_still_automatic() {
    let scene = Scene::with(automatic());
    let mfa =
        json!({"kind": "identity_settings", "key": "default", "spec": {"mfa_policy": "always"}});
    scene.put("login", &[mfa]);
    scene.wait_for_phase("login-1", "Applied");
}

#[test]
fn an_old_request_to_rotate_is_not_repeated() {
    let scene = Scene::with(automatic());
    scene.supply(json!({"GITHUB": "the-first"}));
    scene.put("login", &[github("GitHub")]);
    scene.wait("login", "InSync");
    scene.annotate("login", "config.keenauth.com/rotate", "long-ago");
    scene.wait_for_phase("login-2", "Applied");
    restore(&scene, "login");
    assert!(condition(&scene.wait("login", "InSync"), "SecretsUnverified").is_object());
    assert_eq!(scene.applies_sent(), 2);
}

#[test]
fn a_plan_that_was_orphaned_is_superseded() {
    let scene = Scene::start();
    scene.put("login", &[database("db", "Users")]);
    scene.wait_for_plan("login-1", "AwaitingApproval");
    scene.admin.patch(PLAN, "login-1", &json!({"metadata": {"ownerReferences": null}}));
    restore(&scene, "login");
    scene.wait_for_phase("login-1", "Superseded");
    scene.wait_for_plan("login-2", "AwaitingApproval");
    scene.settle("login");
}
