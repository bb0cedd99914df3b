//! Which changes of a large plan to show. Totals always count all of them.

use globset::GlobSet;

use crate::{document::Kind, plan::Risk};

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Empty means every kind.
    pub kinds: Vec<Kind>,
    /// Empty means every key.
    pub keys: GlobSet,
    /// The lowest risk to show.
    pub risk: Risk,
}

impl Filter {
    pub(super) fn admits(&self, kind: &Kind, key: &str, risk: Risk) -> bool {
        risk >= self.risk
            && (self.kinds.is_empty() || self.kinds.contains(kind))
            && (self.keys.is_empty() || self.keys.is_match(key))
    }
}
