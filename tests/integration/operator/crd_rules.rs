//! What the API server itself refuses and allows. `make test` runs these on the oldest Kubernetes
//! too, whose CEL finds an object with a null unequal to itself.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::scene::*;
use crate::support::{Cluster, Refused, User, wait_until};

/// The admin of a new namespace that no operator watches, and the operator's account there.
fn unattended() -> (User, User) {
    let admin = Cluster::shared().namespace("rules");
    let operator = Cluster::shared().operator_account().within(&admin.namespace);
    (admin, operator)
}

fn digest(digit: &str) -> String {
    format!("sha256:{}", digit.repeat(64))
}

/// It has every field. Its first change has a null, as every create does.
fn plan() -> Value {
    let change = |key, action, before| {
        let field = json!({"pointer": "/spec", "op": "replace", "before": before, "after": "New"});
        json!({
            "kind": "connection", "key": key, "action": action, "risk": "Sensitive",
            "reason": "It changes how people sign in.", "fields": [field],
        })
    };
    json!({"kind": PLAN, "metadata": {"name": "login-1"}, "spec": {
        "config": "login", "environment": "platform/production", "digest": digest("1"),
        "summary": {"create": 1, "update": 1, "delete": 0, "noOp": 0},
        "risk": "Sensitive", "revision": "main@sha1:5eed", "undoesDrift": ["connection/db"],
        "changes": [change("new", "create", json!(null)), change("db", "update", json!("Old"))],
        "secretWrites": [{
            "kind": "connection", "key": "new", "pointer": "/spec/client_secret", "name": "NEW",
            "reason": "Required",
        }],
        "warnings": [{"code": "secret_required"}], "truncated": true,
        "stored": {"gzip": "AAAA", "parts": ["login-1-0"]},
    }})
}

fn replace(pointer: &str, value: impl Into<Value>) -> Value {
    json!([{"op": "replace", "path": format!("/spec{pointer}"), "value": value.into()}])
}

fn remove(pointer: &str) -> Value {
    json!([{"op": "remove", "path": format!("/spec{pointer}")}])
}

#[track_caller]
fn assert_refused(tried: Result<Value, Refused>, cause: &str) {
    let refused = tried.expect_err("it should have been refused");
    assert!(refused.message.contains(cause), "{refused}");
}

#[test]
fn a_plan_with_a_null_takes_a_status_and_not_even_the_operator_can_edit_it() {
    let (admin, operator) = unattended();
    operator.create(&plan());
    operator.patch(PLAN, "login-1/status", &json!({"status": {"phase": "Pending"}}));

    // The operator may not edit a plan at all, and only it gets past the admission policy.
    admin.grant(&operator, "cluster-admin");
    let edits = [
        replace("/config", "other"),
        replace("/environment", "platform/staging"),
        replace("/digest", digest("2")),
        replace("/summary/delete", 1),
        replace("/risk", "Low"),
        replace("/revision", "main@sha1:0bad"),
        remove("/revision"),
        remove("/undoesDrift"),
        replace("/changes/0/kind", "application"),
        replace("/changes/0/key", "other"),
        replace("/changes/0/action", "delete"),
        replace("/changes/0/risk", "Low"),
        replace("/changes/0/reason", "It is harmless."),
        replace("/changes/1/fields/0/after", "Other"),
        remove("/changes/0"),
        remove("/changes"),
        replace("/secretWrites/0/name", "OTHER"),
        remove("/warnings"),
        remove("/truncated"),
        replace("/stored/gzip", "BBBB"),
        replace("/stored/parts/0", "other"),
    ];
    for edit in &edits {
        assert_refused(operator.try_patch(PLAN, "login-1", edit), "a plan never changes");
    }

    let edited = edits.iter().filter_map(|edit| edit[0]["path"].as_str()?.split('/').nth(2));
    let definition = admin.get("CustomResourceDefinition", "keenauthplans.config.keenauth.com");
    let schema = &definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    let fields = schema["properties"]["spec"]["properties"].as_object().unwrap().keys();
    assert_eq!(BTreeSet::from_iter(edited), fields.map(String::as_str).collect());
}

#[test]
fn a_plan_without_a_null_is_compared_whole() {
    let (admin, operator) = unattended();
    let mut plan = plan();
    plan["spec"]["changes"][0]["fields"][0]["before"] = "Old".into();
    admin.grant(&operator, "cluster-admin").create(&plan);
    let edit = replace("/changes/0/fields/0/after", "Other");
    assert_refused(operator.try_patch(PLAN, "login-1", &edit), "a plan never changes");
}

#[test]
fn the_rule_stays_within_its_cost_limit_on_the_longest_list_of_changes() {
    let (_, operator) = unattended();
    let mut plan = plan();
    let create = plan["spec"]["changes"][0].take();
    plan["spec"]["changes"] = vec![create; keenauth::cluster::preview::PLAN_ENTRIES].into();
    operator.create(&plan);
    operator.patch(PLAN, "login-1/status", &json!({"status": {"phase": "Pending"}}));
}

