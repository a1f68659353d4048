//! Options by name, which is how Python and JavaScript give them.

use super::Options;
use crate::check::policy::{Policy, PolicyError, PolicyFile, Selection};
use crate::text::printable;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::fmt::Display;
use std::str::FromStr;

/// Why options could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OptionsError {
    /// There is no option of this name, or its value is of the wrong type.
    #[error("{0}")]
    Shape(String),
    /// The value is of the right type, but has no meaning.
    #[error("{0}")]
    Value(String),
}

type Checked<T = ()> = Result<T, OptionsError>;

fn bad(why: impl Display) -> OptionsError {
    OptionsError::Value(why.to_string())
}

fn typed<T: DeserializeOwned>(value: Value) -> Checked<T> {
    serde_json::from_value(value).map_err(|error| OptionsError::Shape(error.to_string()))
}

fn named<T: FromStr<Err: Display>>(value: Value) -> Checked<T> {
    typed::<String>(value)?.parse().map_err(bad)
}

fn optional<T>(value: Value, read: fn(Value) -> Checked<T>) -> Checked<Option<T>> {
    (!value.is_null()).then(|| read(value)).transpose()
}

fn list<T>(value: Value, read: fn(Value) -> Checked<T>) -> Checked<Vec<T>> {
    typed::<Vec<Value>>(value)?.into_iter().map(read).collect()
}

/// A `usize` may have 32 bits.
fn size(value: Value) -> Checked<usize> {
    Ok(typed::<u64>(value)?.try_into().unwrap_or(usize::MAX))
}

fn code(value: Value) -> Checked<crate::report::Code> {
    serde_json::from_value(value).map_err(bad)
}

fn policy(value: Value) -> Checked<Policy> {
    let file: PolicyFile = serde_json::from_value(Value::Object(typed(value)?)).map_err(bad)?;
    Policy::default().with(&file).map_err(bad)
}

impl Options {
    /// Reads a JSON object of options. Most keys are the names of the fields. `error` is [`raise`](Self::raise),
    /// `limits` is a policy as in a policy file, `include` and `exclude` are lists of globs, `check` is a list of
    /// `GLOB=COMMAND`, and the sizes are `max_patch_bytes` and the like. `check` names programs to run, so the JSON
    /// must be your own.
    ///
    /// ```
    /// let options = hunkit::Options::from_json(br#"{"repair": true, "limits": {"max_lines_changed": 30}}"#)?;
    /// assert_eq!((options.repair, options.policy.max_lines_changed), (true, Some(30)));
    /// # Ok::<(), hunkit::OptionsError>(())
    /// ```
    pub fn from_json(json: &[u8]) -> Result<Self, OptionsError> {
        let given: Map<String, Value> =
            serde_json::from_slice(json).map_err(|error| OptionsError::Shape(error.to_string()))?;
        let (mut options, mut given) = (Self::default(), Vec::from_iter(given));
        // The first glob to match decides, and what is excluded is to stay out.
        given.sort_by_key(|(name, _)| name == "include");
        for (name, value) in given {
            let about = |why: String| printable(format!("{name}: {why}").as_bytes()).into();
            set(&mut options, &name, value).map_err(|error| match error {
                OptionsError::Shape(why) => OptionsError::Shape(about(why)),
                OptionsError::Value(why) => OptionsError::Value(about(why)),
            })?;
        }
        options.conflict().map_or(Ok(options), |why| Err(bad(why)))
    }

    fn select(
        &mut self,
        globs: Value,
        add: fn(Selection, &str) -> Result<Selection, PolicyError>,
    ) -> Checked {
        for glob in typed::<Vec<String>>(globs)? {
            self.selection = add(std::mem::take(&mut self.selection), &glob).map_err(bad)?;
        }
        Ok(())
    }

    #[cfg(feature = "syntax")]
    fn set_checkers(&mut self, value: Value) -> Checked {
        list(value, named).map(|checkers| self.checkers = checkers)
    }

    #[cfg(not(feature = "syntax"))]
    fn set_checkers(&mut self, _: Value) -> Checked {
        Err(no_such_option())
    }
}

fn no_such_option() -> OptionsError {
    OptionsError::Shape("there is no such option".into())
}

