//! What reading a reply depends on.

use crate::formats::v4a::Cutting;
use crate::patch::{Dialect, Format, ParsedWith};
use crate::report::{Code, Diagnostic};
use crate::text::limits::Limits;

#[derive(Clone, Copy, Default)]
pub(crate) struct Settings<'s> {
    pub format: Option<Format>,
    pub dialect: Dialect,
    pub strip: Option<usize>,
    pub reverse: bool,
    pub last: bool,
    /// Whether a line that may be context or narration is left for the file to decide.
    pub repair: bool,
    /// The names of the user's own edit tools.
    pub edit_tools: &'s [String],
    /// Whether to leave out the calls that have an answer.
    pub only_unanswered: bool,
    /// Whether the call is known to have succeeded, and so every command behind `&&` to have run.
    pub has_run: bool,
    pub allows_empty: bool,
    pub limits: Limits,
    pub cutting: Cutting,
}

impl Settings<'_> {
    #[inline]
    pub fn parsed_with(&self) -> ParsedWith {
        let Self {
            format,
            dialect,
            strip,
            reverse,
            last,
            only_unanswered,
            allows_empty,
            ..
        } = *self;
        ParsedWith {
            format,
            dialect,
            strip,
            reverse,
            last,
            only_unanswered,
            allows_empty,
            has_edit_tools: !self.edit_tools.is_empty(),
        }
    }
    /// For text that was taken out of other text. Each such step counts against the limit on nesting.
    pub(super) fn nested(&self) -> Result<Self, Box<Diagnostic>> {
        let mut inner = Settings {
            last: false,
            ..*self
        };
        inner.limits.json_depth = self.limits.json_depth.checked_sub(1).ok_or_else(too_deep)?;
        Ok(inner)
    }
}

pub(super) fn too_deep() -> Box<Diagnostic> {
    Diagnostic::new(Code::LimitExceeded, "the JSON is nested past the limit").into()
}
