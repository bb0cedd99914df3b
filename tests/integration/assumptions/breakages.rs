//! For each assumption that can be checked, a proxy's rule that breaks that one and no other.

use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use crate::support::{Action, Environment, Proxy, Reply, Request};

/// It is also given the real environment, reached directly.
type Rule = fn(&Request, &Environment) -> Action;

pub const BREAKAGES: &[(&str, Rule)] = &[
    ("document-form", |request, _| edit_export(request, call_resources_items)),
    ("document-version", |request, _| edit_export(request, |export| export["version"] = json!(2))),
    ("export-kinds", |request, _| ignore_the_query(request)),
    ("export-fields", |request, _| edit_exported_connections(request, drop_display_name)),
    ("export-stable", |request, _| add_changing_field(request, "")),
    ("export-placeholders", |request, _| edit_exported_connections(request, drop_placeholder)),
    ("export-etag", |request, _| without_headers(request, &["etag"])),
    ("environment-header", |request, _| without_headers(request, &["keenauth-environment"])),
    ("kind-names", |request, _| call_applications_clients(request)),
    ("kind-defaults", |request, _| give_display_name_a_default(request)),
    ("kind-order", |request, _| edit_plans(request, reverse_changes)),
    ("nested-placeholders", |request, _| store_nested_placeholders_as_data(request)),
    ("plan-without-secrets", |request, _| edit_plans(request, reveal_secrets)),
    ("error-form", |_, _| Action::rewrite(nest_the_error)),
    ("plan-lookup", |request, _| refuse_if(is_lookup(request), Reply::new(404, "Not Found"))),
    ("apply-call", |request, _| refuse_if(is_apply(request), problem(400, "unknown_field"))),
    ("apply-status", |request, _| rewrite_if(is_apply(request), only_accept)),
    ("lookup-status", |request, _| rewrite_if(is_lookup(request), say_planned)),
    ("apply-once", |request, real| apply_despite("plan_already_applied", request, real)),
    ("apply-stale", |request, real| apply_despite("plan_stale", request, real)),
    ("apply-refusals", |request, _| rewrite_if(is_apply(request), call_refusals_conflicts)),
    ("secret-rotation", refuse_secrets_in_a_no_op),
];

/// What `plan-without-secrets` shows in place of a stored secret.
pub const REVEALED: &str = "the-stored-secret";
/// What `kind-defaults` makes of a connection's missing `display_name`.
pub const OTHER_DEFAULT: &str = "Sign in";

pub fn break_assumption(name: &str, proxy: &Proxy, real: &Environment) {
    let (_, rule) = BREAKAGES.iter().find(|(row, _)| *row == name).expect("a breakage");
    let real = real.clone();
    proxy.on(move |request| rule(request, &real));
}

pub fn is_export(request: &Request) -> bool {
    request.is("GET", "/config-export")
}

pub fn is_plan(request: &Request) -> bool {
    request.is("POST", "/config-plans")
}

pub fn is_apply(request: &Request) -> bool {
    request.is("POST", "/apply")
}

pub fn is_lookup(request: &Request) -> bool {
    request.method == "GET" && request.path.contains("/config-plans/")
}

/// The plan that an apply is for.
pub fn plan_of(apply: &Request, real: &Environment) -> Value {
    real.http.get(apply.path.trim_end_matches("/apply")).ok()
}

fn problem(status: u16, code: &str) -> Reply {
    Reply::from_json(status, &json!({"code": code, "message": "refused"}))
}

fn refuse_if(condition: bool, refusal: Reply) -> Action {
    if condition { Action::Answer(refusal) } else { Action::Pass }
}

fn rewrite_if(condition: bool, change: fn(Reply) -> Reply) -> Action {
    if condition { Action::rewrite(change) } else { Action::Pass }
}

fn replace(request: Request, change: impl FnOnce(Reply) -> Reply + Send + 'static) -> Action {
    Action::Replace(Box::new(request), Box::new(change))
}

/// A reply without JSON, such as a 304, is left as it is.
fn edited(mut reply: Reply, edit: impl FnOnce(&mut Value)) -> Reply {
    if let Ok(mut body) = serde_json::from_slice::<Value>(&reply.body) {
        edit(&mut body);
        reply.body = body.to_string().into();
    }
    reply
}

fn items<'v>(object: &'v mut Value, name: &str) -> impl Iterator<Item = &'v mut Value> + use<'v> {
    object.get_mut(name).and_then(Value::as_array_mut).into_iter().flatten()
}

fn connection_specs(document: &mut Value) -> impl Iterator<Item = &mut Value> {
    let connections = items(document, "resources").filter(|it| it["kind"] == "connection");
    connections.map(|it| &mut it["spec"])
}

fn edit_export(request: &Request, edit: impl FnOnce(&mut Value) + Send + 'static) -> Action {
    if is_export(request) { Action::edit_json(edit) } else { Action::Pass }
}

fn edit_exported_connections(request: &Request, edit: fn(&mut Value)) -> Action {
    edit_export(request, move |export| connection_specs(export).for_each(edit))
}

/// A plan reads the same from each call that returns it.
fn edit_plans(request: &Request, edit: fn(&mut Value)) -> Action {
    if is_export(request) { Action::Pass } else { Action::edit_json(edit) }
}

fn with_edited_connections(plan: &Request, edit: impl FnMut(&mut Value)) -> Request {
    let mut body = plan.json();
    connection_specs(&mut body["document"]).for_each(edit);
    Request { body: body.to_string().into(), ..plan.clone() }
}

