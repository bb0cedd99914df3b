//! The exports and plans that every run makes. None of these plans is applied.

use std::time::Duration;

use anyhow::{Result, bail};
use tokio::time::{Instant, sleep_until};

use super::{
    calls::{Answer, Calls, is_forbidden},
    samples::{self, SECRET_FIELD, SECRET_POINTER},
};
use crate::{
    api::{Export, PlanReply},
    document::{Kind, Value, secrets},
    plan::{FieldChange, State},
};

/// Between the two exports that are compared, so that a time in whole seconds has moved on.
const EXPORTS_APART: Duration = Duration::from_secs(1);
/// Enough to find one with a secret, and far within the size of a document.
const MOST_CONNECTIONS: usize = 100;

pub struct Reading {
    /// The key of the new resources in its plans.
    pub key: String,
    /// The kinds that its exports ask for. None means all, and is used if the key may read all.
    pub asked_kinds: Vec<Kind>,
    pub export: Export,
    pub state: State,
    /// The same export, a little later.
    pub later_state: State,
    /// Whether an export that named the first one's `ETag` was answered with 304.
    pub is_unmodified: bool,
    /// An export of each kind that we know, and one of two kinds.
    pub filtered: Vec<FilteredExport>,
    pub invalid_plan: Answer<PlanReply>,
    /// Of one resource of each kind that can be exported.
    pub sample_plan: Answer<PlanReply>,
    /// `None` without a sample plan.
    pub sample_lookup: Option<Answer<PlanReply>>,
    /// `None` if the key may not read connections.
    pub nested_plan: Option<Answer<PlanReply>>,
    pub secret_removals: Answer<Vec<SecretRemoval>>,
}

pub struct FilteredExport {
    pub asked: Vec<Kind>,
    /// The kinds of its resources.
    pub given: Answer<Vec<Kind>>,
}

/// What a plan says to setting one connection's `client_secret` to null.
pub struct SecretRemoval {
    pub is_placeholder_exported: bool,
    /// There is one if the environment has a secret to remove.
    pub change: Option<FieldChange>,
}

/// `None` if the export is not a document as we know it, so that nothing else can be tried.
pub async fn read(calls: &Calls, key: &str) -> Result<Option<Reading>> {
    let whole = calls.export(&[]).await?;
    if let Err(error) = &whole
        && !is_forbidden(&whole)
    {
        bail!("{error}; check that {} is the URL of the environment's API", calls.0.url);
    }
    let mut filtered = Vec::new();
    for kind in Kind::KNOWN {
        filtered.push(export_of(calls, vec![kind.clone()]).await?);
    }
    let accepted = filtered.iter().filter(|export| export.given.is_ok());
    let mut kinds: Vec<Kind> = accepted.flat_map(|export| export.asked.clone()).collect();
    if let Some(two) = kinds.first_chunk::<2>() {
        filtered.push(export_of(calls, two.to_vec()).await?);
    }
    let (asked_kinds, export) = match whole {
        Ok(export) => (Vec::new(), export),
        Err(error) if kinds.is_empty() => bail!("the key may not export any kind: {error}"),
        Err(_) => (kinds.clone(), calls.export(&kinds).await??),
    };
    let exported_at = Instant::now();
    let Ok(state) = State::from_export(&export.document) else { return Ok(None) };
    if kinds.is_empty() {
        // It takes no `kinds`, and the key may read all.
        kinds = Kind::KNOWN.to_vec();
    }
    let is_unmodified = match &export.etag {
        Some(etag) => calls.is_unmodified(&asked_kinds, etag).await?,
        None => false,
    };

    let invalid_plan = calls.plan(&samples::invalid(&kinds[0], key), false).await?;
    let sample_plan = calls.plan(&samples::one_of_each(&kinds, &state, key), false).await?;
    let sample_lookup = match &sample_plan {
        Ok(plan) => Some(calls.look_up(&plan.id).await?),
        Err(_) => None,
    };
    let nested_plan = match kinds.contains(&Kind::Connection) {
        true => Some(calls.plan(&samples::nested_placeholder(key), false).await?),
        false => None,
    };
    let secret_removals = remove_stored_secrets(calls, &state).await?;

    sleep_until(exported_at + EXPORTS_APART).await;
    let later_state = calls.state(&asked_kinds).await?;
    Ok(Some(Reading {
        key: key.into(),
        asked_kinds,
        export,
        state,
        later_state,
        is_unmodified,
        filtered,
        invalid_plan,
        sample_plan,
        sample_lookup,
        nested_plan,
        secret_removals,
    }))
}

async fn export_of(calls: &Calls, asked: Vec<Kind>) -> Result<FilteredExport> {
    let given = calls.export(&asked).await?.map(|export| kinds_in(&export));
    Ok(FilteredExport { asked, given })
}

fn kinds_in(export: &Export) -> Vec<Kind> {
    let resources = export.document.get("resources").map_or(&[][..], Value::items);
    let names = resources.iter().filter_map(|resource| resource.get("kind")?.as_str());
    let mut kinds: Vec<Kind> = names.map(Kind::from).collect();
    kinds.dedup();
    kinds
}

/// Plans the connections without their secrets, which shows where the environment has one.
async fn remove_stored_secrets(calls: &Calls, state: &State) -> Result<Answer<Vec<SecretRemoval>>> {
    let mut connections: Vec<_> = state.of_kind(&Kind::Connection).collect();
    connections.sort_by_key(|(_, stored)| !secrets::holds_secret(&stored.spec, SECRET_POINTER));
    connections.truncate(MOST_CONNECTIONS);
    if connections.is_empty() {
        return Ok(Ok(Vec::new()));
    }
    let resources = connections.iter().map(|(key, stored)| without_secret(key, &stored.spec));
    let answer = calls.plan(&samples::document(resources), false).await?;
    Ok(answer.map(|plan| {
        connections.iter().map(|(key, _)| SecretRemoval::of(key, state, &plan)).collect()
    }))
}

pub fn without_secret(key: &str, spec: &Value) -> Value {
    samples::connection(key, samples::with_field(spec, SECRET_FIELD, Value::Null))
}

impl SecretRemoval {
    pub fn of(key: &str, exported: &State, reply: &PlanReply) -> Self {
        let stored = exported.get(&Kind::Connection, key);
        let changes = reply.plan.changes.iter().filter(|change| change.key == key);
        let mut fields = changes.flat_map(|change| &change.fields);
        Self {
            is_placeholder_exported: stored
                .is_some_and(|stored| secrets::holds_secret(&stored.spec, SECRET_POINTER)),
            change: fields.find(|field| field.pointer == SECRET_POINTER).cloned(),
        }
    }
}
