//! Builds values from the YAML parser's events.
//!
//! The library's deserializer buffers anchors, merges and keys where no budget sees them. Here
//! each event is charged as it comes, and an alias shares the value of its anchor.

use std::{collections::HashMap, fmt::Display};

use serde_saphyr::granit_parser::Event;

use super::{
    Position, ReadBudget, TextError,
    builder::{Builder, Parsed, TooDeep},
    events::Events,
    numbers, scalar,
};
use crate::document::{Text, Value, limits};

/// Ten for each resource. Each of these three takes more memory than a value.
const MAX_ANCHORS: usize = 50_000;
const MAX_DOCUMENTS: usize = 50_000;
const MAX_TAG_DIRECTIVES: usize = 50_000;
const KEY_IS_NOT_TEXT: &str =
    "invalid YAML: expected text as a key; quote text that starts with `{` or `[`";
const MERGE_IS_NOT_OBJECT: &str =
    "`<<` merges an object or a list of objects, as in `<<: *defaults`";

type Result<T> = std::result::Result<T, TextError>;

/// The documents of a stream, but for empty ones.
pub fn read_documents(text: &str, budget: &mut ReadBudget) -> Result<Vec<Parsed>> {
    // The parser gathers them with no event in between.
    if memchr::memmem::find_iter(text.as_bytes(), "%TAG").count() > MAX_TAG_DIRECTIVES {
        let cause = format!("it holds more than {MAX_TAG_DIRECTIVES} %TAG directives");
        return Err(TextError::whole(cause));
    }
    let mut reader = Reader {
        events: Events::of(text),
        at: Position { line: 1, column: 1 },
        builder: Builder::with_room_for(budget.most_values_in(text)),
        anchors: HashMap::new(),
        altered_number: None,
        budget,
    };
    let mut documents = Vec::new();
    loop {
        match reader.next()? {
            Event::StreamEnd { .. } => return Ok(documents),
            Event::DocumentEnd { .. } => reader.anchors = HashMap::new(),
            event if event.is_node() => {
                let value = reader.value(event, limits::DEPTH)?;
                if !value.is_null() {
                    documents.push(Parsed { value, altered_number: reader.altered_number.take() });
                }
            }
            _ => {}
        }
        if documents.len() > MAX_DOCUMENTS {
            return Err(reader.error(format!("it holds more than {MAX_DOCUMENTS} YAML documents")));
        }
    }
}

struct Reader<'t, 'b> {
    events: Events<'t>,
    /// Of the last event.
    at: Position,
    builder: Builder,
    /// By the parser's id. An anchor is here once its value has ended.
    anchors: HashMap<usize, Value>,
    /// The first in the current document.
    altered_number: Option<Position>,
    budget: &'b mut ReadBudget,
}

