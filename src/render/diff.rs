//! Turns the fields of an update into lines. A plan compares lists and strings whole; a reviewer
//! needs the item or the letters that differ.

use std::{cmp::Reverse, collections::BTreeMap};

use similar::{Algorithm, DiffTag, capture_diff_slices_by_key};

use super::{
    escape,
    line::{Line, Mark},
    values::{self, Known},
};
use crate::{
    document::{Kind, Value, marker, pointer, table::Shape},
    plan::{FieldChange, Op, Risk, Step},
};

/// Bytes of both sides that still read well as `old → new`.
const ONE_LINE_BYTES: usize = 56;
/// Unchanged characters shown on each side of the changed part of a string.
const CONTEXT_CHARS: usize = 48;

/// The most dangerous field comes first.
pub(super) fn update(step: &Step) -> Vec<Line> {
    let mut fields: Vec<_> = step.fields.iter().map(|f| (f.assess(&step.kind).risk, f)).collect();
    fields.sort_by_key(|(risk, _)| Reverse(*risk));
    let mut diff = Diff(Vec::new());
    for &(risk, field) in &fields {
        let first = diff.0.len();
        diff.field(&step.kind, field);
        if risk == Risk::Destructive && fields.len() > 1 {
            let note = &mut diff.0[first].note;
            *note =
                if note.is_empty() { "destructive".into() } else { format!("destructive; {note}") };
        }
    }
    diff.0
}

struct Diff(Vec<Line>);

impl Diff {
    fn field(&mut self, kind: &Kind, change: &FieldChange) {
        let mut path: Vec<String> = pointer::segments(&change.pointer).collect();
        let mut shape = None;
        if path.len() > 1 && path[0] == "spec" {
            path.remove(0);
            let field = kind.table().and_then(|table| table.field(&path[0]));
            shape = field.filter(|_| path.len() == 1).map(|field| &field.shape);
        }
        let names: Vec<_> = path.iter().map(|name| escape::name(name)).collect();
        let before = (change.op != Op::Add).then_some(&change.before);
        let after = (change.op != Op::Remove).then_some(&change.after);
        self.sides(1, &format!("{}: ", names.join(".")), before, after, shape);
    }

    fn sides(
        &mut self,
        depth: usize,
        label: &str,
        before: Option<&Value>,
        after: Option<&Value>,
        shape: Known,
    ) {
        let heading = || Line::new(Mark::Changed, depth, label.trim_end().into());
        match (before, after) {
            (Some(Value::Array(old)), Some(Value::Array(new))) => {
                self.0.push(heading());
                match shape.and_then(Shape::item) {
                    Some(item) => self.set(depth + 1, old, new, item),
                    None => self.list(depth + 1, old, new),
                }
            }
            (Some(old @ Value::Object(_)), Some(new @ Value::Object(_))) => {
                self.0.push(heading());
                self.members(depth + 1, old, new, shape);
            }
            (Some(old), Some(new)) => self.replaced(depth, label, old, new, shape),
            _ => {
                self.each(Mark::Removed, depth, label, before, shape);
                self.each(Mark::Added, depth, label, after, shape);
            }
        }
    }

