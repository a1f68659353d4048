//! The native module of the npm package, for `applyDiff` and every call that involves a folder. It only carries values across.
//!
//! Its results have the shapes of the WebAssembly module's: an array of the report, and then what else there is.

mod files;

use files::{Files, Missed, Opened};
use hunkit::internals::Job;
use hunkit::{DiskTree, Mode, Operation, Options, Plan, Refusal, Report, Rewrite, Store};
use napi::bindgen_prelude::{Buffer, Uint8Array};
use napi_derive::napi;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fmt::Display;

fn invalid<E: Display>(what: &str) -> impl FnOnce(E) -> napi::Error {
    move |why| napi::Error::new(napi::Status::InvalidArg, format!("bad {what}: {why}"))
}

/// A folder takes the options that files in memory do, so that a program works on both.
fn options(json: &str) -> napi::Result<Options> {
    let options = Options::from_json(json.as_bytes()).map_err(invalid("options"))?;
    if options.checkers.is_empty() {
        Ok(options)
    } else {
        Err(invalid("options")("check: there is no such option"))
    }
}

/// In `json`, `{"$text": n}` and `{"$bytes": n}` stand for one of the `texts`, which need not be UTF-8.
#[napi(object)]
#[derive(Default)]
pub struct Answer {
    pub json: String,
    pub texts: Vec<Buffer>,
    pub missed: Vec<String>,
}

fn report(report: &Report) -> Value {
    let mut value = json!(report);
    value["feedback"] = report.to_string().into();
    value
}

impl Answer {
    fn of(work: impl FnOnce(&mut Self) -> Result<Value, Refusal>) -> Self {
        let mut answer = Self::default();
        answer.json = work(&mut answer)
            .unwrap_or_else(|refusal| json!([report(refusal.report())]))
            .to_string();
        answer
    }

    fn hold(&mut self, kind: &str, bytes: &[u8]) -> Value {
        self.texts.push(bytes.to_vec().into());
        json!({kind: self.texts.len() - 1})
    }

    fn rewritten(&mut self, rewrite: Rewrite) -> Value {
        json!([report(&rewrite.report), self.hold("$bytes", &rewrite.text)])
    }

    fn applied(&mut self, plan: &Plan, mut modes: BTreeMap<String, Mode>) -> Value {
        let moves = plan
            .changes()
            .iter()
            .filter(|change| change.operation() == Operation::Move);
        let vacated = moves.filter_map(|change| Some((change.from()?, None)));
        let mut results: Vec<_> = vacated
            .chain(
                plan.changes()
                    .iter()
                    .map(|change| (change.path(), change.new_content().zip(change.modes().1))),
            )
            .collect();
        // A later entry overrides an earlier one, and a path may be both left and taken.
        results.sort_by_key(|(_, file)| file.is_some());
        let mut changes = Vec::new();
        for (path, file) in results {
            let path = String::from_utf8_lossy(path);
            modes.insert(path.to_string(), file.map_or(Mode::File, |(_, mode)| mode));
            changes.push(json!([
                path,
                file.map(|(content, _)| self.hold("$text", content))
            ]));
        }
        modes.retain(|_, mode| *mode != Mode::File);
        json!([
            report(plan.report()),
            changes,
            modes,
            self.hold("$text", &plan.undo())
        ])
    }
}

#[napi(object)]
pub struct Call {
    pub function: String,
    pub reply: Uint8Array,
    pub files: Option<Files>,
    /// The second tree of `diff`.
    pub after: Option<Files>,
    pub base: Option<Files>,
    pub to: String,
    pub options: String,
    pub modes: String,
}