impl<'t> Reader<'t, '_> {
    fn next(&mut self) -> Result<Event<'t>> {
        loop {
            let Some(parsed) = self.events.next(self.budget.room_for_string()) else {
                let excess = self.budget.refuse_string();
                return Err(self.error(excess));
            };
            let (event, at) = parsed?;
            self.at = at;
            let spent = match &event {
                Event::Scalar { value: text, .. } | Event::Anchor { name: text, .. } => {
                    self.budget.spend_string(text)
                }
                Event::SequenceStart { .. } | Event::MappingStart { .. } => {
                    self.budget.spend_values(1)
                }
                _ => Ok(()),
            };
            spent.map_err(|excess| self.error(excess))?;
            if !matches!(event, Event::Anchor { .. }) {
                return Ok(event);
            }
        }
    }

    fn error(&self, cause: impl Display) -> TextError {
        TextError::at(self.at, cause)
    }

    /// The value that begins with `event`, and may have `levels` of lists and objects.
    fn value(&mut self, event: Event, levels: usize) -> Result<Value> {
        let value = match &event {
            Event::Scalar { value: text, style, .. } => {
                let value =
                    scalar::value(text, *style, event.tag()).map_err(|it| self.error(it))?;
                if matches!(value, Value::Number(_)) && numbers::is_altered_in_yaml(text, &value) {
                    self.altered_number.get_or_insert(self.at);
                }
                value
            }
            Event::Alias { anchor_id, .. } => self.alias(*anchor_id, levels)?,
            _ if levels == 0 => return Err(self.error(TooDeep)),
            Event::SequenceStart { .. } => {
                scalar::check_container_tag(event.tag(), "seq").map_err(|it| self.error(it))?;
                self.list(levels - 1)?
            }
            _ => {
                scalar::check_container_tag(event.tag(), "map").map_err(|it| self.error(it))?;
                self.object(levels - 1)?
            }
        };
        if let Some(id) = event.anchor_id() {
            self.anchors.insert(id, value.clone());
            if self.anchors.len() > MAX_ANCHORS {
                return Err(self.error(format!("it holds more than {MAX_ANCHORS} anchors")));
            }
        }
        Ok(value)
    }

    fn alias(&mut self, id: usize, levels: usize) -> Result<Value> {
        let value = self.anchors.get(&id).ok_or_else(|| self.error("an alias refers to itself"))?;
        self.budget.spend_alias(value).map_err(|excess| self.error(excess))?;
        if value.depth() > levels {
            return Err(self.error(TooDeep));
        }
        Ok(value.clone())
    }

    fn list(&mut self, levels: usize) -> Result<Value> {
        let start = self.builder.values.len();
        loop {
            let item = match self.next()? {
                Event::SequenceEnd { .. } => return Ok(self.builder.list(start)),
                event => self.value(event, levels)?,
            };
            self.builder.push(item);
        }
    }

    fn object(&mut self, levels: usize) -> Result<Value> {
        let (mut key_positions, mut merges) = (Vec::new(), Vec::new());
        loop {
            let key = self.next()?;
            let at = self.at;
            match &key {
                Event::MappingEnd { .. } => break,
                Event::Scalar { value, style, .. }
                    if scalar::is_merge_key(value, *style, key.tag()) =>
                {
                    let event = self.next()?;
                    merges.push((self.at, self.value(event, levels)?));
                    continue;
                }
                _ => {}
            }
            let name = self.name(key)?;
            let event = self.next()?;
            let value = self.value(event, levels)?;
            self.builder.push_name(name);
            self.builder.push(value);
            // Half the size of a `Position`, which counts in an object of a million keys.
            key_positions.push([at.line as u32, at.column as u32]);
        }
        let names_before = self.builder.names.len();
        for (at, source) in merges {
            self.merge(&source, at)?;
        }
        let merged = self.builder.names.len() - names_before;
        let object = self.builder.object(key_positions.len(), merged).map_err(|repeated| {
            let [line, column] = key_positions[repeated.index].map(u64::from);
            TextError::at(Position { line, column }, repeated)
        })?;
        Ok(object.into())
    }

    /// A key is text as it is written, so `404` and `null` are names too.
    fn name(&mut self, key: Event) -> Result<Text> {
        let written = match &key {
            Event::Scalar { style, tag: None, .. } if style.is_omitted() => Some(Text::default()),
            Event::Scalar { value, tag: None, .. } => Some(Text::new(value)),
            Event::Scalar { .. } | Event::Alias { .. } => None,
            _ => return Err(self.error(KEY_IS_NOT_TEXT)),
        };
        if let (Some(name), None) = (&written, key.anchor_id()) {
            return Ok(name.clone());
        }
        match (written, self.value(key, limits::DEPTH)?) {
            (Some(name), _) | (None, Value::String(name)) => Ok(name),
            (None, Value::Array(_) | Value::Object(_)) => Err(self.error(KEY_IS_NOT_TEXT)),
            (None, scalar) => Ok(scalar.to_json().into()),
        }
    }

    /// Pushes the members that `<<` brings.
    fn merge(&mut self, source: &Value, at: Position) -> Result<()> {
        match source {
            Value::Null => {}
            Value::Array(sources) => sources.iter().try_for_each(|it| self.merge(it, at))?,
            Value::Object(object) => {
                // A merge inside a merge copies the same members again.
                self.budget.spend_copy(object).map_err(|excess| TextError::at(at, excess))?;
                self.builder.names.extend(object.iter().map(|(name, _)| Text::new(name)));
                self.builder.values.extend(object.iter().map(|(_, value)| value.clone()));
            }
            _ => return Err(TextError::at(at, MERGE_IS_NOT_OBJECT)),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::document::ReadLimits;

    #[track_caller]
    fn assert_agrees_with_the_library(text: &str) {
        let ours = read_documents(text, &mut ReadBudget::new(ReadLimits::FULL));
        let theirs = serde_saphyr::from_multiple_with_options::<Value>(text, scalar::options());
        let ours = ours.map(|all| Vec::from_iter(all.into_iter().map(|parsed| parsed.value)));
        assert_eq!(ours.ok(), theirs.ok(), "{text:?}");
    }

    #[test]
    fn anchors_merges_tags_and_keys_mean_what_the_library_says() {
        let texts = [
            "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 0, <<: [*a, *b]}\nd: {<<: *b, <<: *a}",
            "a: {<<: {<<: {x: 1, y: 1}, x: 2}, z: 3}\nb: {<<: null}\nc: {'<<': 1}\nd: <<",
            "a: {<<: 1}",
            "a: {<<: [[{x: 1}], ~]}",
            "a: {!!merge <<: {x: 1}}",
            "a: {<<: {x: 1, x: 2}}",
            "&k a: &n 1\n*n : *k\nb: &k [*n]\nc: *k",
            "a: &a [*a]",
            "a: &a 1\n---\nb: *a",
            "{? [a]: 1}",
            "{: 1, ~: 2, true: 3, 1.0: 4, !!str 5: 5}",
            "[!!str 1, ! 1, !!int '1', !!float 1, !!bool true, !!null '', !!binary aGk=, !!str ]",
            "a: !!seq [1]\nb: !!map {}\nc: ! [1]",
            "a: !!map [1]",
            "a: !env x",
            "a: !set {}",
            "a: !!timestamp 2026-01-01",
            "a: |\n  1\nb: >-\n  true\nc: 'null'\nd:\ne: x\n  y",
            "---\n---\n~\n---\na: 1\n...\n---\n''",
            "[.inf]",
            "[.NaN]",
            "[-.nan, .infinity, inf, nan, 1e3, 1.50, -0, +1, 007, 00.5, 0x1F, 0o17, 0b11, 0x]",
            "[9223372036854775808, -9223372036854775808]",
            "[123456789012345678901]",
            "[1e999]",
        ];
        texts.into_iter().for_each(assert_agrees_with_the_library);
    }

    proptest! {
        #[test]
        fn a_number_is_what_the_library_takes_for_one(text in "[-+]?[0-9.][0-9.xobeE_+-]{0,4}") {
            assert_agrees_with_the_library(&format!("a: {text}"));
        }
    }
}
