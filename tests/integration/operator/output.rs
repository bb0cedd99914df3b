//! Standard output and standard error that nobody reads.

use serde_json::json;

use super::scene::*;
use crate::support::{Pipe, wait_until};

fn apply_two_plans(scene: &Scene) {
    for name in ["Users", "People"] {
        scene.put("login", &[database("db", name)]);
        scene.settle("login");
    }
}

#[test]
fn work_goes_on_while_nobody_reads_the_audit_records_and_sigterm_still_ends_it() {
    let scene = Scene::idle(json!({})).running_with(&[], |it| it.stdout(Pipe::unread()));
    apply_two_plans(&scene);
    assert!(scene.operator().metric("keenauth_audit_records_waiting") > 0.0);
    assert!(scene.operator().process.terminate().success());
}

#[test]
fn audit_records_that_cannot_be_written_are_counted_as_lost() {
    let scene = Scene::idle(json!({})).running_with(&[], |it| it.stdout(Pipe::closed()));
    let lost = || scene.operator().metric("keenauth_audit_records_lost_total");
    assert_eq!(lost(), 0.0);
    apply_two_plans(&scene);
    wait_until("the loss to be counted", || lost() > 0.0);
}

#[test]
fn work_goes_on_while_nobody_reads_the_log_and_sigterm_still_ends_it() {
    let scene = Scene::idle(json!({})).running_with(&[], |it| it.stderr(Pipe::unread()));
    apply_two_plans(&scene);
    assert!(scene.operator().process.terminate().success());
}
