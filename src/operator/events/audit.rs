//! One line of JSON on standard output for each decision and each apply. Plans go with their
//! config, so a record holds all that an auditor needs.

use std::sync::Arc;

use jiff::Timestamp;
use kube::Client;
use serde::Serialize;

use super::EventKind;
use crate::{
    cluster::load_plan::{RecordError, with_record},
    crd::{self, Claim, CountedApproval, KeenauthPlanStatus, Phase, PlanSummary, names::READY},
    daemon::Outlet,
    document::{Kind, Value},
    operator::cache::PlanHead,
    plan::{Action, Digest, FieldChange, Record, Risk, SecretWrite, Step},
};

/// Room for the records of the largest plan while a reader is slow.
const BACKLOG_BYTES: usize = 64 << 20;

/// Records that are ready to be written.
#[derive(Debug, Default)]
pub struct AuditLines(Vec<Vec<u8>>);

pub struct AuditLog {
    client: Client,
    outlet: Outlet,
}

impl AuditLog {
    pub fn new(client: Client) -> Self {
        Self { client, outlet: Outlet::new(std::io::stdout(), BACKLOG_BYTES) }
    }

    /// One record for each event. This is the slow half, as it reads the whole stored plan.
    pub async fn prepare(
        &self,
        plan: &Arc<PlanHead>,
        status: &KeenauthPlanStatus,
        events: Vec<EventKind>,
    ) -> AuditLines {
        let (own_plan, status) = (plan.clone(), status.clone());
        let render = move |record: Result<Record, RecordError>| {
            let record = record.map(Record::for_display);
            AuditLines(
                events.iter().map(|event| line(*event, &own_plan, &status, &record)).collect(),
            )
        };
        with_record(&self.client, &plan.key, &plan.digest, &plan.stored, render).await
    }

    /// Never waits.
    pub fn send(&self, lines: AuditLines) {
        lines.0.into_iter().for_each(|line| self.outlet.send(line));
    }

    /// Waits for what has been sent, unless nobody reads it.
    pub async fn written(&self) {
        self.outlet.written().await;
    }

    pub async fn close(&self) {
        self.written().await;
        if self.waiting() > 0 {
            tracing::error!("{} audit records are lost, as nobody reads them", self.waiting());
        }
    }

    pub fn waiting(&self) -> u64 {
        self.outlet.waiting()
    }

    pub fn lost(&self) -> u64 {
        self.outlet.lost()
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    /// The version of this layout.
    audit: u32,
    time: Timestamp,
    event: &'a str,
    config: String,
    plan: &'a str,
    environment: &'a str,
    environment_id: Option<&'a str>,
    id: &'a str,
    digest: &'a Digest,
    revision: Option<&'a str>,
    approvals: &'a [CountedApproval],
    summary: PlanSummary,
    risk: Risk,
    undoes_drift: &'a [Claim],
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

fn line(
    event: EventKind,
    plan: &PlanHead,
    status: &KeenauthPlanStatus,
    stored: &Result<Record, RecordError>,
) -> Vec<u8> {
    let record = stored.as_ref().ok();
    let error = match status.phase {
        Some(Phase::Failed) => {
            crd::condition(&status.conditions, READY).map(|it| it.message.clone())
        }
        _ => stored.as_ref().err().map(ToString::to_string),
    };
    let entry = Entry {
        audit: 1,
        time: Timestamp::now(),
        event: event.as_str(),
        config: plan.key.sibling(&plan.config).to_string(),
        plan: plan.name(),
        environment: &plan.environment,
        environment_id: record.map(|record| record.environment_id.as_str()),
        id: &status.id,
        digest: &plan.digest,
        revision: plan.revision.as_deref(),
        approvals: &status.approvals,
        summary: plan.summary,
        risk: plan.risk,
        undoes_drift: &plan.undoes_drift,
        changes: record.map(|record| record.changeset.steps.iter().map(Change::from).collect()),
        secret_writes: record.map(|record| &record.changeset.secret_writes[..]),
        error,
    };
    let mut line = serde_json::to_vec(&entry).expect("a record is always valid JSON");
    line.push(b'\n');
    line
}
