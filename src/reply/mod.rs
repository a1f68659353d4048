//! Where the edits are in a reply: only what its author asked to have applied.
//!
//! ```text
//! decode ──> text/ or json/ ──> transcript ──> calls/ ──> select
//! ```
//!
//! Everything that looks like an edit ends as one `Finding`, and `select` accounts for each.

pub(crate) mod action;
pub(crate) mod answers;
pub(crate) mod call;
pub(crate) mod calls;
mod decode;
mod echo;
pub(crate) mod finding;
mod json;
pub(crate) mod looks;
pub(crate) mod outcome;
pub(crate) mod pairing;
pub(crate) mod raw;
mod read;
pub(crate) mod scripts;
mod select;
mod settings;
pub(crate) mod shell;
mod text;
pub(crate) mod tools;
pub(crate) mod transcript;
#[cfg(all(feature = "cli", unix))]
pub(crate) mod windows;

pub(crate) use read::{open_calls, read, read_call, wrong_format};
pub(crate) use settings::Settings;
