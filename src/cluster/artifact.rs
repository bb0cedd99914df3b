//! The artifact of a Flux source, and how files are taken from it.

use std::{
    cell::Cell,
    collections::{BTreeMap, BTreeSet},
    io::{self, Read},
    path::{Component, Path, PathBuf},
};

use flate2::read::MultiGzDecoder;
use kube::api::{ApiResource, GroupVersionKind};
use serde::Deserialize;
use sha2::{Digest, Sha256, Sha384, Sha512};

use super::Raw;
use crate::crd::SourceKind;

/// `tar` reads the headers before a file into memory whole, and a long name is one of them.
const HEADER_BYTES: u64 = 1 << 20;

pub fn resource(kind: SourceKind) -> ApiResource {
    let kind = GroupVersionKind::gvk("source.toolkit.fluxcd.io", "v1", &format!("{kind:?}"));
    ApiResource::from_gvk(&kind)
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Artifact {
    pub url: String,
    pub digest: String,
    pub revision: Option<String>,
}

impl Artifact {
    pub fn of(source: &Raw) -> Option<Self> {
        source.part(&["status", "artifact"])
    }
}

pub fn check_digest(archive: &[u8], digest: &str) -> Result<(), &'static str> {
    let (algorithm, expected) = digest.split_once(':').unwrap_or_default();
    let actual = match algorithm {
        "sha256" => hex::encode(Sha256::digest(archive)),
        "sha384" => hex::encode(Sha384::digest(archive)),
        "sha512" => hex::encode(Sha512::digest(archive)),
        _ => return Err("its digest is not SHA-2; set Flux's --artifact-digest-algo=sha256"),
    };
    if actual != expected {
        return Err("its artifact does not match its digest; run `flux reconcile source`");
    }
    Ok(())
}

/// The path without `.` parts, unless it is absolute or has a `..`.
pub fn inside(path: &Path) -> Option<PathBuf> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts.map(|part| matches!(part, Component::Normal(_)).then_some(part)).collect()
}

pub type Files = BTreeMap<PathBuf, Vec<u8>>;

#[derive(Debug, thiserror::Error)]
pub enum ExtractError {
    #[error("its files hold more than {} MiB; narrow the source with spec.ignore", .0 >> 20)]
    TooLarge(u64),
    #[error("its artifact is unreadable: {0}")]
    Damaged(#[from] io::Error),
}

/// Takes the regular files that are `wanted`, of at most `kept_limit` bytes, and passes over at
/// most `unpacked_limit` to find them. Nothing is written to disk, and links are not followed.
pub fn extract(
    archive: &[u8],
    mut wanted: BTreeSet<PathBuf>,
    kept_limit: u64,
    unpacked_limit: u64,
) -> Result<Files, ExtractError> {
    let allowance = Cell::new(HEADER_BYTES);
    let unpacking = Limited { inner: MultiGzDecoder::new(archive), allowance: &allowance };
    let mut archive = tar::Archive::new(unpacking);
    let mut entries = archive.entries()?;
    let mut files = Files::new();
    let mut kept = 0;
    while !wanted.is_empty()
        && let Some(mut entry) = entries.next().transpose()?
    {
        if entry.raw_file_position().saturating_add(entry.size()) > unpacked_limit {
            return Err(ExtractError::TooLarge(unpacked_limit));
        }
        allowance.set(entry.size());
        let is_file = entry.header().entry_type().is_file();
        match inside(&entry.path()?) {
            Some(path) if is_file && wanted.contains(&path) => {
                kept += entry.size();
                if kept > kept_limit {
                    return Err(ExtractError::TooLarge(kept_limit));
                }
                wanted.remove(&path);
                files.insert(path, read_whole(&mut entry)?);
            }
            _ => _ = io::copy(&mut entry, &mut io::sink())?,
        }
        allowance.set(HEADER_BYTES);
    }
    Ok(files)
}

fn read_whole(entry: &mut tar::Entry<impl Read>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; entry.size() as usize];
    entry.read_exact(&mut bytes).map_err(|_| io::Error::other("a file is cut short"))?;
    Ok(bytes)
}

/// Like [`Read::take`], with a limit that can be set while `tar` owns the reader.
struct Limited<'a, R> {
    inner: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (&mut self.inner).take(self.allowance.get()).read(buffer)?;
        self.allowance.set(self.allowance.get() - count as u64);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use flate2::{Compression, write::GzEncoder};

    use super::*;

    fn archive(files: &[(&str, usize)]) -> Vec<u8> {
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
        for (path, size) in files {
            let mut header = tar::Header::new_gnu();
            header.set_size(*size as u64);
            archive.append_data(&mut header, path, &vec![b'x'; *size][..]).unwrap();
        }
        archive.into_inner().unwrap().finish().unwrap()
    }

    #[test]
    fn a_file_is_found_behind_others_but_not_past_a_limit() {
        let find = |files: &[(&str, usize)]| {
            extract(&archive(files), BTreeSet::from(["wanted".into()]), 10, 4 << 20)
        };
        let found = find(&[(&"long/".repeat(99), 0), ("large", 3 << 20), ("./wanted", 10)]);
        assert_eq!(found.unwrap()[Path::new("wanted")].len(), 10);
        assert!(matches!(find(&[("wanted", 11)]), Err(ExtractError::TooLarge(10))));
        assert!(matches!(find(&[("large", 4 << 20)]), Err(ExtractError::TooLarge(_))));
        assert!(matches!(find(&[(&"n".repeat(2 << 20), 0)]), Err(ExtractError::Damaged(_))));
    }
}
