//! A key or a permission gets a new name.

use serde_json::{Value, json};

use super::scene::*;

fn api(permissions: &[&str]) -> Value {
    let permissions = Vec::from_iter(permissions.iter().map(|name| json!({"name": name})));
    let spec =
        json!({"name": "Pay", "identifier": "https://pay.example.com", "permissions": permissions});
    json!({"kind": "api", "key": "pay", "spec": spec})
}

fn client(permission: &str) -> Value {
    let grants = json!([{"api": "pay", "permissions": [permission]}]);
    with(application("web", "Web"), "api_grants", grants)
}

#[test]
fn two_configs_that_rename_a_permission_are_told_of_each_other_and_of_the_way_through() {
    let scene = Scene::holding(&[api(&["read"]), client("read")], json!({}));
    for (config, resource) in [("pay", api(&["read"])), ("shop", client("read"))] {
        scene.put(config, &[resource]);
        scene.wait(config, "InSync");
    }
    scene.put("pay", &[api(&["view"])]);
    scene.put("shop", &[client("view")]);
    for (config, other, cause) in [
        ("pay", "shop", "still has the permission read"),
        ("shop", "pay", "lacks the permission view"),
    ] {
        let other = format!("KeenauthConfig {}/{other} {cause}", scene.admin.namespace);
        assert_says(&scene.wait(config, "WaitingForReference"), "Ready", &[&other, "both names"]);
    }

    scene.put("pay", &[api(&["read", "view"])]);
    scene.settle("pay");
    scene.settle("shop");
    scene.put("pay", &[api(&["view"])]);
    scene.settle("pay");
}

#[test]
fn a_new_key_without_prune_is_told_that_the_old_resource_stays() {
    let scene =
        Scene::holding(&[application("web", "Web"), application("other", "Other")], json!({}));
    scene.put("apps", &[application("web", "Web")]);
    scene.wait("apps", "InSync");
    scene.put("apps", &[application("shop", "Web"), application("new", "Other")]);
    let warnings = scene.wait_for_plan("apps-1", "AwaitingApproval")["spec"]["warnings"].take();
    let [warning] = &warnings.as_array().unwrap()[..] else { panic!("{warnings}") };
    let message = warning["message"].as_str().unwrap();
    assert!(
        ["application/web", "application/shop", "stays"].iter().all(|it| message.contains(it)),
        "{message}"
    );

    scene.settle("apps");
    assert!(scene.admin.get(CONFIG, "apps")["status"]["claims"]["left"].is_null());
}
