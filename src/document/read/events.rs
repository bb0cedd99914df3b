//! The YAML parser's events, each with its position.

use std::{cell::Cell, rc::Rc};

use serde_saphyr::granit_parser::{self, ErrorKind, Event, Marker, ParseResult, Parser};

use super::{Position, TextError, budget::MAX_STRING_BYTES, builder::TooDeep};

pub struct Events<'t> {
    parser: Box<dyn Iterator<Item = ParseResult<'t>> + 't>,
    /// Bytes that the parser may still take for its next event, or `None` once it wanted more.
    /// Counted only in long text.
    room: Rc<Cell<Option<usize>>>,
}

impl<'t> Events<'t> {
    pub fn of(text: &'t str) -> Self {
        let options = granit_parser::options! { emit_comments: false, emit_anchor_events: true };
        let room = Rc::new(Cell::new(Some(MAX_STRING_BYTES)));
        if text.len() <= MAX_STRING_BYTES {
            let parser = Parser::new_from_str_with_options(text, options);
            return Self { parser: Box::new(parser), room };
        }
        // This way is slower, but it can end the text in the middle of an endless string.
        let left = room.clone();
        let characters = text.chars().take_while(move |character| {
            left.set(left.get().and_then(|bytes| bytes.checked_sub(character.len_utf8())));
            left.get().is_some()
        });
        let parser = Parser::new_from_iter_with_options(characters, options);
        let shorten_lifetime = |event: ParseResult<'static>| -> ParseResult<'t> { event };
        Self { parser: Box::new(parser.map(shorten_lifetime)), room }
    }

    /// `None` if the text was cut off, since the next value, with the comments before it, is
    /// longer than `room` bytes.
    pub fn next(&mut self, room: usize) -> Option<Result<(Event<'t>, Position), TextError>> {
        self.room.set(Some(room));
        let parsed = self.parser.next().expect("nothing is read after the end or an error");
        self.room.get()?;
        Some(match parsed {
            Ok((event, span)) => Ok((event, position(&span.start))),
            Err(error) => Err(TextError::at(position(error.marker()), syntax_cause(error.kind()))),
        })
    }
}

fn position(marker: &Marker) -> Position {
    Position { line: marker.line() as u64, column: marker.col() as u64 + 1 }
}

fn syntax_cause(kind: &ErrorKind) -> String {
    match kind {
        ErrorKind::TabNotAllowed
        | ErrorKind::TabInBlockIndentation
        | ErrorKind::TabAtBlockScalarStart => "a tab is used to indent; use spaces".into(),
        // The library gives the place of the text before the tab.
        ErrorKind::TabInPlainScalar => "after this, a tab is used to indent; use spaces".into(),
        ErrorKind::UnknownAnchor => {
            "an alias names no earlier anchor; quote text that starts with `*`".into()
        }
        ErrorKind::UnexpectedCharacter { .. } => {
            "invalid YAML: this character cannot stand here; remove it, or quote the text".into()
        }
        ErrorKind::RecursionLimitExceeded => TooDeep.to_string(),
        other => format!("invalid YAML: {other}"),
    }
}
