//! Reads a config's document from the cluster. `kubectl keenauth` reads it through here too, so
//! it sees what the operator sees.

use std::{
    collections::{BTreeMap, HashMap, hash_map::Entry},
    path::{Path, PathBuf},
    sync::Arc,
};

use k8s_openapi::api::core::v1::ConfigMap;
use kube::Client;

use super::{
    Collection, Loaded, ObjectKey,
    artifact::{self, ExtractError, Files},
    assemble::{self, Content, Unusable},
    flux::{self, Archive},
};
use crate::{
    crd::{ConfigMapRef, KeenauthConfig, KeenauthConfigSpec, SourceKind, SourceRef, names},
    document::ReadLimits,
    memory_budget::Turn,
    plan::Digest,
};

const REVISION_CHARACTERS: usize = 256;

/// How much reading a document may take. What it needs is known only afterwards, since a few
/// bytes of gzip or of YAML aliases can stand for any amount.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Little enough that any number of documents can be read at once.
    Small,
    /// Up to the limits of a document, in the large turn of the memory budget.
    Full,
}

impl Effort {
    fn limits(self) -> ReadLimits {
        match self {
            Self::Small => ReadLimits { text_bytes: 256 << 10, values: 20_000 },
            Self::Full => ReadLimits::FULL,
        }
    }

    /// Unpacked bytes of an artifact that are passed over while looking for a file.
    fn unpacked_bytes(self) -> u64 {
        match self {
            Self::Small => 8 << 20,
            Self::Full => 512 << 20,
        }
    }
}

/// Pass a config whose nulls are restored ([`super::nulls`]).
pub async fn document(
    client: &Client,
    config: &KeenauthConfig,
    effort: Effort,
) -> Result<Loaded, Unusable> {
    let key = ObjectKey::of(config);
    let archives = archives(client, &key, &config.spec).await?;
    let first_source = sources(&config.spec).next().map(|source| &archives[&source_of(source)]);
    let revision = first_source.and_then(|archive| archive.revision.as_deref());
    let revision = revision.or(config.annotation(names::REVISION_ANNOTATION));
    let revision = revision.map(|revision| revision.chars().take(REVISION_CHARACTERS).collect());

    // The large turn also covers the ConfigMaps of a large document. A small turn is only a thread.
    let large_turn = if effort == Effort::Full { Some(Turn::large().await) } else { None };
    let entries = config_map_entries(client, &key, &config.spec, effort.limits()).await?;
    let turn = match large_turn {
        Some(turn) => turn,
        None => Turn::small().await,
    };
    let spec = config.spec.clone();
    turn.run(move || {
        let contents = contents(&spec, entries, &archives, effort)?;
        let parts = contents.iter().map(|content| Digest::of(content.bytes())).collect();
        let document = assemble::document(&spec, contents, effort.limits())?;
        Ok(Loaded { document: Arc::new(document), revision, parts })
    })
    .await
}

type Source = (SourceKind, String);

fn source_of(reference: &SourceRef) -> Source {
    (reference.kind, reference.name.clone())
}

fn sources(spec: &KeenauthConfigSpec) -> impl Iterator<Item = &SourceRef> {
    spec.document_from.iter().filter_map(|part| part.source_ref.as_ref())
}

fn about((kind, name): &Source, cause: impl std::fmt::Display) -> String {
    format!("{kind:?} {name}: {cause}")
}

fn path_in_source(reference: &SourceRef) -> Result<PathBuf, Unusable> {
    artifact::inside(Path::new(&reference.path)).ok_or_else(|| {
        let cause = "the path leaves the source; give it from the source's root";
        Unusable::Invalid(about(&source_of(reference), cause))
    })
}

/// Each source is fetched once, so that all its files are of one revision.
async fn archives(
    client: &Client,
    config: &ObjectKey,
    spec: &KeenauthConfigSpec,
) -> Result<HashMap<Source, Archive>, Unusable> {
    let mut archives = HashMap::new();
    let mut bytes = 0;
    for reference in sources(spec) {
        path_in_source(reference)?;
        let Entry::Vacant(entry) = archives.entry(source_of(reference)) else { continue };
        let archive = flux::archive(client, reference.kind, &config.sibling(&reference.name)).await;
        let archive = archive.map_err(|cause| Unusable::Unavailable(about(entry.key(), cause)))?;
        bytes += archive.bytes.len();
        check_size(bytes, ReadLimits::FULL)?;
        entry.insert(archive);
    }
    Ok(archives)
}

