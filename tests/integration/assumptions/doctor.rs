//! `keenauth doctor` finds each difference and no other, with any key and on any environment.

use std::{collections::BTreeSet, thread};

use keenauth::{
    cli::doctor::{ASSUMPTIONS, Check, READING_PLANS, WRITING_PLANS},
    document::Kind,
};
use serde_json::json;

use super::{
    bench::{Bench, MARKER},
    breakages::{BREAKAGES, REVEALED, break_assumption, is_export, is_plan},
};
use crate::{
    cli::fixtures::assert_has,
    operator::scene::problem,
    support::{Action, Environment, Port, Reply},
};

fn rows(is_wanted: fn(&Check) -> bool) -> Vec<&'static str> {
    ASSUMPTIONS.iter().filter(|row| is_wanted(&row.check)).map(|row| row.name).collect()
}

fn checkable() -> Vec<&'static str> {
    rows(|check| !matches!(check, Check::Impossible(_)))
}

fn readable() -> Vec<&'static str> {
    rows(|check| matches!(check, Check::ExportIsReadable(_) | Check::Reading(..)))
}

fn every_kind() -> Vec<&'static str> {
    Kind::KNOWN.iter().map(Kind::as_str).collect()
}

#[test]
fn every_assumption_that_can_be_checked_has_a_breakage() {
    assert_eq!(Vec::from_iter(BREAKAGES.iter().map(|(name, _)| *name)), checkable());
}

#[test]
fn an_assumption_has_its_own_name_and_needs_only_earlier_ones() {
    let mut earlier = BTreeSet::new();
    for row in ASSUMPTIONS {
        assert!(row.needs.iter().all(|name| earlier.contains(name)), "{}", row.name);
        assert!(earlier.insert(row.name), "{}", row.name);
    }
}

#[test]
fn our_own_service_meets_every_assumption_even_when_it_is_empty() {
    for bench in [Bench::filled(), Bench::empty()] {
        assert_eq!(bench.report("doctor --write --yes").with("holds"), checkable());
    }
}

