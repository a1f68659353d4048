//! Testing parsers and appliers, this one and others: generated cases, trials, shrinking and workloads.

#[cfg(feature = "cli")]
mod answers;
#[cfg(feature = "cli")]
mod bug_report;
#[cfg(feature = "cli")]
pub(crate) mod commands;
#[cfg(feature = "cli")]
pub(crate) mod compare;
#[cfg(feature = "cli")]
mod findings;
#[cfg(feature = "arbitrary")]
pub mod generate;
#[cfg(feature = "cli")]
pub(crate) mod history;
pub mod internals;
#[cfg(feature = "cli")]
pub(crate) mod layout;
#[cfg(feature = "cli")]
mod numstat;
#[cfg(feature = "cli")]
pub(crate) mod race;
pub(crate) mod random;
#[cfg(feature = "cli")]
pub(crate) mod sample;
#[cfg(feature = "cli")]
pub(crate) mod trial;
#[cfg(feature = "cli")]
pub(crate) mod worker;
pub mod workload;
