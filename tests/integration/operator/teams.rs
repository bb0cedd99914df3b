//! Several configs on one environment: claims, handing over, and prune.

use serde_json::json;

use super::scene::*;

fn keys(scene: &Scene, kind: &str) -> Vec<String> {
    let export = scene.keenauth.export();
    let of_kind = export["resources"].as_array().unwrap().iter().filter(|it| it["kind"] == kind);
    of_kind.map(|it| it["key"].as_str().unwrap().into()).collect()
}

#[test]
fn the_last_connection_is_deleted_only_if_its_kind_is_listed() {
    let both = [database("db", "Users"), application("web", "Web")];
    let scene = Scene::holding(&both, json!({}));
    scene.put_spec("login", json!({"document": document(&both), "prune": true}));
    scene.wait("login", "InSync");
    scene.put_spec("login", json!({"document": document(&both[1..]), "prune": true}));
    assert_says(
        &scene.wait("login", "InSync"),
        "KindUnmanaged",
        &["connection", "no longer managed"],
    );

    let listed = json!({"kinds": ["connection", "application"], "resources": both[1..]});
    scene.put_spec("login", json!({"document": listed, "prune": true}));
    let spec = scene.settle("login")["spec"].take();
    assert_eq!(spec["summary"], json!({"create": 0, "update": 0, "delete": 1, "noOp": 1}));
    assert!(spec["undoesDrift"].as_array().is_none_or(Vec::is_empty));
    assert!(keys(&scene, "connection").is_empty());
    assert!(condition(&scene.admin.get(CONFIG, "login"), "KindUnmanaged").is_null());
}

#[test]
fn prune_spares_what_another_config_holds_even_while_that_is_unreadable_or_suspended() {
    let apps = ["mine", "stray", "theirs", "paused"].map(|key| application(key, key));
    let scene = Scene::holding(&apps, json!({}));
    scene.put("theirs", &apps[2..3]);
    scene.put("paused", &apps[3..]);
    scene.wait("theirs", "InSync");
    scene.wait("paused", "InSync");
    scene.put_spec("theirs", spec_from("gone"));
    scene.wait("theirs", "SourceUnavailable");
    scene.annotate("paused", "config.keenauth.com/suspend", "true");
    scene.wait("paused", "Suspended");
    scene.operator().restart();

    scene.put_spec("mine", pruning("application", &apps[..1]));
    let changes = scene.settle("mine")["spec"]["changes"].take();
    assert_eq!((&changes[0]["key"], changes.as_array().unwrap().len()), (&json!("stray"), 1));
    assert_eq!(keys(&scene, "application"), ["mine", "paused", "theirs"]);
}

#[test]
fn prune_never_undoes_a_change_to_what_it_spares() {
    let apps = ["mine", "stray", "theirs"].map(|key| application(key, key));
    let scene = Scene::holding(&apps, json!({}));
    scene.put("theirs", &apps[2..]);
    scene.wait("theirs", "InSync");
    scene.put_spec("mine", pruning("application", &apps[..1]));
    scene.wait_for_plan("mine-1", "AwaitingApproval");
    scene.put("theirs", &[application("theirs", "Renamed"), application("theirs-too", "New")]);
    scene.settle("theirs");
    assert_eq!(scene.settle("mine")["metadata"]["name"], "mine-1");
    assert_eq!(keys(&scene, "application"), ["mine", "theirs", "theirs-too"]);
    assert_eq!(scene.keenauth.spec("application", "theirs").unwrap()["name"], "Renamed");
}

#[test]
fn prune_waits_until_every_claim_is_known_and_is_refused_where_it_cannot_see() {
    let apps = ["mine", "other"].map(|key| application(key, key));
    let scene = Scene::holding(&apps, json!({}));
    scene.put_spec("unread", spec_from("later"));
    scene.put_spec("mine", pruning("application", &apps[..1]));
    assert_says(&scene.wait("mine", "WaitingForClaims"), "Ready", &["/unread"]);
    scene.set_rules(json!({"allowedNamespaces": [{"name": "unwatched"}]}));
    assert_says(&scene.wait("mine", "PruneRefused"), "Ready", &["unwatched"]);

    scene.set_rules(json!({"allowedNamespaces": []}));
    scene.admin.create(&config_map("later", &apps[1..]));
    scene.wait("mine", "InSync");
    assert!(scene.admin.list(PLAN).is_empty());
}

#[test]
fn adding_a_resource_here_and_then_removing_it_there_hands_it_over_without_a_delete() {
    let apps = ["stays", "moves"].map(|key| application(key, key));
    let scene = Scene::holding(&apps, json!({"approval": {"auto": {"upTo": "Destructive"}}}));
    scene.put("older", &[]);
    scene.wait("older", "InSync");
    scene.put_spec("holder", pruning("application", &apps));
    scene.wait("holder", "InSync");
    scene.put("older", &[application("moves", "Moved")]);
    assert_says(&scene.wait("older", "Conflict"), "Ready", &["application/moves", "/holder"]);
    scene.operator().restart();

    scene.put_spec("holder", pruning("application", &apps[..1]));
    scene.wait("holder", "InSync");
    scene.wait("older", "InSync");
    assert_eq!(scene.keenauth.spec("application", "moves").unwrap()["name"], "Moved");
    assert_eq!((scene.admin.list(PLAN).len(), scene.applies_sent()), (1, 1));
}

