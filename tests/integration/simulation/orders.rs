//! Random orders of everything that can happen to three configs that share six resources.

use std::{env, panic};

use jiff::SignedDuration;
use keenauth::{
    crd::{Decision, Mode, names},
    plan::{self, Digest},
};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::{
    cluster::{Cluster, key},
    environment::Environment,
    invariants::{MARKER, document_of},
    operator::Simulation,
    watches::Kind,
};
use crate::operator::scene::{application, document, github};

const CONFIGS: [&str; 3] = ["a", "b", "c"];
const KEYS: [&str; 5] = ["v", "w", "x", "y", "z"];
const EVENTS: usize = 20;

/// `KEENAUTH_SIMULATIONS` sets how many seeds are run.
#[test]
fn no_order_of_events_breaks_an_invariant_and_each_ends_at_rest() {
    let seeds = env::var("KEENAUTH_SIMULATIONS").map_or(2000, |it| it.parse().unwrap());
    let try_seed = |seed| panic::catch_unwind(|| run(seed, false)).map_err(|_| seed);
    let results: Vec<_> = (0..seeds).into_par_iter().map(try_seed).collect();
    let failed = Vec::from_iter(results.iter().filter_map(|result| result.err()));
    if let Some(&first) = failed.first() {
        println!("these seeds fail: {failed:?}");
        run(first, true);
    }
    let applies: usize = results.into_iter().map(|result| result.expect("no seed fails")).sum();
    assert!(applies as u64 > 2 * seeds, "only {applies} applies were checked");
}

#[test]
fn rare_orders_break_no_invariant() {
    // A lost reply to a plan's first write, and rivals that leave before a config's claims are stored.
    for seed in
        [3254, 5066, 5391, 6261, 6345, 8167, 8830, 10337, 16826, 17130, 19014, 20274, 25931, 28900]
    {
        run(seed, true);
    }
}

#[test]
fn without_the_live_read_a_plan_is_applied_against_a_late_decision() {
    let violation = |seed| {
        let mut it = start(seed);
        it.trusts_the_cache = true;
        let panic = panic::catch_unwind(panic::AssertUnwindSafe(|| play(it))).err()?;
        panic.downcast::<String>().ok()
    };
    assert!((0..2000).filter_map(violation).any(|message| message.ends_with("is not approved")));
}

fn run(seed: u64, narrates: bool) -> usize {
    let mut it = start(seed);
    it.narrates = narrates;
    it.tell(|| format!("seed {seed}"));
    play(it)
}

fn start(seed: u64) -> Simulation {
    let auto = ["None", "None", "Low", "Destructive"][seed as usize % 4];
    let rules = json!({"required": 1 + seed / 4 % 2, "auto": {"upTo": auto}});
    let mut it = Simulation::new(seed, Cluster::new(rules), Environment::default());
    it.faults = [0.0, 0.05, 0.15][seed as usize % 3];
    it
}

/// Returns how many plans took effect.
fn play(mut it: Simulation) -> usize {
    for _ in 0..EVENTS {
        happen(&mut it);
        (0..it.random.usize(..30)).all(|_| it.step());
    }
    calm_down(&mut it);
    check_rest(&mut it);
    it.auditor.applied.len()
}

fn name(it: &mut Simulation) -> &'static str {
    it.random.choice(["One", "Two"]).unwrap()
}

fn some_document(it: &mut Simulation, config: usize) -> Value {
    let mut resources = Vec::new();
    for (index, key) in KEYS.into_iter().enumerate() {
        // Mostly its own, so that not everything is a conflict.
        if it.random.f32() < if index % 3 == config { 0.8 } else { 0.08 } {
            resources.push(application(key, name(it)));
        }
    }
    if it.random.f32() < if config == 2 { 0.8 } else { 0.05 } {
        resources.push(github(name(it)));
    }
    json!({"kinds": ["application", "connection"], "resources": resources})
}

