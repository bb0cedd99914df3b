//! Bounds the memory that waits on clients: bodies that they have yet to finish sending, and
//! replies that they have yet to read.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use bytes::Bytes;
use parking_lot::Mutex;

use super::{
    capacity::{Capacity, Slot},
    failure::Failure,
};

const TOTAL_BYTES: usize = 256 << 20;
/// A body or a reply up to this size needs no room, so slow clients never hold up small calls.
/// The limit on connections bounds those.
pub const SMALL_BYTES: usize = 64 << 10;

/// Filled by the first request for a reply, while the others wait.
type SharedReply = Mutex<Option<Bytes>>;

pub struct Transfers {
    capacity: Capacity,
    /// By environment and name. An entry lives while a client reads it.
    shared: Mutex<HashMap<(i64, String), Weak<SharedReply>>>,
}

/// Room for one body or reply.
pub struct Room(Option<Slot>);

impl Transfers {
    pub fn new() -> Self {
        Self { capacity: Capacity::for_transfers(TOTAL_BYTES), shared: Mutex::default() }
    }

    pub fn reserve(&self, environment: i64, bytes: usize) -> Result<Room, Failure> {
        if bytes <= SMALL_BYTES {
            return Ok(Room(None));
        }
        Ok(Room(Some(self.capacity.take(environment, bytes)?)))
    }

    /// A reply that takes up room until it has been sent.
    pub fn reply(&self, environment: i64, bytes: Vec<u8>) -> Result<Bytes, Failure> {
        Ok(self.reserve(environment, bytes.len())?.fill(bytes))
    }

    /// One copy of a reply for all who read it at the same time. `name` must change whenever the
    /// reply does.
    pub fn shared_reply(
        &self,
        environment: i64,
        name: String,
        make: impl FnOnce() -> Result<Vec<u8>, Failure>,
    ) -> Result<Bytes, Failure> {
        let shared = self.find_or_add((environment, name));
        let mut reply = shared.lock();
        let bytes = match &*reply {
            Some(bytes) => bytes.clone(),
            None => reply.insert(self.reply(environment, make()?)?).clone(),
        };
        drop(reply);
        Ok(Bytes::from_owner(Holding { bytes, _held: shared }))
    }

    fn find_or_add(&self, key: (i64, String)) -> Arc<SharedReply> {
        let mut shared = self.shared.lock();
        if let Some(reply) = shared.get(&key).and_then(Weak::upgrade) {
            return reply;
        }
        shared.retain(|_, reply| reply.strong_count() > 0);
        let reply = Arc::default();
        shared.insert(key, Arc::downgrade(&reply));
        reply
    }
}

impl Room {
    /// The room is given back when the last of the bytes has been sent, or the connection ends.
    pub fn fill(self, mut bytes: Vec<u8>) -> Bytes {
        bytes.shrink_to_fit();
        Bytes::from_owner(Holding { bytes: bytes.into(), _held: self.0 })
    }
}

/// Bytes that keep something else alive as long as they live.
struct Holding<T> {
    bytes: Bytes,
    _held: T,
}

impl<T> AsRef<[u8]> for Holding<T> {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
