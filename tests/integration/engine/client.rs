//! The API client, against the real service and through a proxy that misbehaves.

use std::time::Duration;

use keenauth::{
    api::{ApplyRequest, Client, Endpoint, Error, PlanStatus, SecretValue},
    document::{Code, Kind},
};
use serde_json::json;
use tokio::runtime::Runtime;

use super::value;
use crate::{
    service::fixtures::*,
    support::{Action, Proxy, Reply},
};

const KEY: &str = "Key7391546820";

fn client(url: &str, key: &str) -> Client {
    Client::new(&Endpoint { url: url.into(), key: key.into(), insecure: false, ca: None }).unwrap()
}

fn with_secret(value: &str) -> ApplyRequest {
    let (kind, pointer) = (Kind::Connection, "/spec/client_secret".into());
    ApplyRequest {
        secrets: vec![SecretValue { kind, key: "a".into(), pointer, value: value.into() }],
        has_hidden_values: false,
    }
}

/// How an apply with a secret fails when this is the reply, unless it is accepted, and how a plan does.
fn failures(reply: Reply) -> Vec<Error> {
    let proxy = Proxy::answering(move |_| reply.clone());
    let client = client(&proxy.url(), KEY);
    let errors = Runtime::new().unwrap().block_on(async {
        let apply = client.apply("id", &with_secret("hunter2")).await;
        assert_ne!(apply, Ok(PlanStatus::Applied));
        let plan = client.plan(&value(document([])), false).await.unwrap_err();
        apply.err().into_iter().chain([plan]).collect()
    });
    assert_eq!(proxy.records().len(), 2, "it neither retries nor follows");
    errors
}

#[test]
fn every_call_works_and_ignores_fields_that_it_does_not_know() {
    let (service, environment) = start();
    let proxy = service.proxy();
    proxy.on(|request| match &*request.method {
        "POST" => Action::edit_json(|reply| reply["added_later"] = json!({"a": 1})),
        _ => Action::Pass,
    });
    let client = client(&format!("{}/", proxy.url()), &environment.key);
    Runtime::new().unwrap().block_on(async {
        let plan = client.plan(&value(document([confidential("a")])), true).await.unwrap();
        assert_eq!(
            (plan.status, plan.plan.prune, plan.plan.warnings.len()),
            (PlanStatus::Planned, true, 1)
        );
        assert_eq!(client.get_plan(&plan.id).await.unwrap(), plan);
        let refused = client.apply(&plan.id, &ApplyRequest::default()).await.unwrap_err();
        assert_eq!((refused.code(), refused.is_transient()), ("secret_required", false));
        assert_eq!(client.apply(&plan.id, &with_secret("s")).await.unwrap(), PlanStatus::Applied);

        let kinds = [Kind::Connection, Kind::Api];
        let export = client.export(&kinds, None).await.unwrap().unwrap();
        assert_eq!(export.document.get("resources").unwrap().items().len(), 1);
        assert!(export.environment_id.unwrap().starts_with("env_"));
        assert!(client.export(&kinds, export.etag.as_deref()).await.unwrap().is_none());

        let invalid = client.plan(&value(json!({})), false).await.unwrap_err();
        assert_eq!(invalid.refusal().unwrap().body.errors[0].code, Code::Invalid);
        assert_eq!(client.get_plan("../config-export").await.unwrap_err().code(), "not_found");
    });
}

#[test]
fn an_error_never_holds_the_key_or_a_secret_that_the_reply_echoes() {
    let echo = json!({"code": "hunter2", "message": format!("{KEY} hunter2"), "required_permissions": ["hunter2"]});
    let [apply, plan] = failures(Reply::from_json(400, &echo)).try_into().unwrap();
    assert!(!format!("{apply} {apply:?}").contains("hunter2"));
    assert!(!format!("{apply:?} {plan:?}").contains(KEY));
    let unreadable = Reply::from_json(200, &json!({"id": "a", "expires_at": "hunter2"}));
    assert!(
        matches!(&failures(unreadable)[..], [Error::Unreadable(cause)] if !cause.contains("hunter2"))
    );
}

#[test]
fn a_reply_from_something_else_keeps_its_status_and_its_wait() {
    for error in failures(Reply::new(503, "<html>").with_header("retry-after", "120")) {
        assert_eq!(
            (error.is_transient(), error.retry_after()),
            (true, Some(Duration::from_secs(120)))
        );
    }
    for error in failures(Reply::new(307, "").with_header("location", "/elsewhere")) {
        assert!(!error.is_transient() && error.to_string().contains("redirect"));
    }
}

#[test]
fn a_plan_with_an_unknown_action_is_unreadable_rather_than_shown_without_it() {
    let plan = json!({
        "id": "a", "status": "planned", "expires_at": "2026-10-12T11:00:00Z",
        "summary": {"create": 0, "update": 0, "delete": 0, "no_op": 0},
        "changes": [{"kind": "api", "key": "a", "action": "replace"}],
    });
    assert!(matches!(failures(Reply::from_json(201, &plan))[..], [Error::Unreadable(_)]));
}
