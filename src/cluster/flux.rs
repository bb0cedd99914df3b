//! Downloads the artifacts of Flux sources: once for each digest, however many configs read it.

use std::sync::LazyLock;

use bytes::Bytes;
use kube::Client;
use quick_cache::{OptionsBuilder, Weighter, sync::Cache};

use super::{
    Collection, ObjectKey,
    artifact::{self, Artifact},
    errors::is_missing_definition,
};
use crate::{
    api::{Body, Error, http_builder},
    crd::SourceKind,
    memory_budget::compute,
};

/// An artifact is held in memory while it is read.
const ARCHIVE_BYTES: usize = 50 << 20;
/// Of all the artifacts that are kept. It has room for the largest.
const KEPT_BYTES: u64 = 64 << 20;

/// A digest alone would let one namespace read another's artifact by naming it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct ArchiveKey {
    kind: SourceKind,
    source: ObjectKey,
    digest: String,
}

#[derive(Clone)]
struct BySize;

impl Weighter<ArchiveKey, Bytes> for BySize {
    fn weight(&self, _: &ArchiveKey, archive: &Bytes) -> u64 {
        1 + archive.len() as u64
    }
}

static ARCHIVES: LazyLock<Cache<ArchiveKey, Bytes, BySize>> = LazyLock::new(|| {
    let mut options = OptionsBuilder::new();
    // An item must fit one shard.
    options.shards(1).estimated_items_capacity(100).weight_capacity(KEPT_BYTES);
    let options = options.build().expect("valid options");
    Cache::with_options(options, BySize, Default::default(), Default::default())
});

/// The gzipped tar of a source as it is now.
pub struct Archive {
    pub bytes: Bytes,
    pub revision: Option<String>,
}

/// An error says what is wrong with the source, and what to do.
pub async fn archive(
    client: &Client,
    kind: SourceKind,
    source: &ObjectKey,
) -> Result<Archive, String> {
    let sources =
        Collection::of_resource(client, &artifact::resource(kind), Some(&source.namespace));
    let object = match sources.get(&source.name).await {
        Ok(Some(object)) => object,
        Err(error) if !is_missing_definition(&error) => {
            return Err(format!("cannot read it: {error}"));
        }
        _ => return Err("it does not exist in this namespace; create it".into()),
    };
    let artifact =
        Artifact::of(&object).ok_or("it has no artifact yet; see `flux get sources all`")?;
    let key = ArchiveKey { kind, source: source.clone(), digest: artifact.digest.clone() };
    let replace = async {
        ARCHIVES.retain(|earlier, _| earlier.kind != kind || earlier.source != *source);
        download(&artifact).await
    };
    let bytes = ARCHIVES.get_or_insert_async(&key, replace).await?;
    Ok(Archive { bytes, revision: artifact.revision })
}

async fn download(artifact: &Artifact) -> Result<Bytes, String> {
    static HTTP: LazyLock<reqwest::Result<reqwest::Client>> =
        LazyLock::new(|| http_builder().no_proxy().build());
    let http = HTTP.as_ref().map_err(unreachable)?;
    let response = http.get(&artifact.url).send().await.map_err(unreachable)?;
    if !response.status().is_success() {
        return Err(unreachable(response.status()));
    }
    let body = Body::read(response, ARCHIVE_BYTES).await.map_err(|error| match error {
        Error::Unreadable(cause) => {
            format!("cannot take its artifact, as {cause}; narrow the source with spec.ignore")
        }
        other => unreachable(other),
    })?;
    let digest = artifact.digest.clone();
    let archive = Bytes::from(body.bytes);
    compute(archive.len(), move || {
        artifact::check_digest(&archive, &digest)?;
        Ok(archive)
    })
    .await
}

fn unreachable(cause: impl std::fmt::Display) -> String {
    format!(
        "cannot download its artifact ({cause}); check that a NetworkPolicy lets the operator \
         reach Flux's source-controller"
    )
}
