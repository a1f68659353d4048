//! The integration tests, as one program so that they link once.

#![cfg(unix)]

mod apply_patch;
mod batch;
mod cases;
mod commands;
mod converting;
mod docs;
mod fast_path;
mod fuzz_command;
mod invariants;
mod layers;
mod linting;
mod placing;
mod properties;
mod propose;
mod reading;
mod replay;
mod support;
mod writing;
