//! What stands between an open plan and its apply.

use jiff::Timestamp;
use kube::ResourceExt;

use super::{Flow, Outcome, Pass, Survey, plans::applying};
use crate::{
    cluster::ObjectKey,
    crd::{CountedApproval, Decision, Mode, Phase, Reason},
    operator::conditions::{listed, to_the_second},
    policy::{
        approvals::{AUTO_APPROVER, Proof, is_automatic},
        windows::{Window, Windows},
    },
};

impl Pass<'_> {
    /// Goes on only if the open plan may be applied now, expiry aside.
    pub(super) fn gates(&mut self, survey: &Survey) -> Flow {
        let missing = self.pin_secrets(&survey.slots);
        let Some(name) = self.open.as_ref().map(|open| open.plan.name_any()) else {
            // An approval that was waiting for the plan has rejected it.
            self.unless_refused_before(survey)?;
            return Err(self.ask(survey));
        };
        let environment = survey.environment;
        if environment.spec.mode == Mode::PlanOnly {
            let message = format!(
                "The KeenauthEnvironment {} only plans. Read the plan with `{}`, and set spec.mode \
                 there to Apply to apply it.",
                ObjectKey::of(environment),
                self.command("show", &name)
            );
            return Err(Outcome::new(Reason::PlanOnly, message));
        }
        if let Some(missing) = missing {
            return Err(Outcome::new(
                Reason::SecretMissing,
                format!("Plan {name} waits for a secret: {missing}"),
            ));
        }
        self.approved(survey, &name)?;
        let windows = Windows::parse(&environment.spec.apply_windows)
            .map_err(|cause| Outcome::new(Reason::InvalidEnvironment, cause))?;
        let Window::Closed(until) = windows.at(self.now) else { return Ok(()) };
        let rules = &environment.spec.approval;
        let counted = self.open.iter().flat_map(|open| &open.status.approvals);
        let is_automatic = counted.clone().any(|it| it.approval.is_none());
        let lasting =
            counted.filter(|it| until.is_none_or(|opening| it.at + rules.valid_for.0 > opening));
        let next = match until {
            Some(opening) if !is_automatic && lasting.count() < rules.required as usize => format!(
                "which opens at {opening}, but an approval lapses before that. Approve again nearer \
                 that time, or change"
            ),
            Some(opening) => format!("which opens at {opening}. Wait, or change"),
            None => "and none will open. Change".into(),
        };
        let message = format!(
            "Plan {name} is approved and waits for a window, {next} the KeenauthEnvironment's applyWindows."
        );
        Err(Outcome { until, ..Outcome::new(Reason::OutsideWindow, message) })
    }

    fn approved(&mut self, survey: &Survey, name: &str) -> Flow {
        let rules = &survey.environment.spec.approval;
        let (has, needs) =
            (self.tally.as_ref().map_or(0, |it| it.approvers()), rules.required.max(1));
        let open = self.open.as_mut().expect("the gates found it");
        if has >= needs as usize {
            return Ok(());
        }
        let writes: Vec<_> = open.basis().secrets.values().map(|pin| pin.reason).collect();
        let is_covered = is_automatic(&open.plan, &writes, !survey.claims.drift.is_empty(), rules);
        let takes_over = is_covered && !rules.auto.drift && !survey.claims.takeovers.is_empty();
        let unreadable =
            self.seen.peers.unreadable.as_ref().filter(|_| open.plan.spec.summary.delete > 0);
        if let Some(config) = unreadable.filter(|_| is_covered && !takes_over) {
            let message = format!(
                "Plan {name} deletes what the KeenauthConfig {config} may want, and that one's \
                 document cannot be read. Fix it, or decide with `{}`.",
                self.command("approve", name)
            );
            return Err(Outcome::new(Reason::WaitingForClaims, message));
        }
        if is_covered && !takes_over {
            let mut recorded = open.plan.status.iter().flat_map(|status| &status.approvals);
            let recorded = recorded.find(|it| it.approval.is_none()).cloned();
            open.status.approvals.push(recorded.unwrap_or_else(|| CountedApproval {
                approver: AUTO_APPROVER.into(),
                decision: Decision::Approve,
                at: to_the_second(self.now),
                comment: format!(
                    "Within spec.approval.auto of {}.",
                    ObjectKey::of(survey.environment)
                ),
                approval: None,
            }));
            return Ok(());
        }
        let caution = if !open.plan.spec.undoes_drift.is_empty() {
            " It undoes a change made outside Git, which may be an emergency fix.".into()
        } else if takes_over {
            let foreign = listed(&survey.claims.takeovers, ", ");
            format!(" It is not automatic, since {foreign} did not come from this config.")
        } else {
            String::new()
        };
        let risk = open.plan.spec.risk;
        Err(self.unapproved(
            name,
            &format!("Plan {name} ({risk}) has {has} of {needs} approvals.{caution}"),
        ))
    }

    fn unapproved(&self, name: &str, count: &str) -> Outcome {
        let approve = self.command("approve", name);
        let (reason, message) = match &self.seen.proof {
            Proof::Missing(why) => (
                Reason::ApprovalPolicyMissing,
                format!(
                    "No approval counts, as {why}. Install the operator's admission policies again, then run `{approve}`."
                ),
            ),
            _ if self.has_expired_plan() => (
                Reason::PlanExpired,
                format!(
                    "{count} It has expired, and is applied if planning again gives the same. Run `{approve}`."
                ),
            ),
            _ => (Reason::AwaitingApproval, format!("{count} Review it with `{approve}`.")),
        };
        Outcome::new(reason, message)
    }

    pub(super) fn apply(&mut self, survey: &Survey) -> Flow<Outcome> {
        if self.has_expired_plan() {
            return Err(self.ask(survey));
        }
        self.unless_held(&self.seen.holds.apply)?;
        let open = self.open.as_mut().expect("the gates found it");
        open.status.phase = Some(Phase::Applying);
        open.basis().sent_at = Some(to_the_second(self.now));
        let spec = &survey.environment.spec;
        let ends = [
            open.status.expires_at,
            self.tally.as_ref().and_then(|tally| tally.next_lapse(&spec.approval)),
            Windows::parse(&spec.apply_windows).ok().and_then(|it| it.closes_at(self.now)),
        ];
        let not_after = ends.into_iter().flatten().min().unwrap_or(Timestamp::MAX);
        self.apply = Some((survey.slots.request(&open.basis().secrets), not_after));
        Ok(applying(&open.plan.name_any()))
    }
}
