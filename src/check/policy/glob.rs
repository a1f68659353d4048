//! Globs as people mean them. One that could match nothing gets its plain meaning, or is refused.

use crate::text::{path, shown};
use crate::tree::{Kind, Tree};
use bstr::ByteSlice;
use globset::{GlobBuilder, GlobMatcher};
use unicode_normalization::UnicodeNormalization;

/// With no files to look at, a glob below one of these is taken for a path of some machine.
const TOP_FOLDERS: &[&str] = &[
    "home",
    "Users",
    "root",
    "tmp",
    "var",
    "mnt",
    "opt",
    "srv",
    "private",
    "work",
    "workspace",
    "testbed",
];

/// A policy could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct PolicyError(pub(in crate::check) String);

fn bad_glob(written: &str, why: impl std::fmt::Display) -> PolicyError {
    PolicyError(format!("bad glob `{}`: {why}", shown(written.as_bytes())))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Purpose {
    /// Read broadly: at any depth, and in every spelling that some file system takes for the same.
    Forbid,
    /// Read narrowly.
    Permit,
    /// As for `git apply --include`, where `*` crosses folders.
    Select,
}

/// What is known of the folder that paths are relative to.
#[derive(Clone, Copy)]
pub(crate) struct Root<'r> {
    pub tree: Option<&'r dyn Tree>,
    pub virtual_root: Option<&'r str>,
}

#[derive(Clone, Debug)]
pub(super) struct Glob {
    written: String,
    purpose: Purpose,
    /// Each reading, and whether its match on a folder takes in all below it.
    readings: Vec<(GlobMatcher, bool)>,
}

impl Glob {
    pub fn new(written: &str, purpose: Purpose) -> Result<Self, PolicyError> {
        let mut glob = Self {
            written: written.into(),
            purpose,
            readings: Vec::new(),
        };
        for part in glob.parts() {
            glob.add(&part)?;
        }
        Ok(glob)
    }

    /// `a,b` is a list, or one name with a comma. `src\a.py` is a path from Windows.
    fn parts(&self) -> Vec<String> {
        let is_escape = |(at, _): (usize, &str)| {
            self.written[at + 1..].starts_with(['[', ']', '{', '}', '?', ' '])
        };
        let has_escapes = self.written.match_indices('\\').any(is_escape);
        let whole = if has_escapes {
            self.written.clone()
        } else {
            self.written.replace('\\', "/")
        };
        let is_list = whole.contains(',') && !whole.contains('{');
        let items = whole
            .split(',')
            .map(str::trim)
            .filter(|item| is_list && !item.is_empty());
        items.chain([&whole[..]]).map(String::from).collect()
    }

    fn add(&mut self, pattern: &str) -> Result<(), PolicyError> {
        let names = names_of(pattern).map_err(|why| bad_glob(&self.written, why))?;
        let has_wildcard = pattern.contains(['*', '?']);
        let is_one_name = !pattern.trim_end_matches('/').contains('/');
        // Routers name folders such as `[id]`, and templates `{{name}}`.
        let is_bracketed = |name: &&str| name.starts_with('[') && name.ends_with(']');
        let has_brackets = pattern.contains(']') && !pattern.contains('\\');
        let has_idle_braces = pattern.contains('}') && !pattern.contains(',');
        let is_only_literal = has_idle_braces
            || (pattern.split('/').any(|name| is_bracketed(&name))
                && self.purpose == Purpose::Permit);

        let mut add = |text: String, is_literal: bool| -> Result<(), globset::Error> {
            let at_any_depth = match self.purpose {
                Purpose::Forbid => is_one_name,
                Purpose::Permit => is_one_name && !is_literal,
                Purpose::Select => false,
            };
            let text = if at_any_depth {
                format!("**/{text}")
            } else {
                text
            };
            let forbids = self.purpose == Purpose::Forbid;
            let text = if forbids {
                folded(text.as_bytes())
            } else {
                text
            };
            let mut builder = GlobBuilder::new(&text);
            builder
                .literal_separator(self.purpose != Purpose::Select)
                .case_insensitive(forbids)
                .backslash_escape(true);
            let covers_folders = self.purpose != Purpose::Permit
                || is_literal
                || pattern.ends_with('/')
                || pattern.ends_with("**");
            self.readings
                .push((builder.build()?.compile_matcher(), covers_folders));
            Ok(())
        };
        let mut read = Ok(());
        if !is_only_literal {
            read = add(names.clone(), !pattern.contains(['*', '?', '[', '{']));
        }
        if has_brackets || has_idle_braces {
            let is_escaped =
                |mark: char| "[]".contains(mark) || (has_idle_braces && "{}".contains(mark));
            let escaped = names
                .chars()
                .flat_map(|mark| is_escaped(mark).then_some('\\').into_iter().chain([mark]));
            read = add(escaped.collect(), !has_wildcard);
        }
        read.map_err(|error| bad_glob(&self.written, error.kind()))
    }

    pub fn is_absolute(&self) -> bool {
        self.written
            .split(',')
            .any(|part| path::is_absolute(part.trim().as_bytes()))
    }

