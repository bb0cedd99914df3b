//! Clients that hold a connection and neither read nor send.

use serde_json::{Value, json};

use super::{fixtures::*, wire::Wire};
use crate::support::wait_until;

const MEMORY: u64 = 400 << 20;

fn large_document() -> Value {
    document([application("a", json!({"metadata": {"x": "x".repeat(9 << 20)}}))])
}

#[test]
fn readers_of_one_export_or_plan_share_its_memory() {
    let (service, environment) = start();
    let plan = environment.apply(&large_document());
    for path in [EXPORT.into(), path_of(&plan)] {
        let stall = |_| Wire::stall(&environment, &format!("GET {path}"), "");
        let mut readers = Vec::from_iter((0..150).map(stall));
        assert!(readers.iter().all(|(_, status)| *status == 200));
        assert!(service.process.peak_rss() < MEMORY);
        let whole = environment.http.get(&path).text();
        assert!(readers.pop().unwrap().0.rest().ends_with(&whole));
    }
}

#[test]
fn unread_replies_use_up_only_their_own_environments_share() {
    let (service, environment) = start();
    let other = service.environment("other");
    environment.apply(&large_document());
    // A small request, whose reply holds the large value that it removes.
    let emptied = document([application("a", json!({}))]);
    let waiting = environment.plan(&emptied, false);
    let request = json!({"document": emptied}).to_string();
    let stall = |_| Wire::stall(&environment, &format!("POST {PLANS}"), &request);
    let readers = Vec::from_iter((0..12).map(stall));
    let accepted = readers.iter().filter(|(_, status)| *status == 201).count();
    assert_eq!((accepted, readers[11].1), (8, 429));

    assert_eq!(environment.count("config_plan.created"), 2 + accepted);
    assert_eq!(verdict(&try_apply(&environment, &waiting, &[])), "429 rate_limited");
    assert_eq!(environment.http.get(EXPORT).header("retry-after"), Some("1"));
    assert_eq!(verdict(&try_plan(&environment, &document([]))), "201");
    assert_eq!(verdict(&try_plan(&other, &large_document())), "201");

    drop(readers);
    wait_until("the room to come back", || try_apply(&environment, &waiting, &[]).status == 200);
}

#[test]
fn unfinished_bodies_below_the_size_of_a_large_plan_are_bounded_too() {
    let (_service, environment) = start();
    let held = Vec::from_iter((0..64).map(|_| Wire::hold(&environment, 1 << 20)));
    let framing = format!("Content-Length: {}\r\nExpect: 100-continue", 1 << 20);
    assert_eq!(Wire::begin(&environment, &framing).status(), 429);
    assert_eq!(verdict(&try_plan(&environment, &document([]))), "201");
    drop(held);
    wait_until("the room to come back", || Wire::begin(&environment, &framing).status() == 100);
}
