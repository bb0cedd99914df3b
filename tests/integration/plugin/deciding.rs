//! `approve` and `reject`.

use serde_json::{Value, json};

use super::team::*;
use crate::{
    cli::fixtures::*,
    operator::scene::{APPROVAL, assert_says, closed_window, condition, unavailable},
    support::{Action, Cluster},
};

#[test]
fn approve_shows_the_diff_asks_and_signs_with_the_callers_name() {
    let team = Team::start();
    let plan = team.propose([database("db")]);
    let approve = || keenauth(&team.reviewer, &format!("approve {plan} --wait -m CHG-1"));
    assert_has(&approve().fails(), "pass --yes");
    assert_has(&approve().stdin("n\n").fails(), "nothing was done");
    assert_has(&approve().args(["--yes", "--digest", "sha256:0"]).fails(), "not the one given");
    assert!(team.admin.list("KeenauthApproval").is_empty());

    let text = approve().stdin("y\n").ok();
    assert_has(&text, "+ connection/db");
    assert!(
        text.ends_with("approved by reviewer. The decision counts.\nPlan login-1 is applied.\n"),
        "{text}"
    );
    assert!(team.keenauth.spec("connection", "db").is_some());
    let [approval] = &team.admin.list("KeenauthApproval")[..] else { panic!("one approval") };
    assert_eq!(
        (&approval["spec"]["approver"], &approval["spec"]["comment"]),
        (&json!("reviewer"), &json!("CHG-1"))
    );
    let owner = json!({
        "apiVersion": "config.keenauth.com/v1alpha1", "kind": "KeenauthPlan", "name": plan,
        "uid": team.admin.get("KeenauthPlan", &plan)["metadata"]["uid"],
    });
    assert_eq!(approval["metadata"]["ownerReferences"], json!([owner]));
}

#[test]
fn whoever_may_not_approve_is_told_before_being_asked() {
    let team = Team::start();
    let plan = team.propose([database("db")]);
    for user in [&team.author, &team.viewer] {
        let output = keenauth(user, &format!("approve {plan}")).stdin("y\n").output();
        assert_eq!((output.code, output.stdout.as_str()), (Some(1), ""));
        assert_has(&output.stderr, "cannot create resource \"keenauthapprovals\"");
    }
}

#[test]
fn each_approver_learns_whether_it_counted_and_what_is_left() {
    let team = Team::with_rules(json!({"required": 2}));
    let plan = team.propose([database("db")]);
    let approve = |user, more: &str| keenauth(user, &format!("approve {plan} --yes{more}"));
    assert_has(&approve(&team.reviewer, " --wait --timeout 1s").fails(), "the approval stands");
    assert_has(&approve(&team.reviewer, "").fails(), "does not count (SameApprover)");
    let status = keenauth(&team.viewer, "status login").ok();
    for part in ["1 of 2 approvals", "approved by reviewer", "Not counted"] {
        assert_has(&status, part);
    }
    let second = team.admin.grant(&Cluster::shared().user("reviewer-2"), "keenauth-approver");
    assert_has(&approve(&second, " --wait").ok(), "is applied");
}

#[test]
fn the_approver_learns_that_it_counted_while_the_apply_fails_or_hangs() {
    let faults: [fn() -> Action; 2] = [|| unavailable(None), || Action::Hang];
    for fault in faults {
        let team = Team::start();
        let plan = team.propose([database("db")]);
        team.proxy.on_call("POST", "/apply", fault);
        let text = keenauth(&team.reviewer, &format!("approve {plan} --yes")).ok();
        assert_has(&text, "The decision counts");
    }
}

#[test]
fn an_approval_that_will_lapse_before_the_next_window_says_so_at_once_and_when_it_does() {
    let team = Team::start();
    team.set_rules(json!({"applyWindows": closed_window()}));
    let plan = team.propose([database("db")]);
    let output = keenauth(&team.reviewer, &format!("approve {plan} --yes")).output();
    assert_eq!(output.code, Some(0), "{}", output.stderr);
    assert_has(&(output.stdout + &output.stderr), "lapses");
    let [approval] = &team.admin.list(APPROVAL)[..] else { panic!("one approval") };
    let counted = condition(approval, "Counted");
    assert_eq!(
        (&counted["status"], &counted["reason"]),
        (&json!("True"), &json!("LapsesBeforeWindow"))
    );
    assert_says(approval, "Counted", &["lapses"]);
    assert_says(&team.wait("login", "OutsideWindow"), "Ready", &["lapses"]);

    team.set_rules(json!({"approval": {"validFor": "2s"}}));
    team.events("ApprovalLapsed");
    assert_eq!(team.waiting_plan(), plan);
}

#[test]
fn a_plan_that_has_ended_points_to_the_newer_one() {
    let team = Team::start();
    let (old, new) = (team.propose([database("db")]), team.propose([database("users")]));
    team.wait_for_phase(&old, "Superseded");
    for verb in ["approve", "reject"] {
        let message = keenauth(&team.reviewer, &format!("{verb} {old} --yes")).fails();
        assert_has(&message, &format!("{old} is Superseded"));
        assert_has(&message, &format!("kubectl keenauth show {new}"));
    }
    assert_has(
        &keenauth(&team.reviewer, "approve login --yes").fails(),
        &format!("the newest is {new}"),
    );
    assert!(team.admin.list("KeenauthApproval").is_empty());
}

#[test]
fn a_rejection_stands_until_the_author_asks_to_replan() {
    let team = Team::start();
    let plan = team.propose([database("db")]);
    assert_has(
        &keenauth(&team.reviewer, &format!("reject {plan} -m Friday")).ok(),
        "The decision counts.",
    );
    team.wait("login", "PlanRejected");
    assert_has(&keenauth(&team.viewer, "history login").ok(), "rejected by reviewer");
    assert_has(&keenauth(&team.viewer, "replan login").fails(), "cannot patch");
    assert_has(&keenauth(&team.author, "replan login").ok(), "\nAwaitingApproval: Plan login-2 ");
    assert_eq!(team.keenauth.spec("connection", "db"), None);
}

#[test]
fn an_approval_printed_for_git_counts_when_its_service_account_applies_it() {
    let cluster = Cluster::shared();
    let flux = cluster.service_account("default", "plugin-flux");
    let team = Team::with_rules(json!({"serviceAccounts": [flux.name]}));
    let plan = team.propose([database("db")]);
    let print = |account: &str| {
        keenauth(&team.author, &format!("approve {plan} -o yaml --approver {account}")).output()
    };
    assert_has(&print("default/unlisted").stderr, "will not count");
    let printed = print(&flux.name);
    assert_has(&printed.stderr, "+ connection/db");
    let manifest: Value = serde_saphyr::from_str(&printed.stdout).unwrap();
    assert_eq!((manifest["metadata"].get("ownerReferences"), manifest.get("status")), (None, None));
    assert!(team.admin.list("KeenauthApproval").is_empty());
    team.admin
        .grant(&flux, "keenauth-approver")
        .kubectl(&["apply", "-f", "-"])
        .stdin(printed.stdout)
        .ok();
    team.wait("login", "InSync");
}
