//! A map of documents or a read callback, as a tree. Content crosses only when the library asks for it.

use crate::{text, to_js};
use hunkit::{Change, File, Kind, MemoryTree, Mode, Operation, Plan, Store, Tree, internals};
use js_sys::{Array, JsString};
use std::collections::BTreeMap;
use std::io;
use std::sync::{Mutex, OnceLock};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// The class in `src/source.ts`.
    pub type Source;
    #[wasm_bindgen(method, getter, js_name = isMap)]
    fn is_map(this: &Source) -> bool;
    #[wasm_bindgen(method, catch)]
    fn has(this: &Source, key: &str) -> Result<bool, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn keys(this: &Source) -> Result<Vec<String>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn read(this: &Source, key: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, js_name = refuseLoneSurrogate)]
    fn refuse_lone_surrogate(this: &Source, key: &str);
    #[wasm_bindgen(method, catch)]
    fn write(this: &Source, changes: &Array) -> Result<(), JsValue>;
}

pub struct Files {
    source: Source,
    /// An empty file for each path that is no ordinary file.
    pub modes: MemoryTree,
    /// A file for each key of a map, which holds the key as it was spelled.
    index: OnceLock<MemoryTree>,
    /// Each path that was read as a string, so that its result can be made of slices of that.
    strings: Mutex<BTreeMap<Vec<u8>, (JsString, File)>>,
}

/// The source keeps the exception, and throws it again once the library has returned.
fn threw(_: JsValue) -> io::Error {
    io::Error::other("the source threw an exception")
}

fn utf8(path: &[u8]) -> io::Result<&str> {
    str::from_utf8(path).map_err(|_| io::Error::other("a path must be UTF-8 in JavaScript"))
}

/// Each changed path, with the change that leaves a file there. A later entry overrides an earlier one.
fn results(plan: &Plan) -> impl Iterator<Item = (&[u8], Option<(&Change, Mode)>)> {
    let changes = plan.changes().iter();
    let moves = changes
        .clone()
        .filter(|change| change.operation() == Operation::Move);
    let vacated = moves.filter_map(|change| Some((change.from()?, None)));
    let (written, deleted): (Vec<_>, Vec<_>) = changes
        .map(|change| (change.path(), change.modes().1.map(|mode| (change, mode))))
        .partition(|(_, file)| file.is_some());
    vacated.chain(deleted).chain(written)
}

impl Files {
    pub fn new(source: Source, modes: MemoryTree) -> Self {
        Self {
            source,
            modes,
            index: OnceLock::new(),
            strings: Mutex::default(),
        }
    }

    pub fn read_from(&mut self, source: Source) {
        *self = Self::new(source, std::mem::take(&mut self.modes));
    }

    /// The key under which the caller has this path, such as `./a` for `a`.
    fn key<'k>(&'k self, path: &'k [u8]) -> io::Result<Option<&'k str>> {
        let exact = utf8(path)?;
        if !self.source.is_map() || self.source.has(exact).map_err(threw)? {
            return Ok(Some(exact));
        }
        self.index()?.get(path).map(utf8).transpose()
    }

    fn index(&self) -> io::Result<&MemoryTree> {
        if !self.source.is_map() {
            return Err(io::Error::new(
                io::ErrorKind::Unsupported,
                "a read callback cannot list its files",
            ));
        }
        if let Some(index) = self.index.get() {
            return Ok(index);
        }
        let keys = self.source.keys().map_err(threw)?;
        Ok(self
            .index
            .get_or_init(|| keys.iter().map(|key| (key, key.as_str())).collect()))
    }

    fn mode(&self, path: &[u8]) -> io::Result<Mode> {
        Ok(self
            .modes
            .read(path, 0)?
            .map_or(Mode::File, |file| file.mode()))
    }

    fn content_after(&self, change: &Change) -> JsValue {
        let from_slices = || {
            let strings = self.strings.lock().ok()?;
            let (string, file) = strings.get(change.from().unwrap_or(change.path()))?;
            text::edited(string, file.content(), &internals::parts(change, file)?)
        };
        from_slices()
            .unwrap_or_else(|| text::string_or_bytes(change.new_content().unwrap_or_default()))
    }

    /// The key, the content or null, and the mode of each path that a plan changes. `modes` follows the plan.
    pub fn changes(&mut self, plan: &Plan) -> io::Result<Array> {
        let changes = Array::new();
        for (path, file) in results(plan) {
            let key = self.key(path)?.unwrap_or(utf8(path)?);
            let (content, mode) = file.map_or((JsValue::NULL, Mode::File), |(change, mode)| {
                (self.content_after(change), mode)
            });
            changes.push(&Array::of3(
                &key.into(),
                &content,
                &if mode == Mode::File {
                    JsValue::UNDEFINED
                } else {
                    to_js(&mode).map_err(threw)?
                },
            ));
            if mode != Mode::File || self.modes.get(path).is_some() {
                self.modes.insert_with_mode(path, [], mode);
            }
        }
        Ok(changes)
    }
}

impl Tree for Files {
    fn read(&self, path: &[u8], _limit: usize) -> io::Result<Option<File>> {
        let Some(key) = self.key(path)? else {
            return Ok(None);
        };
        let content = self.source.read(key).map_err(threw)?;
        if content.is_undefined() {
            return Ok(None);
        }
        let file = File::new(text::bytes(&content), self.mode(path)?);
        if text::has_lone_surrogate(&content, file.content()) {
            self.source.refuse_lone_surrogate(key);
            return Err(threw(content));
        }
        if let (Ok(string), Ok(mut strings)) = (content.dyn_into(), self.strings.lock()) {
            strings.insert(path.to_vec(), (string, file.clone()));
        }
        Ok(Some(file))
    }

    fn kind(&self, path: &[u8]) -> io::Result<Kind> {
        if self.key(path)?.is_none() {
            return self.index()?.kind(path);
        }
        Ok(match self.mode(path)? {
            Mode::Symlink => Kind::Link,
            _ if self.source.is_map() => Kind::File,
            _ => Kind::Unknown,
        })
    }

    fn list(&self, folder: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        self.index()?.list(folder)
    }
}

impl Store for Files {
    fn save(&mut self, plan: &Plan) -> io::Result<()> {
        let changes = self.changes(plan)?;
        self.index = OnceLock::new();
        self.source.write(&changes).map_err(threw)
    }
}
