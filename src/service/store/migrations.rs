//! The steps that bring a database of an earlier release up to date.

use super::{Db, db::from_json, error::Result};
use crate::document::{Kind, Value, secrets};

/// The schema's version is how many of these have run. A released one is never edited.
pub(super) const MIGRATIONS: [fn(Db) -> Result<()>; 2] =
    [create_tables, clear_placeholders_stored_as_data];

fn create_tables(db: Db) -> Result<()> {
    Ok(db.0.execute_batch(include_str!("schema-1.sql"))?)
}

/// Version 1 took a placeholder in `settings` for data. One in an export says that its secret is
/// stored, so each becomes `null`, and the next plan asks for its value.
fn clear_placeholders_stored_as_data(db: Db) -> Result<()> {
    let sql = "SELECT environment, key, spec FROM resources
               WHERE kind = 'connection' AND spec LIKE '%secret_ref%'";
    let connections: Vec<(i64, String, Value)> = db.all(sql, [], |row| {
        Ok((row.get("environment")?, row.get("key")?, from_json(row, "spec")?))
    })?;
    for (environment, key, spec) in connections {
        let (Some(fields), Some(settings)) = (spec.as_object(), spec.get("settings")) else {
            continue;
        };
        let cleared = without_placeholders(settings);
        if cleared != *settings {
            let spec = fields.with("settings", Some(cleared)).into();
            db.put_resource(environment, &Kind::Connection, &key, Some(&spec))?;
            db.next_revision(environment)?;
        }
    }
    Ok(())
}

fn without_placeholders(value: &Value) -> Value {
    let child = |value| match secrets::placeholder_name(value) {
        Some(_) => Value::Null,
        None => without_placeholders(value),
    };
    match value {
        Value::Array(items) => Value::array(items.iter().map(child)),
        Value::Object(object) => Value::object(object.iter().map(|(name, it)| (name, child(it)))),
        scalar => scalar.clone(),
    }
}
