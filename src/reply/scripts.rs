//! The files that a Python or JavaScript program opens by a literal path to write. Nothing is run.
//!
//! ```text
//! open("a.py", "w")        path = Path("a.py"); path.write_text(text)        fs.writeFileSync("a.js", text)
//! ```

use regex::bytes::Regex;
use std::sync::LazyLock;

/// The first group that matches is a literal, or a name that may hold one.
static WRITES: LazyLock<Regex> = LazyLock::new(|| {
    let path = r#"(\w+|'[^'\n]+'|"[^"\n]+")"#;
    let ways = [
        format!(r#"\bopen\(\s*{path}\s*,\s*(?:mode\s*=\s*)?['"](?:[wax]|r\+)"#),
        format!(r"(?:Path\({path}\)|\b(\w+))\.write_(?:text|bytes)\("),
        format!(r"\b(?:write|append)File(?:Sync)?\(\s*{path}"),
    ];
    Regex::new(&format!("(?-u){}", ways.join("|"))).expect("the pattern is fixed")
});

static ASSIGNS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?m-u)\b(\w+)\s*=\s*(?:(?:pathlib\.)?Path\()?('[^'\n]+'|"[^"\n]+")\)?\s*(?:;|$|#)"#,
    )
    .expect("the pattern is fixed")
});

pub(crate) fn written_paths(script: &[u8]) -> Vec<&[u8]> {
    use bstr::ByteSlice;
    // Most scripts write nothing, and need no pattern built.
    if !script.contains_str("open(")
        && !script.contains_str("write")
        && !script.contains_str("appendFile")
    {
        return Vec::new();
    }
    let written = WRITES
        .captures_iter(script)
        .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_bytes()));
    let written: std::collections::BTreeSet<_> = written.collect();
    let assigned = ASSIGNS
        .captures_iter(script)
        .map(|found| found.extract().1)
        .filter(|[name, _]| written.contains(name))
        .map(|[_, value]| value);
    let literals = written
        .iter()
        .copied()
        .chain(assigned)
        .filter(|text| matches!(text, [b'"' | b'\'', ..]));
    literals
        .map(|literal| &literal[1..literal.len() - 1])
        .collect()
}
