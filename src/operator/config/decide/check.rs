//! Checks the environment after an apply: whether it now matches, was changed by hand meanwhile, or
//! will never match.

use jiff::SignedDuration;

use super::{
    input::Input, past::CheckOutcome, proposal::Proposal, refusals::failed, stop::Stop,
    survey::Survey,
};
use crate::{
    crd::{Claims, LastApplied, Reason, SourceHash, Unchecked},
    operator::{claims::listing, conditions::listed},
    plan::{Action, State, Step},
};

/// An export that is read later than this after an apply says nothing about that apply.
const PROMPT: SignedDuration = SignedDuration::from_mins(1);

/// The first look at the export after an apply.
pub(super) enum ApplyCheck<'a> {
    /// Whatever still differs from the document was not the apply's doing.
    SameDocument(Unchecked),
    /// What differs may be the edit, so the export as it is becomes the baseline.
    EditedSince(&'a State),
    Late,
}

/// `None` if the last apply has had its first look, or cannot have it now.
pub(super) fn apply_to_check<'a>(
    input: &Input<'a>,
    applied: Option<&LastApplied>,
    source: Option<&SourceHash>,
) -> Result<Option<ApplyCheck<'a>>, Stop> {
    let (Some(applied), Ok(export)) = (applied, &input.seen.export) else { return Ok(None) };
    let Some(unchecked) = applied.unchecked.as_ref().filter(|it| it.inputs.is_none()) else {
        return Ok(None);
    };
    input.fresh_export()?;
    Ok(Some(if input.now.duration_since(applied.applied_at) >= PROMPT {
        ApplyCheck::Late
    } else if source == Some(&unchecked.source) {
        ApplyCheck::SameDocument(unchecked.clone())
    } else {
        ApplyCheck::EditedSince(&export.state)
    }))
}

impl ApplyCheck<'_> {
    /// A config holds all that it has applied.
    pub fn hold(&self, input: &Input, claims: Claims) -> Claims {
        match self {
            Self::EditedSince(state) => listing::hold_at(claims, state, &input.seen.hash_key),
            Self::SameDocument(_) | Self::Late => listing::hold_unseen(claims),
        }
    }
}

pub(super) fn outcome(applied: Unchecked, survey: &Survey) -> CheckOutcome {
    if applied.foreseen && survey.estimates_nothing() {
        // The environment filled in the same defaults as we did, and now exports the result. Asking
        // it again would spend a plan of its quota on every change.
        CheckOutcome::Confirmed(survey.inputs.clone())
    } else {
        CheckOutcome::Undecided(Unchecked { inputs: Some(survey.inputs.clone()), ..applied })
    }
}

/// Whether a proposal is about a difference that was there just after `applied`. That is taken for a
/// change by hand, unless the apply changed nothing or was itself about such a difference.
pub(super) fn is_repeat(
    input: &Input,
    survey: &Survey,
    applied: Option<&Unchecked>,
    proposal: &Proposal,
) -> Result<bool, Stop> {
    let Some(applied) = applied else { return Ok(false) };
    let has_same_changes = proposal.has_intent(&applied.intent);
    // Another delete is no loop: a resource may have lost its owner meanwhile.
    let mut again = Vec::from_iter(&proposal.changeset.steps);
    again.retain(|step| step.action != Action::Delete || has_same_changes);
    if again.is_empty() {
        return Ok(false);
    }
    if !has_same_changes && !applied.repeat {
        return Ok(true);
    }
    let message = format!(
        "The plan was applied, yet the environment still reports a change to {}. Write the value as \
         `keenauth config export` shows it, or try again with `{}`.",
        listed(again.into_iter().map(place_of), "; "),
        input.command("replan")
    );
    Err(failed(input, survey, Reason::NotConverging, &message))
}

fn place_of(step: &Step) -> String {
    if step.fields.is_empty() {
        return format!("{} ({})", step.id(), step.action);
    }
    format!("{} at {}", step.id(), listed(step.fields.iter().map(|field| &field.pointer), ", "))
}
