//! Builds a config's document from its inline text or its parts, and its overrides.

use std::collections::HashSet;

use k8s_openapi::api::core::v1::ConfigMap;

use super::stored::gunzip;
use crate::{
    crd::{ConfigMapRef, DocumentPart, KeenauthConfigSpec},
    document::{self, Document, Override, Strictness, Value},
    plan::Digest,
};

/// Bytes of text in all parts together. YAML is a few times longer than the 10 MiB of JSON that
/// it may stand for.
pub const TEXT_BYTES: usize = 64 << 20;

/// Why a config has no document.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unusable {
    /// A part is missing or is not the one named. That passes as a sync completes.
    #[error("{0}")]
    Unavailable(String),
    /// It needs an edit.
    #[error("{0}")]
    Invalid(String),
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

/// `contents` holds one entry for each of `documentFrom`.
pub fn document(spec: &KeenauthConfigSpec, contents: Vec<Content>) -> Result<Document, Unusable> {
    let invalid =
        |place: &str, cause: &dyn std::fmt::Display| Unusable::Invalid(format!("{place}{cause}"));
    let written = match &spec.document {
        Some(inline) => inline.parse().map_err(|error| invalid("spec.document: ", &error))?,
        None => joined(spec, contents)?,
    };
    let overrides = spec.overrides.iter().map(|it| {
        let spec = it.spec.parse().map_err(|error| invalid("spec.overrides: ", &error))?;
        Ok(Override { kind: it.kind.clone(), key: it.key.clone(), spec })
    });
    let overrides = overrides.collect::<Result<Vec<_>, _>>()?;
    let written = document::apply_overrides(&written, &overrides).map_err(|e| invalid("", &e))?;
    Document::parse(written, Strictness::Lenient).map_err(|error| invalid("", &error))
}

fn joined(spec: &KeenauthConfigSpec, contents: Vec<Content>) -> Result<Value, Unusable> {
    require_pins(spec)?;
    let (mut values, mut budget) = (Vec::new(), TEXT_BYTES);
    let (parts, contents): (Vec<_>, Vec<_>) = whole_contents(spec, contents)?.into_iter().unzip();
    let invalid = |part: &DocumentPart, cause: &dyn std::fmt::Display| {
        Unusable::Invalid(format!("{}: {cause}", part.describe()))
    };
    for (part, content) in parts.iter().zip(contents) {
        let text = match content {
            Content::Gzip(bytes) if starts_gzip(&bytes) => gunzip(&bytes[..], TEXT_BYTES)
                .map_err(|error| invalid(part, &format!("its gzip is damaged: {error}")))?,
            // kubectl puts a file that is not UTF-8, such as one from PowerShell, in binaryData.
            Content::Text(text) | Content::Gzip(text) => text,
        };
        budget = (budget.checked_sub(text.len()))
            .ok_or_else(|| invalid(part, &"the parts hold more than 64 MiB of text"))?;
        values.push(document::read_text(&text).map_err(|error| invalid(part, &error))?);
    }
    if values.is_empty() {
        return Err(Unusable::Invalid("the spec has no readable document or documentFrom".into()));
    }
    document::join(&values).map_err(|(index, problems)| invalid(parts[index], &problems))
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
        let (Content::Text(stored) | Content::Gzip(stored)) = &content;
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
