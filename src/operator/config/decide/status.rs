//! Turns what the steps have found into the config's status. Nothing else writes its fields.

use std::collections::BTreeSet;

use super::{findings::Findings, input::Input};
use crate::{
    cluster::ObjectKey,
    crd::{self, Claim, Claims, KeenauthConfigStatus, names},
    document::{Kind, ResourceId},
    operator::conditions::{Conditions, Flag, Outcome, listed},
};

/// `is_unreadable` is `None` if the document was not read.
pub(super) fn status(
    input: &Input,
    found: &Findings,
    ready: &Outcome,
    is_unreadable: Option<bool>,
) -> KeenauthConfigStatus {
    let Findings { plans, past, requests, .. } = found;
    let open_plan = plans.open.as_ref().map(|plan| plan.head.mirror(&plan.status));
    // It is stored by itself, since `Ready` may have something else to say, such as `Suspended`.
    let claims = found
        .claims
        .clone()
        .map(|claims| Claims { incomplete: is_unreadable.unwrap_or(claims.incomplete), ..claims });
    KeenauthConfigStatus {
        observed_generation: input.seen.config.metadata.generation.unwrap_or_default(),
        conditions: conditions(input, found, ready).finish(),
        plan: open_plan.or_else(|| found.estimate.clone()),
        plan_count: plans.count,
        claims,
        last_handled_reconcile_at: requests.handled_replan.clone(),
        replanning: requests.replanning,
        last_handled_rotate: requests.handled_rotation.clone(),
        last_applied: past.last_applied.clone(),
        secrets: past.secrets.clone(),
        confirmed: past.confirmed.clone(),
        rejections: past.rejections.clone(),
        failure: past.failure.clone(),
    }
}

fn conditions(input: &Input, found: &Findings, ready: &Outcome) -> Conditions {
    let config = &input.seen.config;
    let stored = config.status.as_ref().map_or(&[][..], |status| &status.conditions);
    let mut conditions = Conditions::new(stored, config.metadata.generation, input.now);
    conditions.ready(ready);

    let of_plan = found.open_plan().map_or(&[][..], |plan| &plan.status.conditions);
    let secret_required = crd::condition(of_plan, names::SECRET_REQUIRED);
    let secret_required = secret_required.map(|it| (it.reason.as_str(), it.message.clone()));
    conditions.flag(names::SECRET_REQUIRED, secret_required);

    let flags = &found.flags;
    if let Some(drift) = &flags.drift {
        // Just after an apply, a difference may be only our guess at a default. The plan will tell.
        let is_certain = found.past.unchecked().is_none();
        conditions.flag(names::DRIFTED, if is_certain { drifted(drift) } else { None });
    }
    if let Some(kinds) = &flags.unmanaged_kinds {
        conditions.flag(names::KIND_UNMANAGED, kind_unmanaged(kinds));
    }
    if let Some(withheld) = &flags.withheld {
        conditions.flag(names::PRUNE_WITHHELD, prune_withheld(withheld));
    }
    if let Some(resources) = &flags.unverified {
        conditions.flag(names::SECRETS_UNVERIFIED, secrets_unverified(input, resources));
    }
    conditions
}

fn drifted(claims: &[Claim]) -> Option<Flag> {
    if claims.is_empty() {
        return None;
    }
    let message = format!(
        "Changed outside Git: {}. Approve the plan to undo that, or copy the change into the document \
         to keep it.",
        listed(claims, ", ")
    );
    Some(("ChangedOutsideGit", message))
}

fn kind_unmanaged(kinds: &BTreeSet<Kind>) -> Option<Flag> {
    if kinds.is_empty() {
        return None;
    }
    let message = format!(
        "The document no longer has the kind {}, so that is no longer managed and prune leaves what \
         remains of it. To delete that, list the kind in the document's kinds.",
        listed(kinds, ", ")
    );
    Some(("KindNotListed", message))
}

fn prune_withheld(withheld: &[(Claim, ObjectKey)]) -> Option<Flag> {
    if withheld.is_empty() {
        return None;
    }
    let each =
        withheld.iter().map(|(claim, by)| format!("{claim} is listed by the KeenauthConfig {by}"));
    let message = format!(
        "{}, whose namespace may not manage that, so prune spares it. Widen spec.allowedNamespaces of \
         the KeenauthEnvironment to hand it over, or remove it there to delete it. If that namespace \
         is not served at all, delete that config instead.",
        listed(each, "; ")
    );
    Some(("ListedElsewhere", message))
}

fn secrets_unverified(input: &Input, resources: &[ResourceId]) -> Option<Flag> {
    if resources.is_empty() {
        return None;
    }
    let message = format!(
        "The environment already had a secret for {}, which may not be the one in the Secret. Send \
         that with `{}`.",
        listed(resources, ", "),
        input.command("rotate")
    );
    Some(("Adopted", message))
}
