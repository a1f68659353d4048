//! Pairs calls with their results, in a conversation and in a log alike.

use super::call::ToolCall;
use foldhash::HashMap;
use std::collections::{BTreeMap, VecDeque};

/// The calls that have no result yet. `T` is whatever the caller keeps of each.
pub(crate) struct Waiting<T> {
    /// By their number, each with its key.
    calls: BTreeMap<usize, (String, T)>,
    /// Calls with no id are filed under their name, and answered in order.
    by_key: HashMap<String, VecDeque<usize>>,
    count: usize,
    /// A result with no key answers no call before this one.
    first_of_turn: usize,
}

impl<T> Default for Waiting<T> {
    fn default() -> Self {
        Self {
            calls: BTreeMap::new(),
            by_key: HashMap::default(),
            count: 0,
            first_of_turn: 0,
        }
    }
}

impl<T> Waiting<T> {
    pub fn len(&self) -> usize {
        self.calls.len()
    }

    pub fn add(&mut self, call: ToolCall, kept: impl FnOnce(ToolCall) -> T) {
        let key = call.key().to_owned();
        let namesakes = self.by_key.entry(key.clone()).or_default();
        // An id is used again only by a later turn, so the earlier call will get no result.
        if !call.id.is_empty() {
            namesakes.clear();
        }
        namesakes.push_back(self.count);
        self.calls.insert(self.count, (key, kept(call)));
        self.count += 1;
    }

    pub fn user_speaks(&mut self) {
        self.first_of_turn = self.count;
    }

    /// The call that a result with this id or name answers. With neither, that is the first since the last answer.
    pub fn answer(&mut self, key: &str) -> Option<T> {
        let number = match key {
            "" => *self.calls.range(self.first_of_turn..).next()?.0,
            key => *self.by_key.get(key)?.front()?,
        };
        self.first_of_turn = self.first_of_turn.max(number + 1);
        self.remove(number)
    }

    /// Gives up on the call that has waited longest.
    pub fn pop_first(&mut self) -> Option<T> {
        self.remove(*self.calls.first_key_value()?.0)
    }

    fn remove(&mut self, number: usize) -> Option<T> {
        let (key, kept) = self.calls.remove(&number)?;
        if let Some(namesakes) = self.by_key.get_mut(&key) {
            namesakes
                .binary_search(&number)
                .ok()
                .and_then(|index| namesakes.remove(index));
            if namesakes.is_empty() {
                self.by_key.remove(&key);
            }
        }
        Some(kept)
    }
}