/// By the part's place in `documentFrom`.
async fn config_map_entries(
    client: &Client,
    config: &ObjectKey,
    spec: &KeenauthConfigSpec,
    limits: ReadLimits,
) -> Result<BTreeMap<usize, Content>, Unusable> {
    let config_maps = Collection::of::<ConfigMap>(client, Some(&config.namespace));
    let mut entries = BTreeMap::new();
    let mut bytes = 0;
    for (place, part) in spec.document_from.iter().enumerate() {
        let Some(reference) = &part.config_map_ref else { continue };
        let entry = assemble::entry(config_map(&config_maps, reference).await?, reference)?;
        bytes += entry.bytes().len();
        check_size(bytes, limits)?;
        entries.insert(place, entry);
    }
    Ok(entries)
}

async fn config_map(all: &Collection, reference: &ConfigMapRef) -> Result<ConfigMap, Unusable> {
    let name = &reference.name;
    let cause = match all.get_parsed(name).await {
        Ok(Some(map)) => return Ok(map),
        Ok(None) => format!("ConfigMap {name} does not exist; create it"),
        Err(error) => format!("ConfigMap {name} cannot be read: {error}"),
    };
    Err(Unusable::Unavailable(cause))
}

fn check_size(bytes: usize, limits: ReadLimits) -> Result<(), Unusable> {
    if bytes > limits.text_bytes {
        let mebibytes = limits.text_bytes >> 20;
        return Err(Unusable::TooLarge(format!("the parts hold more than {mebibytes} MiB")));
    }
    Ok(())
}

/// One for each part of `documentFrom`.
fn contents(
    spec: &KeenauthConfigSpec,
    mut config_map_entries: BTreeMap<usize, Content>,
    archives: &HashMap<Source, Archive>,
    effort: Effort,
) -> Result<Vec<Content>, Unusable> {
    let mut files = HashMap::new();
    let mut bytes = config_map_entries.values().map(|entry| entry.bytes().len()).sum();
    for (source, archive) in archives {
        let extracted = extract(spec, source, archive, effort)?;
        bytes += extracted.values().map(Vec::len).sum::<usize>();
        check_size(bytes, effort.limits())?;
        files.insert(source, extracted);
    }
    let mut contents = Vec::new();
    for (place, part) in spec.document_from.iter().enumerate() {
        contents.push(match (config_map_entries.remove(&place), &part.source_ref) {
            (Some(entry), _) => entry,
            (None, Some(reference)) => {
                let of_source = files.get_mut(&source_of(reference)).expect("each was extracted");
                Content::Text(take_file(of_source, reference)?)
            }
            (None, None) => {
                return Err(Unusable::Invalid("a part needs a configMapRef or a sourceRef".into()));
            }
        });
    }
    Ok(contents)
}

fn extract(
    spec: &KeenauthConfigSpec,
    source: &Source,
    archive: &Archive,
    effort: Effort,
) -> Result<Files, Unusable> {
    let references = sources(spec).filter(|reference| source_of(reference) == *source);
    let wanted = references.map(path_in_source).collect::<Result<_, _>>()?;
    let kept_bytes = effort.limits().text_bytes as u64;
    artifact::extract(&archive.bytes, wanted, kept_bytes, effort.unpacked_bytes()).map_err(
        |error| match error {
            ExtractError::TooLarge(_) => Unusable::TooLarge(about(source, error)),
            ExtractError::Damaged(_) => Unusable::Invalid(about(source, error)),
        },
    )
}

fn take_file(files: &mut Files, reference: &SourceRef) -> Result<Vec<u8>, Unusable> {
    files.remove(&path_in_source(reference)?).ok_or_else(|| {
        let cause = format!(
            "it has no regular file {}, or that is listed twice; correct the path, or the \
             source's ignore rules",
            reference.path
        );
        Unusable::Invalid(about(&source_of(reference), cause))
    })
}
