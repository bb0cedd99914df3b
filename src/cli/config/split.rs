//! Cuts a document into gzipped parts that the operator joins again.

use anyhow::{Context, Result};
use flate2::Compression;

use crate::{
    cluster::{assemble::starts_gzip, stored::gzip},
    document::{Object, Value},
};

/// Parts of at most `limit` bytes. Each is a document of its own with a run of the resources,
/// unless one resource is too large for that: then its gzip stream goes on in the next parts.
pub fn gzipped(document: &Value, limit: usize) -> Result<Vec<Vec<u8>>> {
    let fields = document.as_object().context("a document is an object")?;
    let mut parts = Vec::new();
    let resources = fields.get("resources").map_or(&[][..], Value::items);
    // Every part repeats the other top-level fields, unless they would crowd out its resources.
    if Value::from(fields.with("resources", None)).size() <= limit / 16 {
        pack(fields, resources, limit, &mut parts);
    } else {
        pack(fields, &[], limit, &mut parts);
        pack(&Object::default(), resources, limit, &mut parts);
    }
    Ok(parts)
}

fn pack(fields: &Object, resources: &[Value], limit: usize, parts: &mut Vec<Vec<u8>>) {
    let part = Value::from(fields.with("resources", Some(Value::Array(resources.into()))));
    let bytes = gzip(part.to_json().as_bytes(), Compression::default());
    if bytes.len() > limit && resources.len() > 1 {
        // Each run compresses a little worse than the whole, so the aim is below the limit.
        let runs = bytes.len().div_ceil(limit / 10 * 9);
        for run in resources.chunks(resources.len().div_ceil(runs)) {
            pack(fields, run, limit, parts);
        }
        return;
    }
    let mut rest = &bytes[..];
    while !rest.is_empty() {
        let mut end = rest.len().min(limit);
        if starts_gzip(&rest[end..]) {
            end -= 1;
        }
        parts.push(rest[..end].into());
        rest = &rest[end..];
    }
}