/// Expects each of these breakages to add its own row to those that differ, and no other.
fn assert_each_is_found_alone(names: &[&'static str], words: &str, most_plans: usize) {
    let unbroken = Bench::filled().report(words);
    let try_one = |name: &str| {
        let bench = Bench::filled();
        let before = bench.real.export();
        break_assumption(name, &bench.proxy, &bench.real);
        let report = bench.report(words);
        let expected = BTreeSet::from_iter(unbroken.with("differs").into_iter().chain([name]));
        let expected = if name == "document-form" { BTreeSet::from([name]) } else { expected };
        assert_eq!(
            BTreeSet::from_iter(report.with("differs")),
            expected,
            "{}",
            report.output.stdout
        );
        assert!(!report.output.stdout.contains(REVEALED));
        assert!(bench.plans() <= most_plans, "{} plans", bench.plans());
        assert_eq!(bench.real.export(), before);
    };
    thread::scope(|scope| {
        for name in names {
            let named = thread::Builder::new().name((*name).into());
            named.spawn_scoped(scope, || try_one(name)).expect("a thread");
        }
    });
}

#[test]
fn with_write_each_breakage_makes_just_its_own_assumption_differ() {
    assert_each_is_found_alone(&checkable(), "doctor --write --yes", WRITING_PLANS);
}

#[test]
fn without_write_each_breakage_of_exports_and_plans_is_found_as_well() {
    assert_each_is_found_alone(&readable(), "doctor", READING_PLANS);
}

#[test]
fn a_read_only_key_is_enough_for_all_that_needs_no_write() {
    let bench = Bench::filled().reading(&every_kind());
    let report = bench.report("doctor");
    assert_eq!(bench.applies(), 0);
    report.assert_not_checked("apply-call", "--write");
    let unchecked = report.with("not checked");
    assert!(readable().iter().all(|name| !unchecked.contains(name)), "{unchecked:?}");

    bench.report("doctor --write --yes").assert_not_checked("apply-call", "a key that may apply");
    assert_eq!(bench.scratch_key(), None);
}

#[test]
fn a_key_for_some_kinds_leaves_the_others_unchecked() {
    let report = Bench::filled().reading(&["branding", "api"]).report("doctor --write --yes");
    assert_eq!(report.with("differs"), [""; 0]);
    report.assert_holds("error-form");
    for name in ["export-kinds", "kind-names", "nested-placeholders", "apply-call"] {
        report.assert_not_checked(name, "it needs a key that may");
    }
}

#[test]
fn an_empty_environment_leaves_unchecked_what_needs_a_resource() {
    let report = Bench::empty().report("doctor");
    for name in ["export-fields", "export-placeholders", "plan-without-secrets"] {
        report.assert_not_checked(name, "to look at");
    }
    report.assert_holds("kind-defaults");
}

#[test]
fn the_text_says_what_follows_from_a_difference_and_which_rows_it_hides() {
    let bench = Bench::filled();
    break_assumption("export-stable", &bench.proxy, &bench.real);
    let text = bench.keenauth("doctor").output().stdout;
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_has(&words, "holds document-form");
    assert_has(&words, "differs export-stable the field last_used_at of the kind connection");
    assert_has(&words, "not checked export-etag export-stable differs");
    assert_has(&words, "What follows: The operator spends three plans");
    assert!(!text.contains(MARKER), "{text}");
}

#[test]
fn text_from_the_environment_cannot_act_on_the_terminal() {
    let bench = Bench::filled();
    bench.proxy.on_call("POST", "/config-plans", || {
        Action::Answer(problem(422, "odd\u{1b}[2K\u{202e}", MARKER))
    });
    let text = bench.keenauth("doctor").output().stdout;
    assert_has(&text, r"odd\u{1b}[2K\u{202e}");
    assert!(!text.contains(['\u{1b}', '\u{202e}']) && !text.contains(MARKER), "{text}");
}

#[test]
fn it_waits_as_long_as_a_rate_limit_asks_and_says_so() {
    let bench = Bench::filled();
    bench.proxy.fail(1, is_plan, || {
        Action::Answer(problem(429, "rate_limited", "slow down").with_header("retry-after", "2"))
    });
    let report = bench.report("doctor");
    report.assert_holds("error-form");
    assert_has(&report.output.stderr, &format!("at most {READING_PLANS} plans"));
    assert_has(&report.output.stderr, "Trying again in 2s");
    let plans = Vec::from_iter(bench.proxy.records().into_iter().filter(|it| is_plan(&it.request)));
    assert!((plans[1].at - plans[0].at).as_secs() >= 2);
}

#[test]
fn an_environment_that_cannot_be_asked_is_an_error_and_no_list_of_differences() {
    let assert_error = |environment: Environment, part: &str| {
        let output = environment.keenauth(&["doctor"]).output();
        assert_eq!((output.code, output.stdout.as_str()), (Some(1), ""));
        assert_has(&output.stderr, part);
    };
    let (bench, unused) = (Bench::empty(), Port::reserve());
    let through_proxy = || Environment::new(&bench.proxy.url(), &bench.key);
    assert_error(Environment::new(&unused.url(), &bench.key), "cannot reach the environment");
    assert_error(Environment::new(&bench.real.url, "wrong"), "check KEENAUTH_SECRET_KEY");
    assert_error(Environment::new(&format!("{}/other", bench.real.url), &bench.key), "is the URL");

    bench.proxy.fail(usize::MAX, is_plan, || Action::DropReply);
    assert_error(through_proxy(), "the call to plan failed");
    assert_eq!(bench.plans(), 1);
    bench.proxy.fail(usize::MAX, is_export, || Action::Answer(Reply::from_json(403, &json!({}))));
    assert_error(through_proxy(), "may not export any kind");
}