fn unconditional(export: &Request) -> Request {
    let mut export = export.clone();
    export.headers.remove("if-none-match");
    export
}

fn call_resources_items(export: &mut Value) {
    *export = json!({"version": 1, "items": export["resources"]});
}

fn ignore_the_query(request: &Request) -> Action {
    replace(Request { query: String::new(), ..request.clone() }, |reply| reply)
}

fn drop_display_name(spec: &mut Value) {
    spec.as_object_mut().unwrap().remove("display_name");
}

fn drop_placeholder(spec: &mut Value) {
    spec["client_secret"] = Value::Null;
}

/// Each export has a new `last_used_at` in each connection, in the object at this pointer of its
/// spec. A plan ignores the field, since an export is documented to plan `no_op`.
pub fn add_changing_field(request: &Request, within: &'static str) -> Action {
    static SECONDS: AtomicU64 = AtomicU64::new(1_800_000_000);
    if is_plan(request) {
        let plan = with_edited_connections(request, |spec| {
            if let Some(Value::Object(object)) = spec.pointer_mut(within) {
                object.remove("last_used_at");
            }
        });
        return replace(plan, |reply| reply);
    }
    if !is_export(request) {
        return Action::Pass;
    }
    let now = SECONDS.fetch_add(1, Ordering::Relaxed);
    replace(unconditional(request), move |reply| {
        let reply = edited(reply, |export| {
            for object in connection_specs(export).filter_map(|spec| spec.pointer_mut(within)) {
                object["last_used_at"] = json!(now);
            }
        });
        reply.with_header("etag", &format!("\"{now}\""))
    })
}

pub fn without_headers(request: &Request, names: &'static [&'static str]) -> Action {
    let request = if names.contains(&"etag") { unconditional(request) } else { request.clone() };
    replace(request, move |mut reply| {
        for name in names {
            reply.headers.remove(*name);
        }
        reply
    })
}

fn call_applications_clients(request: &Request) -> Action {
    let query = request.query.replace("application", "unknown").replace("client", "application");
    let body = String::from_utf8_lossy(&request.body)
        .replace("\"application\"", "\"unknown\"")
        .replace("\"client\"", "\"application\"");
    replace(Request { query, body: body.into(), ..request.clone() }, |reply| Reply {
        body: reply.text().replace("\"application\"", "\"client\"").into(),
        ..reply
    })
}

fn give_display_name_a_default(request: &Request) -> Action {
    if !is_plan(request) {
        return Action::Pass;
    }
    let plan = with_edited_connections(request, |spec| {
        spec.as_object_mut().unwrap().entry("display_name").or_insert(json!(OTHER_DEFAULT));
    });
    replace(plan, |reply| reply)
}

fn reverse_changes(plan: &mut Value) {
    if let Some(Value::Array(changes)) = plan.get_mut("changes") {
        changes.reverse();
    }
}

/// Under another name the service takes a placeholder for data, and the caller never sees that name.
fn store_nested_placeholders_as_data(request: &Request) -> Action {
    let disguise = |spec: &mut Value| {
        if let Some(settings) = spec.get_mut("settings") {
            *settings = settings.to_string().replace("secret_ref", "plain_ref").parse().unwrap();
        }
    };
    let request =
        if is_plan(request) { with_edited_connections(request, disguise) } else { request.clone() };
    replace(request, |reply| Reply {
        body: reply.text().replace("plain_ref", "secret_ref").into(),
        ..reply
    })
}

fn reveal_secrets(plan: &mut Value) {
    for field in items(plan, "changes").flat_map(|change| items(change, "fields")) {
        if field["before"].get("secret_ref").is_some() {
            field["before"] = json!(REVEALED);
        }
    }
}

fn nest_the_error(reply: Reply) -> Reply {
    if reply.is_success() { reply } else { edited(reply, |body| *body = json!({"error": body})) }
}

fn say_planned(reply: Reply) -> Reply {
    if reply.is_success() { edited(reply, |plan| plan["status"] = json!("planned")) } else { reply }
}

fn only_accept(reply: Reply) -> Reply {
    if reply.is_success() { Reply { status: 202, ..say_planned(reply) } } else { reply }
}

fn call_refusals_conflicts(reply: Reply) -> Reply {
    if reply.is_success() { reply } else { problem(reply.status, "conflict") }
}

/// Where the service refuses an apply with this code, the plan's specs are written all the same.
fn apply_despite(code: &'static str, request: &Request, real: &Environment) -> Action {
    if !is_apply(request) {
        return Action::Pass;
    }
    let (mut plan, real) = (plan_of(request, real), real.clone());
    Action::rewrite(move |reply| {
        if reply.json()["code"] != code {
            return reply;
        }
        let written = items(&mut plan, "changes").filter(|it| it["spec"].is_object());
        let resources: Vec<Value> = written
            .map(|it| json!({"kind": it["kind"], "key": it["key"], "spec": it["spec"]}))
            .collect();
        real.apply(&json!({"resources": resources}));
        plan["status"] = json!("applied");
        Reply::from_json(200, &plan)
    })
}

fn refuse_secrets_in_a_no_op(request: &Request, real: &Environment) -> Action {
    let has_secrets = is_apply(request) && request.json()["secrets"] != json!([]);
    let is_refused = has_secrets && plan_of(request, real)["changes"][0]["action"] == "no_op";
    refuse_if(is_refused, problem(422, "validation_failed"))
}
