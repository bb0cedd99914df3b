//! The document around the specs: its size, its kinds and its list of resources.

use std::collections::BTreeSet;

use super::{
    Code, Kind, POOL, Problems, ResourceId, Value, extras,
    kinds::{KEY_PATTERN, SINGLETON_KEY, is_valid_key},
    limits, placement,
    pointer::{Path, RESOURCES},
    read::weight,
    secrets, suggestion,
    validate::{self, unknown_field, wrong_type},
};

const DOCUMENT_FIELDS: [&str; 5] = ["$schema", "version", "kinds", "resources", "warnings"];
const RESOURCE_FIELDS: [&str; 3] = ["kind", "key", "spec"];
/// Less than either of these is dealt with about as soon as a thread starts.
const MANY_RESOURCES: usize = 1_000;
const MANY_BYTES: usize = 2 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// Refuses only what no environment accepts, and leaves the rest for it to judge.
    Lenient,
    /// Also refuses a known field that is missing or has the wrong type.
    Typed,
    /// Also refuses whatever our tables do not allow, unknown kinds and fields included.
    Strict,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub id: ResourceId,
    /// As written: an object, with no default added.
    pub spec: Value,
    /// Its place in the document's `resources`.
    pub index: usize,
}

/// A document that is within the limits, holds no secret value and names no resource twice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Document {
    written: Value,
    kinds: BTreeSet<Kind>,
    resources: Vec<Resource>,
    bytes: usize,
    values: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Oversize {
    #[error("the document has {0} resources and the most is {max}; plan fewer kinds at once", max = limits::RESOURCES)]
    Resources(usize),
    #[error("the document is {0} bytes as compact JSON and the most is {max} (10 MiB); plan fewer kinds at once", max = limits::BYTES)]
    Bytes(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error(transparent)]
    Oversize(#[from] Oversize),
    #[error(transparent)]
    Problems(#[from] Problems),
}

impl Document {
    pub fn parse(written: Value, strictness: Strictness) -> Result<Self, Rejection> {
        Self::parse_and(written, strictness, |_, _| {})
    }

    /// Like [`Self::parse`], and `also` sees every readable resource even when others are faulty,
    /// so that its problems are reported together with ours.
    pub fn parse_and(
        written: Value,
        strictness: Strictness,
        also: impl FnOnce(&Self, &mut Problems),
    ) -> Result<Self, Rejection> {
        extras::refuse_sops_file(&written)?;
        let written = extras::without_extensions(&written);
        let count = written.get("resources").map_or(0, |list| list.items().len());
        if count > limits::RESOURCES {
            return Err(Oversize::Resources(count).into());
        }
        let mut reader = Reader {
            strict: strictness == Strictness::Strict,
            typed: strictness == Strictness::Typed,
            problems: Problems::default(),
        };
        let mut read = || {
            secrets::find_values(&written, &Path::Root, &mut reader.problems);
            reader.document(written.clone())
        };
        let measure = || (written.size(), weight(&written));
        let ((bytes, values), document) =
            if count >= MANY_RESOURCES { POOL.join(measure, read) } else { (measure(), read()) };
        if bytes > limits::BYTES {
            return Err(Oversize::Bytes(bytes).into());
        }
        let document = Self { bytes, values, ..document };
        also(&document, &mut reader.problems);
        Ok(reader.problems.or(document)?)
    }

    /// The document as it was given, but for `x-` fields, which is what an environment is sent.
    pub fn written(&self) -> &Value {
        &self.written
    }

    /// The length of its compact JSON.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Its values, counted as [`ReadLimits::values`](super::ReadLimits::values) counts them.
    pub fn values(&self) -> usize {
        self.values
    }

    /// Whether work on it is worth sharing among threads.
    pub(crate) fn is_large(&self) -> bool {
        self.resources.len() >= MANY_RESOURCES || self.bytes >= MANY_BYTES
    }

    /// The kinds that it manages: `kinds` if given, or else those of its resources.
    pub fn kinds(&self) -> &BTreeSet<Kind> {
        &self.kinds
    }

    /// In kind order, then by key.
    pub fn resources(&self) -> &[Resource] {
        &self.resources
    }

    pub fn get(&self, kind: &Kind, key: &str) -> Option<&Resource> {
        let order = |r: &Resource| (&r.id.kind, r.id.key.as_str()).cmp(&(kind, key));
        self.resources.binary_search_by(order).ok().map(|index| &self.resources[index])
    }
}

impl Resource {
    /// One entry of a document's `resources`.
    pub fn entry(kind: &Kind, key: &str, spec: Value) -> Value {
        Value::object([("kind", kind.as_str().into()), ("key", key.into()), ("spec", spec)])
    }
}

struct Reader {
    strict: bool,
    typed: bool,
    problems: Problems,
}

impl Reader {
    fn document(&mut self, written: Value) -> Document {
        let (mut listed, mut resources) = (None, Vec::new());
        if self.is_object(&written, &DOCUMENT_FIELDS, &Path::Root) {
            self.ignored_fields(&written);
            listed = written.get("kinds").and_then(|kinds| self.kinds(kinds));
            let entries = self.required(&written, "resources", &Path::Root);
            let entries = entries.and_then(|list| self.list(list, &RESOURCES));
            for (index, entry) in entries.unwrap_or_default().iter().enumerate() {
                resources.extend(self.resource(entry, index, listed.as_ref()));
            }
        }
        self.sort_and_refuse_duplicates(&mut resources);
        let kinds = listed.unwrap_or_else(|| resources.iter().map(|r| r.id.kind.clone()).collect());
        Document { written, kinds, resources, bytes: 0, values: 0 }
    }

    fn ignored_fields(&mut self, written: &Value) {
        for (name, value) in written.members() {
            let at = Path::Member(&Path::Root, name);
            match name {
                "resources" => {}
                "warnings" => self.warnings(value, &at),
                _ if !self.is_countable(value, &at) || !self.strict => {}
                "version" if *value != Value::from(1) => self.invalid(&at, || "must be 1".into()),
                "$schema" if value.as_str().is_none() => {
                    self.invalid(&at, || wrong_type("text", value));
                }
                _ => {}
            }
        }
    }

    fn warnings(&mut self, warnings: &Value, at: &Path) {
        let warnings = self.list(warnings, at).unwrap_or_default();
        if warnings.len() > limits::WARNINGS {
            let (count, max) = (warnings.len(), limits::WARNINGS);
            self.invalid(at, || format!("has {count} items; the most is {max}"));
        }
        for (index, warning) in warnings.iter().enumerate() {
            self.is_countable(warning, &at.item(index));
        }
    }

    fn kinds(&mut self, kinds: &Value) -> Option<BTreeSet<Kind>> {
        let at = Path::Member(&Path::Root, "kinds");
        let items = self.list(kinds, &at)?.iter().enumerate();
        Some(items.filter_map(|(index, kind)| self.kind(kind, &at.item(index))).collect())
    }

    fn kind(&mut self, name: &Value, at: &Path) -> Option<Kind> {
        let kind = Kind::from(self.text(name, at)?);
        if self.strict && kind.table().is_none() {
            let known = Kind::KNOWN.iter().map(Kind::as_str);
            self.invalid(at, || format!("is not a known kind{}", suggestion(kind.as_str(), known)));
            return None;
        }
        self.is_short(kind.as_str(), at).then_some(kind)
    }

    fn resource(
        &mut self,
        entry: &Value,
        index: usize,
        listed: Option<&BTreeSet<Kind>>,
    ) -> Option<Resource> {
        let at = RESOURCES.item(index);
        self.is_countable(entry, &at);
        if !self.is_object(entry, &RESOURCE_FIELDS, &at) {
            return None;
        }
        let [kind, key, spec] = RESOURCE_FIELDS.map(|name| self.required(entry, name, &at));
        let kind = kind.and_then(|kind| self.kind(kind, &at.member("kind")));
        let key = key.and_then(|key| self.key(key, kind.as_ref(), &at.member("key")));
        match (spec, kind.as_ref().and_then(Kind::table)) {
            (Some(spec), Some(table)) if self.strict => {
                validate::record(table, spec, &at.member("spec"), &mut self.problems);
            }
            (Some(spec), Some(table)) if self.typed => {
                validate::types(table, spec, &at.member("spec"), &mut self.problems);
            }
            (Some(spec), _) if spec.as_object().is_none() => {
                self.invalid(&at.member("spec"), || wrong_type("an object", spec));
            }
            _ => {}
        }
        let kind = kind?;
        if let Some(spec) = spec {
            placement::check(&kind, spec, &at.member("spec"), &mut self.problems);
        }
        if listed.is_some_and(|listed| !listed.contains(&kind)) {
            self.problems.add(Code::KindNotListed, at.member("kind"), || {
                "is not in the document's `kinds`; add it there".into()
            });
        }
        let id = ResourceId { kind, key: key?.into() };
        Some(Resource { id, spec: spec.cloned().unwrap_or_default(), index })
    }

    fn key<'v>(&mut self, key: &'v Value, kind: Option<&Kind>, at: &Path) -> Option<&'v str> {
        let key = self.text(key, at)?;
        if self.strict && kind.is_some_and(Kind::is_singleton) && key != SINGLETON_KEY {
            self.invalid(at, || format!("must be `{SINGLETON_KEY}`: this kind is a singleton"));
        } else if self.strict && !is_valid_key(key) {
            self.invalid(at, || format!("must match {KEY_PATTERN}"));
        } else if self.is_short(key, at) {
            return Some(key);
        }
        None
    }

    fn is_short(&mut self, name: &str, at: &Path) -> bool {
        let fits = name.len() <= limits::NAME;
        if !fits {
            self.invalid(at, || format!("is longer than {} bytes", limits::NAME));
        }
        fits
    }

    fn sort_and_refuse_duplicates(&mut self, resources: &mut Vec<Resource>) {
        resources.sort_unstable_by(|a, b| (&a.id, a.index).cmp(&(&b.id, b.index)));
        resources.dedup_by(|again, first| {
            let repeated = again.id == first.id;
            if repeated {
                self.problems.add(
                    Code::Duplicate,
                    RESOURCES.item(again.index).member("key"),
                    || {
                        format!(
                            "{} is already resource {} (counting from 0)",
                            first.id, first.index
                        )
                    },
                );
            }
            repeated
        });
    }

    fn is_object(&mut self, value: &Value, fields: &[&str], at: &Path) -> bool {
        let Some(object) = value.as_object() else {
            self.invalid(at, || wrong_type("an object", value));
            return false;
        };
        for (name, _) in object.iter() {
            if self.strict && !fields.contains(&name) && !secrets::is_secret_in_name(name) {
                self.invalid(&at.member(name), || unknown_field(name, fields.iter().copied()));
            }
        }
        true
    }

    fn is_countable(&mut self, value: &Value, at: &Path) -> bool {
        let fits = value.count() <= limits::VALUES;
        if !fits {
            let max = limits::VALUES;
            self.problems.add(Code::TooLarge, at, || format!("has more than {max} JSON values"));
        }
        fits
    }

    fn required<'v>(&mut self, object: &'v Value, name: &str, at: &Path) -> Option<&'v Value> {
        object.get(name).or_else(|| {
            self.invalid(&at.member(name), || "is required".into());
            None
        })
    }

    fn text<'v>(&mut self, value: &'v Value, at: &Path) -> Option<&'v str> {
        value.as_str().or_else(|| {
            self.invalid(at, || wrong_type("text", value));
            None
        })
    }

    fn list<'v>(&mut self, value: &'v Value, at: &Path) -> Option<&'v [Value]> {
        value.as_array().or_else(|| {
            self.invalid(at, || wrong_type("a list", value));
            None
        })
    }

    fn invalid(&mut self, at: &Path, message: impl FnOnce() -> String) {
        self.problems.add(Code::Invalid, at, message);
    }
}
