//! Builds values for the JSON and the YAML reader.

use std::mem::take;

use super::Position;
use crate::document::{Object, Text, Value, limits, value::by_name};

/// No stack of a usual document grows past this.
const LARGE_STACK: usize = 1 << 14;

/// One document of a file.
pub struct Parsed {
    pub value: Value,
    /// The first number that is not read as it is written. That is a fault in what a user wrote
    /// for us, and none in an export or in another program's manifest.
    pub altered_number: Option<Position>,
}

/// Collects children on two shared stacks, so each list and object is one exact allocation.
#[derive(Default)]
pub struct Builder {
    pub values: Vec<Value>,
    pub names: Vec<Text>,
    /// The members of one object, in the order of their names.
    order: Vec<usize>,
    most_values: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("the key {name:?} is repeated")]
pub struct RepeatedKey {
    name: String,
    /// Which member of its object repeats it.
    pub index: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("nested deeper than {} levels", limits::DEPTH)]
pub struct TooDeep;

impl Builder {
    /// `values` is the most that it can be given.
    pub fn with_room_for(values: usize) -> Self {
        Self { most_values: values, ..Self::default() }
    }

    pub fn push(&mut self, value: Value) {
        make_room(&mut self.values, self.most_values);
        self.values.push(value);
    }

    pub fn push_name(&mut self, name: Text) {
        make_room(&mut self.names, self.most_values / 2);
        self.names.push(name);
    }

    /// Takes the values from `start` on.
    pub fn list(&mut self, start: usize) -> Value {
        Value::array(self.values.drain(start..))
    }

    /// Takes the last `own + merged` names and values. The merged ones come last, and each gives
    /// way to an earlier member of its name.
    pub fn object(&mut self, own: usize, merged: usize) -> Result<Object, RepeatedKey> {
        let count = own + merged;
        let (first_name, first_value) = (self.names.len() - count, self.values.len() - count);
        let (names, values) = (&mut self.names[first_name..], &mut self.values[first_value..]);
        self.order.clear();
        self.order.extend(0..count);
        self.order.sort_unstable_by(|&a, &b| by_name(&names[a], &names[b]).then(a.cmp(&b)));
        let repeats = |pair: &&[usize]| names[pair[0]] == names[pair[1]] && pair[1] < own;
        if let Some(&[_, index]) = self.order.windows(2).find(repeats) {
            return Err(RepeatedKey { name: names[index].chars().take(64).collect(), index });
        }
        if merged > 0 {
            self.order.dedup_by(|later, first| names[*later] == names[*first]);
        }
        let members = self.order.iter().map(|&at| (take(&mut names[at]), take(&mut values[at])));
        let object = Object(members.collect());
        self.names.truncate(first_name);
        self.values.truncate(first_value);
        Ok(object)
    }
}

/// A stack that kept doubling would leave its earlier copies in the allocator, so a large one gets
/// all its room at once. Of that, only the pages that are written to take memory, but they are huge.
fn make_room<T>(stack: &mut Vec<T>, most: usize) {
    if stack.len() == stack.capacity() && stack.len() >= LARGE_STACK {
        stack.reserve(most.saturating_sub(stack.len()));
    }
}
