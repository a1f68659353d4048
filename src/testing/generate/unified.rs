//! Writes a file's change as git, GNU diff, Subversion or Mercurial does.

use super::render::{Row, SECOND_ADDED};
use super::scenario::{Fate, File, Kind, Permission};
use super::section::{Section, quoted};
use super::style::{Style, Trait};
use super::{Count, Mistake, binary, raw};
use crate::patch::Operation;
use sha1::{Digest, Sha1};

/// One side of a change.
#[derive(Clone, PartialEq)]
pub(super) struct Side {
    pub mode: &'static str,
    pub content: String,
}

fn id(side: Option<&Side>) -> String {
    match side {
        None => "0".repeat(40),
        Some(Side {
            mode: "160000",
            content,
        }) => content["Subproject commit ".len()..][..40].into(),
        Some(Side { content, .. }) => {
            let bytes = raw(content);
            crate::text::hex(
                &Sha1::new()
                    .chain_update(format!("blob {}\0", bytes.len()))
                    .chain_update(bytes)
                    .finalize(),
            )
        }
    }
}

/// The rows of a change that keeps no line.
fn replacing(old: Option<&Side>, new: Option<&Side>) -> Vec<Row> {
    let rows = |mark, side: Option<&Side>| {
        Vec::from_iter(
            side.iter()
                .flat_map(|side| side.content.split_inclusive('\n'))
                .map(|line| (mark, line.to_owned())),
        )
    };
    [rows('-', old), rows('+', new)].concat()
}

/// Each row has its line ending, if it has one.
fn hunks(rows: &[Row], style: &Style, has_wrong_counts: bool) -> Vec<Vec<u8>> {
    let (context, lines) = (style.context(), |rows: &[Row], other_side| {
        rows.iter().filter(|row| row.0 != other_side).count()
    });
    let changed: Vec<_> = (0..rows.len())
        .filter(|&index| rows[index].0 != ' ')
        .collect();
    let hunk = |group: &[usize]| {
        let (start, end) = (
            group[0].saturating_sub(context),
            rows.len().min(group[group.len() - 1] + 1 + context),
        );
        // The header stops short of the second added line, as if its author had lost count.
        let counted = rows[start..end]
            .iter()
            .position(|row| has_wrong_counts && row.1.starts_with(SECOND_ADDED))
            .map_or(end, |at| start + at);
        let [old, new] = ['+', '-'].map(|other_side| {
            let count = lines(&rows[start..counted], other_side);
            let first = lines(&rows[..start], other_side) + count.min(1);
            if count == 1 && !style.has(Trait::Hg) {
                first.to_string()
            } else {
                format!("{first},{count}")
            }
        });
        let above = rows[..start].iter().rfind(|row| {
            row.0 != '+' && row.1.starts_with(|first: char| first.is_ascii_alphabetic())
        });
        let heading = above
            .filter(|_| style.is_git())
            .map_or(String::new(), |row| format!(" {}", row.1.trim_end()));
        let mut out = format!("@@ -{old} +{new} @@{heading}\n");
        for (mark, text) in &rows[start..end] {
            out.extend(
                (!(style.has(Trait::BareBlanks) && (*mark, &**text) == (' ', "\n")))
                    .then_some(*mark),
            );
            out += text;
            out += if text.ends_with('\n') {
                ""
            } else {
                "\n\\ No newline at end of file\n"
            };
        }
        raw(&out)
    };
    changed
        .chunk_by(|a, b| b - a <= 2 * context + 1)
        .map(hunk)
        .collect()
}

impl File {
    /// Every line of a text file, before and after, with its ending.
    fn ended_rows(&self) -> Vec<Row> {
        let mut rows = self.rows();
        if self.flips_final_newline
            && let Some((_, text)) = rows.pop_if(|last| last.0 == ' ')
        {
            rows.extend([('-', text.clone()), ('+', text)]);
        }
        let last_of = |other_side| rows.iter().rposition(|row| row.0 != other_side);
        let bare = [
            last_of('+').filter(|_| !self.has_final_newline),
            last_of('-').filter(|_| self.has_final_newline == self.flips_final_newline),
        ];
        let ended = |(index, (mark, text)): (usize, Row)| {
            (
                mark,
                text + if bare.contains(&Some(index)) {
                    ""
                } else {
                    self.ending()
                },
            )
        };
        rows.into_iter().enumerate().map(ended).collect()
    }

