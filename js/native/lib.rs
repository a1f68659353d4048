//! The WebAssembly half of the npm package. It only carries values across; `src/` shapes the API.
//!
//! A function that can refuse returns an array: the report, and then its results if there are any.

mod files;
mod options;
mod text;

use files::{Files, Source};
use hunkit::{Mode, Operation, Patch, Plan, Refusal, Report, Rewrite, Tree};
use js_sys::{Array, JSON, Uint8Array};
use options::{Options, named};
use serde::Serialize;
use std::collections::BTreeMap;
use wasm_bindgen::prelude::*;

type Returned = Result<JsValue, JsValue>;

fn to_js(value: &impl Serialize) -> Returned {
    JSON::parse(&serde_json::to_string(value).map_err(JsError::from)?)
}

fn report(report: &Report) -> Returned {
    #[derive(Serialize)]
    struct WithFeedback<'r> {
        #[serde(flatten)]
        report: &'r Report,
        feedback: String,
    }
    let feedback = report.to_string();
    to_js(&WithFeedback { report, feedback })
}

fn refused(refusal: &Refusal) -> Returned {
    Ok(Array::of1(&report(refusal.report())?).into())
}

fn rewritten(rewrite: Result<Rewrite, Refusal>) -> Returned {
    match rewrite {
        Ok(rewrite) => {
            let bytes = Uint8Array::from(&rewrite.text[..]);
            Ok(Array::of2(&report(&rewrite.report)?, &bytes).into())
        }
        Err(refusal) => refused(&refusal),
    }
}

