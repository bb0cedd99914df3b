//! The vocabulary of the tables in `kinds`. Validation, defaults, sets, references, risk and the
//! JSON Schema all follow from a field's one entry.

use super::{Kind, Object, Value};

/// The fields of a spec, or of an item in a set, in the order that people read them.
#[derive(Debug)]
pub struct Record(pub Vec<Field>);

#[derive(Debug)]
pub struct Field {
    pub name: &'static str,
    pub about: &'static str,
    pub shape: Shape,
    /// `None` makes the field required. A field may be `null` only if that is its default.
    pub default: Option<Value>,
    /// Why a change is sensitive, as in "changes …". `None` is for names and looks.
    pub sensitive: Option<&'static str>,
    /// A value that takes something away, and the reason in words.
    pub destructive_value: Option<(&'static str, &'static str)>,
}

#[derive(Debug)]
pub enum Shape {
    Bool,
    Integer {
        min: i64,
        max: i64,
    },
    /// Lengths are in characters. No value may start with `reserved`, in any case.
    Text {
        min: usize,
        max: usize,
        reserved: Option<&'static str>,
    },
    OneOf(&'static [&'static str]),
    /// An object of any content, whose lists keep their order.
    FreeForm {
        max_bytes: Option<usize>,
        max_depth: Option<usize>,
        /// Whether a placeholder in it stands for a secret.
        holds_secrets: bool,
    },
    /// A list whose order and repeats mean nothing.
    Set {
        item: Box<Shape>,
        max: usize,
    },
    /// An item of a set. Its first field says which item it is.
    Record(Record),
    /// The key of a resource of this kind.
    Reference(Kind),
    /// The name of a permission of the API that the record's first field refers to.
    Permission,
    /// A `secret_ref` placeholder.
    Secret,
}

impl Record {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.0.iter().find(|field| field.name == name)
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|field| field.name)
    }

    /// An object's members as people read them: the table's fields in its order, then any others.
    pub fn in_order<'t, 'v>(
        table: Option<&'t Self>,
        object: &'v Value,
    ) -> impl Iterator<Item = (&'v str, &'v Value, Option<&'t Field>)> {
        let fields = table.map_or(&[][..], |table| &table.0);
        let known = fields.iter().filter_map(|f| Some((f.name, object.get(f.name)?, Some(f))));
        let others = object.members().filter(|(name, _)| fields.iter().all(|f| f.name != *name));
        known.chain(others.map(|(name, value)| (name, value, None)))
    }

    /// Every field that has a default, with it: the spec of a singleton that nobody has written.
    pub fn defaults(&self) -> Object {
        self.0.iter().filter_map(|field| Some((field.name, field.default.clone()?))).collect()
    }
}

impl Field {
    pub(super) fn new(name: &'static str, shape: Shape, about: &'static str) -> Self {
        Self { name, about, shape, default: None, sensitive: None, destructive_value: None }
    }

    pub(super) fn or(self, default: impl Into<Value>) -> Self {
        Self { default: Some(default.into()), ..self }
    }

    pub(super) fn or_null(self) -> Self {
        self.or(Value::Null)
    }

    pub(super) fn or_empty(self) -> Self {
        match self.shape {
            Shape::Set { .. } => self.or(Value::array([])),
            _ => self.or(Object::default()),
        }
    }

    pub(super) fn changes(self, what: &'static str) -> Self {
        Self { sensitive: Some(what), ..self }
    }

    pub(super) fn destructive_as(self, value: &'static str, reason: &'static str) -> Self {
        Self { destructive_value: Some((value, reason)), ..self }
    }

    pub(super) fn is_nullable(&self) -> bool {
        self.default == Some(Value::Null)
    }
}

impl Shape {
    pub(super) const NAME: Self = Self::text(1, 256);
    pub(super) const LABEL: Self = Self::text(0, 256);
    pub(super) const URL: Self = Self::text(1, 2048);
    pub(super) const SECONDS: Self = Self::Integer { min: 1, max: i32::MAX as i64 };

    pub(super) const fn text(min: usize, max: usize) -> Self {
        Self::Text { min, max, reserved: None }
    }

    pub(super) const fn object_up_to(bytes: usize) -> Self {
        Self::FreeForm { max_bytes: Some(bytes), max_depth: None, holds_secrets: false }
    }

    pub(super) fn set_of(item: Self, max: usize) -> Self {
        Self::Set { item: Box::new(item), max }
    }

    /// The shape of a set's items.
    pub fn item(&self) -> Option<&Shape> {
        match self {
            Self::Set { item, .. } => Some(item),
            _ => None,
        }
    }

    pub fn record(&self) -> Option<&Record> {
        match self {
            Self::Record(record) => Some(record),
            _ => None,
        }
    }

    /// The shape of a record's field.
    pub fn member(&self, name: &str) -> Option<&Shape> {
        self.record()?.field(name).map(|field| &field.shape)
    }

    /// What makes an item of this shape the same item after an edit: a record's first field,
    /// or else the whole value.
    pub fn identity<'v>(&self, item: &'v Value) -> &'v Value {
        match self {
            Self::Record(record) => item.get(record.0[0].name).unwrap_or(item),
            _ => item,
        }
    }
}
