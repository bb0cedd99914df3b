//! A config's document, once it has been read.

use crate::{document::Document, plan::Digest};

#[derive(Clone, Debug)]
pub struct Loaded {
    /// With the overrides applied.
    pub document: std::sync::Arc<Document>,
    /// The Git revision, where it is known.
    pub revision: Option<String>,
    /// The hash of each part of `documentFrom`, which tells new content from a part that was only
    /// touched.
    pub parts: Vec<Digest>,
}
