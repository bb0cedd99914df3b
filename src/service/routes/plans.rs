//! `POST /v1/config-plans` and `GET /v1/config-plans/{id}`.

use axum::{
    body::Body,
    extract::{Path, State, rejection::PathRejection},
    http::{StatusCode, header::LOCATION},
    response::{IntoResponse, Response},
};
use jiff::{RoundMode, Timestamp, TimestampRound, Unit};

use super::{
    body,
    common::{Shared, blocking, json_bytes},
};
use crate::{
    api::{PlanHead, PlanStatus},
    document::{Code, Document, Kind, Problems, Rejection, Strictness, Value},
    plan::{self, CheckOptions, Plan},
    service::{
        Service,
        failure::{Failure, Reason},
        permissions::READ,
        quota,
        store::{Caller, Db, Event, StoredPlan},
    },
};

pub type PlanId = Result<Path<String>, PathRejection>;

pub async fn create(
    State(service): Shared,
    caller: Caller,
    body: Body,
) -> Result<Response, Failure> {
    let received = body::receive(&service, &caller, body).await?;
    blocking(&service, move |service| {
        let (bytes, _slot) = received.into_parts();
        // An environment with no room for any plan is told so before the work is done.
        service.store.read(|db| admit(db, &caller, 1, service.now()))?;
        let plan = compute(service, &caller, body::parse(bytes, &["document", "prune"])?)?;
        let now = service.now();
        let (stored, json) = StoredPlan::new(&plan, now, expiry(service, now));
        // Before it is stored, so that a refusal uses up nothing.
        let room = service.transfers.reserve(caller.environment.row, stored.bytes)?;
        store(service, &caller, &plan, &stored, &json, now)?;
        let reply = json_bytes(room.fill(reply(&stored, &json, PlanStatus::Planned)));
        let location = [(LOCATION, format!("/v1/config-plans/{}", stored.id))];
        Ok((StatusCode::CREATED, location, reply).into_response())
    })
    .await
}

pub async fn get(State(service): Shared, caller: Caller, id: PlanId) -> Result<Response, Failure> {
    blocking(&service, move |service| {
        let stored = find(service, &caller, id, READ)?;
        let status = stored.status(service.now());
        let name = format!("{} {status:?}", stored.id);
        let make = || Ok(reply(&stored, &json_of(service, &stored)?, status));
        Ok(json_bytes(service.transfers.shared_reply(caller.environment.row, name, make)?))
    })
    .await
}

/// The caller's plan, if the key has `verbs` on its kinds.
pub fn find(
    service: &Service,
    caller: &Caller,
    id: PlanId,
    verbs: &[&str],
) -> Result<StoredPlan, Failure> {
    let id = id.map(|Path(id)| id).unwrap_or_default();
    let stored = service.store.read(|db| db.plan(&caller.environment, &id, service.now()))?;
    caller.grants.require(verbs, stored.iter().flat_map(|stored| &stored.kinds))?;
    stored.ok_or_else(no_such_plan)
}

pub fn json_of(service: &Service, stored: &StoredPlan) -> Result<Vec<u8>, Failure> {
    service.store.read(|db| db.plan_json(stored))?.ok_or_else(no_such_plan)
}

fn no_such_plan() -> Failure {
    Reason::NotFound.because("this environment has no such plan")
}

/// Puts the fields that change in front of the stored JSON, which is serialised only once.
pub fn reply(stored: &StoredPlan, json: &[u8], status: PlanStatus) -> Vec<u8> {
    let head = PlanHead { id: stored.id.clone(), status, expires_at: stored.expires_at };
    let head = serde_json::to_vec(&head).expect("always valid JSON");
    [&head[..head.len() - 1], b",", &json[1..]].concat()
}

fn compute(service: &Service, caller: &Caller, request: Value) -> Result<Plan, Failure> {
    let mut problems = Problems::default();
    let prune = request.get("prune") == Some(&Value::Bool(true));
    if !matches!(request.get("prune"), None | Some(Value::Bool(_))) {
        problems.add(Code::Invalid, "/prune", || "must be true or false".into());
    }
    let Some(written) = request.get("document").filter(|document| !document.is_null()) else {
        caller.grants.require(READ, [])?;
        problems.add(Code::Required, "/document", || "is required".into());
        return Err(Reason::ValidationFailed.listing(problems));
    };
    let snapshot = service.store.snapshot(&caller.environment)?;
    let mut allowed = Ok(());
    let parsed = Document::parse_and(written.clone(), Strictness::Strict, |document, problems| {
        allowed = caller.grants.require(READ, &plan::kinds_read(document.kinds(), prune));
        let may_name = &|kind: &Kind| caller.grants.require(READ, [kind]).is_ok();
        let options = CheckOptions { may_name, ..CheckOptions::new(prune) };
        plan::check_with(document, &snapshot.state, &options, problems);
    });
    // Before the problems, which tell of the environment's state.
    allowed?;
    match parsed {
        Ok(document) if problems.is_empty() => {
            return Ok(plan::compute(&document, &snapshot.state, prune));
        }
        Ok(_) => {}
        Err(Rejection::Problems(found)) => add_from_document(found, &mut problems),
        Err(Rejection::Oversize(cause)) => {
            return Err(Reason::ConfigDocumentTooLarge.because(cause.to_string()));
        }
    }
    Err(Reason::ValidationFailed.listing(problems))
}

/// Turns pointers into the document into pointers into the request.
fn add_from_document(found: Problems, problems: &mut Problems) {
    problems.unlisted += found.unlisted;
    for problem in found.listed {
        let about_prune = problem.code == Code::StillReferenced && problem.pointer == "/prune";
        let prefix = if about_prune { "" } else { "/document" };
        problems.add(problem.code, format_args!("{prefix}{}", problem.pointer), || problem.message);
    }
}

fn expiry(service: &Service, now: Timestamp) -> Timestamp {
    let whole_second = TimestampRound::new().smallest(Unit::Second).mode(RoundMode::Ceil);
    (now + service.options.plan_ttl).round(whole_second).expect("a near time")
}

fn store(
    service: &Service,
    caller: &Caller,
    plan: &Plan,
    stored: &StoredPlan,
    json: &[u8],
    now: Timestamp,
) -> Result<(), Failure> {
    service.store.write(|db| {
        admit(db, caller, stored.bytes, now)?;
        db.insert_plan(&caller.environment, stored, json, now)?;
        Ok::<_, Failure>(db.log(caller, Event::Created, &stored.id, plan, now)?)
    })?;
    tracing::info!(environment = caller.environment.name, plan = stored.id, "planned");
    Ok(())
}

fn admit(db: Db, caller: &Caller, bytes: usize, now: Timestamp) -> Result<(), Failure> {
    match caller.environment.rate {
        Some(rate) => quota::admit(rate, &db.usage(&caller.environment, now)?, bytes, now),
        None => Ok(()),
    }
}
