//! Builds one document from several parts, and from a document and its overrides.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{
    Code, Object, Problems, Value, abridged, extras, pointer::Path, secrets, suggestion,
    validate::wrong_type,
};

/// Joins parts in order. The result lists `kinds` if any part does, and a part that lists none
/// adds the kinds of its resources.
///
/// A part without a list of `resources` is an error, given with the part's index: read as empty,
/// it would turn into deletes.
pub fn join(parts: &[Value]) -> Result<Value, (usize, Problems)> {
    for (index, part) in parts.iter().enumerate() {
        extras::refuse_sops_file(part).map_err(|problems| (index, problems))?;
    }
    let parts = Vec::from_iter(parts.iter().map(extras::without_extensions));
    if let [only] = &parts[..] {
        return Ok(only.clone());
    }
    let (mut fields, mut resources, mut kinds) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (index, part) in parts.iter().enumerate() {
        let mut problems = Problems::default();
        let entries = part.get("resources").unwrap_or(&Value::Null);
        let lists = [("resources", Some(entries)), ("kinds", part.get("kinds"))];
        for (name, list) in lists {
            if let Some(other) = list.filter(|list| list.as_array().is_none()) {
                let at = Path::Member(&Path::Root, name);
                problems.add(Code::Invalid, at, || match part.get(name) {
                    None => {
                        "is missing; each part is a document that lists its resources there".into()
                    }
                    Some(_) => wrong_type("a list", other),
                });
            }
        }
        problems.or(()).map_err(|problems| (index, problems))?;
        match part.get("kinds") {
            Some(listed) => kinds.extend(listed.items()),
            None => kinds.extend(entries.items().iter().filter_map(|entry| entry.get("kind"))),
        }
        resources.extend_from_slice(entries.items());
        fields.extend(part.members().map(|(name, value)| (name, value.clone())));
    }
    let fields = Object::from_iter(fields);
    let kinds = fields.get("kinds").map(|_| Value::array(kinds.into_iter().cloned()));
    let resources = Value::Array(resources.into());
    Ok(fields.with("kinds", kinds).with("resources", Some(resources)).into())
}

/// Fields that replace those of one resource's spec.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Override {
    pub kind: String,
    pub key: String,
    pub spec: Value,
}

/// Applies overrides in order. Pointers in the problems start at `/overrides`.
pub fn apply_overrides(document: &Value, overrides: &[Override]) -> Result<Value, Problems> {
    let (Some(fields), Some(Value::Array(entries)), false) =
        (document.as_object(), document.get("resources"), overrides.is_empty())
    else {
        return Ok(document.clone());
    };
    let places: BTreeMap<_, _> =
        entries.iter().enumerate().filter_map(|(i, entry)| Some((name(entry)?, i))).collect();
    let mut problems = Problems::default();
    // Gathered first, so that a resource is copied once however many overrides it has.
    let mut replacements: BTreeMap<usize, Vec<&Object>> = BTreeMap::new();
    let list = Path::Member(&Path::Root, "overrides");
    for (index, Override { kind, key, spec }) in overrides.iter().enumerate() {
        let at = list.item(index);
        secrets::find_values(spec, &at.member("spec"), &mut problems);
        match (places.get(&(kind.as_str(), key.as_str())), spec) {
            (Some(&place), Value::Object(replacement)) => {
                replacements.entry(place).or_default().push(replacement);
            }
            (Some(_), _) => {
                problems.add(Code::Invalid, at.member("spec"), || wrong_type("an object", spec));
            }
            (None, _) => problems.add(Code::Invalid, at.member("key"), || {
                let from_kind = places.range((kind.as_str(), "")..).map(|(name, _)| *name);
                let keys = from_kind.take_while(|(other, _)| other == kind).map(|(_, key)| key);
                let hint = suggestion(key, keys);
                format!(
                    "the document has no {}/{} to override{hint}",
                    abridged(kind),
                    abridged(key)
                )
            }),
        }
    }
    problems.or(())?;
    let entries = entries.iter().enumerate().map(|(place, entry)| match replacements.get(&place) {
        Some(replacements) => overridden(entry, replacements),
        None => entry.clone(),
    });
    Ok(fields.with("resources", Some(Value::array(entries))).into())
}

fn name(entry: &Value) -> Option<(&str, &str)> {
    Some((entry.get("kind")?.as_str()?, entry.get("key")?.as_str()?))
}

/// An entry whose spec is no object stays as it is, for validation to refuse.
fn overridden(entry: &Value, replacements: &[&Object]) -> Value {
    let (Value::Object(fields), Some(Value::Object(spec))) = (entry, entry.get("spec")) else {
        return entry.clone();
    };
    let members = replacements.iter().flat_map(|replacement| replacement.iter());
    let replacement = members.map(|(name, value)| (name, value.clone())).collect();
    fields.with("spec", Some(spec.overlaid(&replacement).into())).into()
}
