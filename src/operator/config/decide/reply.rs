//! Judges the environment's reply to a request for a plan: use it, ask again, or give up.

use serde::Serialize;

use super::{
    input::Input,
    memory::{Asked, Reply},
    references,
    refusals::failed,
    stop::Stop,
    survey::Survey,
};
use crate::{
    api::{PlanReply, Refusal},
    crd::Reason,
    document::{Problem, Value, pointer},
    operator::conditions::listed,
    plan::{Action, Change, Plan},
};

pub(super) struct UsableReply<'a> {
    pub reply: &'a PlanReply,
    /// Whether our own estimate had the same changes.
    pub is_foreseen: bool,
}

/// How the environment's plan stands to our estimate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Agreement {
    SameChanges,
    BothEmpty,
    OtherChanges,
    UnexpectedlyEmpty,
}

/// What has changed between the request and now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Since {
    Nothing,
    /// Only resources that are not this config's, as far as the export shows.
    OtherResources,
    Inputs,
}

/// Whether a reply may be about another state than the one that we see.
fn is_outdated(agreement: Agreement, since: Since) -> bool {
    match (agreement, since) {
        // What we expect of the state as it is now is what the environment said.
        (Agreement::SameChanges, _) | (_, Since::Nothing) => false,
        (_, Since::Inputs) => true,
        // It may be of a state that has come and gone, and would be taken as confirmed for good.
        (Agreement::UnexpectedlyEmpty, Since::OtherResources) => true,
        (Agreement::BothEmpty | Agreement::OtherChanges, Since::OtherResources) => false,
    }
}

/// `None` if there is no reply for this document, or the environment has to be asked again.
pub(super) fn usable<'a>(
    input: &Input<'a>,
    survey: &Survey,
) -> Result<Option<UsableReply<'a>>, Stop> {
    let source = &survey.subject.source;
    let (asked, reply) = match input.memory.reply.as_deref() {
        Some(Reply::Plan(asked, reply)) if asked.source == *source => (asked, reply),
        Some(Reply::NoPlan(asked, refusal)) if asked.source == *source => {
            return refused(input, survey, asked, refusal).map_or(Ok(None), Err);
        }
        _ => return Ok(None),
    };
    let agreement = agreement(&reply.plan, &survey.estimate);
    // The export says what has drifted, what a delete would lose and what was confirmed.
    if agreement != Agreement::SameChanges || survey.pruning.deletes_any() {
        input.fresh_export()?;
    }
    if is_outdated(agreement, since(asked, survey)) {
        return Ok(None);
    }
    if let Some(change) = trespass(&reply.plan, survey) {
        return if has_export_changed(asked, survey) {
            Ok(None)
        } else {
            Err(discarded(input, survey, change))
        };
    }
    let is_foreseen = matches!(agreement, Agreement::SameChanges | Agreement::BothEmpty);
    Ok(Some(UsableReply { reply, is_foreseen }))
}

/// What a plan changes, without the versions that an export does not have.
pub(super) fn changes(plan: &Plan) -> impl Iterator<Item = impl PartialEq + Serialize> {
    let changed = plan.changes.iter().filter(|change| change.action != Action::NoOp);
    changed.map(|change| (&change.kind, &change.key, change.action, &change.fields, &change.spec))
}

fn agreement(plan: &Plan, estimate: &Plan) -> Agreement {
    let is_empty = changes(plan).next().is_none();
    match (changes(plan).eq(changes(estimate)), is_empty) {
        (true, false) => Agreement::SameChanges,
        (true, true) => Agreement::BothEmpty,
        (false, false) => Agreement::OtherChanges,
        (false, true) => Agreement::UnexpectedlyEmpty,
    }
}

fn since(asked: &Asked, survey: &Survey) -> Since {
    if asked.inputs != survey.inputs {
        Since::Inputs
    } else if has_export_changed(asked, survey) {
        Since::OtherResources
    } else {
        Since::Nothing
    }
}

fn has_export_changed(asked: &Asked, survey: &Survey) -> bool {
    asked.export_version != survey.subject.export.version
}

/// A plan may write only what the document names, and delete only what prune is sure of.
fn trespass<'p>(plan: &'p Plan, survey: &Survey) -> Option<&'p Change> {
    plan.changes.iter().find(|Change { kind, key, action, .. }| match action {
        Action::NoOp => false,
        Action::Delete => !survey.pruning.deletes(kind, key),
        Action::Create | Action::Update => survey.subject.document.get(kind, key).is_none(),
    })
}

fn discarded(input: &Input, survey: &Survey, Change { kind, key, action, .. }: &Change) -> Stop {
    let message = format!(
        "The environment's plan would {action} {kind}/{key}, which is not this config's, so it was \
         discarded. Turn prune off, or try again with `{}`.",
        input.command("replan")
    );
    failed(input, survey, Reason::PruneRefused, &message)
}

/// `None` if what was refused may have changed since.
fn refused(input: &Input, survey: &Survey, asked: &Asked, refusal: &Refusal) -> Option<Stop> {
    let problems = &refusal.body.errors;
    let is_about_references =
        !problems.is_empty() && problems.iter().all(Problem::is_about_a_reference);
    match since(asked, survey) {
        Since::Inputs => return None,
        Since::OtherResources if is_about_references => return None,
        Since::OtherResources | Since::Nothing => {}
    }
    let sent = survey.pruning.document_to_send(survey.subject.document);
    let cause = if problems.is_empty() {
        refusal.to_string()
    } else {
        listed(problems.iter().map(|problem| with_resource(problem, &sent)), "; ")
    };
    Some(if is_about_references {
        let advice = references::advice(&input.seen.awaited_references);
        let message = format!(
            "A reference does not hold. {advice} It is tried again when the environment changes. \
             The environment says: {cause}."
        );
        failed(input, survey, Reason::WaitingForReference, &message)
    } else {
        let message = format!("The environment refused the document: {cause}. Correct it.");
        failed(input, survey, Reason::InvalidDocument, &message)
    })
}

/// A problem, after the name of the resource that its pointer is in.
fn with_resource(problem: &Problem, written: &Value) -> String {
    match resource_at(&problem.pointer, written) {
        Some((kind, key)) => format!("{kind}/{key} at {problem}"),
        None => problem.to_string(),
    }
}

fn resource_at<'v>(request_pointer: &str, written: &'v Value) -> Option<(&'v str, &'v str)> {
    let index = pointer::segments(request_pointer.strip_prefix("/document/resources")?).next()?;
    let entry = written.get("resources")?.items().get(index.parse::<usize>().ok()?)?;
    Some((entry.get("kind")?.as_str()?, entry.get("key")?.as_str()?))
}

#[cfg(test)]
mod tests {
    use super::{Agreement::*, *};

    #[test]
    fn a_reply_is_asked_for_again_only_if_a_change_since_could_explain_it() {
        for (agreement, outdated) in [
            (SameChanges, [false, false, false]),
            (BothEmpty, [false, false, true]),
            (OtherChanges, [false, false, true]),
            (UnexpectedlyEmpty, [false, true, true]),
        ] {
            let each = [Since::Nothing, Since::OtherResources, Since::Inputs];
            assert_eq!(each.map(|since| is_outdated(agreement, since)), outdated, "{agreement:?}");
        }
    }
}