/// Parses the reply, and hands it to `work` with the files, if there are any.
fn with_patch(
    reply: &JsValue,
    source: Option<Source>,
    options: Option<String>,
    work: impl FnOnce(&Patch<'_>, Option<&dyn Tree>, &hunkit::Options) -> Returned,
) -> Returned {
    let Options { library, modes } = Options::from_json(options)?;
    let files = source.as_ref().map(|source| Files::new(source, &modes));
    let tree = files.as_ref().map(|files| files as &dyn Tree);
    work(
        &hunkit::parse(&text::bytes(reply), &library),
        tree,
        &library,
    )
}

#[wasm_bindgen]
pub fn parse(reply: &JsValue, options: Option<String>) -> Returned {
    with_patch(reply, None, options, |patch, _, _| to_js(patch))
}

#[wasm_bindgen]
pub fn stat(reply: &JsValue, files: Option<Source>, options: Option<String>) -> Returned {
    with_patch(reply, files, options, |patch, tree, options| {
        report(&hunkit::stat(patch, tree, options))
    })
}

#[wasm_bindgen]
pub fn lint(reply: &JsValue, files: Option<Source>, options: Option<String>) -> Returned {
    with_patch(reply, files, options, |patch, tree, options| {
        report(&hunkit::lint(patch, tree, options))
    })
}

#[wasm_bindgen]
pub fn fix(reply: &JsValue, files: Option<Source>, options: Option<String>) -> Returned {
    with_patch(reply, files, options, |patch, tree, options| {
        rewritten(hunkit::fix(patch, tree, options))
    })
}

#[wasm_bindgen]
pub fn convert(
    reply: &JsValue,
    to: &str,
    files: Option<Source>,
    options: Option<String>,
) -> Returned {
    let to = named("format", to)?;
    with_patch(reply, files, options, |patch, tree, options| {
        rewritten(hunkit::convert(patch, tree, to, options))
    })
}

#[wasm_bindgen]
pub fn diff(old: &Source, after: &Source, to: &str, options: Option<String>) -> Returned {
    let Options { library, modes } = Options::from_json(options)?;
    let [old, after] = [old, after].map(|source| Files::new(source, &modes));
    rewritten(hunkit::diff(&old, &after, named("format", to)?, &library))
}

/// Plans the reply, and hands the plan to `work` unless it is refused.
fn with_plan(
    reply: &JsValue,
    source: &Source,
    options: Option<String>,
    work: impl FnOnce(&Plan, &Files<'_>, &Options) -> Returned,
) -> Returned {
    let options = Options::from_json(options)?;
    let (reply, files) = (text::bytes(reply), Files::new(source, &options.modes));
    let patch = hunkit::parse(&reply, &options.library);
    match hunkit::plan(&patch, &files, &options.library) {
        Ok(plan) => work(&plan, &files, &options),
        Err(refusal) => refused(&refusal),
    }
}

/// What each changed path holds afterwards. A later entry overrides an earlier one.
fn results(plan: &Plan) -> impl Iterator<Item = (&[u8], Option<(&[u8], Mode)>)> {
    let changes = plan.changes().iter();
    let moves = changes
        .clone()
        .filter(|change| change.operation() == Operation::Move);
    let vacated = moves.filter_map(|change| Some((change.from()?, None)));
    let (written, deleted): (Vec<_>, Vec<_>) = changes
        .map(|change| (change.path(), change.new_content().zip(change.modes().1)))
        .partition(|(_, file)| file.is_some());
    vacated.chain(deleted).chain(written)
}

/// Returns the report, a pair of key and content for each change, and any modes afterwards.
#[wasm_bindgen]
pub fn apply(reply: &JsValue, files: &Source, options: Option<String>) -> Returned {
    with_plan(reply, files, options, |plan, files, options| {
        let given = options.modes.iter().map(|(path, _, mode)| (path, mode));
        let mut modes: BTreeMap<_, _> = given
            .map(|(path, mode)| (String::from_utf8_lossy(path), mode))
            .collect();
        let changes = Array::new();
        for (path, file) in results(plan) {
            let name = String::from_utf8_lossy(path);
            let key = files.key(path).map_err(JsError::from)?.unwrap_or(&name);
            let content = file.map_or(JsValue::NULL, |(bytes, _)| text::string_or_bytes(bytes));
            changes.push(&Array::of2(&key.into(), &content));
            modes.insert(name, file.map_or(Mode::File, |(_, mode)| mode));
        }
        modes.retain(|_, mode| *mode != Mode::File);
        let outcome = Array::of2(&report(plan.report())?, &changes);
        if !modes.is_empty() {
            outcome.push(&to_js(&modes)?);
        }
        Ok(outcome.into())
    })
}

#[wasm_bindgen]
pub fn undo(reply: &JsValue, files: &Source, options: Option<String>) -> Returned {
    with_plan(reply, files, options, |plan, _, _| {
        let undo = text::string_or_bytes(&plan.undo());
        Ok(Array::of2(&report(plan.report())?, &undo).into())
    })
}

/// Returns the new text alone, or the array of a refusal. No `input` means that the file is created.
#[wasm_bindgen(js_name = applyDiff)]
pub fn apply_diff(input: &JsValue, diff: &JsValue, dialect: &str) -> Returned {
    let input = (!input.is_undefined()).then(|| text::bytes(input));
    let applied = hunkit::apply_diff(
        input.as_deref().map(text::as_str).transpose()?,
        text::as_str(&text::bytes(diff))?,
        named("dialect", dialect)?,
    );
    applied.map_or_else(|refusal| refused(&refusal), |text| Ok(text.into()))
}

#[wasm_bindgen]
pub struct Stream(hunkit::Stream);

#[wasm_bindgen]
impl Stream {
    #[wasm_bindgen(constructor)]
    pub fn new(options: Option<String>) -> Result<Self, JsValue> {
        let options = Options::from_json(options)?;
        Ok(Self(hunkit::Stream::new(options.library)))
    }

    pub fn push(&mut self, chunk: &JsValue) {
        self.0.push(&text::bytes(chunk));
    }

    pub fn files(&self) -> Returned {
        to_js(&self.0.files())
    }

    pub fn finish(self) -> Returned {
        to_js(&self.0.finish())
    }
}
