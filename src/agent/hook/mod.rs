//! A guard for an agent's own tools: it judges a call before it runs, and what really changed once it has.

mod before;
mod git;
mod session;
mod snapshot;

pub(crate) use before::judge;
pub(crate) use session::{Session, forget_old_sessions, roots_of};