    /// The file before and after.
    pub(super) fn sides(&self) -> [Option<Side>; 2] {
        let text = |other_side| {
            String::from_iter(
                self.ended_rows()
                    .into_iter()
                    .filter(|row| {
                        row.0 != other_side && !row.1.starts_with(super::render::INVENTED)
                    })
                    .map(|row| row.1),
            )
        };
        let (number, whole) = (self.number, || {
            text(if self.fate == Fate::Add { '-' } else { '+' })
        });
        let [old, new] = match self.kind {
            Kind::Text | Kind::Rewritten => ['+', '-'].map(text),
            Kind::Unchanged => [whole(), whole()],
            Kind::OneLine => ["old", "new"].map(|word| format!("{word} {number}\n")),
            Kind::Empty => Default::default(),
            Kind::Emptied => [format!("old {number}\n"), String::new()],
            Kind::Filled => [String::new(), format!("new {number}\n")],
            Kind::BinaryNotice | Kind::BinaryLiteral | Kind::BinaryDelta => {
                ["old", "new"].map(|word| format!("\0\x01{word} data {number}"))
            }
            Kind::Link => ["old", "new"].map(|word| format!("{word}-target")),
            Kind::BecomesLink => [format!("old {number}\n"), "new-target".into()],
            Kind::Submodule => {
                ["1", "2"].map(|digit| format!("Subproject commit {}\n", digit.repeat(40)))
            }
        };
        let [old_mode, new_mode] = match (self.kind, self.permission) {
            (Kind::Link, _) => ["120000"; 2],
            (Kind::BecomesLink, _) => ["100644", "120000"],
            (Kind::Submodule, _) => ["160000"; 2],
            (_, Permission::Plain) => ["100644"; 2],
            (_, Permission::Executable) => ["100755"; 2],
            (_, Permission::Granted) => ["100644", "100755"],
            (_, Permission::Revoked) => ["100755", "100644"],
        };
        [
            (self.fate != Fate::Add).then_some(Side {
                mode: old_mode,
                content: old,
            }),
            (self.fate != Fate::Delete).then_some(Side {
                mode: new_mode,
                content: new,
            }),
        ]
    }

    /// From `diff --git` to `index`.
    fn git_header(
        &self,
        [old, new]: [Option<&Side>; 2],
        names: &[String; 2],
        style: &Style,
    ) -> String {
        let mut out = format!("diff --git {} {}\n", names[0], names[1]);
        out += &match (old, new) {
            (None, Some(new)) => format!("new file mode {}\n", new.mode),
            (Some(old), None) => format!("deleted file mode {}\n", old.mode),
            (Some(old), Some(new)) if old.mode != new.mode => {
                format!("old mode {}\nnew mode {}\n", old.mode, new.mode)
            }
            _ => String::new(),
        };
        let (old_id, new_id) = (id(old), id(new));
        if matches!(self.fate, Fate::Move | Fate::Copy) {
            let (verb, share) = (
                if self.fate == Fate::Move {
                    "rename"
                } else {
                    "copy"
                },
                if old_id == new_id { 100 } else { 50 },
            );
            let [from, to] = [self.path(), self.new_path()]
                .map(|path| quoted("", &path, style.has(Trait::RawNames)));
            out += &format!("similarity index {share}%\n{verb} from {from}\n{verb} to {to}\n");
        } else if self.kind == Kind::Rewritten {
            out += "dissimilarity index 100%\n";
        }
        if old_id != new_id {
            let digits = if style.has(Trait::FullIndex)
                || matches!(self.kind, Kind::BinaryLiteral | Kind::BinaryDelta)
            {
                40
            } else {
                7
            };
            let mode = old
                .zip(new)
                .filter(|(old, new)| old.mode == new.mode)
                .map_or(String::new(), |(old, _)| format!(" {}", old.mode));
            out += &format!("index {}..{}{mode}\n", &old_id[..digits], &new_id[..digits]);
        }
        out
    }

