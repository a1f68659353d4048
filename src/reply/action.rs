//! What a shell command does to a file, other than to patch it. A reply, a log and the hook each decide on every kind.

use crate::text::shown;
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Target {
    /// A file or a folder.
    Path(Vec<u8>),
    /// Whatever fits this pattern, as in `rm *.pyc`. A variable stands as `*`.
    Glob(Vec<u8>),
    /// Only running the script would tell, as in `rm "$STALE"`.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Effect {
    Write(Vec<u8>),
    Append(Vec<u8>),
    Remove,
    MoveTo(Target),
    CopyTo(Target),
    /// git puts back the version that it holds.
    Revert,
    /// git acts on the whole work tree that holds the target.
    Git(Git),
    /// The target is a script, and is run. What that writes shows only in its text.
    Run {
        folder: Target,
    },
    /// Only running the command would tell, as with `sed -i`.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Git {
    /// `add` or `commit`. It changes what git would put back, and no file.
    Record,
    /// Another branch is checked out. Changes that are not committed stay.
    Switch,
    /// `reset --hard`.
    Reset,
    Stash {
        takes_new_files: bool,
    },
    Unstash,
}

#[derive(Clone, Debug)]
pub(crate) struct Action {
    pub target: Target,
    pub effect: Effect,
    /// Whether the command is sure to run, and once.
    pub is_certain: bool,
    /// Its first words, for a message.
    pub command: String,
}

impl Target {
    /// The path, or the pattern.
    pub fn text(&self) -> Option<&[u8]> {
        match self {
            Target::Path(text) | Target::Glob(text) => Some(text),
            Target::Unknown => None,
        }
    }

    /// What a command prints for later reading is no part of the project.
    pub fn is_log_file(&self) -> bool {
        self.text().is_some_and(|text| text.ends_with(b".log"))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.text() {
            Some(text) => write!(out, "`{}`", shown(text)),
            None => out.write_str("files that only running it would name"),
        }
    }
}

impl Action {
    /// What is different afterwards. The source of a copy is not.
    pub fn changed(&self) -> Vec<&Target> {
        match &self.effect {
            Effect::Git(Git::Record | Git::Switch) | Effect::Run { .. } => Vec::new(),
            Effect::Git(Git::Reset | Git::Stash { .. } | Git::Unstash) => vec![&Target::Unknown],
            Effect::CopyTo(destination) => vec![destination],
            Effect::MoveTo(destination) => vec![&self.target, destination],
            Effect::Write(_)
            | Effect::Append(_)
            | Effect::Remove
            | Effect::Revert
            | Effect::Unknown => vec![&self.target],
        }
    }
}