    fn each<'v>(
        &mut self,
        mark: Mark,
        depth: usize,
        label: &str,
        values: impl IntoIterator<Item = &'v Value>,
        shape: Known,
    ) {
        for value in values {
            values::whole(&mut self.0, mark, depth, label, value, shape);
        }
    }

    fn replaced(&mut self, depth: usize, label: &str, old: &Value, new: &Value, shape: Known) {
        match (values::inline(old, shape), values::inline(new, shape)) {
            (Some(from), Some(to)) if from == to && marker::read(new).is_some() => {
                let line = Line::new(Mark::Changed, depth, format!("{label}{to}"));
                self.0.push(line.with_note("changed"));
            }
            (Some(from), Some(to)) if from.len() + to.len() <= ONE_LINE_BYTES => {
                let line = Line::new(Mark::Changed, depth, format!("{label}{from} → {to}"));
                self.0.push(line.with_note(values::doubt(new)));
            }
            _ => self.one_above_the_other(depth, label, old, new, shape),
        }
    }

    fn one_above_the_other(
        &mut self,
        depth: usize,
        label: &str,
        old: &Value,
        new: &Value,
        shape: Known,
    ) {
        let is_hidden = marker::read(old).or(marker::read(new)).is_some();
        let (Some(from), Some(to), false) = (old.as_str(), new.as_str(), is_hidden) else {
            self.each(Mark::Removed, depth, label, [old], shape);
            return self.each(Mark::Added, depth, label, [new], shape);
        };
        let (start, end) = common_ends(from, to);
        for (mark, text, value) in [(Mark::Removed, from, old), (Mark::Added, to, new)] {
            let line = marked(Line::new(mark, depth, label.into()), text, start, text.len() - end);
            self.0.push(line.with_note(values::doubt(value)));
        }
    }

    fn members(&mut self, depth: usize, old: &Value, new: &Value, shape: Known) {
        let added = new.members().filter(|(name, _)| old.get(name).is_none());
        for (name, _) in old.members().chain(added) {
            let (before, after) = (old.get(name), new.get(name));
            if before != after {
                let shape = shape.and_then(|shape| shape.member(name));
                self.sides(depth, &values::label(name), before, after, shape);
            }
        }
    }

    /// Order means nothing in a set, and an edited record is still the same item.
    fn set(&mut self, depth: usize, old: &[Value], new: &[Value], shape: &'static Shape) {
        let mut sides: BTreeMap<(&Value, &Value), [bool; 2]> = BTreeMap::new();
        for (side, items) in [old, new].into_iter().enumerate() {
            for item in items {
                sides.entry((shape.identity(item), item)).or_default()[side] = true;
            }
        }
        let differing: Vec<_> = sides.iter().filter(|(_, on)| on[0] != on[1]).collect();
        let (mut gone, mut come, mut edited) = (Vec::new(), Vec::new(), Vec::new());
        for group in differing.chunk_by(|a, b| a.0.0 == b.0.0) {
            match *group {
                [(&(identity, old), [true, _]), (&(_, new), [_, true])]
                | [(&(identity, new), [_, true]), (&(_, old), [true, _])] => {
                    edited.push((identity, old, new));
                }
                _ => {
                    for ((_, item), [was, _]) in group {
                        if *was { gone.push(*item) } else { come.push(*item) }
                    }
                }
            }
        }
        self.swapped(depth, &gone, &come, Some(shape));
        for (identity, old, new) in edited {
            let label = values::inline(identity, None).unwrap_or_else(|| "an item".into()) + ": ";
            self.sides(depth, &label, Some(old), Some(new), Some(shape));
        }
        self.unchanged(depth, sides.len() - differing.len());
    }

    fn list(&mut self, depth: usize, old: &[Value], new: &[Value]) {
        for run in capture_diff_slices_by_key(Algorithm::Myers, old, new, Value::to_json) {
            match run.as_tag_tuple() {
                (DiffTag::Equal, same, _) => self.unchanged(depth, same.len()),
                (_, gone, come) => {
                    let [gone, come] = [&old[gone], &new[come]].map(Vec::from_iter);
                    self.swapped(depth, &gone, &come, None);
                }
            }
        }
    }

    fn swapped(&mut self, depth: usize, gone: &[&Value], come: &[&Value], shape: Known) {
        if let ([old], [new]) = (gone, come) {
            return self.one_above_the_other(depth, "", old, new, shape);
        }
        self.each(Mark::Removed, depth, "", gone.iter().copied(), shape);
        self.each(Mark::Added, depth, "", come.iter().copied(), shape);
    }

    fn unchanged(&mut self, depth: usize, count: usize) {
        if count > 0 {
            self.0.push(Line::new(Mark::Remark, depth, format!("({count} unchanged)")));
        }
    }
}

/// How many bytes two strings share at their start, and then at their end.
fn common_ends(a: &str, b: &str) -> (usize, usize) {
    fn shared(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
        a.zip(b).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum()
    }
    let start = shared(a.chars(), b.chars());
    (start, shared(a[start..].chars().rev(), b[start..].chars().rev()))
}

/// Appends `text` in quotes with `start..end` stressed. What is far from that part becomes `…`,
/// outside the quotes, where no value can put one.
fn marked(mut line: Line, text: &str, start: usize, end: usize) -> Line {
    let from = text[..start].char_indices().nth_back(CONTEXT_CHARS - 1).map_or(0, |(i, _)| i);
    let to = text[end..].char_indices().nth(CONTEXT_CHARS).map_or(text.len(), |(i, _)| end + i);
    line.text
        .extend([if from > 0 { "…\"" } else { "\"" }, &escape::inside_quotes(&text[from..start])]);
    let stress = line.text.len();
    line.text += &escape::inside_quotes(&text[start..end]);
    // Where little is shared, pointing at nearly all of it helps nobody.
    if start + (text.len() - end) >= 8 {
        line.stress = stress..line.text.len();
    }
    line.text.extend([
        &*escape::inside_quotes(&text[end..to]),
        if to < text.len() { "\"…" } else { "\"" },
    ]);
    line
}
