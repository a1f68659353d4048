//! Judging a planned patch: by the policy, by its content, and by what other tools would make of it.

pub(crate) mod content;
pub(crate) mod dialects;
#[cfg(feature = "syntax")]
pub(crate) mod effect;
pub(crate) mod likeness;
pub(crate) mod policy;
#[cfg(feature = "syntax")]
pub(crate) mod syntax;
