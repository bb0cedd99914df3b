//! Fits a plan's one byte string into Kubernetes objects, and reads it back.

use std::io::{self, Read, Write};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};

use crate::{
    crd::StoredPlan,
    plan::{Digest, Record, RecordError},
};

/// The entry of a part's ConfigMap, in `binaryData`.
pub const PART_KEY: &str = "plan.gz";
/// Every status write rewrites the whole plan object, so it is kept far below etcd's 1.5 MiB.
const INLINE_BYTES: usize = 128 << 10;
/// A ConfigMap holds at most 1 MiB.
const PART_BYTES: usize = 900 << 10;
/// A record holds a 10 MiB document up to four times: before and after, whole and by field.
const RECORD_BYTES: usize = 128 << 20;

pub struct Packed {
    pub digest: Digest,
    pub stored: StoredPlan,
    /// The content of each ConfigMap that `stored` names.
    pub parts: Vec<Vec<u8>>,
}

#[derive(Debug, thiserror::Error)]
pub enum UnpackError {
    #[error("the stored plan is damaged: {0}")]
    Damaged(#[from] io::Error),
    #[error("the stored plan is that of {0}, not of this object")]
    Misplaced(String),
    #[error(transparent)]
    Record(#[from] RecordError),
}

pub fn pack(record: &Record) -> Packed {
    let bytes = record.to_bytes();
    let (digest, gzipped) = (Digest::of(&bytes), gzip(&bytes, Compression::fast()));
    if gzipped.len() <= INLINE_BYTES {
        let stored = StoredPlan { gzip: BASE64_STANDARD.encode(gzipped), parts: Vec::new() };
        return Packed { digest, stored, parts: Vec::new() };
    }
    let parts: Vec<Vec<u8>> = gzipped.chunks(PART_BYTES).map(<[u8]>::to_vec).collect();
    let name = |index| format!("{}-{}-{index}", record.name, &digest.hex()[..12]);
    let stored = StoredPlan { gzip: String::new(), parts: (1..=parts.len()).map(name).collect() };
    Packed { digest, stored, parts }
}

/// Reads the record that a plan's digest names, given the plan's parts joined.
pub fn unpack(
    name: &str,
    digest: &Digest,
    stored: &StoredPlan,
    parts: &[u8],
) -> Result<Record, UnpackError> {
    let inline = BASE64_STANDARD.decode(&stored.gzip).map_err(io::Error::other)?;
    let bytes = gunzip(inline.chain(parts), RECORD_BYTES)?;
    let record = Record::from_bytes(&bytes, digest)?;
    if record.name != name {
        return Err(UnpackError::Misplaced(record.name));
    }
    Ok(record)
}

pub fn gzip(bytes: &[u8], level: Compression) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), level);
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("writing to memory")
}

/// Stops as soon as the result passes `limit` bytes.
fn gunzip(gzipped: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    MultiGzDecoder::new(gzipped).take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        return Err(io::Error::other(format!("it unpacks to more than {} MiB", limit >> 20)));
    }
    Ok(bytes)
}
