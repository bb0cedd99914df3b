//! The steps of a pass, in order. A pass ends at the first that stops it.

use jiff::Timestamp;

use super::{
    Decision, Memory, Observed,
    admit::{self, Subject},
    check::{self, ApplyCheck},
    conclude::conclude,
    findings::Findings,
    gates,
    input::Input,
    proposal::Proposal,
    refusals,
    reply::{self, UsableReply},
    request,
    review::review,
    secret_needs::pin_secrets,
    settle,
    stop::Stop,
    survey::{self, Survey},
};
use crate::{
    crd::{Claims, Phase},
    operator::{
        claims::{drift, listing},
        secrets::{Slots, rotation},
    },
};

pub fn decide(seen: &Observed, memory: &Memory, now: Timestamp) -> Decision {
    let input = Input::new(seen, memory, now);
    let mut found = Findings::stored(&input);
    let (Ok(stop) | Err(stop)) = run_steps(&input, &mut found);
    conclude(&input, found, stop)
}

/// `Ok` is for a pass that gets as far as an apply.
fn run_steps(input: &Input, found: &mut Findings) -> Result<Stop, Stop> {
    if let Some(fate) = settle::fate_of_apply(input, found.open_plan())? {
        found.advance_plan(|plan| settle::settle(input, plan, fate));
    }
    found.advance_plan(|plan| review(input, plan));

    // A suspended config still keeps its claims and reports drift.
    let survey = survey(input, found);
    if input.seen.config.is_suspended() {
        return Err(Stop::Suspended { besides: survey.err().map(Box::new) });
    }
    let survey = survey?;
    if !found.requests.replanning && survey.is_in_sync(found.past.confirmed.as_ref()) {
        return Err(Stop::InSync { confirmed: None });
    }
    admit::may_prune(input, &survey.pruning)?;
    found.past.failure = refusals::standing_failure(input, &survey, found.past.failure.as_ref());
    refusals::refused_before(input, &survey, &found.past)?;

    let basis = found.open_plan().map(|plan| plan.basis());
    let is_current =
        !found.requests.replanning && basis.is_some_and(|it| it.inputs == survey.inputs);
    if is_current {
        // An expired plan is renewed only once it would be applied.
        pass_gates(input, found, &survey)?;
    }
    admit::claims_are_known(input, &survey.pruning)?;
    if !is_current || found.has_plan_in(Phase::Expired) {
        get_plan(input, found, &survey)?;
        pass_gates(input, found, &survey)?;
    }
    match found.open_plan() {
        Some(plan) if plan.phase() == Some(Phase::Pending) => gates::apply(input, &survey, plan),
        // It had expired by the time it came.
        _ => Err(ask_for_plan(input, found, &survey)),
    }
}

/// Lays the document beside the export, and brings the claims and the known secrets up to date.
fn survey<'a>(input: &Input<'a>, found: &mut Findings) -> Result<Survey<'a>, Stop> {
    let asked_to_replan = found.take_replan_request(input);
    let access = admit::access(input)?;
    if asked_to_replan && access.is_some() && !input.memory.holds_reply() {
        input.fresh_export()?;
    }
    let source = admit::source_hash(input);
    let check = check::apply_to_check(input, found.past.last_applied.as_ref(), source.as_ref())?;
    if let Some(check) = &check {
        found.past.set_unchecked(None);
        found.claims = found.claims.take().map(|claims| check.hold(input, claims));
    }

    let subject = admit::subject(input, access, source)?;
    if found.open_plan().is_some_and(|plan| plan.basis().source != subject.source) {
        found.supersede(
            input,
            "The document, prune or the environment is no longer the one it was for.",
        );
    }
    let claims = list_claims(input, found, &subject);
    admit::may_manage(input, &subject)?;

    let pruning = survey::pruning(input, &subject);
    let estimate = survey::estimate(&subject, &pruning);
    let claims = pruning.noted_in(claims);
    let (state, hash_key) = (&subject.export.state, &input.seen.hash_key);
    let comparison =
        drift::compare(&claims, subject.document, state, &estimate, &pruning, hash_key);
    let left_behind = listing::left_behind(&claims, state);
    found.claims = Some(comparison.noted_in(claims));
    found.flags.withheld = Some(pruning.withheld.clone());
    found.flags.drift = Some(comparison.drift.clone());

    let slots = survey_secrets(input, found, &subject);
    let rotations = rotation::rotations(&found.past.secrets, &slots);
    let survey = Survey::new(subject, estimate, pruning, comparison, slots, rotations, left_behind);
    found.past.forget_other_inputs(&survey.inputs);
    if let Some(ApplyCheck::SameDocument(applied)) = check {
        let outcome = check::outcome(applied, &survey);
        found.past.note_check(outcome);
    }
    Ok(survey)
}

