//! Options by name, which is how Python and JavaScript give them.

use super::Options;
use crate::check::policy::{Policy, PolicyFile};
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
            options.set(&name, value).map_err(|error| match error {
                OptionsError::Shape(why) => OptionsError::Shape(about(why)),
                OptionsError::Value(why) => OptionsError::Value(about(why)),
            })?;
        }
        options.conflict().map_or(Ok(options), |why| Err(bad(why)))
    }

    fn set(&mut self, name: &str, value: Value) -> Checked {
        match name {
            "format" => self.format = optional(value, named)?,
            "dialect" => self.dialect = named(value)?,
            "strip" => self.strip = typed(value)?,
            "reverse" => self.reverse = typed(value)?,
            "last" => self.last = typed(value)?,
            "log" => self.log = typed(value)?,
            "only_unanswered" => self.only_unanswered = typed(value)?,
            "allow_empty" => self.allow_empty = typed(value)?,
            "edit_tools" => self.edit_tools = typed(value)?,
            "repair" => self.repair = typed(value)?,
            "encoding" => self.encoding = optional(value, named)?,
            "virtual_root" => self.virtual_root = typed(value)?,
            "overwrite" => self.overwrite = typed(value)?,
            "unidiff_zero" => self.unidiff_zero = typed(value)?,
            "syntax" => self.syntax = typed(value)?,
            "strict" => self.strict = typed(value)?,
            "ignore" => self.ignore = list(value, code)?,
            "error" => self.raise = list(value, code)?,
            "limits" => self.policy = optional(value, policy)?.unwrap_or_default(),
            #[cfg(feature = "syntax")]
            "check" => self.checkers = list(value, named)?,
            "include" | "exclude" => {
                for glob in typed::<Vec<String>>(value)? {
                    let earlier = std::mem::take(&mut self.selection);
                    self.selection = if name == "include" {
                        earlier.include(&glob)
                    } else {
                        earlier.exclude(&glob)
                    }
                    .map_err(bad)?;
                }
            }
            "only" => {
                self.selection = optional(value, named)?.into_iter().fold(
                    std::mem::take(&mut self.selection),
                    crate::check::policy::Selection::only,
                )
            }
            "context" => self.context = size(value)?,
            "lossy" => self.lossy = typed(value)?,
            "unsafe_fixes" => self.unsafe_fixes = typed(value)?,
            "max_patch_bytes" => self.limits.patch_bytes = size(value)?,
            "max_file_bytes" => self.limits.file_bytes = size(value)?,
            "max_binary_bytes" => self.limits.binary_bytes = size(value)?,
            "max_plan_bytes" => self.limits.plan_bytes = size(value)?,
            "max_json_depth" => self.limits.json_depth = size(value)?,
            _ => return Err(OptionsError::Shape("there is no such option".into())),
        }
        Ok(())
    }
}
