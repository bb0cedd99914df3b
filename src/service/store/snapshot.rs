//! An environment's configuration at one revision.

use crate::plan::State;

#[derive(Clone, Default)]
pub struct Snapshot {
    pub(super) revision: i64,
    pub stamp: String,
    pub state: State,
}
