//! Failures and rejections, which are remembered since the same request would get the same answer
//! and cost a plan.

use jiff::Timestamp;

use super::{input::Input, past::Past, stop::Stop, survey::Survey};
use crate::{
    crd::{Failure, InputsHash, IntentHash, Reason, Rejected},
    operator::conditions::{MESSAGE_BYTES, Outcome, one_line},
    plan::Digest,
};

/// A new failure.
pub(super) fn failed(input: &Input, survey: &Survey, reason: Reason, message: &str) -> Stop {
    let outcome = Outcome::new(reason, one_line(message, MESSAGE_BYTES));
    match reason {
        // Any change in the environment may lift these.
        Reason::WaitingForReference | Reason::PruneRefused => Stop::Failed(
            outcome.until(blind_retry(input, survey)),
            inputs_with_export(input, survey),
        ),
        _ => Stop::Failed(outcome, survey.inputs.clone()),
    }
}

/// The stored failure, unless what led to it has changed.
pub(super) fn standing_failure(
    input: &Input,
    survey: &Survey,
    stored: Option<&Failure>,
) -> Option<Failure> {
    let failure = stored?;
    let stands =
        failure.inputs == survey.inputs || failure.inputs == inputs_with_export(input, survey);
    stands.then(|| failure.clone())
}

/// Stops at a failure that stands, or at a rejection of what these inputs led to.
pub(super) fn refused_before(input: &Input, survey: &Survey, past: &Past) -> Result<(), Stop> {
    if let Some(Failure { reason, message, inputs }) = &past.failure {
        let outcome = Outcome::new(Reason::parse(reason).unwrap_or(Reason::ApplyFailed), message);
        let retry = if *inputs == survey.inputs { None } else { blind_retry(input, survey) };
        return Err(Stop::Refused(outcome.until(retry)));
    }
    match past.rejections.iter().find(|rejected| rejected.inputs == survey.inputs) {
        Some(rejected) => Err(Stop::Rejected(rejected.clone())),
        None => Ok(()),
    }
}

/// Stops at a rejection of the same changes, whatever led to them then.
pub(super) fn rejected_before(
    survey: &Survey,
    past: &Past,
    is_intent: impl Fn(&IntentHash) -> bool,
) -> Result<(), Stop> {
    match past.rejections.iter().find(|rejected| is_intent(&rejected.intent)) {
        Some(rejected) => {
            Err(Stop::Rejected(Rejected { inputs: survey.inputs.clone(), ..rejected.clone() }))
        }
        None => Ok(()),
    }
}

/// A key that may not read every kind does not see every change, so then each drift interval counts
/// as one.
fn inputs_with_export(input: &Input, survey: &Survey) -> InputsHash {
    let export = survey.subject.export;
    let seconds = survey.subject.environment.spec.drift_interval.0.as_secs().max(1);
    let interval_number = export.readable.as_ref().map(|_| input.now.as_second() / seconds);
    InputsHash(Digest::of_json(&(&survey.inputs, &export.version, interval_number)))
}

/// The next such interval, if the key is one of those.
fn blind_retry(input: &Input, survey: &Survey) -> Option<Timestamp> {
    let subject = &survey.subject;
    subject.export.readable.as_ref().map(|_| input.now + subject.environment.spec.drift_interval.0)
}
