//! The settings that every entry point takes.

use crate::check::policy::{Policy, Selection};
use crate::patch::Dialect;
use crate::report::{Code, Format, Grading};
use crate::text::encoding::Encoding;
use crate::text::limits::Limits;
use crate::tree::Tree;
use crate::{convert, pipeline, plan, reply};
use std::sync::Arc;

/// An older version of the files. One that it lacks is taken to be as it is today.
#[derive(Clone)]
pub struct Base(Arc<dyn Tree + Send + Sync>);

impl Base {
    /// Any tree will do: a folder, a commit, or only the files that a model was shown.
    pub fn new(tree: impl Tree + Send + Sync + 'static) -> Self {
        Self(Arc::new(tree))
    }
}

// hunkit only reads the tree, and `Options` must be usable inside `catch_unwind`.
impl std::panic::UnwindSafe for Base {}
impl std::panic::RefUnwindSafe for Base {}

impl std::fmt::Debug for Base {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("Base")
    }
}

/// Settings for parsing, planning, linting and converting. Start from the default and set fields.
///
/// Each field says when it is read:
///
/// | When | By |
/// |---|---|
/// | Parsing | [`parse`](crate::parse) and [`Stream`](crate::Stream). The patch keeps the effect. |
/// | Planning | [`plan`](crate::plan), [`stat`](crate::stat), [`lint`](crate::lint), [`fix`](crate::fix), [`convert`](crate::convert) and [`compare`](crate::compare). |
/// | Writing a patch | `fix`, `convert` and [`diff`](crate::diff). |
///
/// [`apply`](crate::apply) and a [`Workspace`](crate::Workspace) parse and plan. [`calls`](crate::calls) and
/// [`series`](crate::series) do all three.
///
/// No option is ignored. A function refuses one that it cannot honour, with `invalid_option`: `lossy` in `plan`, say, or
/// `reverse` for a patch that was parsed without it. `parse` leaves that to the function which gets its patch.
///
/// ```
/// let mut options = hunkit::Options::default();
/// options.dialect = hunkit::Dialect::Codex;
/// options.policy.max_lines_changed = Some(30);
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Parsing: the only format to accept. Default: any.
    pub format: Option<Format>,
    /// Parsing, and writing V4A: the rules for V4A and operations.
    pub dialect: Dialect,
    /// Parsing: how many leading folders to strip from a unified diff's paths. Default: one if there are `a/` and `b/` prefixes.
    pub strip: Option<usize>,
    /// Parsing: give the patch that undoes the given one.
    pub reverse: bool,
    /// Parsing: take only the last patch of a reply, or the last assistant turn of a conversation.
    pub last: bool,
    /// Parsing: leave out the calls of a conversation that have a result already.
    pub only_unanswered: bool,
    /// Parsing and planning: the input is an agent's log, so an edit that its tool made raises no doubt. Without this,
    /// a model could pass its reply off as one. `convert`, `calls` and `series` always take a log so.
    pub log: bool,
    /// Parsing: take empty input for a patch that changes nothing.
    pub allow_empty: bool,
    /// Parsing: the names of your own edit tools. A call to one is read by its fields: a patch, old and new text, or content.
    pub edit_tools: Vec<String>,
    /// Parsing and planning: correct a mistake where the file shows what was meant. Each repair is a warning, `repaired`.
    /// It needs the safe dialect.
    pub repair: bool,
    /// Planning: the files as the patch's author saw them. The patch is placed there, and merged into today's files.
    pub base: Option<Base>,
    /// Planning: the encoding of the files that have no BOM. Default: bytes are matched as they are.
    pub encoding: Option<Encoding>,
    /// Planning: absolute paths below this folder, such as `/mnt/data`, map into the root.
    pub virtual_root: Option<String>,
    /// Planning: let an add or a move replace a file that has content.
    pub overwrite: bool,
    /// Planning: trust a unified diff's line numbers for insertions that have no context.
    pub unidiff_zero: bool,
    /// Planning and writing: treat every warning as an error.
    pub strict: bool,
    /// Planning and writing: doubts to accept, and warnings and notes to leave out. No other error can be ignored.
    pub ignore: Vec<Code>,
    /// Planning and writing: warnings and notes to treat as errors.
    pub raise: Vec<Code>,
    /// Planning: what a patch may change.
    pub policy: Policy,
    /// Planning: which files of a patch to keep.
    pub selection: Selection,
    /// Planning, but not `stat`: your own syntax checks, which give `broken_syntax`.
    #[cfg(feature = "syntax")]
    pub checkers: Vec<crate::check::syntax::Checker>,
    /// `lint`: parse the files, to warn of `broken_syntax` and to give `effect` and `symbols`. Default: true. The
    /// doubts hold either way.
    pub syntax: bool,
    /// Always: how large input may be.
    pub limits: Limits,
    /// Writing: lines of context. Default: 3.
    pub context: usize,
    /// Writing: leave out what the target format cannot say, with a warning, rather than fail.
    pub lossy: bool,
    /// `fix`: also make guesses that may change the meaning.
    pub unsafe_fixes: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            format: None,
            dialect: Dialect::Safe,
            strip: None,
            reverse: false,
            virtual_root: None,
            overwrite: false,
            unidiff_zero: false,
            strict: false,
            ignore: Vec::new(),
            raise: Vec::new(),
            policy: Policy::default(),
            selection: Selection::default(),
            limits: Limits::default(),
            syntax: true,
            context: 3,
            lossy: false,
            unsafe_fixes: false,
            edit_tools: Vec::new(),
            last: false,
            log: false,
            only_unanswered: false,
            allow_empty: false,
            #[cfg(feature = "syntax")]
            checkers: Vec::new(),
            base: None,
            encoding: None,
            repair: false,
        }
    }
}

