//! Objects that the API server accepts and a strict reader does not. Each affects only itself.

use serde_json::{Value, json};

use super::scene::*;
use crate::support::{Action, Cluster, User, unique, wait_until};

/// In the data and the annotations of objects, which no log may show.
const MARKER: &str = "MARKER-c41d";
const LAST_DAY: &str = "9999-12-31T23:59:59Z";

fn managed_fields(object: &Value, time: &str, fields: Value) -> Value {
    json!({
        "manager": unique("odd"), "operation": "Update", "apiVersion": object["apiVersion"],
        "time": time, "fieldsType": "FieldsV1", "fieldsV1": fields,
    })
}

fn dated_9999(object: &Value) -> Value {
    managed_fields(object, LAST_DAY, json!({"f:late": {}}))
}

fn nested_200_deep(object: &Value) -> Value {
    let fields = (0..200).fold(json!({}), |inner, _| json!({"f:deep": inner}));
    managed_fields(object, "2020-01-01T00:00:00Z", fields)
}

/// Creates or replaces an object, by `verb`, with both oddities in its `managedFields`. It goes by
/// kubectl, since our own client cannot read the reply.
fn write_oddly(user: &User, verb: &str, mut object: Value) {
    object["metadata"]["managedFields"] = json!([dated_9999(&object), nested_200_deep(&object)]);
    let write = user.kubectl(&[verb, "-f", "-", "-o", "json", "--show-managed-fields"]);
    let stored = write.stdin(object.to_string()).ok();
    assert!(stored.contains(LAST_DAY) && stored.matches("f:deep").count() == 200);
}

/// Creates an odd ConfigMap and an ordinary one, both with the marker.
pub fn create_odd_config_maps(user: &User) {
    let marked = |name| {
        let metadata = json!({"name": unique(name), "annotations": {"note": MARKER}});
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"password": MARKER}})
    };
    user.create(&marked("ordinary"));
    write_oddly(user, "create", marked("odd"));
}

#[track_caller]
pub fn assert_no_content_is_logged(scene: &Scene) {
    assert!(!scene.operator().process.log().contains(MARKER));
}

/// The second edit gets through only if ConfigMaps are being watched.
fn assert_edits_of_a_config_map_are_applied(scene: &Scene) {
    scene.admin.apply(&config_map("login", &[database("db", "Users")]));
    scene.put_spec("login", spec_from("login"));
    scene.settle("login");
    scene.admin.apply(&config_map("login", &[database("db", "People")]));
    scene.settle("login");
}

#[test]
fn an_odd_config_map_that_is_there_at_the_start_stops_nothing_and_none_is_logged() {
    let scene = Scene::idle(json!({}));
    create_odd_config_maps(&scene.admin);
    let scene = scene.running(&[]);
    assert_edits_of_a_config_map_are_applied(&scene);
    assert_no_content_is_logged(&scene);
}

#[test]
fn an_odd_config_map_that_comes_later_stops_nothing_and_none_is_logged() {
    let scene = Scene::start();
    create_odd_config_maps(&scene.admin);
    assert_edits_of_a_config_map_are_applied(&scene);
    assert_no_content_is_logged(&scene);
}

#[test]
fn a_document_in_an_odd_config_map_is_read() {
    let scene = Scene::start();
    write_oddly(&scene.admin, "create", config_map("login", &[database("db", "Users")]));
    scene.put_spec("login", spec_from("login"));
    scene.settle("login");
}

#[test]
fn an_odd_secret_is_read() {
    let scene = Scene::idle(json!({}));
    scene.supply(json!({"GITHUB": MARKER}));
    write_oddly(&scene.admin, "replace", scene.admin.get("Secret", "login"));
    let scene = scene.running(&[]);
    scene.put("login", &[github("GitHub")]);
    scene.settle("login");
    assert_no_content_is_logged(&scene);
}

#[test]
fn an_odd_environment_is_connected() {
    let scene = Scene::idle(json!({}));
    write_oddly(&scene.admin, "replace", scene.admin.get(ENVIRONMENT, "production"));
    let scene = scene.running(&[]);
    scene.put("login", &[database("db", "Users")]);
    scene.settle("login");
    let reason =
        ["get", ENVIRONMENT, "production", "-o", "jsonpath={.status.conditions[0].reason}"];
    wait_until("its status", || scene.admin.kubectl(&reason).ok() == "Connected");
}

#[test]
fn an_odd_rejection_counts() {
    let scene = Scene::with(json!({"mode": "PlanOnly"}));
    scene.put("login", &[database("db", "Users")]);
    let plan = scene.wait_for_plan("login-1", "PlanOnly");
    scene.approve("login-1");
    let rejection = decision(&scene.reviewer, &plan, json!({"decision": "Reject"}));
    write_oddly(&scene.reviewer, "create", rejection);
    scene.set_rules(json!({"mode": "Apply"}));
    scene.wait_unapplied("login", |it| ready(it).0 == "PlanRejected");
}

/// The config `theirs` holds one application, and `mine` holds another and prunes.
fn share_the_applications(scene: &Scene) {
    let apps = [application("mine", "Mine"), application("theirs", MARKER)];
    scene.keenauth.apply(&document(&apps));
    scene.wait_for_exports(2);
    scene.put("theirs", &apps[1..]);
    scene.wait("theirs", "InSync");
    scene.put_spec("mine", pruning("application", &apps[..1]));
    scene.wait("mine", "InSync");
}

#[track_caller]
fn assert_nothing_is_pruned(scene: &Scene) {
    scene.wait_for_exports(2);
    replan(&scene.admin, "mine");
    scene.wait_unplanned("mine", |it| ready(it).0 == "InSync");
}

/// On a cluster of its own, since other tests list the configs of every namespace.
#[test]
fn a_config_with_an_odd_date_keeps_its_claims_even_across_a_restart() {
    let cluster = Cluster::start();
    let scene = Scene::on(&cluster, shared_service(), json!({"driftInterval": "1s"})).running(&[]);
    share_the_applications(&scene);
    let odd = dated_9999(&scene.admin.get(CONFIG, "theirs"));
    let stored =
        scene.admin.patch(CONFIG, "theirs", &json!({"metadata": {"managedFields": [odd]}}));
    assert!(stored.to_string().contains(LAST_DAY));
    assert_nothing_is_pruned(&scene);
    scene.operator().restart();
    assert_nothing_is_pruned(&scene);
}

/// Our schema lets no such spec in, so the proxy makes it, as another release's schema might.
#[test]
fn a_config_whose_spec_cannot_be_parsed_keeps_its_claims_and_is_logged_by_name_only() {
    let scene = Scene::idle(json!({"driftInterval": "1s"}));
    let api = scene.cluster.proxy();
    let scene = scene.running_through(&api, &[]);
    share_the_applications(&scene);
    api.on(|request| {
        if !request.is("GET", "/keenauthconfigs") || request.watches("") {
            return Action::Pass;
        }
        Action::edit_json(|list| {
            let mut configs = list["items"].as_array_mut().unwrap().iter_mut();
            let theirs = configs.find(|it| it["metadata"]["name"] == "theirs").unwrap();
            theirs["spec"]["prune"] = MARKER.into();
        })
    });
    let earlier = scene.operator().process.log().len();
    scene.operator().restart();
    wait_until("a warning that names it", || {
        let names_it =
            |line: &str| line.contains(&scene.admin.namespace) && line.contains("theirs");
        scene.operator().process.log()[earlier..].lines().any(names_it)
    });
    assert_nothing_is_pruned(&scene);
    assert_no_content_is_logged(&scene);
}
