//! What a release has stored must mean the same to every later one.
//!
//! `stored-1.json` holds the objects of format 1, and never changes. A new format gets a new file.

use jiff::SignedDuration;
use keenauth::crd::{KeenauthApproval, KeenauthConfig, KeenauthPlan, SecretRef, SecretSource};
use serde_json::{Value, json};

use super::{
    cluster::{Cluster, key},
    environment::Environment,
    operator::Simulation,
};
use crate::operator::scene::{application, document, github};

const MOMENT: SignedDuration = SignedDuration::from_mins(1);

/// The environment that the stored objects are about, and a cluster with the same history.
fn history() -> Simulation {
    let mut it = Simulation::new(1, Cluster::new(json!({})), Environment::default());
    it.cluster.set_secret(Some("a value"));
    it.cluster.put(&key("settled"), document(&[github("GitHub")]), false);
    it.cluster.put(&key("rejected"), document(&[application("no", "No")]), false);
    it.run_for(MOMENT);
    it.cluster.approve_if_asked(&key("settled"));
    let digest = it.cluster.plans["rejected-1"].spec.digest.clone();
    it.cluster.decide("rejected-1", digest, "one", keenauth::crd::Decision::Reject);
    it.environment.change(document(&[application("stray", "Stray")]), it.cluster.now);
    it.run_for(MOMENT);
    it.cluster.put(&key("waiting"), document(&[application("web", "Web")]), true);
    it.run_for(MOMENT);
    it
}

#[test]
fn objects_of_format_1_open_whole_cost_nothing_and_can_still_be_approved() {
    let mut it = history();
    let text = include_str!("stored-1.json");
    let stored: (Vec<KeenauthConfig>, Vec<KeenauthPlan>, Vec<KeenauthApproval>) =
        serde_json::from_str(text).unwrap();
    let reopened: Value = serde_json::from_str(&serde_json::to_string(&stored).unwrap()).unwrap();
    assert_eq!(reopened, serde_json::from_str::<Value>(text).unwrap());

    let (configs, plans, approvals) = stored;
    for mut config in configs {
        config.spec.secrets_from =
            vec![SecretSource { secret_ref: SecretRef { name: "login".into() } }];
        it.cluster.store_config(config);
    }
    it.cluster.plans.clear();
    it.cluster.approvals.clear();
    plans.into_iter().for_each(|plan| _ = it.cluster.store_plan(plan));
    approvals.into_iter().for_each(|approval| _ = it.cluster.store_approval(approval));
    let planned = it.environment.plans.len();
    it.restart();
    it.run_for(MOMENT);
    let reasons = |it: &Simulation| {
        ["settled", "rejected", "waiting"].map(|name| it.cluster.reason(&key(name)).to_owned())
    };
    assert_eq!(reasons(&it), ["InSync", "PlanRejected", "AwaitingApproval"]);
    it.cluster.approve_if_asked(&key("waiting"));
    it.run_for(MOMENT);
    assert_eq!((&*reasons(&it)[2], it.environment.plans.len()), ("InSync", planned));
}