#[test]
fn others_may_label_a_plan_with_a_null_but_not_edit_the_values_beside_the_null() {
    let (admin, operator) = unattended();
    operator.create(&plan());
    admin.patch(PLAN, "login-1", &json!({"metadata": {"labels": {"team": "identity"}}}));
    let edit = replace("/changes/0/fields/0/after", "Other");
    assert!(admin.try_patch(PLAN, "login-1", &edit).is_err());
}

/// Each way but the background makes the garbage collector write to a plan.
#[test]
fn a_plan_with_a_null_is_collected_or_orphaned_with_its_config() {
    let scene = Scene::start();
    let delete = |kind, name, cascade| {
        scene.admin.kubectl(&["delete", kind, name, "--wait=false"]).flag("cascade", cascade).ok();
    };
    for name in ["background", "foreground", "orphan"] {
        scene.put(name, &[database(name, "Users")]);
        scene.wait_for_plan(&format!("{name}-1"), "AwaitingApproval");
    }
    scene.operator().process.kill();
    delete(CONFIG, "background", "background");
    delete(PLAN, "foreground-1", "foreground");
    delete(CONFIG, "foreground", "foreground");
    delete(CONFIG, "orphan", "orphan");
    wait_until("the garbage collector", || {
        scene.admin.list(CONFIG).is_empty() && scene.admin.list(PLAN).len() == 1
    });
    assert!(scene.admin.get(PLAN, "orphan-1")["metadata"]["ownerReferences"].is_null());
}

#[test]
fn an_approval_with_a_null_can_be_labelled_and_judged_but_not_edited() {
    let (admin, operator) = unattended();
    let reviewer = admin.grant(&Cluster::shared().user("reviewer"), "keenauth-approver");
    let mut approval = decision(&reviewer, &plan(), json!({}));
    approval["spec"]["environment"] = format!("{}/production", admin.namespace).into();
    approval["spec"]["comment"] = Value::Null;
    let name = reviewer.create(&approval)["metadata"]["name"].as_str().unwrap().to_owned();
    admin.patch(APPROVAL, &name, &json!({"metadata": {"labels": {"team": "identity"}}}));
    let status = json!({"status": {"observedGeneration": 1}});
    operator.patch(APPROVAL, &format!("{name}/status"), &status);
    let edit = replace("/approver", "admin");
    assert_refused(admin.try_patch(APPROVAL, &name, &edit), "an approval never changes");
}

#[test]
fn a_config_has_one_document_and_a_part_one_source_and_a_null_counts_as_none() {
    let (admin, operator) = unattended();
    let create = |mut spec: Value| {
        spec["environmentRef"] = json!({"name": "production"});
        admin.try_create(&json!({"kind": CONFIG, "metadata": {"generateName": "a-"}, "spec": spec}))
    };
    let map = json!({"name": "login"});
    let source = json!({"kind": "GitRepository", "name": "fleet", "path": "keenauth.yaml"});
    let nulls = document(&[with(github("GitHub"), "client_secret", Value::Null)]);
    for refused in [
        json!({}),
        json!({"document": null}),
        json!({"document": nulls, "documentFrom": [{"configMapRef": map}]}),
        json!({"documentFrom": [{"configMapRef": null}]}),
        json!({"documentFrom": [{"configMapRef": map, "sourceRef": source}]}),
    ] {
        assert_refused(create(refused), "give either");
    }
    for accepted in [
        json!({"document": nulls, "overrides": [branding(json!({"logo_url": null}))]}),
        json!({"document": null, "documentFrom": [{"configMapRef": map, "sourceRef": null}]}),
    ] {
        let name = create(accepted).unwrap()["metadata"]["name"].as_str().unwrap().to_owned();
        admin.patch(CONFIG, &name, &json!({"spec": {"suspend": true}}));
        let status = json!({"status": {"observedGeneration": 2}});
        operator.patch(CONFIG, &format!("{name}/status"), &status);
    }
}

#[test]
fn an_environment_needs_https_unless_it_is_on_loopback_or_says_insecure() {
    let (admin, _) = unattended();
    let try_url = |url: &str, insecure: bool| {
        let key = json!({"name": "production"});
        let spec = json!({"url": url, "insecure": insecure, "credentialsRef": key, "caRef": null});
        admin.dry_run(&json!({"kind": ENVIRONMENT, "metadata": {"name": "it"}, "spec": spec}))
    };
    try_url("https://example.com", false).unwrap();
    try_url("http://127.0.0.1:8470", false).unwrap();
    try_url("http://example.com", true).unwrap();
    assert_refused(try_url("http://example.com", false), "must be https");
}
