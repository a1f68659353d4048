//! hunkit inside an agent: a workspace that serves file tools, and a hook that guards the agent's own.

mod blobs;
mod bookkeeping;
mod history;
#[cfg(feature = "cli")]
pub(crate) mod hook;
mod ledger;
mod memory;
mod state;
pub(crate) mod tools;
mod view;
mod workspace;

pub use tools::Provider;
pub use workspace::Workspace;
