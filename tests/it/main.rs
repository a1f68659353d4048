//! The integration tests, as one program so that they link once. Those for Unix alone need its programs, signals or modes.

mod accounting;
#[cfg(unix)]
mod apply_patch;
mod ast;
#[cfg(unix)]
mod batch;
#[cfg(unix)]
mod bounds;
#[cfg(unix)]
mod commands;
#[cfg(unix)]
mod converting;
mod damage;
mod data_sets;
#[cfg(unix)]
mod docs;
mod doubts;
mod fast_path;
#[cfg(unix)]
mod fuzz_command;
mod hook;
#[cfg(unix)]
mod hook_sessions;
mod invariants;
#[cfg(unix)]
mod layers;
#[cfg(unix)]
mod linting;
mod logs;
mod merging;
mod options;
#[cfg(unix)]
mod other_tools;
mod placing;
#[cfg(unix)]
mod privacy;
mod properties;
#[cfg(unix)]
mod propose;
mod reading;
mod repairing;
mod replacing;
#[cfg(unix)]
mod replay;
mod results;
#[cfg(unix)]
mod sessions;
#[cfg(unix)]
mod sharing;
mod support;
mod workspace;
#[cfg(unix)]
mod writing;