    /// All the header of a diff that is not git's.
    fn other_header(&self, [old, new]: [Option<&Side>; 2], style: &Style) -> String {
        let path = self.path();
        if style.has(Trait::Svn) {
            let revision = if old.is_some() {
                "revision 7"
            } else {
                "nonexistent"
            };
            return format!(
                "Index: {path}\n{}\n--- {path}\t({revision})\n+++ {path}\t(working copy)\n",
                "=".repeat(67)
            );
        }
        // GNU diff quotes a name that has a space.
        let name = |prefix| {
            if style.has(Trait::Plain) && path.contains(' ') {
                format!("\"{prefix}{path}\"")
            } else {
                format!("{prefix}{path}")
            }
        };
        let side = |prefix, side: Option<&Side>| match (
            side,
            style.has(Trait::Hg),
            style.has(Trait::Timestamps),
        ) {
            (Some(_), true, _) => format!("{}\tThu Jan 01 12:00:00 2026 +0000", name(prefix)),
            (None, true, _) => "/dev/null\tThu Jan 01 00:00:00 1970 +0000".into(),
            (Some(_), _, true) => format!("{}\t2026-01-01 12:00:00.000000000 +0000", name(prefix)),
            (None, _, true) => format!("{}\t1970-01-01 00:00:00.000000000 +0000", name(prefix)),
            (Some(_), ..) => name(prefix),
            (None, ..) => "/dev/null".into(),
        };
        let command = match (style.has(Trait::Hg), style.has(Trait::Timestamps)) {
            (true, _) => format!("diff -r 1a2b3c4d5e6f -r 6f5e4d3c2b1a {path}\n"),
            (_, true) => format!("diff -ruN {} {}\n", name("a/"), name("b/")),
            _ => String::new(),
        };
        format!(
            "{command}--- {}\n+++ {}\n",
            side("a/", old),
            side("b/", new)
        )
    }

    fn section(&self, sides: [Option<&Side>; 2], style: &Style) -> (Section, Count) {
        let [old, new] = sides.map(|side| side.map_or("", |side| &side.content));
        let prefixes = if style.has(Trait::OtherPrefixes) {
            ["i/", "w/"]
        } else {
            ["a/", "b/"]
        };
        let names = [(prefixes[0], self.path()), (prefixes[1], self.new_path())]
            .map(|(prefix, path)| quoted(prefix, &path, style.has(Trait::RawNames)));
        let labels = [0, 1].map(|side| {
            if sides[side].is_some() {
                &names[side][..]
            } else {
                "/dev/null"
            }
        });
        let mut header = if style.is_git() {
            self.git_header(sides, &names, style)
        } else {
            self.other_header(sides, style)
        };
        let mut rows = Vec::new();
        match self.kind {
            Kind::BinaryNotice => {
                header += &format!("Binary files {} and {} differ\n", labels[0], labels[1])
            }
            Kind::BinaryLiteral | Kind::BinaryDelta => {
                header += &binary::patch(old, new, self.kind == Kind::BinaryDelta)
            }
            Kind::Text => rows = self.ended_rows(),
            _ if old == new => {}
            _ => rows = replacing(sides[0], sides[1]),
        }
        if style.is_git() && !rows.is_empty() {
            let [old, new] = labels
                .map(|label| format!("{label}{}", if label.contains(' ') { "\t" } else { "" }));
            header += &format!("--- {old}\n+++ {new}\n");
        }
        let has_wrong_counts = self
            .blocks
            .iter()
            .any(|block| block.mistake == Some(Mistake::WrongCounts));
        let section = Section {
            header: header.into(),
            hunks: hunks(&rows, style, has_wrong_counts),
        };
        let (op, from) = match (sides, self.fate) {
            ([None, _], _) => (Operation::Add, None),
            ([_, None], _) => (Operation::Delete, None),
            (_, Fate::Move) => (Operation::Move, Some(self.path())),
            (_, Fate::Copy) => (Operation::Copy, Some(self.path())),
            _ => (Operation::Update, None),
        };
        let count = section.count(op, from, self.new_path());
        (section, count)
    }

    /// git says a change of type as a delete and an add.
    pub(super) fn sections(&self, style: &Style) -> Vec<(Section, Count)> {
        let [old, new] = self.sides();
        let (old, new) = (old.as_ref(), new.as_ref());
        let pairs = if self.kind == Kind::BecomesLink {
            vec![[old, None], [None, new]]
        } else {
            vec![[old, new]]
        };
        pairs
            .into_iter()
            .map(|sides| self.section(sides, style))
            .collect()
    }
}
