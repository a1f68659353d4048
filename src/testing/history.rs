//! Cases from a repository's commits.
//!
//! The diffs are made in an empty repository that borrows the objects, so no setting or attribute has a say.

use super::generate::section::Section;
use super::sample::{Bytes, Part, Sample};
use crate::patch::{Mode, Operation};
use bstr::ByteSlice;
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

/// A larger commit is left out.
const LARGEST_PATCH: usize = 1 << 20;

pub(crate) struct History {
    borrower: tempfile::TempDir,
    /// Newest first, each with its parent. Merges are left out.
    pub commits: Vec<Vec<String>>,
}

fn output(git: &mut Command, input: &[u8]) -> io::Result<Vec<u8>> {
    let finished = crate::child::run(git, input, Duration::from_secs(600))?;
    match finished.status {
        Some(status) if status.success() => Ok(finished.stdout),
        _ => Err(io::Error::other(format!(
            "git says: {}",
            crate::text::shown(finished.stderr.trim_ascii())
        ))),
    }
}

fn sections(patch: &[u8]) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    for line in patch.lines_with_terminator() {
        sections.extend(line.starts_with(b"diff --git ").then(Section::default));
        if let Some(section) = sections.last_mut() {
            section
                .hunks
                .extend(line.starts_with(b"@@ -").then(Vec::new));
            section
                .hunks
                .last_mut()
                .unwrap_or(&mut section.header)
                .extend(line);
        }
    }
    sections
}

impl History {
    pub fn open(folder: &Path, most: u32) -> io::Result<Self> {
        let ask = |words: &[&str]| {
            output(crate::tree::git_command(folder).args(words), b"")
                .map(|said| said.to_str_lossy().into_owned())
        };
        let facts = ask(&[
            "rev-parse",
            "--show-object-format",
            "--path-format=absolute",
            "--git-path",
            "objects",
        ])?;
        let (hash, objects) = facts.split_once('\n').unwrap_or_default();
        let listed = ask(&[
            "rev-list",
            "--all",
            "--no-merges",
            "--parents",
            &format!("--max-count={most}"),
        ])?;
        let commits = listed
            .lines()
            .map(|line| line.split(' ').rev().map(String::from).collect())
            .collect();
        let history = Self {
            borrower: tempfile::tempdir()?,
            commits,
        };
        history.git(
            &[
                "init",
                "--bare",
                "--template=",
                &format!("--object-format={hash}"),
            ],
            b"",
        )?;
        std::fs::write(
            history.borrower.path().join("objects/info/alternates"),
            objects,
        )?;
        Ok(history)
    }

    fn git(&self, words: &[&str], input: &[u8]) -> io::Result<Vec<u8>> {
        let mut git = crate::tree::git_command(self.borrower.path());
        git.env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_ATTR_NOSYSTEM", "1");
        git.env_remove("GIT_CONFIG_COUNT")
            .env_remove("GIT_CONFIG_PARAMETERS")
            .env_remove("GIT_DIFF_OPTS");
        output(
            git.args(["-c", "core.attributesFile=/dev/null"])
                .args(words),
            input,
        )
    }

    /// `None` if nothing of the commit is left.
    pub fn sample(
        &self,
        index: usize,
        needs_files: bool,
        skipped: &[&str],
    ) -> io::Result<Option<Sample>> {
        // A commit with no parent is named alone.
        let diff = |form: &[&str]| {
            let commits = self.commits[index].iter().map(String::as_str);
            self.git(
                &Vec::from_iter(
                    ["diff-tree", "-r", "-C", "--root", "--no-commit-id"]
                        .into_iter()
                        .chain(form.iter().copied())
                        .chain(commits),
                ),
                b"",
            )
        };
        let patch = diff(if needs_files || index % 2 == 1 {
            &["-p", "--binary"]
        } else {
            &["-p"]
        })?;
        if patch.is_empty() || patch.len() > LARGEST_PATCH {
            return Ok(None);
        }
        let (listed, numstat) = (
            diff(&["--raw", "-z"])?,
            self.git(&["apply", "--numstat"], &patch)?,
        );
        let (mut fields, mut sections, mut parts) = (
            listed.split_str("\0"),
            sections(&patch).into_iter().zip(numstat.lines()),
            Vec::new(),
        );
        while let Some(&[old_mode, new_mode, old_id, new_id, status]) = fields
            .next()
            .map(|entry| Vec::from_iter(entry.fields()))
            .as_deref()
        {
            let operations: &[_] = match status[0] {
                b'A' => &[Operation::Add],
                b'D' => &[Operation::Delete],
                b'R' => &[Operation::Move],
                b'C' => &[Operation::Copy],
                b'T' => &[Operation::Delete, Operation::Add],
                _ => &[Operation::Update],
            };
            let from = if b"RC".contains(&status[0]) {
                fields.next()
            } else {
                None
            };
            let path = fields.next().unwrap_or_default();
            for (&op, (section, row)) in operations.iter().zip(&mut sections) {
                let mut count = section.count(
                    op,
                    from.map(|from| from.to_str_lossy().into()),
                    path.to_str_lossy().into(),
                );
                let mut by_git = row.split_str("\t").map(|number| {
                    number
                        .to_str()
                        .ok()
                        .and_then(|number| number.parse().ok())
                        .unwrap_or(0)
                });
                [count.added, count.removed] = [(); 2].map(|()| by_git.next().unwrap_or(0));
                let is_safe =
                    |name: &[u8]| name.is_utf8() && crate::text::path::checked(name, None).is_ok();
                if !from.into_iter().chain([path]).all(is_safe)
                    || section
                        .shapes(&count)
                        .iter()
                        .any(|shape| skipped.contains(shape))
                {
                    continue;
                }
                let file = |mode: &[u8], id: &[u8], exists: bool| {
                    let modes = [("100755", Mode::Executable), ("120000", Mode::Symlink)];
                    let mode = modes
                        .iter()
                        .find(|(digits, _)| mode.ends_with_str(digits))
                        .map_or(Mode::File, |(_, mode)| *mode);
                    (needs_files && exists)
                        .then(|| {
                            Ok::<_, io::Error>((
                                mode,
                                Bytes(self.git(&["cat-file", "blob", &id.to_str_lossy()], b"")?),
                            ))
                        })
                        .transpose()
                };
                let files = [
                    file(old_mode, old_id, op != Operation::Add)?,
                    file(new_mode, new_id, op != Operation::Delete)?,
                ];
                parts.push(Part {
                    section,
                    count,
                    files,
                });
            }
        }
        Ok((!parts.is_empty()).then(|| Sample::of_commit(parts, needs_files)))
    }
}
