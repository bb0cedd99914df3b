//! Judges the assumptions that a plan can show without being applied.

use super::{
    calls::is_forbidden,
    reading::{Reading, SecretRemoval},
    samples::{self, NESTED_POINTER},
    trial::Afterwards,
    verdict::{Finding, Verdict, answer, differs, holds_if, needs_permission, not_checked},
};
use crate::{
    api::{PlanReply, PlanStatus},
    document::{Kind, with_defaults},
    plan::SECRET_REQUIRED,
    render::escape,
};

pub fn sample_plan(reading: &Reading) -> Result<&PlanReply, Finding> {
    match &reading.sample_plan {
        Ok(plan) => Ok(plan),
        Err(_) if is_forbidden(&reading.sample_plan) => needs_permission("plan"),
        Err(_) => not_checked("kind-defaults differs"),
    }
}

/// Those of the environment's own connections, and that of the scratch connection.
pub fn secret_removals<'a>(
    reading: &'a Reading,
    written: Option<&'a Afterwards>,
) -> Result<Vec<&'a SecretRemoval>, Finding> {
    let of_scratch = written.and_then(|written| written.secret_removal.as_ref());
    match &reading.secret_removals {
        _ if reading.nested_plan.is_none() => needs_permission("read connections"),
        Err(error) if of_scratch.is_none() => {
            not_checked(format!("a plan that removes secrets was answered {}", answer(error)))
        }
        own => Ok(own.iter().flatten().chain(of_scratch).collect()),
    }
}

pub fn defaults(reading: &Reading, _: Option<&Afterwards>) -> Verdict {
    if let Err(error) = &reading.sample_plan
        && !is_forbidden(&reading.sample_plan)
    {
        return differs(format!("a plan with only required fields was answered {}", answer(error)));
    }
    let mut compared = 0;
    for change in &sample_plan(reading)?.plan.changes {
        let Some(written) = samples::smallest_spec(&change.kind, &reading.key) else { continue };
        let ours = with_defaults(&change.kind, &written);
        let theirs = change.spec.clone().unwrap_or_default();
        let mut names = ours.members().chain(theirs.members()).map(|(name, _)| name);
        if let Some(name) = names.find(|name| ours.get(name) != theirs.get(name)) {
            return differs(format!("a new {} differs in {}", change.kind, escape::name(name)));
        }
        compared += 1;
    }
    let kinds = Kind::KNOWN.iter().filter(|kind| !kind.is_singleton()).count();
    if compared < kinds {
        return needs_permission("read connections, APIs and applications");
    }
    Ok(())
}

pub fn kind_order(reading: &Reading, _: Option<&Afterwards>) -> Verdict {
    let changes = &sample_plan(reading)?.plan.changes;
    holds_if(changes.is_sorted_by_key(|change| &change.kind), "a plan has them in another order")?;
    if reading.asked_kinds.is_empty() { Ok(()) } else { needs_permission("read every kind") }
}

pub fn nested_placeholders(reading: &Reading, _: Option<&Afterwards>) -> Verdict {
    let warnings = match &reading.nested_plan {
        Some(Ok(reply)) => &reply.plan.warnings,
        Some(refused @ Err(error)) if !is_forbidden(refused) => {
            return differs(format!("a plan with one was answered {}", answer(error)));
        }
        _ => return needs_permission("plan connections"),
    };
    let is_asked_for =
        warnings.iter().any(|it| it.code == SECRET_REQUIRED && it.pointer == NESTED_POINTER);
    holds_if(is_asked_for, "a plan with one did not ask for its value")
}

pub fn no_stored_secret(reading: &Reading, written: Option<&Afterwards>) -> Verdict {
    if written.is_some_and(|written| written.is_secret_in_a_plan) {
        return differs("a plan held the secret of the scratch connection");
    }
    let removals = secret_removals(reading, written)?;
    let changes: Vec<_> = removals.iter().filter_map(|removal| removal.change.as_ref()).collect();
    if changes.is_empty() {
        return not_checked("it needs a connection with a secret to look at, or --write");
    }
    let has_text = changes.iter().any(|change| change.before.as_str().is_some());
    holds_if(!has_text, "a plan that removes a secret has text as its `before`")
}

pub fn lookup(reading: &Reading, _: Option<&Afterwards>) -> Verdict {
    let made = sample_plan(reading)?;
    match &reading.sample_lookup {
        Some(Ok(found)) => holds_if(
            found.status == PlanStatus::Planned && found.plan == made.plan,
            "it returned something else than the plan that was made",
        ),
        Some(refused @ Err(error)) if !is_forbidden(refused) => {
            differs(format!("it was answered {}", answer(error)))
        }
        _ => needs_permission("get a plan"),
    }
}

pub fn error_form(reading: &Reading, _: Option<&Afterwards>) -> Verdict {
    let Some(invalid) = reading.invalid_plan.as_ref().err().and_then(|error| error.refusal())
    else {
        return not_checked("an invalid document was not refused");
    };
    let exports = reading.filtered.iter().filter_map(|export| export.given.as_ref().err());
    let refusals = exports.filter_map(|error| error.refusal()).chain([invalid]);
    for refusal in refusals.filter(|refusal| refusal.status == 403) {
        let lists_permissions = !refusal.body.required_permissions.is_empty();
        holds_if(lists_permissions, "a 403 has no `required_permissions` there")?;
    }
    if invalid.status == 403 {
        return needs_permission("plan");
    }
    let body = &invalid.body;
    holds_if(
        !body.code.is_empty() && !body.message.is_empty() && !body.errors.is_empty(),
        "the refusal of an invalid document lacks one of them there",
    )
}
