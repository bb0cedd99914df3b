//! Starting, leading and stopping.

use rustix::process::Signal;
use serde_json::json;

use super::scene::*;
use crate::support::{Action, Cluster, ClusterOptions, Operator, wait_until};

fn leads(operator: &Operator) -> bool {
    operator.metric("keenauth_leader") == 1.0
}

/// The only test that uses the Lease of the shared cluster.
#[test]
fn one_replica_works_and_it_stands_down_when_it_is_cut_off_or_stopped() {
    let scene = Scene::idle(json!({}));
    let (api, account) = (scene.cluster.proxy(), scene.cluster.operator_account());
    let first = scene.operator_as(&account.through(&api), &[], &["--leader-elect"]);
    wait_until("the first to lead", || leads(&first));
    let second = scene.operator_as(&account, &[], &["--leader-elect"]);
    scene.put("login", &[database("db", "Users")]);
    scene.settle("login");
    assert!(!leads(&second) && second.audit().is_empty());

    api.on(|request| if request.path.contains("/leases") { Action::Hang } else { Action::Pass });
    wait_until("the second to lead", || leads(&second));
    assert!(!leads(&first));
    api.pass_all();

    let lease = || scene.admin.within("keenauth-system").get("Lease", "keenauth-operator");
    let holder = lease()["spec"]["holderIdentity"].take();
    assert!(second.process.terminate().success());
    assert_ne!(lease()["spec"]["holderIdentity"], holder);
    scene.put("login", &[database("db", "People")]);
    scene.settle("login");
    assert_eq!((scene.plans_requested(), scene.applies_sent()), (2, 2));
}

#[test]
fn sigterm_lets_an_apply_finish_and_be_recorded() {
    let scene = Scene::start();
    scene.put("login", &[database("db", "Users")]);
    scene.wait_for_plan("login-1", "AwaitingApproval");
    let apply = scene.proxy.hold("POST", "/apply");
    scene.approve("login-1");
    apply.wait_for_one();
    let process = &scene.operator().process;
    process.signal(Signal::TERM);
    wait_until("it to hear the signal", || process.log().contains("stopping"));
    drop(apply);
    assert!(process.wait().success());
    assert_eq!(scene.admin.get(PLAN, "login-1")["status"]["phase"], "Applied");
    assert_eq!(scene.events("Applied").len(), 1);
}

#[test]
fn a_config_outside_the_watched_namespaces_is_left_alone() {
    let scene = Scene::start();
    let other = scene.cluster.namespace("unwatched");
    other.apply(&scene.manifest("login", spec(&[database("other", "Other")])));
    scene.put("login", &[database("db", "Users")]);
    scene.settle("login");
    assert_eq!(other.get(CONFIG, "login")["status"]["observedGeneration"], -1);
}

#[test]
fn missing_rights_and_definitions_are_named_with_their_fix_and_it_recovers() {
    let cluster =
        Cluster::start_with(ClusterOptions { install: false, ..ClusterOptions::default() });
    let admin = cluster.admin();
    let install = |path| admin.kubectl(&["apply", "--server-side", "-f", path]).ok();
    install("config/cluster/namespace.yaml");
    let operator = Operator::spawn(cluster.operator_account().command("keenauth-operator"));
    let says = |text: &str| {
        operator.process.wait_until(text, || {
            operator.http.answers("/healthz") && operator.http.get("/readyz").text().contains(text)
        });
        assert_eq!(operator.http.get("/readyz").status, 503);
        wait_until("the log to say so too", || operator.process.log().contains(text));
    };
    says("to give the operator its rights, install the chart");
    install("config/cluster/operator-rbac.yaml");
    says("a CustomResourceDefinition is missing; install the chart");
    admin.kubectl(&["apply", "--server-side", "-k", "config/cluster"]).ok();
    operator.wait_until_ready();
}
