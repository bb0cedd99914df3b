//! An environment's export, which all its configs share.

use std::collections::BTreeSet;

use super::ignored::{IgnoredFields, without_ignored};
use crate::{
    api::Export,
    document::{Kind, Problems, Value},
    plan::{Digest, State},
};

#[derive(Debug)]
pub struct Snapshot {
    pub environment_id: String,
    /// Changes whenever the export does.
    pub version: String,
    pub state: State,
    /// The kinds that `state` has resources of.
    pub kinds: BTreeSet<Kind>,
    /// The kinds that the key may read, if that is not all.
    pub readable: Option<Vec<Kind>>,
    /// The length of the export's JSON.
    pub bytes: usize,
    pub has_plan_quota: bool,
    /// What `state` leaves out.
    pub ignored: IgnoredFields,
}

impl Snapshot {
    /// `fallback_id` is for an environment that does not give its id.
    pub fn new(
        export: &Export,
        fallback_id: &str,
        readable: Option<Vec<Kind>>,
        ignored: IgnoredFields,
    ) -> Result<Self, Problems> {
        let (mut document, mut etag) = (export.document.clone(), export.etag.clone());
        if let Some(entries) = export.document.get("resources").and_then(Value::as_array)
            && !ignored.is_empty()
        {
            document =
                Value::object([("resources", Value::array(without_ignored(entries, &ignored)))]);
            etag = None;
        }
        let entries = document.get("resources").map_or(&[][..], Value::items);
        let kinds = entries.iter().filter_map(|entry| entry.get("kind")?.as_str());
        Ok(Self {
            environment_id: export.environment_id.as_deref().unwrap_or(fallback_id).into(),
            version: etag.unwrap_or_else(|| Digest::of_json(&entries).to_string()),
            state: State::from_export(&document)?,
            kinds: kinds.map(Kind::from).collect(),
            readable,
            bytes: export.bytes,
            has_plan_quota: export.has_plan_quota,
            ignored,
        })
    }
}
