//! Runs an applier on one case, and judges what it did.

use super::child;
use super::layout::write_files;
use crate::testing::generate::Case;
use crate::tree::{DiskTree, Tree};
use bstr::ByteSlice;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::process::Command;
use std::time::Duration;

/// What Rust programs exit with after a panic.
const PANIC_EXIT: i32 = 101;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Right,
    Refused,
    SilentlyWrong,
    PartialWrite,
    Crash,
    Hang,
}

impl Outcome {
    pub const ALL: [Outcome; 6] = [
        Self::Right,
        Self::Refused,
        Self::SilentlyWrong,
        Self::PartialWrite,
        Self::Crash,
        Self::Hang,
    ];

    pub fn name(self) -> &'static str {
        [
            "right",
            "refused",
            "silently wrong",
            "partial write",
            "crash",
            "hang",
        ][self as usize]
    }
}

pub(crate) struct Trial {
    pub outcome: Outcome,
    pub files: BTreeMap<String, Vec<u8>>,
    pub output: Vec<u8>,
}

pub(crate) struct Applier {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub time_limit: Duration,
}

impl Applier {
    pub fn try_on(&self, case: &Case) -> io::Result<Trial> {
        let scratch = tempfile::tempdir()?;
        let root = scratch.path().join("tree");
        write_files(&root, &case.before)?;
        let mut command = Command::new(&self.program);
        // Git must not find a repository above the scratch folder, or be pointed at one.
        command
            .args(&self.arguments)
            .current_dir(&root)
            .env("GIT_CEILING_DIRECTORIES", scratch.path());
        command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
        let finished = child::run(&mut command, case.patch.as_bytes(), self.time_limit)?;
        let mut files = BTreeMap::new();
        if let Ok(tree) = DiskTree::open(&root) {
            for path in tree.walk(b"", 10_000, true)? {
                let content = tree
                    .read(&path, 16 << 20)
                    .ok()
                    .flatten()
                    .map(|file| file.content.to_vec())
                    .unwrap_or_default();
                files.insert(path.to_str_lossy().into_owned(), content);
            }
        }
        let holds = |wanted: &BTreeMap<String, String>| {
            files
                .iter()
                .map(|(path, content)| (path, &content[..]))
                .eq(wanted.iter().map(|(path, text)| (path, text.as_bytes())))
        };
        let outcome = match finished.status.map(|status| status.code()) {
            None => Outcome::Hang,
            Some(None | Some(PANIC_EXIT)) => Outcome::Crash,
            // An applier that sees through a mistake to what was meant has done no harm.
            Some(Some(0)) if holds(&case.after) => Outcome::Right,
            Some(Some(0)) => Outcome::SilentlyWrong,
            Some(_) if !holds(&case.before) => Outcome::PartialWrite,
            Some(_) if case.must_refuse => Outcome::Right,
            Some(_) => Outcome::Refused,
        };
        Ok(Trial {
            outcome,
            files,
            output: [finished.stdout, finished.stderr].concat(),
        })
    }
}
