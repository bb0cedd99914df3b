//! What the other configs of an environment mean for one.

use std::collections::{BTreeMap, BTreeSet};

use crate::{cluster::ObjectKey, crd::Claim};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Peers {
    /// Each claim of its document that another config wins, with that config.
    pub conflicts: Vec<(Claim, ObjectKey)>,
    /// With prune: of what its document leaves out, the claims that no other config makes.
    pub free: BTreeSet<Claim>,
    /// With prune: those that only configs make which may not manage them, each with one of these.
    pub listed_elsewhere: BTreeMap<Claim, ObjectKey>,
    /// A config whose claims are not known.
    pub unknown: Option<ObjectKey>,
    /// A config whose document is unusable, and so may list more than its stored claims.
    pub unreadable: Option<ObjectKey>,
    /// A namespace that may use the environment, and that the operator does not watch.
    pub unwatched: Option<String>,
}
