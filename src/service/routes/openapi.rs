//! The OpenAPI description. Bodies come from the types that are sent, and errors from [`Reason`].

use std::collections::BTreeMap;

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value as Json, json};

use super::log::{DEFAULT_LIMIT, LogPage, MAX_LIMIT};
use crate::{
    api::{ApplyRequest, ENVIRONMENT_HEADER, ErrorBody, PLAN_QUOTA_HEADER, PlanReply},
    document,
    service::failure::{
        PROBLEM_JSON,
        Reason::{self, *},
    },
};

const SCHEMAS: &str = "#/components/schemas/";
const OF_ANY_CALL: [Reason; 5] =
    [Unauthenticated, InsufficientPermissions, RateLimited, InternalError, ServiceUnavailable];
const OF_ANY_BODY: [Reason; 6] = [
    MalformedRequest,
    UnknownField,
    RequestTimeout,
    PayloadTooLarge,
    ConfigDocumentTooLarge,
    ValidationFailed,
];

pub fn description() -> Json {
    json!({
        "openapi": "3.1.0",
        "info": {"title": "The planning API of keenauth serve", "version": "1"},
        "security": [{"key": []}],
        "paths": {
            "/v1/config-plans": {"post": create_plan()},
            "/v1/config-plans/{id}": {"get": get_plan()},
            "/v1/config-plans/{id}/apply": {"post": apply_plan()},
            "/v1/config-export": {"get": export()},
            "/v1/management-log": {"get": management_log()},
            "/config/schema/v1.json": {"get": public("getSchema", "A document's JSON Schema")},
            "/openapi.json": {"get": public("getOpenApi", "This description")},
            "/healthz": {"get": public("getHealth", "Whether the service is up")},
        },
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas(),
        },
    })
}

fn create_plan() -> Json {
    let mut created = body("The plan.", "PlanReply");
    created["headers"] = json!({"Location": header("Where the plan can be read again.")});
    json!({
        "operationId": "createPlan",
        "summary": "Compare a document with the environment, and store the plan",
        "requestBody": {"required": true, "content": content("PlanRequest")},
        "responses": responses(json!({"201": created}), &[&OF_ANY_BODY]),
    })
}

fn get_plan() -> Json {
    json!({
        "operationId": "getPlan",
        "summary": "Read a stored plan",
        "parameters": [plan_id()],
        "responses": responses(json!({"200": body("The plan.", "PlanReply")}), &[&[NotFound]]),
    })
}

fn apply_plan() -> Json {
    let refusals = [NotFound, PlanStale, PlanExpired, PlanAlreadyApplied, SecretRequired];
    let applied = json!({"200": body("The plan, now applied.", "PlanReply")});
    json!({
        "operationId": "applyPlan",
        "summary": "Apply a plan, whole or not at all",
        "parameters": [plan_id()],
        "requestBody": {"content": content("ApplyRequest")},
        "responses": responses(applied, &[&OF_ANY_BODY, &refusals]),
    })
}

fn export() -> Json {
    let mut exported = body("The configuration. It can be larger than one plan takes.", "Document");
    exported["headers"] = json!({
        "ETag": header("Changes whenever the export does."),
        ENVIRONMENT_HEADER: header("The environment's id."),
        PLAN_QUOTA_HEADER: header("`none` if the environment has no limit on plans. Otherwise absent."),
    });
    let unchanged = json!({"description": "It is still the export with that ETag.", "headers": exported["headers"]});
    json!({
        "operationId": "exportConfig",
        "summary": "Read the configuration as a document",
        "parameters": [
            parameter("kinds", "query", "Kinds, divided by commas. Without it, all."),
            parameter("If-None-Match", "header", "The ETag of an export that the caller holds."),
        ],
        "responses": responses(json!({"200": exported, "304": unchanged}), &[&[MalformedRequest]]),
    })
}

fn management_log() -> Json {
    let mut limit = parameter("limit", "query", "The most entries on a page.");
    limit["schema"] =
        json!({"type": "integer", "minimum": 1, "maximum": MAX_LIMIT, "default": DEFAULT_LIMIT});
    json!({
        "operationId": "listManagementLog",
        "summary": "List the plans and applies",
        "parameters": [parameter("cursor", "query", "The last page's `next_cursor`."), limit],
        "responses": responses(json!({"200": body("A page.", "LogPage")}), &[&[MalformedRequest]]),
    })
}

fn public(id: &str, summary: &str) -> Json {
    let responses = json!({"200": {"description": summary}});
    json!({"operationId": id, "summary": summary, "security": [], "responses": responses})
}

fn responses(mut responses: Json, refusals: &[&[Reason]]) -> Json {
    let mut codes = BTreeMap::<u16, Vec<&str>>::new();
    for (status, code) in refusals.concat().into_iter().chain(OF_ANY_CALL).map(Reason::wire) {
        codes.entry(status).or_default().push(code);
    }
    for (status, codes) in codes {
        let mut schema = reference("ErrorBody");
        schema["properties"] = json!({"code": {"enum": codes}});
        let mut refusal =
            json!({"description": codes.join(", "), "content": {PROBLEM_JSON: {"schema": schema}}});
        if matches!(status, 429 | 503) {
            refusal["headers"] = json!({"Retry-After": header("The seconds to wait.")});
        }
        responses[status.to_string()] = refusal;
    }
    responses
}

fn schemas() -> Map<String, Json> {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let mut generator = settings.with(|it| it.definitions_path = SCHEMAS.into()).into_generator();
    generator.subschema_for::<PlanReply>();
    generator.subschema_for::<ApplyRequest>();
    generator.subschema_for::<ErrorBody>();
    generator.subschema_for::<LogPage>();
    let mut schemas = generator.take_definitions(true);
    let moved = document::json_schema().to_string().replace("#/$defs/", SCHEMAS);
    let mut document: Map<String, Json> = serde_json::from_str(&moved).expect("a schema");
    if let Some(Json::Object(specs)) = document.remove("$defs") {
        schemas.extend(specs);
    }
    document.remove("$schema");
    let request = json!({
        "type": "object",
        "required": ["document"],
        "additionalProperties": false,
        "properties": {
            "document": reference("Document"),
            "prune": {
                "description": "Delete the resources of the document's kinds that it leaves out.",
                "type": "boolean",
                "default": false,
            },
        },
    });
    schemas.extend([("Document".into(), document.into()), ("PlanRequest".into(), request)]);
    schemas
}

fn reference(schema: &str) -> Json {
    json!({"$ref": format!("{SCHEMAS}{schema}")})
}

fn content(schema: &str) -> Json {
    json!({"application/json": {"schema": reference(schema)}})
}

fn body(description: &str, schema: &str) -> Json {
    json!({"description": description, "content": content(schema)})
}

fn header(description: &str) -> Json {
    json!({"description": description, "schema": {"type": "string"}})
}

fn parameter(name: &str, place: &str, description: &str) -> Json {
    json!({
        "name": name,
        "in": place,
        "description": description,
        "required": place == "path",
        "schema": {"type": "string"},
    })
}

fn plan_id() -> Json {
    parameter("id", "path", "The plan's id: `cfgp_` and a lower-case ULID.")
}
