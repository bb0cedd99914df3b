//! The JSON Schema of a document, from the same tables that validate it.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value as Json, json};

use super::{
    Kind, Value,
    kinds::{KEY_PATTERN, SINGLETON_KEY},
    limits, secrets,
    table::{Field, Record, Shape},
};

/// Draft 2020-12. It cannot say everything: sizes in bytes, references, duplicates and secret
/// values inside free-form data are left to validation.
pub fn json_schema() -> Json {
    let specs =
        Kind::KNOWN.iter().filter_map(|kind| Some((kind.to_string(), record(kind.table()?))));
    let resource = json!({
        "type": "object",
        "required": ["kind", "key", "spec"],
        "additionalProperties": false,
        "properties": {
            "kind": {"enum": Kind::KNOWN},
            "key": {
                "description": "Names the resource among those of its kind.",
                "type": "string",
                "pattern": KEY_PATTERN,
            },
            "spec": {"type": "object"},
        },
        "allOf": Kind::KNOWN.iter().map(rule_for).collect::<Json>(),
    });
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Keenauth configuration document",
        "type": "object",
        "required": ["resources"],
        "patternProperties": {"^x-": {"description": "Ignored: a place for YAML anchors."}},
        "additionalProperties": false,
        "properties": {
            "$schema": {"description": "Ignored.", "type": "string"},
            "version": {"description": "The version of this format.", "const": 1},
            "kinds": {
                "description": "The kinds that it manages. Without it, those of its resources.",
                "type": "array",
                "items": {"enum": Kind::KNOWN},
            },
            "resources": {"type": "array", "maxItems": limits::RESOURCES, "items": resource},
            "warnings": {"description": "Ignored.", "type": "array", "maxItems": limits::WARNINGS},
        },
        "$defs": specs.collect::<Map<_, _>>(),
    })
}

fn rule_for(kind: &Kind) -> Json {
    let mut properties = json!({"spec": {"$ref": format!("#/$defs/{kind}")}});
    if kind.is_singleton() {
        properties["key"] = json!({"const": SINGLETON_KEY});
    }
    json!({
        "if": {"required": ["kind"], "properties": {"kind": {"const": kind}}},
        "then": {"properties": properties},
    })
}

fn record(table: &Record) -> Json {
    let required = table.0.iter().filter(|field| field.default.is_none()).map(|field| field.name);
    json!({
        "type": "object",
        "required": required.collect::<Json>(),
        "additionalProperties": false,
        "properties": table.0.iter().map(|it| (it.name, field(it))).collect::<Json>(),
    })
}

fn field(field: &Field) -> Json {
    let mut schema = shape(&field.shape);
    schema["description"] = field.about.into();
    if let Some(default) = &field.default {
        schema["default"] = json!(default);
    }
    if field.is_nullable() {
        schema["type"] = json!([schema["type"], "null"]);
        if let Some(Json::Array(choices)) = schema.get_mut("enum") {
            choices.push(Json::Null);
        }
    }
    schema
}

fn shape(of: &Shape) -> Json {
    match of {
        Shape::Bool => json!({"type": "boolean"}),
        Shape::Integer { min, max } => json!({"type": "integer", "minimum": min, "maximum": max}),
        Shape::Text { min, max, .. } => {
            json!({"type": "string", "minLength": min, "maxLength": max})
        }
        Shape::OneOf(choices) => json!({"type": "string", "enum": choices}),
        Shape::FreeForm { .. } => json!({"type": "object"}),
        Shape::Set { item, max } => json!({"type": "array", "maxItems": max, "items": shape(item)}),
        Shape::Record(table) => record(table),
        Shape::Reference(_) => json!({"type": "string", "pattern": KEY_PATTERN}),
        Shape::Permission => shape(&Shape::NAME),
        Shape::Secret => exactly(json!({
            "secret_ref": exactly(json!({
                "source": {"const": "env"},
                "name": {"type": "string", "pattern": secrets::NAME_PATTERN},
            })),
        })),
    }
}

/// An object with all of these properties and no other.
fn exactly(properties: Json) -> Json {
    let names: Vec<&String> = properties.as_object().into_iter().flat_map(Map::keys).collect();
    json!({
        "type": "object",
        "required": names,
        "additionalProperties": false,
        "properties": properties,
    })
}

impl JsonSchema for Kind {
    fn schema_name() -> Cow<'static, str> {
        "Kind".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({"type": "string", "enum": Kind::KNOWN})
    }
}

impl JsonSchema for Value {
    fn schema_name() -> Cow<'static, str> {
        "AnyValue".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({"description": "Any JSON value."})
    }
}
