//! Parse, lint, convert and apply the patches that language models write.
//!
//! The promise: **an edit lands where its author meant it, or nothing changes and the message says how to fix
//! the patch.**
//!
//! [`parse`] finds the edits in a reply, in any [`Format`], and reads them into one [`Patch`].
//! [`plan`] works out every file's new content against a [`Tree`], without writing. Applying, previewing,
//! [`convert`] and [`lint`] all read that same [`Plan`], so a limit is judged on exactly what would be applied.
//!
//! ```
//! use hunkit::{MemoryTree, Options};
//!
//! let reply = "*** Begin Patch\n*** Update File: oven.py\n@@ def grill\n-    return 180\n+    return 240\n*** End Patch\n";
//! let mut files = MemoryTree::from_iter([("oven.py", "def warm():\n    return 180\ndef grill():\n    return 180\n")]);
//!
//! let options = Options::default();
//! let patch = hunkit::parse(reply.as_bytes(), &options);
//! match hunkit::plan(&patch, &files, &options) {
//!     Ok(plan) => files.write(&plan)?,
//!     Err(refusal) => println!("send this back to the model: {refusal}"),
//! }
//! assert!(files.get("oven.py").unwrap().ends_with(b"180\ndef grill():\n    return 240\n"));
//! # Ok::<(), hunkit::Refusal>(())
//! ```
//!
//! Use a [`DiskTree`] for a folder, and [`Repositories`] for a git commit. [`Options::repair`] corrects small
//! mistakes that would otherwise be refused. The default feature `cli` builds the command; `arbitrary` adds
//! `generate`, well-formed random cases for fuzzers.

// pest's generated code names it.
extern crate alloc;

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Guide;

mod agent;
mod api;
mod check;
#[cfg(feature = "syntax")]
mod child;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod convert;
mod damage;
mod formats;
mod logs;
mod outline;
mod patch;
mod pipeline;
mod place;
mod plan;
mod reply;
mod report;
mod testing;
mod text;
mod tree;

pub use agent::{Provider, Workspace};
#[cfg(not(target_family = "wasm"))]
pub use api::Writer;
pub use api::{
    Base, Options, OptionsError, Store, Stream, apply, apply_diff, calls, compare, convert, diff,
    fix, lint, parse, plan, series, stat,
};
pub use check::policy::{Part, Policy, PolicyError, Selection};
#[cfg(feature = "syntax")]
pub use check::syntax::Checker;
pub use convert::Rewrite;
pub use logs::{CallOutcome, LoggedCall};
pub use patch::{
    Dialect, FilePatch, Hunk, HunkKind, Line, LineKind, Lines, Mode, Patch, StatedRanges,
};
pub use pipeline::compare::Comparison;
pub use plan::{Change, Plan};
pub use report::{
    Code, Diagnostic, Difference, Effect, Evidence, FileStat, Format, Nearest, Operation,
    Placement, Refusal, Repair, RepairKind, Report, Severity, Symbol, SymbolChange, Totals,
    UnknownName,
};
#[cfg(feature = "arbitrary")]
pub use testing::generate;
#[doc(hidden)]
pub use testing::internals;
pub use text::Ending;
pub use text::encoding::Encoding;
pub use text::limits::Limits;
#[cfg(not(target_family = "wasm"))]
pub use tree::{DiskTree, GitTree, Repositories};
pub use tree::{File, Kind, Layered, MemoryTree, Tree};