/// A row has an option's meaning, its name, its type in TypeScript, and how it is set. With no type, JavaScript lacks it.
macro_rules! declare {
    (|$options:ident, $value:ident| $(#[doc = $meaning:literal] $name:ident: $typescript:literal => $set:expr;)*) => {
        fn set($options: &mut Options, name: &str, $value: Value) -> Checked {
            match name {
                $(stringify!($name) => $set,)*
                _ => return Err(no_such_option()),
            }
            Ok(())
        }

        #[cfg(test)]
        const DECLARED: &[[&str; 3]] = &[$([stringify!($name), $typescript, $meaning]),*];
    };
}

declare! {
    |options, value|
    /// The only format to accept. Default: any.
    format: "Format | null" => options.format = optional(value, named)?;
    /// The rules for V4A and operations. Default: `safe`.
    dialect: "Dialect" => options.dialect = named(value)?;
    /// Leading folders to strip from a unified diff's paths. Default: one if they have prefixes.
    strip: "number | null" => options.strip = typed(value)?;
    /// Read the patch that undoes the given one.
    reverse: "boolean" => options.reverse = typed(value)?;
    /// Take only the last patch of a reply, or the last assistant turn of a conversation.
    last: "boolean" => options.last = typed(value)?;
    /// The input is an agent's log: raise no doubt about an edit that its tool made.
    log: "boolean" => options.log = typed(value)?;
    /// Leave out the calls of a conversation that have a result already.
    only_unanswered: "boolean" => options.only_unanswered = typed(value)?;
    /// Take empty input for a patch that changes nothing.
    allow_empty: "boolean" => options.allow_empty = typed(value)?;
    /// The names of your own edit tools.
    edit_tools: "readonly string[]" => options.edit_tools = typed(value)?;
    /// Correct a mistake where the file shows what was meant.
    repair: "boolean" => options.repair = typed(value)?;
    /// The encoding of files that are not Unicode.
    encoding: "" => options.encoding = optional(value, named)?;
    /// Map absolute paths below this folder into the root.
    virtual_root: "string | null" => options.virtual_root = typed(value)?;
    /// Let an add or a move replace a file that has content.
    overwrite: "boolean" => options.overwrite = typed(value)?;
    /// Trust line numbers for insertions that have no context.
    unidiff_zero: "boolean" => options.unidiff_zero = typed(value)?;
    /// False spares `lint` the parsing of files, and so syntax warnings, `effect` and `symbols`.
    syntax: "boolean" => options.syntax = typed(value)?;
    /// Treat warnings as errors.
    strict: "boolean" => options.strict = typed(value)?;
    /// The codes of doubts to accept, and of warnings and notes to leave out.
    ignore: "readonly string[]" => options.ignore = list(value, code)?;
    /// The codes of warnings and notes to treat as errors.
    error: "readonly string[]" => options.raise = list(value, code)?;
    /// What a patch may change.
    limits: "Limits" => options.policy = optional(value, policy)?.unwrap_or_default();
    /// Programs that judge a result.
    check: "" => options.set_checkers(value)?;
    /// Lines of context in written patches. Default: 3.
    context: "number" => options.context = size(value)?;
    /// Leave out what the target format cannot say, with a warning, rather than fail.
    lossy: "boolean" => options.lossy = typed(value)?;
    /// In `fix`, also make guesses that may change the meaning.
    unsafe_fixes: "boolean" => options.unsafe_fixes = typed(value)?;
    /// The most bytes of a reply.
    max_patch_bytes: "number" => options.limits.patch_bytes = size(value)?;
    /// The most bytes of one file.
    max_file_bytes: "number" => options.limits.file_bytes = size(value)?;
    /// The most bytes that binary patches unpack to.
    max_binary_bytes: "number" => options.limits.binary_bytes = size(value)?;
    /// The most bytes of all files together, before and after.
    max_plan_bytes: "number" => options.limits.plan_bytes = size(value)?;
    /// How deep JSON may nest.
    max_json_depth: "number" => options.limits.json_depth = size(value)?;
    /// Take only the files that match one of these globs.
    include: "readonly string[]" => options.select(value, Selection::include)?;
    /// Leave out the files that match one of these, even if they are included.
    exclude: "readonly string[]" => options.select(value, Selection::exclude)?;
    /// Take only the tests of a patch, or only the rest.
    only: r#""tests" | "source""# => options.selection = optional(value, named)?.into_iter().fold(options.selection.clone(), Selection::only);
}

/// `UPDATE_SNAPSHOTS=1 cargo test --lib typescript` writes the file anew.
#[test]
fn typescript_has_the_declared_options() {
    let mut text = String::from(
        "// Generated from src/api/named.rs.\n\nimport type { Dialect, Format, Limits } from \"./inputs.js\";\n\nexport interface NamedOptions {\n",
    );
    for [name, typescript, meaning] in DECLARED
        .iter()
        .filter(|[_, typescript, _]| !typescript.is_empty())
    {
        let mut words = name.split('_');
        let first = words.next().unwrap().to_owned();
        let name = words.fold(first, |name, word| {
            name + &word[..1].to_uppercase() + &word[1..]
        });
        text += &format!("  /**{meaning} */\n  {name}?: {typescript};\n");
    }
    text += "}\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/js/src/types/options.ts");
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(path, &text).unwrap();
    }
    assert_eq!(
        std::fs::read_to_string(path).unwrap().replace('\r', ""),
        text
    );
}
