//! The library's workspace. Each method is given a fresh source for the same files.

use crate::files::{Files, Source};
use crate::options::{Options, Settings, named};
use crate::{Returned, refused, report, text, to_js};
use hunkit::{Plan, Refusal};
use js_sys::Array;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Workspace(hunkit::Workspace<Files>);

fn reported(planned: Result<Plan, Refusal>) -> Returned {
    planned.map_or_else(
        |refusal| refused(&refusal),
        |plan| Ok(Array::of1(&report(plan.report())?).into()),
    )
}

/// A result that has no report of its own stands behind an `undefined`.
fn alone(result: Result<Returned, Refusal>) -> Returned {
    result.map_or_else(
        |refusal| refused(&refusal),
        |value| Ok(Array::of2(&JsValue::UNDEFINED, &value?).into()),
    )
}

impl Workspace {
    fn on(&mut self, source: Source) -> &mut hunkit::Workspace<Files> {
        self.0.files_mut().read_from(source);
        &mut self.0
    }
}

#[wasm_bindgen]
impl Workspace {
    #[wasm_bindgen(constructor)]
    pub fn new(
        source: Source,
        repair: Option<bool>,
        settings: Option<Settings>,
    ) -> Result<Self, JsValue> {
        let Options { mut library, modes } =
            Options::of(settings, hunkit::internals::Job::Serve, true)?;
        library.repair = repair.unwrap_or(library.dialect == hunkit::Dialect::Safe);
        Ok(Self(hunkit::Workspace::new(
            Files::new(source, modes),
            library,
        )))
    }

    pub fn tools(&self, provider: &str) -> Returned {
        to_js(&self.0.tools(named("provider", provider)?))
    }

    pub fn handle(&mut self, source: Source, response: &JsValue) -> Returned {
        alone(
            self.on(source)
                .handle(&text::bytes(response))
                .map(|answers| to_js(&answers)),
        )
    }

    pub fn apply(&mut self, source: Source, reply: &JsValue) -> Returned {
        reported(self.on(source).apply(&text::bytes(reply)))
    }

    pub fn undo(&mut self, source: Source, path: Option<String>) -> Returned {
        let workspace = self.on(source);
        reported(match path {
            Some(path) => workspace.undo_file(path),
            None => workspace.undo(),
        })
    }

    pub fn diff(&mut self, source: Source) -> Returned {
        alone(
            self.on(source)
                .diff()
                .map(|diff| Ok(text::string_or_bytes(&diff))),
        )
    }
}
