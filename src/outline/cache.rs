//! Parsing is far slower than patching, so the stages that judge one reply share their outlines.

use super::{Language, Outline};
use foldhash::HashMap;
use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;
use std::rc::Rc;

/// The outlines of this much text are kept. They take about three times its size.
const MOST_KEPT_BYTES: usize = 16 << 20;

/// A language, and a text's length and hash.
type Key = (*const Language, usize, u64);

#[derive(Default)]
pub(crate) struct Outlines {
    known: RefCell<HashMap<Key, Option<Rc<Outline>>>>,
    parsed_bytes: Cell<usize>,
}

impl Outlines {
    /// `None` if the file is in no known language, or is not judged.
    pub fn of(&self, path: &[u8], content: &[u8]) -> Option<Rc<Outline>> {
        let language = Language::of(path)?;
        let mut known = self.known.borrow_mut();
        let key = (
            language as _,
            content.len(),
            known.hasher().hash_one(content),
        );
        if let Some(outline) = known.get(&key) {
            return outline.clone();
        }
        let outline = language.outline(content).map(Rc::new);
        self.parsed_bytes.update(|bytes| bytes + content.len());
        if self.parsed_bytes() <= MOST_KEPT_BYTES {
            known.insert(key, outline.clone());
        }
        outline
    }

    /// The outline of code that parses.
    pub fn of_code(&self, path: &[u8], content: &[u8]) -> Option<Rc<Outline>> {
        Language::of(path).filter(|language| language.is_code())?;
        self.of(path, content)
            .filter(|outline| outline.error.is_none())
    }

    pub fn parsed_bytes(&self) -> usize {
        self.parsed_bytes.get()
    }
}
