//! The changes that the API server has made and the operator's cache has not heard of.

use std::collections::VecDeque;

use keenauth::{
    cluster::{ObjectKey, Version},
    operator::cache::{Cached, SharedCache},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Environments,
    Configs,
    Plans,
    Approvals,
    Secrets,
}

type Delivery = Box<dyn FnOnce(&SharedCache)>;

/// Each kind has a watch of its own, which keeps its order.
#[derive(Default)]
pub struct Watches {
    undelivered: VecDeque<(Kind, Delivery)>,
    pub stalled: Option<Kind>,
}

impl Watches {
    /// No object means that it was deleted.
    pub fn send<K: Cached + 'static>(
        &mut self,
        kind: Kind,
        key: ObjectKey,
        version: Version,
        object: Option<K>,
    ) {
        let deliver = move |cache: &SharedCache| match object {
            Some(object) => cache.seen(&key, version, || Some(object)),
            None => cache.gone::<K>(&key, version),
        };
        self.undelivered.push_back((kind, Box::new(deliver)));
    }

    /// The kinds that have something to deliver, each as often as it has.
    pub fn ready(&self) -> Vec<Kind> {
        let kinds = self.undelivered.iter().map(|(kind, _)| *kind);
        kinds.filter(|kind| Some(*kind) != self.stalled).collect()
    }

    pub fn deliver_next(&mut self, kind: Kind, cache: &SharedCache) {
        let place = self.undelivered.iter().position(|(of, _)| *of == kind).unwrap();
        self.undelivered.remove(place).unwrap().1(cache);
    }

    /// Whether it is stalled or not.
    pub fn deliver_all(&mut self, kind: Kind, cache: &SharedCache) {
        while self.undelivered.iter().any(|(of, _)| *of == kind) {
            self.deliver_next(kind, cache);
        }
    }
}