#[test]
fn a_singleton_is_shared_by_field_and_the_older_config_wins_one_that_nobody_holds() {
    let scene = Scene::start();
    scene.put("colour", &[branding(json!({"primary_color": "#112233"}))]);
    scene.wait("colour", "AwaitingApproval");
    scene.put("logo", &[branding(json!({"logo_url": "https://example.com/logo.png"}))]);
    scene.wait_for_plan("logo-1", "AwaitingApproval");
    scene.put("another-colour", &[branding(json!({"primary_color": "#445566"}))]);
    assert_says(
        &scene.wait("another-colour", "Conflict"),
        "Ready",
        &["branding.primary_color", "/colour"],
    );
    scene.settle("colour");

    // The apply has changed the singleton's version, which its other plan was made for.
    scene.approve("logo-1");
    scene.wait_for_phase("logo-1", "Superseded");
    scene.wait_for_plan("logo-2", "AwaitingApproval");
    scene.settle("logo");
    let spec = scene.keenauth.spec("branding", "default").unwrap();
    assert_eq!((&spec["primary_color"], spec["logo_url"].is_string()), (&json!("#112233"), true));
    scene.admin.delete(CONFIG, "colour");
    scene.wait("another-colour", "AwaitingApproval");
}

#[test]
fn two_objects_for_one_real_environment_share_their_claims() {
    let scene = Scene::holding(&[application("web", "Web")], json!({}));
    let key = scene.service.create_key(&scene.admin.namespace, &[]);
    scene.connect("again", &scene.service.url(), &key, json!({}));
    scene.put("first", &[application("web", "Web")]);
    scene.wait("first", "InSync");
    for (mut spec, reason) in
        [(spec(&[application("web", "Mine")]), "Conflict"), (pruning("application", &[]), "InSync")]
    {
        spec["environmentRef"] = json!({"name": "again"});
        scene.put_spec("second", spec);
        scene.wait("second", reason);
    }
    assert!(scene.admin.list(PLAN).is_empty());
}

#[test]
fn a_reference_to_another_teams_resource_waits_until_that_exists() {
    let scene = Scene::with(json!({"driftInterval": "1s"}));
    scene.put("apps", &[with(application("web", "Web"), "connections", json!(["db"]))]);
    assert_says(&scene.wait("apps", "WaitingForReference"), "Ready", &["/spec/connections/0"]);
    scene.wait_for_exports(2);
    assert_eq!(scene.plans_requested(), 1);
    scene.put("login", &[database("db", "Users")]);
    scene.settle("login");
    scene.settle("apps");
}

#[test]
fn no_delete_is_automatic_while_another_document_cannot_be_read() {
    let apps = ["stays", "moves"].map(|key| application(key, key));
    let scene = Scene::holding(&apps, json!({"approval": {"auto": {"upTo": "Destructive"}}}));
    scene.put("new", &apps[..1]);
    scene.put_spec("old", pruning("application", &apps[1..]));
    scene.wait("old", "InSync");
    scene.put_spec("new", spec_from("late"));
    scene.wait("new", "SourceUnavailable");
    scene.put_spec("old", pruning("application", &[]));
    scene.wait_for_plan("old-1", "WaitingForClaims");

    scene.admin.create(&config_map("late", &apps));
    scene.wait("old", "InSync");
    assert_eq!(scene.applies_sent(), 0);
}

#[test]
fn prune_waits_for_a_second_object_that_may_be_the_same_environment() {
    let scene = Scene::holding(&[application("web", "Web")], json!({}));
    let late = json!({"url": scene.proxy.url(), "credentialsRef": {"name": "late"}});
    scene.admin.apply(&json!({"kind": ENVIRONMENT, "metadata": {"name": "late"}, "spec": late}));
    let theirs = document(&[application("web", "Web")]);
    scene.put_spec("theirs", json!({"environmentRef": {"name": "late"}, "document": theirs}));
    scene.wait("theirs", "EnvironmentUnavailable");
    scene.put_spec("mine", pruning("application", &[]));
    scene.wait("mine", "WaitingForClaims");
    scene.connect("late", &scene.proxy.url(), &scene.keenauth.key, json!({}));
    scene.wait("mine", "InSync");
}

