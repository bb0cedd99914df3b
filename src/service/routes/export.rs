//! `GET /v1/config-export`.

use std::collections::BTreeSet;

use axum::{
    extract::{Query, State, rejection::QueryRejection},
    http::{
        HeaderMap, StatusCode,
        header::{ETAG, IF_NONE_MATCH},
    },
    response::{AppendHeaders, IntoResponse, Response},
};
use serde::{Deserialize, Serialize};

use super::common::{Shared, blocking, json_bytes};
use crate::{
    api::{ENVIRONMENT_HEADER, PLAN_QUOTA_HEADER},
    document::{Kind, Value, limits, secrets, suggestion},
    plan::{self, Digest, Warning},
    service::{
        failure::{Failure, Reason},
        permissions::READ,
        store::{Caller, Environment},
    },
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameters {
    kinds: Option<String>,
}

#[derive(Serialize)]
struct Export<'a> {
    version: u32,
    kinds: &'a BTreeSet<Kind>,
    resources: Vec<Entry<'a>>,
    warnings: Vec<Warning>,
}

#[derive(Serialize)]
struct Entry<'a> {
    kind: &'a Kind,
    key: &'a str,
    spec: &'a Value,
}

pub async fn export(
    State(service): Shared,
    caller: Caller,
    parameters: Result<Query<Parameters>, QueryRejection>,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    let parameters = parameters.map_err(|_| String::new());
    let kinds = parameters.and_then(|Query(parameters)| kinds(parameters)).map_err(|wrong| {
        let known: Vec<&str> = Kind::KNOWN.iter().map(Kind::as_str).collect();
        let hint = suggestion(&wrong, known.iter().copied());
        let message =
            format!("the one parameter is `kinds`, with some of {}{hint}", known.join(","));
        Reason::MalformedRequest.because(message)
    })?;
    caller.grants.require(READ, &kinds)?;
    let about = about(&caller.environment);
    let current = etag(&caller.environment.stamp, &kinds);
    if is_held(&headers, &current) {
        return Ok((StatusCode::NOT_MODIFIED, about, [(ETAG, current)]).into_response());
    }
    blocking(&service, move |service| {
        let snapshot = service.store.snapshot(&caller.environment)?;
        let etag = etag(&snapshot.stamp, &kinds);
        let make =
            || Ok(serde_json::to_vec(&document(&snapshot.state, &kinds)).expect("valid JSON"));
        let json = service.transfers.shared_reply(caller.environment.row, etag.clone(), make)?;
        Ok((about, [(ETAG, etag)], json_bytes(json)).into_response())
    })
    .await
}

/// The headers that describe the environment.
fn about(environment: &Environment) -> AppendHeaders<Vec<(&'static str, String)>> {
    let mut headers = vec![(ENVIRONMENT_HEADER, environment.id.clone())];
    if environment.rate.is_none() {
        headers.push((PLAN_QUOTA_HEADER, "none".into()));
    }
    AppendHeaders(headers)
}

/// Or the name that is no kind.
fn kinds(parameters: Parameters) -> Result<BTreeSet<Kind>, String> {
    let Some(names) = parameters.kinds else {
        return Ok(Kind::KNOWN.iter().cloned().collect());
    };
    let kinds = names.split(',').map(|name| Kind::from(name.trim()));
    kinds
        .map(|kind| if kind.table().is_some() { Ok(kind) } else { Err(kind.to_string()) })
        .collect()
}

/// The release is part of it, since a later one may export more fields of the same state.
fn etag(stamp: &str, kinds: &BTreeSet<Kind>) -> String {
    format!("\"{}\"", &Digest::of_json(&(env!("CARGO_PKG_VERSION"), stamp, kinds)).hex()[..32])
}

fn is_held(headers: &HeaderMap, etag: &str) -> bool {
    let lists = headers.get_all(IF_NONE_MATCH).iter().filter_map(|value| value.to_str().ok());
    let mut tags = lists.flat_map(|list| list.split(',')).map(str::trim);
    tags.any(|tag| tag == "*" || tag.trim_start_matches("W/") == etag)
}

fn document<'a>(state: &'a plan::State, kinds: &'a BTreeSet<Kind>) -> Export<'a> {
    let of_kind =
        |kind| state.of_kind(kind).map(move |(key, it)| Entry { kind, key, spec: &it.spec });
    let resources: Vec<Entry> = kinds.iter().flat_map(of_kind).collect();
    let omitted = resources.iter().flat_map(|Entry { kind, key, spec }| {
        secrets::placeholders(kind, spec).into_iter().map(|(pointer, _)| Warning {
            code: "secret_omitted".into(),
            kind: kind.as_str().into(),
            key: (*key).into(),
            pointer,
        })
    });
    Export { version: 1, kinds, warnings: omitted.take(limits::WARNINGS).collect(), resources }
}
