//! Builds a config's document from its inline text or its parts, and its overrides.

use std::{collections::HashSet, fmt::Display, io::Read};

use flate2::read::MultiGzDecoder;
use k8s_openapi::api::core::v1::ConfigMap;

use crate::{
    crd::{ConfigMapRef, DocumentPart, Embedded, KeenauthConfigSpec},
    document::{
        self, Document, Excess, Override, ReadBudget, ReadLimits, Strictness, Value, in_units,
    },
    plan::Digest,
};

/// Why a config has no document.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unusable {
    /// A part is missing or is not the one named. That passes as a sync completes.
    #[error("{0}")]
    Unavailable(String),
    /// It needs an edit.
    #[error("{0}")]
    Invalid(String),
    /// It passes the limits that it was read with.
    #[error("{0}")]
    TooLarge(String),
}

impl DocumentPart {
    /// What messages call it.
    pub fn describe(&self) -> String {
        match (&self.config_map_ref, &self.source_ref) {
            (Some(map), _) => format!("ConfigMap {}", map.name),
            (_, Some(source)) => format!("{} in {:?} {}", source.path, source.kind, source.name),
            _ => "an empty part".into(),
        }
    }

    fn sha256(&self) -> Option<&str> {
        let of_map = self.config_map_ref.as_ref().and_then(|map| map.sha256.as_deref());
        of_map.or_else(|| self.source_ref.as_ref()?.sha256.as_deref())
    }
}

/// A part's bytes as stored.
pub enum Content {
    Text(Vec<u8>),
    Gzip(Vec<u8>),
}

impl Content {
    pub fn bytes(&self) -> &[u8] {
        let (Self::Text(bytes) | Self::Gzip(bytes)) = self;
        bytes
    }
}

/// The entry of a ConfigMap that a reference names.
pub fn entry(map: ConfigMap, reference: &ConfigMapRef) -> Result<Content, Unusable> {
    let texts = map.data.into_iter().flatten().map(|(k, text)| (k, Content::Text(text.into())));
    let packed =
        map.binary_data.into_iter().flatten().map(|(k, bytes)| (k, Content::Gzip(bytes.0)));
    let wanted = |key: &String| reference.key.as_ref().is_none_or(|wanted| wanted == key);
    let mut entries = texts.chain(packed).filter(|(key, _)| wanted(key));
    let name = &reference.name;
    match (entries.next(), entries.next()) {
        (Some((_, content)), None) => Ok(content),
        (Some((first, _)), Some((second, _))) => Err(Unusable::Invalid(format!(
            "ConfigMap {name} has several entries ({first}, {second}); name one in configMapRef.key"
        ))),
        (None, _) => {
            let key = reference.key.as_deref().unwrap_or("at all");
            Err(Unusable::Unavailable(format!("ConfigMap {name} has no entry {key}; add it")))
        }
    }
}

/// `contents` holds one entry for each of `documentFrom`. The limits span all of them, the inline
/// text and the overrides.
pub fn document(
    spec: &KeenauthConfigSpec,
    contents: Vec<Content>,
    limits: ReadLimits,
) -> Result<Document, Unusable> {
    let budget = &mut ReadBudget::new(limits);
    let written = match &spec.document {
        Some(inline) => embedded(inline, "spec.document", budget)?,
        None => joined(spec, contents, budget)?,
    };
    let mut overrides = Vec::new();
    for entry in &spec.overrides {
        let place = "spec.overrides";
        let name_bytes = entry.kind.len() + entry.key.len();
        budget.spend_text(name_bytes).map_err(|excess| refusal(place, excess, budget))?;
        let spec = embedded(&entry.spec, place, budget)?;
        overrides.push(Override { kind: entry.kind.clone(), key: entry.key.clone(), spec });
    }
    let written = document::apply_overrides(&written, &overrides)
        .map_err(|problems| Unusable::Invalid(problems.to_string()))?;
    Document::parse(written, Strictness::Lenient)
        .map_err(|rejection| Unusable::Invalid(rejection.to_string()))
}

fn refusal(place: &str, cause: impl Display, budget: &ReadBudget) -> Unusable {
    let message = format!("{place}: {cause}");
    match budget.excess() {
        Some(_) => Unusable::TooLarge(message),
        None => Unusable::Invalid(message),
    }
}

fn embedded(json: &Embedded, place: &str, budget: &mut ReadBudget) -> Result<Value, Unusable> {
    budget.spend_text(json.size()).map_err(|excess| refusal(place, excess, budget))?;
    let text = serde_json::to_string(json).expect("it is JSON text already");
    document::read_json(&text, budget).map_err(|error| refusal(place, error, budget))
}

