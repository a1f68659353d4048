//! Parse, lint, convert and apply the patches that language models write.
//!
//! The promise: **an edit lands where its author meant it, or nothing changes and the message says how to fix
//! the patch.**
//!
//! [`parse`] finds a V4A envelope, a unified diff or JSON operations in a reply and reads it into one [`Patch`].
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
//! Use a [`DiskTree`] for a folder. The default feature `cli` builds the command; `arbitrary` adds
//! `generate`, well-formed random cases for fuzzers.

// pest's generated code names it.
extern crate alloc;

mod apply_diff;
mod ast;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod content;
mod convert;
mod count;
mod diagnostic;
mod disk;
mod extract;
#[cfg(feature = "arbitrary")]
pub mod generate;
mod hunk_header;
#[doc(hidden)]
pub mod internals;
mod limits;
mod lint;
mod locate;
mod ops;
mod options;
mod parse;
mod path;
mod plan;
mod policy;
mod random;
mod report;
mod scan;
mod shortcuts;
mod stream;
#[cfg(all(feature = "cli", unix))]
mod sweep;
mod text;
mod tree;
mod unified;
mod v4a;
mod wrapper;

pub use apply_diff::apply_diff;
pub use ast::{
    Dialect, FilePatch, Format, Hunk, Line, LineKind, Lines, Mode, Operation, Patch, StatedRanges, UnknownName,
};
pub use convert::{Rewrite, convert, diff};
pub use count::{FileStat, Placement, Totals};
pub use diagnostic::{Code, Diagnostic, Difference, Nearest, Severity};
pub use limits::Limits;
pub use lint::{fix, lint};
pub use options::Options;
pub use parse::parse;
pub use plan::{Change, Plan, plan, stat};
pub use policy::{Policy, PolicyError};
pub use report::{Refusal, Report};
pub use stream::Stream;
pub use text::Ending;
pub use tree::{DiskTree, MemoryTree, Tree};
