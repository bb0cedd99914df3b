//! Reads files from the artifacts of Flux sources.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, Read},
    path::{Component, Path, PathBuf},
    sync::LazyLock,
};

use flate2::read::MultiGzDecoder;
use kube::{
    Api, Client,
    api::{ApiResource, DynamicObject, GroupVersionKind},
};
use serde::Deserialize;
use sha2::{Digest, Sha256, Sha384, Sha512};

use crate::{
    api::{http_builder, read_body},
    cluster::assemble::Unusable,
    crd::{DocumentPart, SourceKind, SourceRef},
    document::MAX_TEXT_BYTES,
};

/// An artifact is held in memory while it is read.
const ARCHIVE_BYTES: usize = 50 << 20;
/// Unpacked bytes that are passed over while looking for a file.
const UNPACKED_BYTES: u64 = 512 << 20;

pub const KINDS: [SourceKind; 3] =
    [SourceKind::GitRepository, SourceKind::OCIRepository, SourceKind::Bucket];

pub fn resource(kind: SourceKind) -> ApiResource {
    let kind = GroupVersionKind::gvk("source.toolkit.fluxcd.io", "v1", &format!("{kind:?}"));
    ApiResource::from_gvk(&kind)
}

#[derive(Deserialize)]
struct Artifact {
    url: String,
    digest: String,
    revision: Option<String>,
}

struct Download {
    source: (SourceKind, String),
    revision: Option<String>,
    /// Those that the parts name. Each is taken out when it is read.
    files: io::Result<BTreeMap<PathBuf, Vec<u8>>>,
}

/// Downloads each source once, so that all files of one source are of one revision.
pub struct Artifacts<'a> {
    client: &'a Client,
    namespace: &'a str,
    parts: &'a [DocumentPart],
    downloads: Vec<Download>,
}

impl<'a> Artifacts<'a> {
    pub fn new(client: &'a Client, namespace: &'a str, parts: &'a [DocumentPart]) -> Self {
        Self { client, namespace, parts, downloads: Vec::new() }
    }

    /// The revision of the first source read.
    pub fn revision(&self) -> Option<&str> {
        self.downloads.first()?.revision.as_deref()
    }

    pub async fn file(&mut self, reference: &SourceRef) -> Result<Vec<u8>, Unusable> {
        let SourceRef { kind, name, path, .. } = reference;
        let about = |cause: &dyn std::fmt::Display| format!("{kind:?} {name}: {cause}");
        let wanted = inside(Path::new(path)).ok_or_else(|| {
            Unusable::Invalid(about(&"the path leaves the source; give it from the source's root"))
        })?;
        let source = (*kind, name.clone());
        let known = self.downloads.iter().position(|download| download.source == source);
        let index = known.unwrap_or(self.downloads.len());
        if known.is_none() {
            let download = self.download(source).await;
            self.downloads.push(download.map_err(|cause| Unusable::Unavailable(about(&cause)))?);
        }
        match self.downloads[index].files.as_mut().map(|files| files.remove(&wanted)) {
            Ok(Some(bytes)) => Ok(bytes),
            Ok(None) => Err(Unusable::Invalid(about(&format_args!(
                "it has no regular file {path}, or that is listed twice; correct the path, or the source's ignore rules"
            )))),
            Err(error) => {
                Err(Unusable::Invalid(about(&format_args!("its artifact is unreadable: {error}"))))
            }
        }
    }

    async fn download(&self, source: (SourceKind, String)) -> Result<Download, String> {
        static HTTP: LazyLock<reqwest::Result<reqwest::Client>> =
            LazyLock::new(|| http_builder().no_proxy().build());
        let api: Api<DynamicObject> =
            Api::namespaced_with(self.client.clone(), self.namespace, &resource(source.0));
        let object =
            api.get_opt(&source.1).await.map_err(|error| format!("cannot read it: {error}"))?;
        let object = object.ok_or("it does not exist in this namespace; create it")?;
        let artifact = Artifact::deserialize(&object.data["status"]["artifact"])
            .map_err(|_| "it has no artifact yet; see `flux get sources all`")?;
        let unreachable = |cause: &dyn std::fmt::Display| {
            format!(
                "cannot download its artifact ({cause}); check that a NetworkPolicy lets the \
                 operator reach Flux's source-controller"
            )
        };
        let http = HTTP.as_ref().map_err(|error| unreachable(error))?;
        let response = http.get(&artifact.url).send().await.map_err(|error| unreachable(&error))?;
        if !response.status().is_success() {
            return Err(unreachable(&response.status()));
        }
        let archive = read_body(response, ARCHIVE_BYTES).await.map_err(|error| match error {
            crate::api::Error::Unreadable(cause) => {
                format!("cannot take its artifact, as {cause}; narrow the source with spec.ignore")
            }
            other => unreachable(&other),
        })?;
        let (algorithm, expected) = artifact.digest.split_once(':').unwrap_or_default();
        let actual = match algorithm {
            "sha256" => hex::encode(Sha256::digest(&archive)),
            "sha384" => hex::encode(Sha384::digest(&archive)),
            "sha512" => hex::encode(Sha512::digest(&archive)),
            _ => {
                return Err(
                    "its digest is not SHA-2; set Flux's --artifact-digest-algo=sha256".into()
                );
            }
        };
        if actual != expected {
            return Err(
                "its artifact does not match its digest; run `flux reconcile source`".into()
            );
        }
        let references = self.parts.iter().filter_map(|part| part.source_ref.as_ref());
        let of_source = references.filter(|it| (it.kind, &it.name) == (source.0, &source.1));
        let wanted = of_source.filter_map(|it| inside(Path::new(&it.path))).collect();
        let files = tokio::task::spawn_blocking(move || extract(&archive, wanted)).await;
        Ok(Download {
            source,
            revision: artifact.revision,
            files: files.expect("it does not panic"),
        })
    }
}

/// The path without `.` parts, unless it is absolute or has a `..`.
fn inside(path: &Path) -> Option<PathBuf> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts.map(|part| matches!(part, Component::Normal(_)).then_some(part)).collect()
}

/// Nothing is written to disk, and links are not followed.
fn extract(
    archive: &[u8],
    mut wanted: BTreeSet<PathBuf>,
) -> io::Result<BTreeMap<PathBuf, Vec<u8>>> {
    let mut archive = tar::Archive::new(MultiGzDecoder::new(archive).take(UNPACKED_BYTES));
    let (mut entries, mut files, mut budget) =
        (archive.entries()?, BTreeMap::new(), MAX_TEXT_BYTES as u64);
    while !wanted.is_empty()
        && let Some(mut entry) = entries.next().transpose()?
    {
        let path = inside(&entry.path()?).filter(|_| entry.header().entry_type().is_file());
        let Some(path) = path.and_then(|path| wanted.take(&path)) else { continue };
        budget = budget
            .checked_sub(entry.size())
            .ok_or_else(|| io::Error::other("the files hold more than 64 MiB"))?;
        let mut bytes = Vec::new();
        if entry.read_to_end(&mut bytes)? as u64 != entry.size() {
            return Err(io::Error::other("a file is cut short"));
        }
        files.insert(path, bytes);
    }
    Ok(files)
}
