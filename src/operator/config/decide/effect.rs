//! What each way of stopping says in `Ready`, and does to the open plan and to what is remembered.

use jiff::Timestamp;

use super::{Call, findings::Findings, input::Input, review::rejection_message, stop::Stop};
use crate::{
    api::ApplyRequest,
    crd::{Failure, InputsHash, Phase, Reason},
    operator::{
        claims::listing,
        conditions::{Outcome, to_the_second},
    },
};

/// What follows the writes.
pub(super) enum Sequel {
    Rest,
    RestInQueue,
    Call(Call),
    Apply { request: ApplyRequest, not_after: Timestamp },
}

pub(super) fn take_effect(input: &Input, found: &mut Findings, stop: Stop) -> (Outcome, Sequel) {
    let planning = |message| Outcome::new(Reason::Planning, message);
    match stop {
        Stop::InSync { confirmed } => (in_sync(input, found, confirmed), Sequel::Rest),
        Stop::Waits(outcome) => (outcome, Sequel::Rest),
        Stop::WaitsToPlan(outcome) => (outcome, Sequel::RestInQueue),
        Stop::Suspended { besides } => {
            let sequel = besides.map_or(Sequel::Rest, |stop| take_effect(input, found, *stop).1);
            (suspended(input), sequel)
        }
        Stop::Refused(outcome) => (refused(input, found, outcome), Sequel::Rest),
        Stop::NotServed(outcome) => {
            found.claims = found.claims.take().map(listing::lapse_all);
            (refused(input, found, outcome), Sequel::Rest)
        }
        Stop::Failed(outcome, inputs) => {
            let (reason, message) = (outcome.reason.to_string(), outcome.message.clone());
            found.past.failure = Some(Failure { reason, message, inputs });
            found.requests.replanning = false;
            (refused(input, found, outcome), Sequel::Rest)
        }
        Stop::Rejected(rejected) => {
            let message = rejection_message(input, &rejected.plan, &rejected.by, &rejected.comment);
            found.past.note_rejected_again(rejected);
            found.supersede(input, "The document is back at changes that were rejected.");
            (Outcome::new(Reason::PlanRejected, message), Sequel::Rest)
        }
        Stop::NeedsExport => {
            (planning("The environment is being read. Nothing to do."), Sequel::Call(Call::Export))
        }
        Stop::NeedsPlan(request) => (
            planning("The environment is planning. Nothing to do."),
            Sequel::Call(Call::Plan(request)),
        ),
        Stop::NeedsLookup { id } => (applying(found), Sequel::Call(Call::Lookup { id })),
        Stop::Applies { request, not_after } => {
            found.advance_plan(|mut plan| {
                plan.status.phase = Some(Phase::Applying);
                plan.basis_mut().sent_at = Some(to_the_second(input.now));
                plan
            });
            (applying(found), Sequel::Apply { request, not_after })
        }
    }
}

fn in_sync(input: &Input, found: &mut Findings, confirmed: Option<InputsHash>) -> Outcome {
    found.supersede(input, "The environment matches the document without it.");
    let export = input.seen.export.as_ref().expect("it was compared with the export");
    found.claims = found
        .claims
        .take()
        .map(|claims| listing::hold_at(claims, &export.state, &input.seen.hash_key));
    found.flags.drift = Some(Vec::new());
    found.past.failure = None;
    found.past.set_unchecked(None);
    if confirmed.is_some() {
        found.past.confirmed = confirmed;
    }
    Outcome::new(Reason::InSync, "The environment matches the document. Nothing to do.")
}

fn refused(input: &Input, found: &mut Findings, outcome: Outcome) -> Outcome {
    found.supersede(input, &format!("Its config has become {}.", outcome.reason));
    outcome
}

fn suspended(input: &Input) -> Outcome {
    let next = if input.seen.config.spec.suspend {
        "Set spec.suspend to false to go on.".into()
    } else {
        format!("Go on with `{}`.", input.command("resume"))
    };
    Outcome::new(Reason::Suspended, format!("Nothing is planned or applied. {next}"))
}

fn applying(found: &Findings) -> Outcome {
    let plan = found.open_plan().expect("only an open plan is applied").name();
    Outcome::new(Reason::Applying, format!("Plan {plan} is being applied. Nothing to do."))
}