#[test]
fn what_a_namespace_may_no_longer_manage_is_spared_by_prune_and_free_to_claim() {
    let apps = ["kept", "taken"].map(|key| application(key, key));
    let scene = Scene::idle(json!({}));
    let shop = scene.cluster.namespace("shop");
    scene.keenauth.apply(&document(&apps));
    scene.set_rules(json!({"allowedNamespaces": [{"name": shop.namespace}]}));
    let scene = scene.running(&[&shop]);
    shop.apply(&scene.manifest("apps", spec(&apps)));
    wait(&shop, "apps", "InSync");
    scene.put_spec("apps", pruning("application", &apps[1..]));
    scene.wait("apps", "Conflict");
    scene.set_rules(json!({"allowedNamespaces": []}));
    wait(&shop, "apps", "OutOfScope");
    scene.wait("apps", "InSync");
}

#[test]
fn no_delete_is_automatic_while_a_document_that_cannot_be_read_is_suspended() {
    let apps = ["stays", "moves"].map(|key| application(key, key));
    let rules = json!({"driftInterval": "1s", "approval": {"auto": {"upTo": "Destructive"}}});
    let scene = Scene::holding(&apps, rules);
    scene.put("new", &apps[..1]);
    scene.wait("new", "InSync");
    scene.put_spec("old", pruning("application", &apps[1..]));
    scene.wait("old", "InSync");
    scene.put_spec("new", spec_from("late"));
    scene.wait("new", "SourceUnavailable");
    scene.admin.patch(CONFIG, "new", &json!({"spec": {"suspend": true}}));
    scene.wait("new", "Suspended");

    scene.put_spec("old", pruning("application", &[]));
    scene.wait_unapplied("old", |it| ready(it).0 == "WaitingForClaims");
    scene.operator().restart();
    scene.wait_for_exports(2);
    let waiting = scene.wait_unapplied("old", |it| ready(it).0 == "WaitingForClaims");
    assert_says(&waiting, "Ready", &["/new"]);
}

#[test]
fn prune_spares_what_a_served_namespace_lists_outside_its_scope_and_both_are_told() {
    let [kept, moved, shops] = ["pay-web", "pay-x", "shop-web"].map(|key| application(key, key));
    let scene = Scene::idle(json!({}));
    let shop = scene.cluster.namespace("shop");
    scene.keenauth.apply(&document(&[kept.clone(), moved.clone(), shops.clone()]));
    let allowed = json!({"name": shop.namespace, "keyPrefixes": ["shop-"]});
    scene.set_rules(json!({"allowedNamespaces": [allowed]}));
    let scene = scene.running(&[&shop]);
    let put_shop = |resources: &[_]| drop(shop.apply(&scene.manifest("apps", spec(resources))));
    put_shop(std::slice::from_ref(&shops));
    wait(&shop, "apps", "InSync");
    scene.put_spec("pay", pruning("application", &[kept.clone(), moved.clone()]));
    scene.wait("pay", "InSync");

    put_shop(&[shops.clone(), moved]);
    wait(&shop, "apps", "OutOfScope");
    scene.put_spec("pay", pruning("application", &[kept]));
    let pay = scene.wait_unplanned("pay", |it| ready(it).0 == "InSync");
    assert_eq!(condition(&pay, "PruneWithheld")["reason"], "ListedElsewhere");
    assert_says(&pay, "PruneWithheld", &["application/pay-x", &format!("{}/apps", shop.namespace)]);
    wait_that(&shop, "apps", |it| ready(it).0 == "OutOfScope" && ready(it).1.contains("spares"));

    put_shop(&[shops]);
    let change = scene.wait_for_plan("pay-1", "AwaitingApproval")["spec"]["changes"][0].take();
    assert_eq!((&change["action"], &change["key"]), (&json!("delete"), &json!("pay-x")));
    assert!(condition(&scene.admin.get(CONFIG, "pay"), "PruneWithheld").is_null());
}

#[test]
fn a_namespace_that_is_no_longer_served_holds_up_no_automatic_delete() {
    let (mine, stray) = (application("mine", "Mine"), application("stray", "Stray"));
    let scene = Scene::idle(json!({}));
    scene.keenauth.apply(&document(&[mine.clone(), stray.clone(), database("db", "Users")]));
    let shop = scene.cluster.namespace("shop");
    let auto = json!({"auto": {"upTo": "Destructive"}});
    scene.set_rules(json!({"allowedNamespaces": [{"name": shop.namespace}], "approval": auto}));
    let scene = scene.running(&[&shop]);
    scene.put_spec("apps", pruning("application", &[mine.clone(), stray]));
    scene.wait("apps", "InSync");
    let environment = json!({"name": "production", "namespace": scene.admin.namespace});
    let mut config = scene.manifest("login", spec_from("missing"));
    config["spec"]["environmentRef"] = environment;
    shop.create(&config);
    wait(&shop, "login", "SourceUnavailable");
    shop.create(&config_map("missing", &[database("db", "Users")]));
    wait(&shop, "login", "InSync");
    shop.delete("ConfigMap", "missing");
    wait(&shop, "login", "SourceUnavailable");

    scene.set_rules(json!({"allowedNamespaces": []}));
    wait(&shop, "login", "OutOfScope");
    scene.put_spec("apps", pruning("application", &[mine]));
    scene.wait_for_phase("apps-1", "Applied");
}