/// They are stored even if the pass stops next, as it does at a conflict.
fn list_claims(input: &Input, found: &mut Findings, subject: &Subject) -> Claims {
    let Subject { document, export, scope, .. } = subject;
    let earlier = match found.claims.take() {
        Some(claims) if claims.environment_id == export.environment_id => claims,
        // Nothing that is known of another environment holds in this one.
        _ => {
            found.past.secrets.clear();
            let environment_id = export.environment_id.clone();
            Claims { environment_id, since: input.now, ..Claims::default() }
        }
    };
    let claims = listing::list(earlier, document, scope, &export.state, &input.seen.peers);
    found.flags.unmanaged_kinds = Some(listing::unmanaged_kinds(&claims, document));
    found.claims = Some(claims.clone());
    found.has_listed_claims = true;
    claims
}

fn survey_secrets<'a>(input: &Input<'a>, found: &mut Findings, subject: &Subject<'a>) -> Slots<'a> {
    let seen = input.seen;
    let slots = Slots::of(subject.document, &seen.secrets, &seen.hash_key, input.config_uid());
    let request = found.take_rotation_request(input);
    let state = &subject.export.state;
    found.past.secrets =
        rotation::known(&found.past.secrets, &slots, state, &seen.hash_key, request.as_ref());
    found.flags.unverified = Some(rotation::unverified(&found.past.secrets, &slots));
    if let Some(changed) =
        found.open_plan().and_then(|plan| slots.changed_since(&plan.basis().secrets))
    {
        found.supersede(input, &format!("The secret for {changed} has changed since."));
    }
    slots
}

/// Goes on with an open plan that the environment has just made: a new one, or the old one renewed.
fn get_plan(input: &Input, found: &mut Findings, survey: &Survey) -> Result<(), Stop> {
    let Some(UsableReply { reply, is_foreseen }) = reply::usable(input, survey)? else {
        return Err(ask_for_plan(input, found, survey));
    };
    found.requests.replanning = false;
    let proposal = Proposal::new(input, survey, reply, is_foreseen);
    if proposal.changeset.is_empty() {
        return Err(Stop::InSync { confirmed: Some(survey.inputs.clone()) });
    }
    let just_applied = found.past.unchecked().cloned();
    found.past.set_unchecked(None);
    let is_repeat = check::is_repeat(input, survey, just_applied.as_ref(), &proposal)?;
    refusals::rejected_before(survey, &found.past, |intent| proposal.has_intent(intent))?;

    if found.open_plan().is_some_and(|plan| !proposal.is_content_of(&plan.head)) {
        found.supersede(input, "Planning again gave other content.");
    }
    if found.open_plan().is_none() {
        let plan = proposal.publish(&found.plans, is_repeat);
        found.plans.open(plan);
    }
    found.advance_plan(|plan| review(input, proposal.renew(plan)));
    if found.open_plan().is_none() {
        // A decision that was waiting for the plan has rejected it.
        refusals::refused_before(input, survey, &found.past)?;
        return Err(ask_for_plan(input, found, survey));
    }
    Ok(())
}

/// The status shows our own estimate until the environment has planned.
fn ask_for_plan(input: &Input, found: &mut Findings, survey: &Survey) -> Stop {
    found.estimate = Some(survey.estimate_mirror(input));
    request::request(input, survey)
}

/// Goes on only if the open plan may be applied now, expiry aside.
fn pass_gates(input: &Input, found: &mut Findings, survey: &Survey) -> Result<(), Stop> {
    found.advance_plan(|plan| pin_secrets(plan, &survey.slots, input.now));
    let plan = found.plans.open.as_mut().expect("only an open plan comes to the gates");
    gates::mode(survey, plan)?;
    gates::secrets(survey, plan)?;
    let automatic_approval = gates::approval(input, survey, plan)?;
    plan.status.approvals.extend(automatic_approval);
    gates::window(input, survey, plan)
}
