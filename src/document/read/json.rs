//! Reads and writes a [`Value`] through serde.

use std::fmt;

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, DeserializeSeed, Error as _, MapAccess, SeqAccess, Visitor},
};
use serde_json::Number;

use super::{
    Excess, Position, ReadBudget, ReadLimits,
    budget::MAX_STRING_BYTES,
    builder::{Builder, Parsed, TooDeep},
    numbers::{self, ALTERED_NUMBER},
};
use crate::document::{Text, Value, limits};

/// Parses JSON and charges its values. A repeated key is an error, and so is a number that loses
/// digits. No error quotes the input.
pub fn read_json(text: &str, budget: &mut ReadBudget) -> serde_json::Result<Value> {
    exact(read(text, limits::DEPTH, budget)?)
}

/// Like [`read_json`] for an object that holds a document, so it may be one level deeper than one.
pub fn read_request(text: &str, budget: &mut ReadBudget) -> serde_json::Result<Value> {
    exact(read(text, limits::DEPTH + 1, budget)?)
}

fn exact(parsed: Parsed) -> serde_json::Result<Value> {
    let Some(Position { line, column }) = parsed.altered_number else { return Ok(parsed.value) };
    Err(serde_json::Error::custom(format!("{ALTERED_NUMBER} at line {line} column {column}")))
}

pub(super) fn read(
    text: &str,
    levels: usize,
    budget: &mut ReadBudget,
) -> serde_json::Result<Parsed> {
    if has_endless_string(text.as_bytes()) {
        return Err(serde_json::Error::custom(budget.refuse(Excess::String)));
    }
    let mut parser = serde_json::Deserializer::from_str(text);
    let builder = Builder::with_room_for(budget.most_values_in(text));
    let mut reader = Reader { builder, levels_left: levels, budget, has_float: false };
    let value = reader.read(&mut parser)?;
    parser.end()?;
    let altered_number = if reader.has_float { numbers::first_altered_in_json(text) } else { None };
    Ok(Parsed { value, altered_number })
}

/// Whether a string, closed or not, is longer than [`MAX_STRING_BYTES`].
fn has_endless_string(text: &[u8]) -> bool {
    let mut rest = text;
    while rest.len() > MAX_STRING_BYTES {
        let Some(opening) = memchr::memchr(b'"', rest) else { break };
        rest = &rest[opening + 1..];
        let is_unescaped = |quote: &usize| {
            rest[..*quote].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 0
        };
        let length = memchr::memchr_iter(b'"', rest).find(is_unescaped).unwrap_or(rest.len());
        if length > MAX_STRING_BYTES {
            return true;
        }
        rest = rest.get(length + 1..).unwrap_or_default();
    }
    false
}

impl Value {
    /// Parses JSON that is not a user's, such as an export, with no limit on its size.
    pub fn from_json(bytes: &[u8]) -> serde_json::Result<Self> {
        serde_json::from_slice(bytes)
    }

    /// Compact, canonical JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a value is always valid JSON")
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Number(number) => number.serialize(serializer),
            Self::String(text) => serializer.serialize_str(text),
            Self::Array(items) => serializer.collect_seq(items.iter()),
            Self::Object(object) => serializer.collect_map(object.iter()),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let budget = &mut ReadBudget::new(ReadLimits::NONE);
        Reader { builder: Builder::default(), levels_left: limits::DEPTH, budget, has_float: false }
            .read(deserializer)
    }
}

/// Pushes a value where it is made, which is quicker than handing it up through serde's results.
struct Reader<'b> {
    builder: Builder,
    levels_left: usize,
    budget: &'b mut ReadBudget,
    /// Only a float can have lost digits, so most texts need no second look.
    has_float: bool,
}

impl Reader<'_> {
    fn read<'de, D: Deserializer<'de>>(&mut self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(&mut *self)?;
        Ok(self.builder.values.pop().expect("each visit leaves one value"))
    }

    fn push<E: de::Error>(&mut self, value: Value) -> Result<(), E> {
        self.budget.spend_values(1).map_err(E::custom)?;
        self.builder.push(value);
        Ok(())
    }

    fn descend<E: de::Error>(&mut self) -> Result<(), E> {
        self.levels_left = self.levels_left.checked_sub(1).ok_or_else(|| E::custom(TooDeep))?;
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reader<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Reader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.push(Value::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        self.push(Value::Null)
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<(), E> {
        self.push(flag.into())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<(), E> {
        self.push(number.into())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<(), E> {
        self.push(Value::Number(number.into()))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<(), E> {
        self.has_float = true;
        let whole = (number.fract() == 0.0).then_some(number as i128);
        let number = whole.and_then(Number::from_i128).or(Number::from_f64(number));
        self.push(Value::Number(number.ok_or_else(|| E::custom("a number must be finite"))?))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.budget.spend_string(text).map_err(E::custom)?;
        self.builder.push(Value::String(Text::new(text)));
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        self.descend()?;
        let start = self.builder.values.len();
        while seq.next_element_seed(&mut *self)?.is_some() {}
        self.levels_left += 1;
        let list = self.builder.list(start);
        self.push(list)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        self.descend()?;
        let start = self.builder.names.len();
        while map.next_key_seed(Name(self))?.is_some() {
            map.next_value_seed(&mut *self)?;
        }
        self.levels_left += 1;
        let count = self.builder.names.len() - start;
        let object = self.builder.object(count, 0).map_err(A::Error::custom)?;
        self.push(object.into())
    }
}

/// Pushes a member's name.
struct Name<'r, 'b>(&'r mut Reader<'b>);

impl<'de> DeserializeSeed<'de> for Name<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Name<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<(), E> {
        self.0.budget.spend_string(name).map_err(E::custom)?;
        self.0.builder.push_name(Text::new(name));
        Ok(())
    }
}

/// For literals in tests and tools, written with `serde_json::json!`.
impl TryFrom<serde_json::Value> for Value {
    type Error = serde_json::Error;

    fn try_from(value: serde_json::Value) -> Result<Self, Self::Error> {
        Self::deserialize(value)
    }
}
