//! One line of JSON on standard output for each decision and each apply. Plans go with their
//! config, so a record holds all that an auditor needs.

use std::io::{self, Write};

use jiff::Timestamp;
use kube::{Client, ResourceExt};
use serde::Serialize;

use crate::operator::{Key, config::act::in_time, fetch};
use crate::{
    crd::{self, CountedApproval, KeenauthPlan, KeenauthPlanStatus, PlanSummary, names::READY},
    document::{Kind, Value},
    plan::{Action, Digest, FieldChange, Risk, SecretWrite, Step},
};

pub const APPLIED: &str = "Applied";
/// An apply was sent and got no final answer.
pub const UNCONFIRMED: &str = "Unconfirmed";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    /// The version of this layout.
    audit: u32,
    time: Timestamp,
    event: &'a str,
    config: String,
    plan: String,
    environment: &'a str,
    environment_id: Option<&'a str>,
    id: &'a str,
    digest: &'a Digest,
    revision: Option<&'a str>,
    approvals: &'a [CountedApproval],
    summary: PlanSummary,
    risk: Risk,
    undoes_drift: &'a [String],
    /// `None` if the stored plan could not be read, which `error` then says.
    changes: Option<Vec<Change<'a>>>,
    secret_writes: Option<&'a [SecretWrite]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Serialize)]
struct Change<'a> {
    kind: &'a Kind,
    key: &'a str,
    action: Action,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    fields: &'a [FieldChange],
    /// What is created or deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    spec: Option<&'a Value>,
}

impl<'a> From<&'a Step> for Change<'a> {
    fn from(Step { kind, key, action, fields, before, after, .. }: &'a Step) -> Self {
        let spec = match action {
            Action::Create => Some(after),
            Action::Delete => Some(before),
            Action::Update | Action::NoOp => None,
        };
        Self { kind, key, action: *action, fields, spec }
    }
}

pub async fn record(
    client: &Client,
    event: &str,
    plan: &KeenauthPlan,
    status: &KeenauthPlanStatus,
) {
    let stored = in_time(async { Ok(fetch::record(client, plan).await) }).await;
    let stored = stored
        .map_err(|error| error.to_string())
        .and_then(|it| it.map_err(|error| error.to_string()));
    let (key, spec, record) = (Key::of(plan), &plan.spec, stored.as_ref().ok());
    let failure =
        crd::condition(&status.conditions, READY).filter(|ready| ready.reason == "Failed");
    let entry = Entry {
        audit: 1,
        time: Timestamp::now(),
        event,
        config: key.sibling(&spec.config).to_string(),
        plan: plan.name_any(),
        environment: &spec.environment,
        environment_id: record.map(|record| record.environment_id.as_str()),
        id: &status.id,
        digest: &spec.digest,
        revision: spec.revision.as_deref(),
        approvals: &status.approvals,
        summary: spec.summary,
        risk: spec.risk,
        undoes_drift: &spec.undoes_drift,
        changes: record.map(|record| record.changeset.steps.iter().map(Change::from).collect()),
        secret_writes: record.map(|record| &record.changeset.secret_writes[..]),
        error: failure.map(|ready| ready.message.clone()).or(stored.as_ref().err().cloned()),
    };
    let mut line = serde_json::to_vec(&entry).expect("a record is always valid JSON");
    line.push(b'\n');
    if let Err(error) = io::stdout().lock().write_all(&line) {
        tracing::error!(%error, plan = %key, event, "cannot write an audit record");
    }
}