fn happen(it: &mut Simulation) {
    let index = it.random.usize(..CONFIGS.len());
    let (config, token) = (key(CONFIGS[index]), it.random.u32(..).to_string());
    let newest = it
        .cluster
        .plans
        .values()
        .filter(|it| it.spec.config == config.name)
        .max_by_key(|it| it.number());
    let plan = newest.map(|it| (it.metadata.name.clone().unwrap(), it.spec.digest.clone()));
    let person = it.random.choice(["one", "another"]).unwrap();
    let event = it.random.u8(..33);
    it.tell(|| format!("event {event} for {config}"));
    match (event, plan) {
        (0..7, Some((plan, digest))) => it.cluster.decide(&plan, digest, person, Decision::Approve),
        (7, Some((plan, _))) => {
            it.cluster.decide(&plan, Digest::of(b""), person, Decision::Approve)
        }
        (8, Some((plan, digest))) => it.cluster.decide(&plan, digest, person, Decision::Reject),
        (0..14, _) => {
            let (document, prune) = (some_document(it, index), it.random.u8(..3) == 0);
            it.tell(|| format!("prune {prune}, {document}"));
            it.cluster.put(&config, document, prune);
        }
        (14..16, _) => {
            let changed = application(it.random.choice(KEYS).unwrap(), name(it));
            it.environment.change(document(&[changed]), it.cluster.now);
        }
        (16, _) => {
            let doomed = it.random.choice(KEYS).unwrap();
            it.environment.write_by_hand(&"application".into(), doomed, None, it.cluster.now);
        }
        (17..19, _) => it.read_export(),
        (19..22, _) => {
            let minutes = it.random.choice([1, 40, 61, 25 * 60, 8 * 24 * 60]).unwrap();
            it.cluster.now += SignedDuration::from_mins(minutes);
        }
        (22..24, _) => {
            it.cluster.set_secret(Some(&*format!("{MARKER}-{token}")).filter(|_| index > 0))
        }
        (24, _) => {
            let annotation = it.random.choice([names::REPLAN_ANNOTATION, names::ROTATE_ANNOTATION]);
            it.cluster.annotate(&config, annotation.unwrap(), token);
        }
        (25, _) => {
            it.cluster.annotate(&config, names::SUSPEND_ANNOTATION, it.random.bool().to_string())
        }
        (26, _) => it.cluster.delete(&config),
        (27, _) => it.restart(),
        (28, _) => {
            let mode = it.random.choice([Mode::Apply, Mode::PlanOnly]).unwrap();
            it.cluster.set_rules(|rules| rules.mode = mode);
        }
        (29, _) => {
            let required = it.random.u32(1..=2);
            it.cluster.set_rules(|rules| rules.approval.required = required);
        }
        (30, Some((plan, _))) => it.cluster.withdraw_approvals(&plan),
        (31, Some((plan, digest))) => {
            // Second thoughts, at any moment of the operator's work on the approval.
            it.cluster.decide(&plan, digest.clone(), person, Decision::Approve);
            (0..it.random.usize(..10)).all(|_| it.step());
            it.cluster.decide(&plan, digest, person, Decision::Reject);
        }
        _ => {
            let kinds = [Kind::Environments, Kind::Configs, Kind::Plans, Kind::Approvals];
            it.cluster.watches.stalled = kinds.get(it.random.usize(..6)).copied();
        }
    }
}

/// The faults end, and people approve whatever they are asked to.
fn calm_down(it: &mut Simulation) {
    it.faults = 0.0;
    it.cluster.watches.stalled = None;
    if it.cluster.environment.spec.mode == Mode::PlanOnly {
        it.cluster.set_rules(|rules| rules.mode = Mode::Apply);
    }
    for config in CONFIGS.map(key) {
        if it.cluster.configs.get(&config).is_some_and(|it| it.is_suspended()) {
            it.cluster.annotate(&config, names::SUSPEND_ANNOTATION, "false".into());
        }
    }
    if it.cluster.secret.is_none() {
        it.cluster.set_secret(Some(MARKER));
    }
    let is_calm = (0..10).any(|_| {
        it.read_export();
        it.run_for(SignedDuration::from_mins(2));
        // A change made by hand between an apply and its check looks the same as a loop.
        let stuck =
            CONFIGS.map(key).into_iter().find(|key| it.cluster.reason(key) == "NotConverging");
        if let Some(stuck) = stuck.filter(|_| it.environment.was_changed_just_after_an_apply) {
            it.cluster.annotate(&stuck, names::REPLAN_ANNOTATION, it.cluster.now.to_string());
            return false;
        }
        CONFIGS.map(|name| it.cluster.approve_if_asked(&key(name))) == [false; 3]
    });
    assert!(is_calm, "it keeps asking for approvals");
}

fn check_rest(it: &mut Simulation) {
    let mut holders = Vec::new();
    for (key, config) in &it.cluster.configs {
        let (reason, document) = (it.cluster.reason(key), document_of(&it.cluster, &key.name));
        assert!(
            matches!(reason, "InSync" | "Conflict" | "PlanRejected"),
            "{key} ends as {:?}",
            config.status
        );
        if reason == "InSync" {
            assert_eq!(plan::compute(&document, &it.environment.state, false).summary.changed(), 0);
            holders.extend(document.resources().iter().map(|it| it.id.to_string()));
        }
    }
    holders.sort();
    assert!(
        holders.windows(2).all(|pair| pair[0] != pair[1]),
        "two configs hold one of {holders:?}"
    );
    let cost = it.cost;
    it.restart();
    it.run_for(SignedDuration::ZERO);
    assert_eq!(it.cost, cost, "a restart was not free");
}
