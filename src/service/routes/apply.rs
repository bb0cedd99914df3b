//! `POST /v1/config-plans/{id}/apply`.
//!
//! No error repeats any text of the body, since a secret may be in the wrong field.

use std::collections::BTreeMap;

use axum::{body::Body, extract::State, response::Response};

use super::{
    body,
    common::{Shared, blocking, json_bytes},
    plans::{self, PlanId},
};
use crate::{
    api::PlanStatus,
    document::{Code, Kind, Problems, Value, pointer::Path, secrets},
    plan::{self, Action, Change, Plan},
    service::{
        Service,
        failure::{Failure, Reason},
        permissions::READ_AND_WRITE,
        store::{Caller, Edit, Event, StoreError},
    },
};

const SECRETS: Path = Path::Member(&Path::Root, "secrets");
const SECRET_FIELDS: [&str; 4] = ["kind", "key", "pointer", "value"];
/// Room for a PEM key, which some providers use as their secret.
const SECRET_BYTES: usize = 16 << 10;

/// By kind, key and pointer: the place in `secrets`, and the value.
type Supplied<'a> = BTreeMap<(Kind, &'a str, String), (usize, &'a str)>;

pub async fn apply(
    State(service): Shared,
    caller: Caller,
    id: PlanId,
    body: Body,
) -> Result<Response, Failure> {
    let received = body::receive(&service, &caller, body).await?;
    blocking(&service, move |service| {
        let (bytes, _slot) = received.into_parts();
        let stored = plans::find(service, &caller, id, READ_AND_WRITE)?;
        let request =
            if bytes.is_empty() { Value::Null } else { body::parse(bytes, &["secrets"])? };
        let supplied = supplied(&request)?;
        // Before the apply, which must not be refused once it is done.
        let room = service.transfers.reserve(caller.environment.row, stored.bytes)?;
        let json = plans::json_of(service, &stored)?;
        let plan: Plan =
            serde_json::from_slice(&json).map_err(|_| StoreError::Unreadable("plan"))?;
        service.store.edit(&caller.environment, |db, state| {
            let now = service.now();
            if !db.mark_applied(&stored, now)? {
                return Err(Reason::PlanAlreadyApplied.because("the plan has been applied already"));
            }
            if stored.status(now) == PlanStatus::Expired {
                return Err(Reason::PlanExpired.because("the plan has expired; plan again"));
            }
            if !plan::still_holds(&plan, state) {
                let message = "the environment has changed since the plan was made; plan again";
                return Err(Reason::PlanStale.because(message));
            }
            let event = Event::Applied { secrets_written: supplied.len() };
            db.log(&caller, event, &stored.id, &plan, now)?;
            edits(service, &caller, &plan, state, supplied)
        })?;
        tracing::info!(environment = caller.environment.name, plan = stored.id, "applied");
        Ok(json_bytes(room.fill(plans::reply(&stored, &json, PlanStatus::Applied))))
    })
    .await
}

fn supplied(request: &Value) -> Result<Supplied<'_>, Failure> {
    let (mut supplied, mut problems) = (Supplied::new(), Problems::default());
    let list = request.get("secrets").unwrap_or(&Value::Null);
    if !list.is_null() && list.as_array().is_none() {
        problems.add(Code::Invalid, SECRETS, || "must be a list".into());
    }
    for (index, item) in list.items().iter().enumerate() {
        let at = SECRETS.item(index);
        let texts = SECRET_FIELDS.map(|name| item.get(name).and_then(Value::as_str));
        let ([Some(kind), Some(key), Some(pointer), Some(value)], 4) =
            (texts, item.members().count())
        else {
            problems.add(Code::Invalid, at, || {
                "must have just `kind`, `key`, `pointer` and `value`, each as text".into()
            });
            continue;
        };
        if !(1..=SECRET_BYTES).contains(&value.len()) {
            let message = || format!("must have 1 to {SECRET_BYTES} bytes");
            problems.add(Code::Invalid, at.member("value"), message);
        }
        if let Some((first, _)) =
            supplied.insert((kind.into(), key, pointer.into()), (index, value))
        {
            problems.add(Code::Duplicate, at, || format!("is for the same place as item {first}"));
        }
    }
    problems.or(supplied).map_err(|problems| Reason::ValidationFailed.listing(problems))
}

/// What to write: each change, and each resource that only gets a new secret.
fn edits<'a>(
    service: &Service,
    caller: &Caller,
    plan: &'a Plan,
    state: &plan::State,
    mut supplied: Supplied<'a>,
) -> Result<Vec<Edit<'a>>, Failure> {
    let (mut edits, mut missing) = (Vec::new(), Problems::default());
    for Change { kind, key, action, spec, .. } in &plan.changes {
        let before = state.get(kind, key).map(|stored| &stored.spec);
        let after = if *action == Action::NoOp { before } else { spec.as_ref() };
        let [held, wanted] = [before, after].map(|spec| {
            BTreeMap::from_iter(spec.into_iter().flat_map(|spec| secrets::placeholders(kind, spec)))
        });
        let place = |pointer: &str| format!("{}/{kind}/{key}{pointer}", caller.environment.id);
        let mut sealed = Vec::new();
        for (pointer, name) in &wanted {
            match supplied.remove(&(kind.clone(), key, pointer.clone())) {
                Some((_, value)) => sealed.push(service.vault.seal(place(pointer), value)),
                None if before.is_some_and(|it| secrets::keeps_secret(it, pointer, name)) => {}
                None => missing.add(Code::Required, SECRETS, || {
                    format!("needs a value for {pointer} of {kind}/{key}")
                }),
            }
        }
        if *action != Action::NoOp || !sealed.is_empty() {
            let gone = held.keys().filter(|pointer| !wanted.contains_key(*pointer));
            let dropped = gone.map(|pointer| place(pointer)).collect();
            edits.push(Edit { kind, key, spec: after.cloned(), sealed, dropped });
        }
    }
    let mut unused = Problems::default();
    for (index, _) in supplied.into_values() {
        unused.add(Code::Invalid, SECRETS.item(index), || {
            "names no placeholder of a resource in the plan".into()
        });
    }
    unused.or(()).map_err(|problems| Reason::ValidationFailed.listing(problems))?;
    missing.or(edits).map_err(|problems| Reason::SecretRequired.listing(problems))
}
