//! Finds the line and column of a pointer, by parsing text again. It is slow for JSON, so it is
//! for explaining errors.

use std::collections::{BTreeSet, HashMap};

use serde_saphyr::granit_parser::Event;

use super::{Position, events::Events, older_yaml, scalar};
use crate::document::{Text, Value};

/// The YAML documents of one file.
#[derive(Default)]
pub struct Positions {
    /// In the order of the text, so a node's children follow it. A member is two nodes.
    nodes: Vec<Node>,
    roots: Vec<usize>,
}

struct Node {
    content: Content,
    /// Whether it is a scalar with neither quotes nor a tag.
    is_bare: bool,
    line: u32,
    column: u32,
    /// The node after its last child.
    end: usize,
}

#[derive(PartialEq)]
enum Content {
    Scalar(Text),
    MergeKey,
    List,
    Object,
    /// The node of its anchor.
    Alias(usize),
}

impl Positions {
    /// `text` has been read within a budget, which bounds this work too. Text that only the JSON
    /// parser takes has no positions.
    pub fn of(text: &str) -> Self {
        Self::parse(text).unwrap_or_default()
    }

    fn parse(text: &str) -> Option<Self> {
        let (mut events, mut found) = (Events::of(text), Self::default());
        let (mut open, mut anchors) = (Vec::<usize>::new(), HashMap::new());
        loop {
            let (event, at) = events.next(usize::MAX)?.ok()?;
            let index = found.nodes.len();
            let content = match &event {
                Event::StreamEnd { .. } => return Some(found),
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                    found.nodes[open.pop()?].end = index;
                    continue;
                }
                Event::SequenceStart { .. } => Content::List,
                Event::MappingStart { .. } => Content::Object,
                Event::Alias { anchor_id, .. } => Content::Alias(*anchors.get(anchor_id)?),
                Event::Scalar { value, style, .. } => {
                    let tag = event.tag();
                    if open.is_empty() && scalar::value(value, *style, tag) == Ok(Value::Null) {
                        continue;
                    }
                    if scalar::is_merge_key(value, *style, tag) {
                        Content::MergeKey
                    } else {
                        Content::Scalar(Text::new(value))
                    }
                }
                _ => continue,
            };
            if open.is_empty() {
                found.roots.push(index);
            }
            if matches!(content, Content::List | Content::Object) {
                open.push(index);
            }
            anchors.extend(event.anchor_id().map(|id| (id, index)));
            let (line, column) = (at.line as u32, at.column as u32);
            let is_bare =
                matches!(&event, Event::Scalar { style, tag: None, .. } if style.is_plain());
            found.nodes.push(Node { content, is_bare, line, column, end: index + 1 });
        }
    }

    /// Follows `path` as far as it is written. A member is where its name is.
    pub fn find(&self, document: usize, path: impl Iterator<Item = String>) -> Option<Position> {
        self.follow(document, path).map(|(shown, _)| self.position(shown))
    }

    /// The names and values below `path` that kubectl would change, in the order of the text.
    pub fn misread_by_kubectl(
        &self,
        document: usize,
        path: impl Iterator<Item = String>,
    ) -> BTreeSet<Position> {
        let mut found = BTreeSet::new();
        let mut waiting =
            Vec::from_iter(self.follow(document, path).map(|(_, node)| (node, false)));
        while let Some((node, is_name)) = waiting.pop() {
            let Node { content, is_bare, .. } = &self.nodes[node];
            if let Content::Scalar(text) = content {
                let is_text = || is_name || matches!(scalar::plain(text), Ok(Value::String(_)));
                if *is_bare && older_yaml::is_misread(text) && is_text() {
                    found.insert(self.position(node));
                }
            }
            let children = self.children(node).enumerate();
            waiting.extend(
                children
                    .map(|(index, child)| (child, *content == Content::Object && index % 2 == 0)),
            );
        }
        found
    }

    fn position(&self, node: usize) -> Position {
        let Node { line, column, .. } = self.nodes[node];
        Position { line: line.into(), column: column.into() }
    }

    /// The node to point at, and that of the value.
    fn follow(
        &self,
        document: usize,
        path: impl Iterator<Item = String>,
    ) -> Option<(usize, usize)> {
        let mut node = *self.roots.get(document)?;
        let mut shown = node;
        for step in path {
            let next = match (&self.nodes[node].content, step.parse()) {
                (Content::List, Ok(index)) => self.children(node).nth(index).map(|it| (it, it)),
                (Content::Object, _) => self.member(node, &step),
                _ => None,
            };
            let Some(next) = next else { break };
            (shown, node) = next;
        }
        Some((shown, node))
    }

    /// The nodes of a member's name and value, in an object or in a list of merged ones.
    fn member(&self, node: usize, name: &str) -> Option<(usize, usize)> {
        let mut children = self.children(node);
        if self.nodes[node].content == Content::List {
            return children.find_map(|source| self.member(source, name));
        }
        let mut merged = Vec::new();
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            match &self.nodes[key].content {
                Content::Scalar(text) if text == name => return Some((key, value)),
                Content::MergeKey => merged.push(value),
                _ => {}
            }
        }
        merged.into_iter().find_map(|source| self.member(source, name))
    }

    /// With each alias replaced by its anchor.
    fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        let mut next = parent + 1;
        std::iter::from_fn(move || {
            if next >= self.nodes[parent].end {
                return None;
            }
            let child = next;
            next = self.nodes[child].end;
            match self.nodes[child].content {
                Content::Alias(anchor) => Some(anchor),
                _ => Some(child),
            }
        })
    }
}
