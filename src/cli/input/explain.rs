//! Traces a problem in the joined document back to the file that has it.

use super::{Input, files::Written};
use crate::{
    cli::terminal::Listed,
    document::{Code, Kind, Problem, Problems, Value, abridged, suggestion},
    render::{escape, words},
};

/// Schema problems that a warning names. `keenauth config validate` gives the rest.
const DOUBTS_LISTED: usize = 5;
/// Finding a line means reading the file again, slowly. For a mere warning about more text than
/// this, the pointer has to do.
const PLACED_BYTES: usize = 256 << 10;

impl Input {
    /// Pointers are into [`Input::written`], or start with `/overrides` or `/prune`.
    pub(super) fn explain(&self, problems: &Problems) -> Listed {
        listed(problems, |problem| self.line(problem))
    }

    pub(super) fn refuse_part(&self, part: usize, problems: &Problems) -> Listed {
        listed(problems, |problem| {
            format!("{}: {problem}", self.parts[part].place(&problem.pointer, &self.files))
        })
    }

    pub(super) fn doubts(&self, problems: &Problems) -> Vec<String> {
        let listed = problems.listed.iter().take(DOUBTS_LISTED);
        let is_small = self.files.iter().map(|file| file.text.len()).sum::<usize>() <= PLACED_BYTES;
        let line = |problem| if is_small { self.line(problem) } else { problem.to_string() };
        let listed = listed.map(|it| format!("An environment may refuse {}", line(it)));
        let count = problems.listed.len() + problems.unlisted;
        let more = (count > DOUBTS_LISTED).then(|| {
            format!("There are {count} such problems; keenauth config validate lists them.")
        });
        listed.chain(more).collect()
    }

    /// A problem with its file, line and resource.
    pub fn line(&self, problem: &Problem) -> String {
        if problem.pointer == "/prune" {
            return problem.to_string();
        }
        let (source, within) = self.trace(&problem.pointer);
        let mut local =
            Problem { pointer: format!("{}{within}", source.pointer), ..problem.clone() };
        let entry =
            indexed(&problem.pointer, "/resources/").and_then(|(i, _)| self.entries().get(i));
        let id = entry.and_then(id);
        if problem.code == Code::Duplicate
            && let Some(first) =
                self.entries().iter().position(|it| id.is_some() && self::id(it) == id)
        {
            let (first, within) = self.trace(&format!("/resources/{first}"));
            local.message = format!("is already at {}", first.place(&within, &self.files));
        }
        // These two would otherwise blame the list of kinds, or the key, for a misspelt kind.
        let unmatched = problem.pointer.starts_with("/overrides/") && within == "/key";
        let named = if unmatched { self::id(&source.value) } else { id };
        if let Some((kind, _)) = named.filter(|_| unmatched || problem.code == Code::KindNotListed)
            && Kind::from(kind).table().is_none()
        {
            local.message += &suggestion(kind, Kind::KNOWN.iter().map(Kind::as_str));
        }
        let resource =
            id.map(|(kind, key)| escape::resource(&abridged(kind), &abridged(key)) + " ");
        format!("{}: {}{local}", source.place(&within, &self.files), resource.unwrap_or_default())
    }

    fn entries(&self) -> &[Value] {
        entries(&self.base)
    }

    /// The part or the override that gave what `pointer` names, and the pointer within that.
    fn trace(&self, pointer: &str) -> (&Written, String) {
        if let Some((index, rest)) = indexed(pointer, "/overrides/")
            && let Some(source) = self.override_places.get(index)
        {
            return (source, rest.into());
        }
        if let Some((mut index, rest)) = indexed(pointer, "/resources/") {
            if let Some(source) = self.overriding(index, rest) {
                return (source, rest.into());
            }
            for part in &self.parts {
                match index.checked_sub(entries(&part.value).len()) {
                    Some(later) => index = later,
                    None => return (part, format!("/resources/{index}{rest}")),
                }
            }
        }
        // Joining sorts `kinds`, so a kind is found by its name.
        if let Some((index, _)) = indexed(pointer, "/kinds/")
            && let Some(kind) = self.base.get("kinds").and_then(|kinds| kinds.items().get(index))
        {
            for part in &self.parts {
                let kinds = part.value.get("kinds").map_or(&[][..], Value::items);
                if let Some(index) = kinds.iter().position(|listed| listed == kind) {
                    return (part, format!("/kinds/{index}"));
                }
            }
        }
        let field = pointer.split('/').nth(1).unwrap_or_default();
        let part = self.parts.iter().rfind(|part| part.value.get(field).is_some());
        (part.unwrap_or(&self.parts[0]), pointer.into())
    }

    /// The last override that sets the field of this resource that `rest` is in.
    fn overriding(&self, resource: usize, rest: &str) -> Option<&Written> {
        let field = crate::document::pointer::segments(rest.strip_prefix("/spec")?).next()?;
        let wanted = id(self.entries().get(resource)?)?;
        let sets_it = |entry: &Value| entry.get("spec").and_then(|spec| spec.get(&field)).is_some();
        self.override_places.iter().rfind(|it| id(&it.value) == Some(wanted) && sets_it(&it.value))
    }
}

fn listed(problems: &Problems, line: impl Fn(&Problem) -> String) -> Listed {
    let count = words::count(problems.listed.len() + problems.unlisted, "problem");
    let more = (problems.unlisted > 0).then(|| format!("and {} more", problems.unlisted));
    let lines = problems.listed.iter().map(line).chain(more).collect();
    Listed { summary: format!("the document has {count}"), lines }
}

fn entries(document: &Value) -> &[Value] {
    document.get("resources").map_or(&[], Value::items)
}

fn id(entry: &Value) -> Option<(&str, &str)> {
    Some((entry.get("kind")?.as_str()?, entry.get("key")?.as_str()?))
}

/// Splits `/resources/3/spec/name` into 3 and `/spec/name`.
fn indexed<'p>(pointer: &'p str, list: &str) -> Option<(usize, &'p str)> {
    let rest = pointer.strip_prefix(list)?;
    let (index, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    Some((index.parse().ok()?, rest))
}