fn joined(
    spec: &KeenauthConfigSpec,
    contents: Vec<Content>,
    budget: &mut ReadBudget,
) -> Result<Value, Unusable> {
    require_pins(spec)?;
    // Before they are hashed or unpacked, which takes time even where it yields no text.
    let stored_bytes: usize = contents.iter().map(|content| content.bytes().len()).sum();
    if stored_bytes > budget.text_bytes_left() {
        return Err(Unusable::TooLarge(Excess::TotalText(budget.text_bytes_left()).to_string()));
    }
    let (parts, contents): (Vec<_>, Vec<_>) = whole_contents(spec, contents)?.into_iter().unzip();
    let (mut values, mut waiting_bytes) = (Vec::new(), stored_bytes);
    for (part, content) in parts.iter().zip(contents) {
        let place = part.describe();
        waiting_bytes -= content.bytes().len();
        let text = match content {
            Content::Gzip(bytes) if starts_gzip(&bytes) => {
                let room = budget.text_bytes_left().saturating_sub(waiting_bytes);
                unpack(&bytes, room, &place)?
            }
            // kubectl puts a file that is not UTF-8, such as one from PowerShell, in binaryData.
            Content::Text(text) | Content::Gzip(text) => text,
        };
        let value = document::read_text(text, budget);
        values.push(value.map_err(|error| refusal(&place, error, budget))?);
    }
    if values.is_empty() {
        return Err(Unusable::Invalid("the spec has no readable document or documentFrom".into()));
    }
    document::join(&values)
        .map_err(|(index, problems)| refusal(&parts[index].describe(), problems, budget))
}

/// Stops as soon as the text passes `room` bytes.
fn unpack(gzipped: &[u8], room: usize, place: &str) -> Result<Vec<u8>, Unusable> {
    // Deflate packs at most 1,032 to 1. A buffer that grew would for a moment be there twice,
    // while room that is never written to takes no memory.
    let mut text = Vec::with_capacity(room.min(gzipped.len().saturating_mul(1032)) + 1);
    let unpacked = MultiGzDecoder::new(gzipped).take(room as u64 + 1).read_to_end(&mut text);
    unpacked
        .map_err(|error| Unusable::Invalid(format!("{place}: its gzip is damaged: {error}")))?;
    if text.len() > room {
        let cause = format!("it unpacks to more than {}", in_units(room));
        return Err(Unusable::TooLarge(format!("{place}: {cause}, which is all the room left")));
    }
    Ok(text)
}

/// Whether bytes begin a gzip stream, rather than go on with the part before them.
pub fn starts_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// Checks each part's hash. One resource can be larger than `kubectl apply` lets a ConfigMap be,
/// so a gzip stream may go on in the next parts; those are put together here.
fn whole_contents(
    spec: &KeenauthConfigSpec,
    contents: Vec<Content>,
) -> Result<Vec<(&DocumentPart, Content)>, Unusable> {
    let mut whole = Vec::new();
    for (part, content) in spec.document_from.iter().zip(contents) {
        let stored = content.bytes();
        if part.sha256().is_some_and(|pin| !pin.eq_ignore_ascii_case(Digest::of(stored).hex())) {
            return Err(Unusable::Unavailable(format!(
                "{} does not have the sha256 that documentFrom gives; let the sync finish, or \
                 update the two together",
                part.describe()
            )));
        }
        match (whole.last_mut(), content) {
            (Some((_, Content::Gzip(start))), Content::Gzip(more))
                if part.sha256().is_some() && !starts_gzip(&more) =>
            {
                start.extend(more);
            }
            (_, content) => whole.push((part, content)),
        }
    }
    Ok(whole)
}

/// Objects are updated one by one, and a resource that moves between two parts is for a moment in
/// neither. The files of one Flux artifact change together.
fn require_pins(spec: &KeenauthConfigSpec) -> Result<(), Unusable> {
    let parts = &spec.document_from;
    let sources: HashSet<_> =
        parts.iter().map(|part| part.source_ref.as_ref().map(|s| (s.kind, &s.name))).collect();
    let one_artifact = sources.len() == 1 && !sources.contains(&None);
    match parts.iter().find(|part| part.sha256().is_none()) {
        Some(part) if spec.prune && parts.len() > 1 && !one_artifact => {
            Err(Unusable::Invalid(format!(
                "with prune, each of several parts needs its sha256, and {} has none; `keenauth \
                 config manifest` writes them",
                part.describe()
            )))
        }
        _ => Ok(()),
    }
}
