//! JSON Pointers (RFC 6901).

use std::fmt::{self, Write};

use super::{Value, limits};

/// A place in a value. It lives on the stack, and becomes text only when something is reported.
#[derive(Clone, Copy, Debug)]
pub enum Path<'a> {
    Root,
    Member(&'a Path<'a>, &'a str),
    Item(&'a Path<'a>, usize),
}

/// Where a resource's spec is, seen from the resource.
pub const SPEC: Path<'static> = Path::Member(&Path::Root, "spec");
/// Where the resources are, seen from the document.
pub const RESOURCES: Path<'static> = Path::Member(&Path::Root, "resources");

impl<'a> Path<'a> {
    pub fn member(&'a self, name: &'a str) -> Path<'a> {
        Path::Member(self, name)
    }

    pub fn item(&'a self, index: usize) -> Path<'a> {
        Path::Item(self, index)
    }

    /// The bytes of its names and their slashes, before escaping.
    pub fn length(&self) -> usize {
        match self {
            Self::Root => 0,
            Self::Member(parent, name) => parent.length() + 1 + name.len(),
            Self::Item(parent, _) => parent.length() + 1,
        }
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Member(parent, name) => {
                write!(f, "{parent}/")?;
                write_escaped(name, f)
            }
            Self::Item(parent, index) => write!(f, "{parent}/{index}"),
        }
    }
}

/// A long name goes character by character, so that a writer that is full stops the work.
fn write_escaped(name: &str, f: &mut fmt::Formatter) -> fmt::Result {
    if name.len() <= limits::POINTER && !name.contains(['~', '/']) {
        return f.write_str(name);
    }
    name.chars().try_for_each(|character| match character {
        '~' => f.write_str("~0"),
        '/' => f.write_str("~1"),
        other => f.write_char(other),
    })
}

/// The unescaped names and indexes in a pointer.
pub fn segments(pointer: &str) -> impl Iterator<Item = String> {
    let escaped = pointer.split('/').skip(1);
    escaped.map(|segment| match segment.contains('~') {
        true => segment.replace("~1", "/").replace("~0", "~"),
        false => segment.into(),
    })
}

/// The value that a pointer names.
pub fn resolve<'v>(root: &'v Value, pointer: &str) -> Option<&'v Value> {
    segments(pointer).try_fold(root, |value, segment| match value {
        Value::Array(items) => items.get(segment.parse::<usize>().ok()?),
        _ => value.get(&segment),
    })
}
