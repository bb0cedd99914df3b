//! An environment in memory: the real engine, with versions, expiry and a rate limit.

use std::{collections::BTreeMap, time::Duration};

use jiff::{SignedDuration, Timestamp};
use keenauth::{
    api::{ApplyRequest, Error, ErrorBody, Export, PlanReply, PlanStatus, Refusal},
    document::{Document, Kind, Resource, Strictness, Value},
    operator::environment::Snapshot,
    plan::{self, Action, State, Stored},
};
use secrecy::ExposeSecret;

const MINUTE: SignedDuration = SignedDuration::from_mins(1);
const LIFE: SignedDuration = SignedDuration::from_hours(1);

#[derive(Default)]
pub struct Environment {
    pub state: State,
    /// Every plan made, with when. Its index is its id.
    pub plans: Vec<(Timestamp, PlanReply)>,
    /// By the connection's key.
    pub secrets: BTreeMap<String, String>,
    pub plans_a_minute: Option<usize>,
    /// Until when its last `Retry-After` asked not to be called.
    closed_until: Timestamp,
    writes: u64,
    last_apply: Timestamp,
    pub was_changed_just_after_an_apply: bool,
}

pub fn refusal(status: u16, code: &str, retry_after: Option<Duration>) -> Error {
    let body = ErrorBody { code: code.into(), ..ErrorBody::default() };
    Error::Refused(Box::new(Refusal { status, body, retry_after }))
}

impl Environment {
    pub fn version(&self) -> String {
        self.writes.to_string()
    }

    pub fn export(&self) -> Snapshot {
        let entries = Kind::KNOWN.iter().flat_map(|kind| {
            self.state.of_kind(kind).map(|(key, it)| Resource::entry(kind, key, it.spec.clone()))
        });
        let document = Value::object([("resources", Value::array(entries))]);
        let etag = Some(self.version());
        let export =
            Export { document, bytes: 0, etag, environment_id: None, has_plan_quota: true };
        Snapshot::new(&export, "env_1", None, Default::default()).unwrap()
    }

    fn write(&mut self, kind: &Kind, key: &str, spec: Option<Value>) {
        self.writes += 1;
        match spec {
            Some(spec) => self.state.set(kind, key, Stored { spec, version: Some(self.writes) }),
            None => self.state.remove(kind, key),
        };
    }

    /// As someone with the key would, outside Git.
    pub fn write_by_hand(&mut self, kind: &Kind, key: &str, spec: Option<Value>, now: Timestamp) {
        self.was_changed_just_after_an_apply |= now < self.last_apply + MINUTE;
        self.write(kind, key, spec);
    }

    pub fn change(&mut self, document: serde_json::Value, now: Timestamp) {
        let document = crate::engine::lenient(document);
        for change in plan::compute(&document, &self.state, false).changes {
            if change.action != Action::NoOp {
                self.write_by_hand(&change.kind, &change.key, change.spec, now);
            }
        }
    }

    pub fn plan(
        &mut self,
        document: Value,
        prune: bool,
        now: Timestamp,
    ) -> Result<PlanReply, Error> {
        assert!(now >= self.closed_until, "it called before Retry-After had passed");
        let recent = self.plans.iter().rev().take_while(|(at, _)| now < *at + MINUTE).count();
        if self.plans_a_minute.is_some_and(|limit| recent >= limit) {
            self.closed_until = now + 2 * MINUTE;
            return Err(refusal(429, "rate_limited", Some(Duration::from_mins(2))));
        }
        let reply = PlanReply {
            id: self.plans.len().to_string(),
            status: PlanStatus::Planned,
            expires_at: now + LIFE,
            plan: plan::compute(
                &Document::parse(document, Strictness::Strict).unwrap(),
                &self.state,
                prune,
            ),
        };
        self.plans.push((now, reply.clone()));
        Ok(reply)
    }

    pub fn find(&self, id: &str) -> &PlanReply {
        &self.plans[id.parse::<usize>().unwrap()].1
    }

    pub fn status(&self, id: &str, now: Timestamp) -> PlanStatus {
        match self.find(id) {
            plan if plan.status == PlanStatus::Planned && plan.expires_at <= now => {
                PlanStatus::Expired
            }
            plan => plan.status,
        }
    }

    pub fn would_apply(&self, id: &str) -> bool {
        self.find(id).status == PlanStatus::Planned
            && plan::still_holds(&self.find(id).plan, &self.state)
    }

    pub fn apply(&mut self, id: &str, request: &ApplyRequest, now: Timestamp) -> Result<(), Error> {
        if !self.would_apply(id) {
            let is_applied = self.find(id).status == PlanStatus::Applied;
            return Err(refusal(
                409,
                if is_applied { "plan_already_applied" } else { "plan_stale" },
                None,
            ));
        }
        let reply = &mut self.plans[id.parse::<usize>().unwrap()].1;
        (reply.status, self.last_apply) = (PlanStatus::Applied, now);
        for change in reply.plan.changes.clone() {
            let secret = request
                .secrets
                .iter()
                .find(|it| (&it.kind, &it.key) == (&change.kind, &change.key));
            assert!(secret.is_some() || !change.requires_secret, "a required secret was not sent");
            self.secrets
                .extend(secret.map(|it| (it.key.to_string(), it.value.expose_secret().into())));
            let unchanged = self.state.get(&change.kind, &change.key).map(|it| it.spec.clone());
            match change.action {
                Action::NoOp if secret.is_none() => {}
                Action::NoOp => self.write(&change.kind, &change.key, unchanged),
                _ => self.write(&change.kind, &change.key, change.spec),
            }
        }
        Ok(())
    }
}
