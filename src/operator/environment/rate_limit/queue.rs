//! The configs that wait to plan. Namespaces take turns, and within one the longest wait goes first.

use std::collections::{BTreeMap, HashMap};

use crate::{cluster::ObjectKey, document::Text};

/// Lower goes first.
type Ticket = u64;

#[derive(Debug)]
struct Line {
    /// The namespace's place among the others.
    ticket: Ticket,
    configs: BTreeMap<Ticket, ObjectKey>,
}

#[derive(Debug, Default)]
pub(super) struct Queue {
    lines: HashMap<Text, Line>,
    tickets: HashMap<ObjectKey, Ticket>,
    last_ticket: Ticket,
}

impl Queue {
    /// The config whose turn it is, among the namespaces that `may_plan`.
    pub fn first(&self, may_plan: impl Fn(&Text) -> bool) -> Option<&ObjectKey> {
        let lines = self.lines.iter().filter(|(namespace, _)| may_plan(namespace));
        let (_, line) = lines.min_by_key(|(_, line)| line.ticket)?;
        line.configs.values().next()
    }

    pub fn is_empty(&self) -> bool {
        self.tickets.is_empty()
    }

    /// One that waits already keeps its place.
    pub fn join(&mut self, config: &ObjectKey) {
        if self.tickets.contains_key(config) {
            return;
        }
        let ticket = self.next_ticket();
        self.tickets.insert(config.clone(), ticket);
        let line = self.lines.entry(config.namespace.clone());
        let line = line.or_insert_with(|| Line { ticket, configs: BTreeMap::new() });
        line.configs.insert(ticket, config.clone());
    }

    /// If it was the first of its namespace, that has had its turn.
    pub fn leave(&mut self, config: &ObjectKey) {
        let Some(ticket) = self.tickets.remove(config) else { return };
        let back_of_the_queue = self.next_ticket();
        let line = self.lines.get_mut(&config.namespace).expect("each ticket is in a line");
        if line.configs.keys().next() == Some(&ticket) {
            line.ticket = back_of_the_queue;
        }
        line.configs.remove(&ticket);
        if line.configs.is_empty() {
            self.lines.remove(&config.namespace);
        }
    }

    fn next_ticket(&mut self) -> Ticket {
        self.last_ticket += 1;
        self.last_ticket
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each config is a letter for its namespace, and a digit.
    fn order(joining: &str, held_namespace: &str) -> String {
        let mut queue = Queue::default();
        for name in joining.split(' ') {
            queue.join(&ObjectKey::new(&name[..1], name));
        }
        let mut order = Vec::new();
        while let Some(first) = queue.first(|namespace| namespace != held_namespace).cloned() {
            queue.leave(&first);
            order.push(first.name);
        }
        order.join(" ")
    }

    #[test]
    fn namespaces_take_turns() {
        for (joining, held_namespace, expected) in [
            ("a2 a1 a3", "", "a2 a1 a3"),
            ("a1 a2 a1", "", "a1 a2"),
            ("a1 a2 a3 b1 c1 b2", "", "a1 b1 c1 a2 b2 a3"),
            ("a1 a2 b1 b2", "a", "b1 b2"),
        ] {
            assert_eq!(order(joining, held_namespace), expected);
        }
    }
}
