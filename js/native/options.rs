//! The options object, as the library's options.

use crate::files::{Files, Source};
use hunkit::internals::Job;
use hunkit::{Base, MemoryTree, Mode};
use js_sys::TypeError;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// The class in `src/settings.ts`.
    pub type Settings;
    #[wasm_bindgen(method, getter)]
    fn json(this: &Settings) -> String;
    #[wasm_bindgen(method, getter)]
    fn modes(this: &Settings) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn base(this: &Settings) -> Option<Source>;
}

#[derive(Default)]
pub struct Options {
    pub library: hunkit::Options,
    /// An empty file for each path whose mode was given.
    pub modes: MemoryTree,
}

fn invalid(what: &str, why: impl Display) -> JsValue {
    TypeError::new(&format!("bad {what}: {why}")).into()
}

/// A format, dialect or provider by its name.
pub fn named<T: FromStr<Err: Display>>(what: &str, name: &str) -> Result<T, JsValue> {
    name.parse().map_err(|error| invalid(what, error))
}

impl Options {
    /// Fails if the job would ignore one of them.
    pub fn of(settings: Option<Settings>, job: Job, has_files: bool) -> Result<Self, JsValue> {
        let Some(settings) = settings else {
            return Ok(Self::default());
        };
        let mut library = hunkit::Options::from_json(settings.json().as_bytes())
            .map_err(|error| invalid("options", error))?;
        library.base = settings
            .base()
            .map(|source| Base::new(Files::new(source, MemoryTree::new())));
        library
            .fit(job, has_files)
            .map_err(|error| invalid("options", error))?;
        if !has_files && settings.modes().is_some_and(|json| json != "{}") {
            return Err(invalid("options", "`modes` needs the files"));
        }
        let given = settings
            .modes()
            .map(|json| serde_json::from_slice::<BTreeMap<String, Mode>>(json.as_bytes()));
        let mut modes = MemoryTree::new();
        for (path, mode) in given
            .transpose()
            .map_err(|error| invalid("options: modes", error))?
            .unwrap_or_default()
        {
            modes.insert_with_mode(path, [], mode);
        }
        Ok(Self { library, modes })
    }
}