#[napi(catch_unwind)]
pub fn run(call: Call) -> napi::Result<Answer> {
    let modes: BTreeMap<String, Mode> =
        serde_json::from_str(&call.modes).map_err(invalid("options: modes"))?;
    let missed = Missed::default();
    let open = |files: Option<Files>| files.map(|files| files.open(&modes, &missed)).transpose();
    let (mut files, after) = (open(call.files)?, open(call.after)?);
    let mut options = options(&call.options)?;
    options.base = open(call.base)?.map(Opened::into_base);
    let job = match &*call.function {
        "stat" => Job::Count,
        "fix" => Job::Fix,
        "convert" => Job::Convert,
        "series" | "calls" => Job::Replay,
        "diff" => Job::Diff,
        _ => Job::Plan,
    };
    options
        .fit(job, files.is_some())
        .map_err(invalid("options"))?;
    let (to, patch) = (
        call.to.parse().map_err(invalid("format"))?,
        hunkit::parse(&call.reply, &options),
    );
    let answer = Answer::of(|answer| {
        if let ("apply", Some(Opened::Folder(folder))) = (&*call.function, &mut files) {
            return Ok(answer.applied(
                &folder.change(&|tree| hunkit::plan(&patch, tree, &options))?,
                BTreeMap::new(),
            ));
        }
        let tree = files.as_ref().map(Opened::tree);
        Ok(match (&*call.function, tree, &after) {
            ("apply", Some(tree), _) => {
                answer.applied(&hunkit::plan(&patch, tree, &options)?, modes)
            }
            ("diff", Some(tree), Some(after)) => {
                answer.rewritten(hunkit::diff(tree, after.tree(), to, &options)?)
            }
            ("stat", ..) => report(&hunkit::stat(&patch, tree, &options)),
            ("fix", ..) => answer.rewritten(hunkit::fix(&patch, tree, &options)?),
            ("convert", ..) => answer.rewritten(hunkit::convert(&patch, tree, to, &options)?),
            ("series", ..) => answer.rewritten(hunkit::series(&patch, tree, &options)?),
            ("calls", ..) => {
                let rows = hunkit::calls(&call.reply, tree, &options)?.into_iter();
                json!([
                    null,
                    rows.map(|row| json!([
                        row.id,
                        row.tool,
                        row.outcome,
                        answer.hold("$text", &row.diff)
                    ]))
                    .collect::<Value>()
                ])
            }
            _ => report(&hunkit::lint(&patch, tree, &options)),
        })
    });
    Ok(Answer {
        missed: missed.paths(),
        ..answer
    })
}

#[napi]
pub struct Workspace(hunkit::Workspace<DiskTree>);

#[napi]
impl Workspace {
    #[napi(constructor, catch_unwind)]
    pub fn new(
        folder: String,
        options: String,
        repair: Option<bool>,
        state: Option<String>,
    ) -> napi::Result<Self> {
        let mut options = self::options(&options)?;
        options.fit(Job::Serve, true).map_err(invalid("options"))?;
        options.repair = repair.unwrap_or(options.dialect == hunkit::Dialect::Safe);
        let files = DiskTree::open(folder).map_err(invalid("folder"))?;
        Ok(Self(match state {
            Some(state) => {
                hunkit::Workspace::with_state(files, options, state).map_err(invalid("state"))?
            }
            None => hunkit::Workspace::new(files, options),
        }))
    }

    #[napi(catch_unwind)]
    pub fn tools(&self, provider: String) -> napi::Result<Answer> {
        let provider = provider.parse().map_err(invalid("provider"))?;
        Ok(Answer::of(|_| Ok(self.0.tools(provider).into())))
    }

    #[napi(catch_unwind)]
    pub fn handle(&mut self, response: Uint8Array) -> Answer {
        Answer::of(|_| Ok(json!([null, self.0.handle(&response)?])))
    }

    #[napi(catch_unwind)]
    pub fn apply(&mut self, reply: Uint8Array) -> Answer {
        Answer::of(|_| Ok(json!([report(self.0.apply(&reply)?.report())])))
    }

    #[napi(catch_unwind)]
    pub fn undo(&mut self, path: Option<String>) -> Answer {
        let undone = match path {
            Some(path) => self.0.undo_file(path),
            None => self.0.undo(),
        };
        Answer::of(|_| Ok(json!([report(undone?.report())])))
    }

    #[napi(catch_unwind)]
    pub fn diff(&self) -> Answer {
        Answer::of(|answer| Ok(json!([null, answer.hold("$text", &self.0.diff()?)])))
    }
}

/// The new text. `None` leaves the call to WebAssembly, which says what is wrong with it.
#[napi(catch_unwind)]
pub fn apply_diff(text: Option<String>, diff: String, dialect: String) -> Option<String> {
    hunkit::apply_diff(text.as_deref(), &diff, dialect.parse().ok()?).ok()
}
