//! How dangerous a change is, and why.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

use super::{FieldChange, Op};
use crate::document::{Kind, Value, pointer, table::Shape};

/// Items of a set that share an identity are compared each with each. Of more than this many, one
/// that is not kept exactly counts as lost.
const NAMESAKES: usize = 8;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
pub enum Risk {
    /// Names and looks.
    #[default]
    Low,
    /// Who can sign in or where tokens go, and anything unknown.
    Sensitive,
    /// A delete, a removed value or a disabled connection.
    Destructive,
}

impl fmt::Display for Risk {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assessment {
    pub risk: Risk,
    /// Follows the resource's name, as in "application/web removes a value from redirect_uris".
    /// It can hold a field name from the document, so it needs escaping like any user's text.
    pub reason: String,
}

pub(super) fn assessed(risk: Risk, reason: impl Into<String>) -> Assessment {
    Assessment { risk, reason: reason.into() }
}

impl FieldChange {
    pub fn assess(&self, kind: &Kind) -> Assessment {
        let mut segments = pointer::segments(&self.pointer);
        let in_spec = segments.next().is_some_and(|first| first == "spec");
        let name = segments.next().filter(|_| in_spec).unwrap_or_else(|| self.pointer.clone());
        let field = kind.table().and_then(|table| table.field(&name));
        let shape = field.filter(|_| segments.next().is_none()).map(|field| &field.shape);
        if self.op == Op::Remove || loses(shape, &self.before, &self.after) {
            return assessed(Risk::Destructive, format!("removes a value from {name}"));
        }
        let Some(field) = field else {
            return assessed(Risk::Sensitive, format!("changes {name}, whose effect is not known"));
        };
        match (field.destructive_value, field.sensitive) {
            (Some((value, reason)), _) if self.after.as_str() == Some(value) => {
                assessed(Risk::Destructive, reason)
            }
            (_, Some(what)) => assessed(Risk::Sensitive, format!("changes {what}")),
            _ => assessed(Risk::Low, "changes only names and looks"),
        }
    }
}

/// Whether something in `before` is gone in `after`, as opposed to edited.
fn loses(shape: Option<&Shape>, before: &Value, after: &Value) -> bool {
    match before {
        Value::Null => false,
        _ if after.is_null() => true,
        Value::Object(object) => object.iter().any(|(name, old)| {
            let shape = shape.and_then(|shape| shape.member(name));
            loses(shape, old, after.get(name).unwrap_or(&Value::Null))
        }),
        Value::Array(items) => loses_item(shape.and_then(Shape::item), items, after.items()),
        _ => false,
    }
}

fn loses_item(shape: Option<&Shape>, before: &[Value], after: &[Value]) -> bool {
    let mut by_identity: BTreeMap<&Value, [Vec<&Value>; 2]> = BTreeMap::new();
    for (side, items) in [before, after].into_iter().enumerate() {
        for item in items {
            let identity = shape.map_or(item, |shape| shape.identity(item));
            by_identity.entry(identity).or_default()[side].push(item);
        }
    }
    by_identity.into_values().any(|[old, mut new]| {
        let are_few = old.len().max(new.len()) <= NAMESAKES;
        new.sort_unstable();
        let is_edited = |old| are_few && new.iter().any(|new| !loses(shape, old, new));
        old.iter().any(|old| new.binary_search(old).is_err() && !is_edited(old))
    })
}