impl Options {
    /// Why these options cannot be used together, if they cannot. Planning with them refuses every V4A patch.
    pub fn conflict(&self) -> Option<&'static str> {
        (self.repair && self.dialect != Dialect::Safe).then_some(plan::REPAIR_NEEDS_SAFE)
    }

    #[inline]
    pub(crate) fn reading(&self) -> reply::Settings<'_> {
        reply::Settings {
            format: self.format,
            dialect: self.dialect,
            strip: self.strip,
            reverse: self.reverse,
            last: self.last,
            only_unanswered: self.only_unanswered,
            allows_empty: self.allow_empty,
            repair: self.repair && !self.ignore.contains(&Code::IgnoredLine),
            edit_tools: &self.edit_tools,
            limits: self.limits.capped(),
            ..reply::Settings::default()
        }
    }

    pub(crate) fn planning(&self) -> plan::Settings<'_> {
        plan::Settings {
            virtual_root: self.virtual_root.as_deref(),
            overwrite: self.overwrite,
            unidiff_zero: self.unidiff_zero,
            repair: self.repair,
            limits: self.limits.capped(),
            is_refused_anyway: false,
            needs_whole_lines: false,
            gate: None,
            base: self.base.as_ref().map(|base| &*base.0 as _),
            encoding: self.encoding,
            skips_outlines: false,
        }
    }

    pub(crate) fn writing(&self) -> convert::Settings<'_> {
        convert::Settings {
            context: self.context,
            lossy: self.lossy,
            ignore: &self.ignore,
            dialect: self.dialect,
            limits: self.limits.capped(),
        }
    }

    pub(crate) fn grading(&self) -> Grading<'_> {
        Grading {
            strict: self.strict,
            allows_doubts: false,
            trusts_logs: self.log,
            ignore: &self.ignore,
            raise: &self.raise,
        }
    }

    #[inline]
    pub(crate) fn settings(&self) -> pipeline::Settings<'_> {
        pipeline::Settings {
            reading: self.reading(),
            planning: self.planning(),
            writing: self.writing(),
            grading: self.grading(),
            policy: &self.policy,
            selection: &self.selection,
            unsafe_fixes: self.unsafe_fixes,
            checks_syntax: false,
            syntax: self.syntax,
            #[cfg(feature = "syntax")]
            checkers: &self.checkers,
        }
    }
}
