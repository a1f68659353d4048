//! Places hunks in a file and makes the new content, or says where they nearly fit.
//!
//! ```text
//! hunk ── choose ──┬─ Match ────────────> splice
//!                  └─ Miss ── repair ───> splice, or explain
//! ```
//!
//! | Folder | Job |
//! |---|---|
//! | `index` | Finds lines in a file. It knows nothing of hunks. |
//! | `scope` | Tells which lines an anchor or a heading covers. |
//! | `choose` | Picks the match that the author meant. |
//! | `applied` | Tells whether the hunk was applied before. |
//! | `repair` | Places a hunk that has a mistake, where the file shows its meaning. |
//! | `replace` | Runs blocks and string replacements, each on the result of the last. |
//! | `explain` | Puts misses and doubts into words. |

mod applied;
mod choose;
mod earlier;
mod explain;
mod hunks;
mod index;
mod outcome;
mod repair;
mod replace;
mod rules;
mod scope;
mod section;
mod shape;
mod splice;
mod task;

pub(crate) use hunks::apply;
pub(crate) use index::{Finder, Level};
pub(crate) use replace::{changed_lines, overwritten};
pub(crate) use rules::Rules;
pub(crate) use section::{apply_section, hint_at_repair, restate};
pub(crate) use splice::new_file;
pub(crate) use task::{Matcher, Settings};
