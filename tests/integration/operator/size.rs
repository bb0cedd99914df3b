//! Documents and plans that do not fit one object.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::scene::*;
use crate::support::wait_until;

#[test]
fn five_thousand_changes_and_ten_mebibytes_fit_and_can_all_be_read() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut app = |n| {
        let mut uri =
            || format!("https://example.com/{}/{:032x}", "callback/".repeat(14), random.u128(..));
        let uris: Vec<_> = (0..11).map(|_| uri()).collect();
        with(application(&format!("app-{n:04}"), "App"), "redirect_uris", uris.into())
    };
    let large = document(&(0..4999).map(&mut app).collect::<Vec<_>>()).to_string();
    assert!((19 << 19..10 << 20).contains(&large.len()), "{} bytes", large.len());
    let scene = Scene::holding(&[application("zzz-old", "Old")], json!({}));
    let wrap = [
        "config",
        "manifest",
        "-f",
        "-",
        "--name",
        "all",
        "--environment",
        "production",
        "--prune",
    ];
    let manifests = scene.keenauth.keenauth(&wrap).stdin(large).ok();
    scene.admin.kubectl(&["apply", "-f", "-"]).stdin(manifests).ok();

    let spec = scene.wait_for_plan("all-1", "AwaitingApproval")["spec"].take();
    assert_eq!(spec["summary"], json!({"create": 4999, "update": 0, "delete": 1, "noOp": 0}));
    assert_eq!((&spec["truncated"], &spec["changes"][0]["key"]), (&json!(true), &json!("zzz-old")));
    let parts = spec["stored"]["parts"].as_array().unwrap();
    assert!(parts.len() > 1);
    let shown = scene.reviewer.kubectl(&["keenauth", "show", "all-1"]).ok();
    assert_eq!(shown.matches("application/app-").count(), 4999);

    scene.settle("all");
    assert!(scene.keenauth.spec("application", "app-4998").is_some());
    assert_eq!(scene.operator().audit()[1]["changes"].as_array().unwrap().len(), 5000);
    scene.admin.delete(CONFIG, "all");
    let last = parts.last().unwrap().as_str().unwrap();
    wait_until("the parts to be collected", || scene.admin.find("ConfigMap", last).is_none());
}

#[test]
fn a_missing_or_half_updated_set_of_parts_never_turns_into_deletes() {
    let [a, b] = ["a", "b"].map(|key| application(key, key));
    let scene = Scene::holding(
        &[a.clone(), b.clone()],
        json!({"approval": {"auto": {"upTo": "Destructive"}}}),
    );
    let text =
        |resources: &[Value]| json!({"kinds": ["application"], "resources": resources}).to_string();
    let put_part = |name, text: &str| {
        scene.admin.apply(
            &json!({"kind": "ConfigMap", "metadata": {"name": name}, "data": {"part": text}}),
        );
    };
    let put_config = |texts: [Option<&str>; 2]| {
        let parts = ["one", "two"].into_iter().zip(texts).map(|(name, text)| {
            json!({"configMapRef": {"name": name, "sha256": text.map(|it| hex::encode(Sha256::digest(it)))}})
        });
        scene.admin.try_apply(
            &scene.manifest("apps", json!({"documentFrom": Vec::from_iter(parts), "prune": true})),
        )
    };
    let (only_a, only_b) = (text(std::slice::from_ref(&a)), text(std::slice::from_ref(&b)));
    put_part("one", &only_a);
    put_config([Some(&only_a), Some(&only_b)]).unwrap();
    assert_says(&scene.wait("apps", "SourceUnavailable"), "Ready", &["two", "does not exist"]);
    put_part("two", &only_b);
    scene.wait("apps", "InSync");

    // `b` moves from the second part to the first, and the second arrives first.
    let (both, neither) = (text(&[a, b]), text(&[]));
    put_part("two", &neither);
    assert_says(&scene.wait("apps", "SourceUnavailable"), "Ready", &["two", "sha256"]);
    if put_config([None, None]).is_ok() {
        assert_says(&scene.wait("apps", "InvalidDocument"), "Ready", &["sha256"]);
    }
    put_config([Some(&both), Some(&neither)]).unwrap();
    assert_says(&scene.wait("apps", "SourceUnavailable"), "Ready", &["one", "sha256"]);
    put_part("one", &both);
    scene.wait("apps", "InSync");
    assert!(scene.admin.list(PLAN).is_empty());
}

#[test]
fn a_large_apply_does_not_wait_behind_a_large_plan_that_hangs() {
    let large = |prefix: &str| {
        let uri = |n| format!("https://example.com/{n}/{}", "a".repeat(1000));
        let uris = Value::from_iter((0..50).map(uri));
        let app =
            |n| with(application(&format!("{prefix}-{n}"), "App"), "redirect_uris", uris.clone());
        let resources = Vec::from_iter((0..24).map(app));
        assert!(document(&resources).to_string().len() > 1_200_000);
        resources
    };
    let scene = Scene::start();
    scene.put("approved", &large("approved"));
    scene.wait_for_plan("approved-1", "AwaitingApproval");
    let plan_call = scene.proxy.hold("POST", "/config-plans");
    scene.put("hanging", &large("hanging"));
    plan_call.wait_for_one();

    scene.approve("approved-1");
    scene.wait_for_phase("approved-1", "Applied");
    let log = scene.operator().process.log();
    assert!(!log.contains("a call failed"), "it waited until the plan call timed out");
    assert_eq!(scene.plans_requested(), 2);
}

/// The document and its claims would fit. What is remembered of each secret would not.
#[test]
fn an_inline_document_that_leaves_no_room_for_its_secrets_is_refused_before_any_plan() {
    let connection = |n| {
        let mut connection = github(&"n".repeat(80));
        connection["key"] = format!("github-{n:04}").into();
        connection
    };
    let scene = Scene::start();
    scene.supply(json!({"GITHUB": "a value"}));
    scene.put("login", &Vec::from_iter((0..4500).map(connection)));
    let config = scene.wait_unplanned("login", |it| ready(it).0 == "InvalidDocument");
    assert_says(&config, "Ready", &["no room"]);
    assert_eq!(scene.plans_requested(), 0);
}
