//! `keenauth doctor --write` touches only its scratch connection, and owns up to what it leaves.

use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{
    bench::{Bench, MARKER},
    breakages::{is_apply, is_lookup, is_plan, plan_of},
};
use crate::{
    cli::fixtures::assert_has,
    operator::scene::{database, document},
    support::{Action, Reply, Request, wait_until},
};

const WRITE: &str = "doctor --write --yes";

fn is_pruning(request: &Request) -> bool {
    is_plan(request) && request.json()["prune"] == true
}

/// Picks the second request of a sort. Of the plans that prune, the first is a rehearsal.
fn second(is_it: fn(&Request) -> bool) -> impl Fn(&Request) -> bool {
    let seen = AtomicUsize::new(0);
    move |request| is_it(request) && seen.fetch_add(1, Ordering::Relaxed) == 1
}

/// Follows the advice that the doctor gives.
fn remove_by_hand(bench: &Bench, said: &str) {
    let key = bench.scratch_key().expect("a scratch connection");
    assert_has(said, &format!("The disabled connection {key} is left"));
    assert_has(said, "keenauth config export --kinds connection");
    assert_has(said, "--prune");
    let mut export = bench.keenauth("config export --kinds connection -o json").json();
    export["resources"].as_array_mut().unwrap().retain(|it| it["key"] != key);
    bench.keenauth("config apply -f - --prune --yes").stdin(export.to_string()).ok();
}

#[test]
fn it_makes_no_call_without_a_yes() {
    let bench = Bench::filled();
    assert_has(&bench.keenauth("doctor --write").stdin("no\n").fails(), "nothing was done");
    assert_has(&bench.keenauth("doctor --write").fails(), "pass --yes");
    assert_eq!(bench.proxy.records().len(), 0);
    bench.keenauth("doctor --write").stdin("y\n").output();
    assert!(bench.applies() > 0);
}

#[test]
fn it_writes_only_a_disabled_connection_with_a_new_key_and_leaves_the_export_as_it_was() {
    let bench = Bench::filled();
    let before = bench.real.export();
    bench.report(WRITE).assert_holds("apply-stale");
    bench.report(WRITE).assert_holds("secret-rotation");
    assert_eq!(bench.real.export(), before);

    let mut keys = Vec::new();
    for apply in bench.proxy.records().iter().filter(|it| is_apply(&it.request)) {
        let plan = plan_of(&apply.request, &bench.real);
        for change in
            plan["changes"].as_array().unwrap().iter().filter(|it| it["action"] != "no_op")
        {
            assert!(change["action"] == "delete" || change["spec"]["status"] == "disabled");
            keys.push(change["key"].as_str().unwrap().to_owned());
        }
    }
    keys.dedup();
    assert!(
        keys.len() == 2 && keys.iter().all(|it| it.starts_with("keenauth-doctor-")),
        "{keys:?}"
    );
}

#[test]
fn it_creates_nothing_where_the_removal_would_change_other_connections() {
    let bench = Bench::filled();
    bench.proxy.on_call("GET", "/config-export", || {
        Action::rewrite(|reply| Reply {
            body: reply.text().replace("tenant", "other").into(),
            ..reply
        })
    });
    bench.report(WRITE).assert_not_checked("apply-call", "could not be removed safely");
    assert_eq!(bench.applies(), 0);
}

#[test]
fn it_does_not_apply_a_removal_that_would_also_undo_what_someone_has_just_done() {
    for just_done in [database("new", "New"), database(MARKER, "Renamed")] {
        let bench = Bench::filled();
        let (real, change) = (bench.real.clone(), document(std::slice::from_ref(&just_done)));
        bench.proxy.fail(1, second(is_pruning), move || {
            real.apply(&change);
            Action::Pass
        });
        let said = bench.keenauth(WRITE).fails();
        assert_has(&said, "would change more than the scratch connection");
        remove_by_hand(&bench, &said);
        let spec = bench.real.spec("connection", just_done["key"].as_str().unwrap());
        assert_eq!(spec.unwrap()["name"], just_done["spec"]["name"]);
    }
}

#[test]
fn it_does_not_apply_a_creation_that_would_change_something_else_too() {
    let bench = Bench::filled();
    let also_delete = |plan: &mut Value| {
        if plan["summary"]["create"] == 1 {
            let delete = json!({"kind": "connection", "key": "github", "action": "delete"});
            plan["changes"].as_array_mut().unwrap().push(delete);
            plan["summary"]["delete"] = json!(1);
        }
    };
    bench.proxy.on_call("POST", "/config-plans", move || Action::edit_json(also_delete));
    let said = bench.keenauth(WRITE).fails();
    assert_has(&said, "would change more than the scratch connection");
    assert_has(&said, "Nothing was left");
    assert_eq!(bench.applies(), 0);
}

#[test]
fn after_a_signal_it_says_what_is_left_and_how_to_remove_it() {
    for (signal, bench) in [(Signal::INT, Bench::filled()), (Signal::TERM, Bench::empty())] {
        let before = bench.real.export();
        // The second lookup is of the plan that has created the connection.
        bench.proxy.fail(1, second(is_lookup), || Action::Hang);
        let doctor = bench.keenauth(WRITE).spawn();
        wait_until("the second lookup", || {
            bench.proxy.records().iter().filter(|it| is_lookup(&it.request)).count() == 2
        });
        doctor.signal(signal);
        assert_eq!(doctor.wait().code(), Some(1));
        bench.proxy.pass_all();
        remove_by_hand(&bench, &doctor.log());
        assert_eq!(bench.real.export(), before);
    }
}

#[test]
fn a_signal_before_any_apply_leaves_nothing_and_one_during_an_apply_may() {
    for (call, said) in [("/config-plans", "Nothing was left"), ("/apply", "may be left")] {
        let bench = Bench::filled();
        let held = bench.proxy.hold("POST", call);
        let doctor = bench.keenauth(WRITE).spawn();
        held.wait_for_one();
        assert_eq!(doctor.terminate().code(), Some(1));
        assert_has(&doctor.log(), said);
    }
}

#[test]
fn after_a_lost_reply_it_still_removes_the_connection() {
    let bench = Bench::filled();
    let before = bench.real.export();
    let has_secret =
        |request: &Request| is_apply(request) && request.json()["secrets"] != json!([]);
    bench.proxy.fail(1, has_secret, || Action::DropReply);
    let said = bench.keenauth(WRITE).fails();
    assert_has(&said, "the call to apply failed");
    assert_has(&said, "Nothing was left");
    assert_eq!(bench.real.export(), before);
}

#[test]
fn if_the_removal_fails_it_gives_its_results_and_says_what_is_left() {
    let bench = Bench::filled();
    bench.proxy.fail(1, second(is_pruning), || Action::Answer(Reply::new(502, "Bad Gateway")));
    let output = bench.keenauth(WRITE).output();
    assert_eq!(output.code, Some(1));
    assert_has(&output.stdout, "Holds: ");
    remove_by_hand(&bench, &output.stderr);
}
