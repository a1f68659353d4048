//! A map of documents or a read callback, as a tree. Content crosses only when the library asks for it.

use crate::text;
use hunkit::{File, Kind, MemoryTree, Mode, Tree};
use std::cell::OnceCell;
use std::io;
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
}

pub struct Files<'a> {
    source: &'a Source,
    modes: &'a MemoryTree,
    /// A file for each key of a map, which holds the key as it was spelled.
    index: OnceCell<MemoryTree>,
}

/// The source keeps the exception, and throws it again once the library has returned.
fn threw(_: JsValue) -> io::Error {
    io::Error::other("the source threw an exception")
}

fn utf8(path: &[u8]) -> io::Result<&str> {
    str::from_utf8(path).map_err(|_| io::Error::other("a path must be UTF-8 in JavaScript"))
}

impl<'a> Files<'a> {
    pub fn new(source: &'a Source, modes: &'a MemoryTree) -> Self {
        Self {
            source,
            modes,
            index: OnceCell::new(),
        }
    }

    /// The key under which the caller has this path, such as `./a` for `a`.
    pub fn key<'k>(&'k self, path: &'k [u8]) -> io::Result<Option<&'k str>> {
        let exact = utf8(path)?;
        if !self.source.is_map() || self.source.has(exact).map_err(threw)? {
            return Ok(Some(exact));
        }
        self.index()?.get(path).map(utf8).transpose()
    }

    fn index(&self) -> io::Result<&MemoryTree> {
        if !self.source.is_map() {
            let why = "a read callback cannot list its files";
            return Err(io::Error::new(io::ErrorKind::Unsupported, why));
        }
        if let Some(index) = self.index.get() {
            return Ok(index);
        }
        let keys = self.source.keys().map_err(threw)?;
        let entries = keys.iter().map(|key| (key, key.as_str()));
        Ok(self.index.get_or_init(|| entries.collect()))
    }

    fn mode(&self, path: &[u8]) -> io::Result<Mode> {
        let given = self.modes.read(path, 0)?;
        Ok(given.map_or(Mode::File, |file| file.mode()))
    }
}

impl Tree for Files<'_> {
    fn read(&self, path: &[u8], _limit: usize) -> io::Result<Option<File>> {
        let Some(key) = self.key(path)? else {
            return Ok(None);
        };
        let content = self.source.read(key).map_err(threw)?;
        if content.is_undefined() {
            return Ok(None);
        }
        Ok(Some(File::new(text::bytes(&content), self.mode(path)?)))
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
