//! The WebAssembly half of the npm package. It only carries values across; `src/` shapes the API.
//!
//! A function that can refuse returns an array: the report, and then its results if there are any.

mod files;
mod options;
mod text;
mod workspace;

use files::{Files, Source};
use hunkit::internals::Job;
use hunkit::{Mode, Patch, Refusal, Report, Rewrite, Tree};
use js_sys::{Array, JSON, JsString, TypeError, Uint8Array};
use options::{Options, Settings, named};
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
    job: Job,
    reply: &JsValue,
    source: Option<Source>,
    options: Option<Settings>,
    work: impl FnOnce(&Patch<'_>, Option<&dyn Tree>, &hunkit::Options) -> Returned,
) -> Returned {
    let Options { library, modes } = Options::of(options, job, source.is_some())?;
    let files = source.map(|source| Files::new(source, modes));
    let tree = files.as_ref().map(|files| files as &dyn Tree);
    work(
        &hunkit::parse(&text::bytes(reply), &library),
        tree,
        &library,
    )
}

#[wasm_bindgen]
pub fn parse(reply: &JsValue, options: Option<Settings>) -> Returned {
    with_patch(Job::Parse, reply, None, options, |patch, _, _| to_js(patch))
}

#[wasm_bindgen]
pub fn stat(reply: &JsValue, files: Option<Source>, options: Option<Settings>) -> Returned {
    with_patch(Job::Count, reply, files, options, |patch, tree, options| {
        report(&hunkit::stat(patch, tree, options))
    })
}

#[wasm_bindgen]
pub fn lint(reply: &JsValue, files: Option<Source>, options: Option<Settings>) -> Returned {
    with_patch(Job::Plan, reply, files, options, |patch, tree, options| {
        report(&hunkit::lint(patch, tree, options))
    })
}

#[wasm_bindgen]
pub fn fix(reply: &JsValue, files: Option<Source>, options: Option<Settings>) -> Returned {
    with_patch(Job::Fix, reply, files, options, |patch, tree, options| {
        rewritten(hunkit::fix(patch, tree, options))
    })
}

#[wasm_bindgen]
pub fn convert(
    reply: &JsValue,
    to: &str,
    files: Option<Source>,
    options: Option<Settings>,
) -> Returned {
    let to = named("format", to)?;
    with_patch(
        Job::Convert,
        reply,
        files,
        options,
        |patch, tree, options| rewritten(hunkit::convert(patch, tree, to, options)),
    )
}

#[wasm_bindgen]
pub fn diff(old: Source, after: Source, to: &str, options: Option<Settings>) -> Returned {
    let Options { library, modes } = Options::of(options, Job::Diff, true)?;
    let [old, after] = [old, after].map(|source| Files::new(source, modes.clone()));
    rewritten(hunkit::diff(&old, &after, named("format", to)?, &library))
}

#[wasm_bindgen]
pub fn series(log: &JsValue, files: Option<Source>, options: Option<Settings>) -> Returned {
    with_patch(Job::Replay, log, files, options, |patch, tree, options| {
        rewritten(hunkit::series(patch, tree, options))
    })
}

/// Returns `undefined` in the place of a report, and then the calls.
#[wasm_bindgen]
pub fn calls(log: &JsValue, source: Option<Source>, options: Option<Settings>) -> Returned {
    let Options { library, modes } = Options::of(options, Job::Replay, source.is_some())?;
    let files = source.map(|source| Files::new(source, modes));
    let row = |call: hunkit::LoggedCall| {
        Ok(Array::of4(
            &call.id.into(),
            &call.tool.into(),
            &to_js(&call.outcome)?,
            &text::string_or_bytes(&call.diff),
        ))
    };
    match hunkit::calls(
        &text::bytes(log),
        files.as_ref().map(|files| files as _),
        &library,
    ) {
        Ok(calls) => Ok(Array::of2(
            &JsValue::UNDEFINED,
            &calls
                .into_iter()
                .map(row)
                .collect::<Result<Array, JsValue>>()?
                .into(),
        )
        .into()),
        Err(refusal) => refused(&refusal),
    }
}

/// Returns the report, the changes, any modes afterwards, and the undo if it is wanted. Nothing is written.
#[wasm_bindgen]
pub fn apply(
    reply: &JsValue,
    source: Source,
    options: Option<Settings>,
    wants_undo: bool,
) -> Returned {
    let Options { library, modes } = Options::of(options, Job::Plan, true)?;
    let (reply, mut files) = (text::bytes(reply), Files::new(source, modes));
    let plan = match hunkit::plan(&hunkit::parse(&reply, &library), &files, &library) {
        Ok(plan) => plan,
        Err(refusal) => return refused(&refusal),
    };
    let changes = files.changes(&plan).map_err(JsError::from)?;
    let unusual = files.modes.iter().filter(|(.., mode)| *mode != Mode::File);
    let modes: BTreeMap<_, _> = unusual
        .map(|(path, _, mode)| (String::from_utf8_lossy(path), mode))
        .collect();
    let modes = if modes.is_empty() {
        JsValue::UNDEFINED
    } else {
        to_js(&modes)?
    };
    let undo = if wants_undo {
        text::string_or_bytes(&plan.undo())
    } else {
        JsValue::UNDEFINED
    };
    Ok(Array::of4(&report(plan.report())?, &changes, &modes, &undo).into())
}

/// Returns the new text alone, or the array of a refusal. No `input` means that the file is created.
#[wasm_bindgen(js_name = applyDiff)]
pub fn apply_diff(input: &JsValue, diff: &JsValue, dialect: &str) -> Returned {
    let old = input.dyn_ref::<JsString>();
    let bytes = old.map(|old| text::bytes(old));
    if bytes
        .as_ref()
        .is_some_and(|bytes| text::has_lone_surrogate(input, bytes))
    {
        return Err(
            TypeError::new("the input holds a lone surrogate, which UTF-8 cannot express").into(),
        );
    }
    let pieces = hunkit::internals::pieces_after_diff(
        bytes.as_deref().map(text::as_str).transpose()?,
        text::as_str(&text::bytes(diff))?,
        named("dialect", dialect)?,
    );
    match pieces {
        Ok(pieces) => {
            let old = old.cloned().unwrap_or_else(|| "".into());
            text::edited(&old, &bytes.unwrap_or_default(), &pieces.parts())
                .ok_or_else(|| TypeError::new("the result is not UTF-8").into())
        }
        Err(refusal) => refused(&refusal),
    }
}

#[wasm_bindgen]
pub struct Stream(hunkit::Stream);

#[wasm_bindgen]
impl Stream {
    #[wasm_bindgen(constructor)]
    pub fn new(options: Option<Settings>) -> Result<Self, JsValue> {
        let options = Options::of(options, Job::Parse, false)?;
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
