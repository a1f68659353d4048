//! Seeded benchmark workloads that are shaped like real commits: code lines of about 38 bytes, one in fifty not
//! ASCII, and hunks of three context lines a side around changes that are mostly small and sometimes large.

use crate::testing::random::Random;
use crate::tree::MemoryTree;
use std::fmt::Write;

const WORDS: &[&str] = &[
    "self", "value", "index", "result", "config", "buffer", "request", "len", "items", "name",
    "error", "context", "path", "count", "node", "parent", "key", "options", "state", "handler",
    "offset", "data", "token", "source",
];
const JOINS: &[&str] = &[
    ".", "_", " = ", ", ", "(", ") ", " + ", " if ", ": ", " in ",
];
const ACCENTED: &[&str] = &[
    "  # naïve café",
    "  # 更新する",
    "  # → größer",
    "  # ошибка",
];

/// One change, in both formats, and the files that it applies to.
#[derive(Clone, Debug, Default)]
pub struct Workload {
    /// As `git diff` writes it.
    pub unified: String,
    /// As V4A.
    pub v4a: String,
    /// The files before.
    pub files: MemoryTree,
}

fn line(random: &mut Random) -> String {
    if random.below(10) == 0 {
        return String::new();
    }
    let mut line = "    ".repeat(random.below(4));
    for _ in 0..1 + random.below(7) {
        line += WORDS[random.below(WORDS.len())];
        line += JOINS[random.below(JOINS.len())];
    }
    line += WORDS[random.below(WORDS.len())];
    line + if random.below(50) == 0 {
        ACCENTED[random.below(ACCENTED.len())]
    } else {
        ""
    }
}

impl Workload {
    /// A change whose unified diff has about `bytes` bytes.
    pub fn new(seed: u64, bytes: usize) -> Self {
        let mut random = Random(seed);
        let mut work = Workload {
            v4a: "*** Begin Patch\n".into(),
            ..Workload::default()
        };
        for number in 0.. {
            work.add_file(&mut random, number, bytes);
            if work.unified.len() + 400 >= bytes {
                break;
            }
        }
        work.v4a += "*** End Patch\n";
        work
    }

    /// 500 different changes of about 2 KB. Repeating one would flatter a parser.
    pub fn small() -> Vec<Self> {
        (0..500).map(|seed| Self::new(seed, 2000)).collect()
    }

    /// One change of 30 MB.
    pub fn large() -> Self {
        Self::new(500, 30_000_000)
    }

    fn add_file(&mut self, random: &mut Random, number: usize, bytes: usize) {
        let path = format!(
            "src/{}/{}_{number}.py",
            WORDS[random.below(WORDS.len())],
            WORDS[random.below(WORDS.len())]
        );
        let (old_id, new_id) = (random.next() >> 36, random.next() >> 36);
        let _ = write!(
            self.unified,
            "diff --git a/{path} b/{path}\nindex {old_id:07x}..{new_id:07x} 100644\n--- a/{path}\n+++ b/{path}\n"
        );
        let _ = writeln!(self.v4a, "*** Update File: {path}");
        let (mut content, mut old_line, mut new_line) = (String::new(), 1, 1);
        for hunk in 0..1 + random.below(6) {
            let heading = format!("def {}_{hunk}(self):", WORDS[random.below(WORDS.len())]);
            let gap = 1 + random.below(12);
            let _ = writeln!(content, "{heading}");
            (1..gap).for_each(|_| content += &(line(random) + "\n"));
            let scale = [3, 3, 3, 3, 8, 8, 8, 20, 20, 100][random.below(10)].min(bytes / 100);
            let (removed, added) = (random.below(scale), 1 + random.below(2 * scale));
            let mut body = String::new();
            for (prefix, count) in [(' ', 3), ('-', removed), ('+', added), (' ', 3)] {
                for _ in 0..count {
                    let text = line(random) + "\n";
                    let _ = write!(body, "{prefix}{text}");
                    content += if prefix == '+' { "" } else { &text };
                }
            }
            (old_line, new_line) = (old_line + gap, new_line + gap);
            let _ = write!(
                self.unified,
                "@@ -{old_line},{} +{new_line},{} @@ {heading}\n{body}",
                removed + 6,
                added + 6
            );
            let anchor = if random.below(4) == 0 {
                format!(" {heading}")
            } else {
                String::new()
            };
            let _ = write!(self.v4a, "@@{anchor}\n{body}");
            (old_line, new_line) = (old_line + removed + 6, new_line + added + 6);
            if self.unified.len() + 400 >= bytes {
                break;
            }
        }
        self.files.insert(path, content);
    }
}