    /// Until the root is known, `/a/b` is read as `a/b`, as in `.gitignore`. This reads it as a path if it is one.
    pub fn settle(&mut self, root: Root<'_>) -> Result<(), PolicyError> {
        for part in self
            .parts()
            .iter()
            .filter(|part| path::is_absolute(part.as_bytes()))
        {
            // With a slash after it, the root itself lies below the root.
            let folder = format!("{}/", part.trim_end_matches('/'));
            let by_name = root
                .virtual_root
                .and_then(|name| path::below_root(folder.as_bytes(), name));
            if let Some(inside) = by_name
                .map(Vec::from)
                .or_else(|| root.tree?.relative(folder.as_bytes()))
            {
                self.add(&format!("/{}", inside.to_str_lossy().trim_end_matches('/')))?;
            } else if let Some((first, _)) = part.trim_matches('/').split_once('/') {
                let is_elsewhere = match root.tree.and_then(|tree| tree.kind(first.as_bytes()).ok())
                {
                    Some(Kind::Unknown) | None => {
                        TOP_FOLDERS.contains(&first) || first.ends_with(':')
                    }
                    Some(kind) => kind == Kind::Missing && !first.contains(['*', '?', '[', '{']),
                };
                if is_elsewhere {
                    return Err(bad_glob(
                        &self.written,
                        "it is not known to lie in the root; write it relative to the root",
                    ));
                }
            }
        }
        Ok(())
    }

    /// Whether a path below `folder` could match. `src/*.py` matches nothing below `docs`.
    pub fn may_match_below(&self, folder: &[u8]) -> bool {
        self.readings.iter().any(|(matcher, _)| {
            let is_literal = |name: &&str| !name.contains(['*', '?', '[', '{', '\\']);
            let leading = matcher.glob().glob().split('/').take_while(is_literal);
            leading
                .zip(path::names(folder))
                .all(|(ours, theirs)| ours.as_bytes() == theirs)
        })
    }

    pub fn matches(&self, path: &[u8]) -> bool {
        let respelled = (self.purpose == Purpose::Forbid).then(|| folded(path));
        let path = respelled.as_ref().map_or(path, String::as_bytes);
        self.readings.iter().any(|(matcher, covers_folders)| {
            let is_match = |path: &[u8]| matcher.is_match(path.to_path_lossy());
            is_match(path) || (*covers_folders && path::ancestors(path).any(is_match))
        })
    }
}

/// The pattern without `.` and doubled slashes, and with each `**` as a name of its own: `**.py` is `**/*.py`.
fn names_of(pattern: &str) -> Result<String, &'static str> {
    let refusals = [
        (pattern.is_empty(), "it is empty"),
        (
            pattern.trim() != pattern,
            "it begins or ends with white space",
        ),
        (pattern.starts_with('!'), "`!` does not negate a glob"),
        (
            ["~/", "$HOME", "$PWD", "${"]
                .iter()
                .any(|start| pattern.starts_with(start)),
            "only a shell would expand it",
        ),
    ];
    if let Some((_, why)) = refusals.into_iter().find(|(applies, _)| *applies) {
        return Err(why);
    }
    let mut names: Vec<String> = Vec::new();
    for name in pattern.split('/').filter(|name| !matches!(*name, "" | ".")) {
        match name.split_once("**") {
            None if name == ".." => _ = names.pop().ok_or("it leaves the root")?,
            None | Some(("", "")) => names.push(name.into()),
            Some(("", end)) => names.push(format!("**/*{}", end.trim_start_matches('*'))),
            Some((start, "")) => names.push(format!("{start}*")),
            Some(_) if name.contains('{') => names.push(name.into()),
            Some(_) => {
                return Err("`**` stands for folders, so write `/**/`, or `*` within a name");
            }
        }
    }
    Ok(if names.is_empty() {
        "**".into()
    } else {
        names.join("/")
    })
}

/// ASCII is left to the glob, whose classes and trailing dots must stay as they are.
fn folded(path: &[u8]) -> String {
    let name = |name: &[u8]| {
        if name.is_ascii() {
            name.to_str_lossy().into_owned()
        } else {
            path::folded(name).nfc().collect()
        }
    };
    path::names(path).map(name).collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_has_its_plain_meaning_whatever_its_purpose() {
        let rows = [
            (".", "a/b", None),
            (
                "app/[id]/page.tsx",
                "app/[id]/page.tsx",
                Some("app/x/page.tsx"),
            ),
            ("app/[[...slug]]/**", "app/[[...slug]]/a/b", Some("app/b")),
            ("{{name}}/a", "{{name}}/a", Some("name/a")),
            ("src/**.py", "src/a/b.py", Some("lib/a.py")),
            ("a,b", "b/c", Some("c")),
            ("src\\a.py", "src/a.py", Some("a.py")),
            ("./src//x/../a/", "src/a/b", Some("src/x/b")),
            ("*.[ch]", "a.c", Some("a.o")),
            ("/src/a", "src/a", Some("lib/src/a")),
        ];
        for purpose in [Purpose::Forbid, Purpose::Permit, Purpose::Select] {
            for (written, matching, other) in rows {
                let glob = Glob::new(written, purpose).unwrap();
                assert!(glob.matches(matching.as_bytes()), "{written} {purpose:?}");
                assert!(
                    !other.is_some_and(|path| glob.matches(path.as_bytes())),
                    "{written} {purpose:?}"
                );
            }
            for written in ["", "../a", "~/a", "!a", "a**b", "a ", "["] {
                assert!(Glob::new(written, purpose).is_err(), "{written}");
            }
        }
    }
}
