//! What a model is shown of the files: numbered lines, a folder's names, and the lines that it has changed.

use super::memory::Memory;
use crate::pipeline::Settings;
use crate::plan::{self, Change, Guarded};
use crate::reply::call::Arguments;
use crate::reply::raw::Read;
use crate::reply::tools::PATH;
use crate::report::{Code, Diagnostic};
use crate::text::diff::{self, Edit};
use crate::text::encoding::Encoding;
use crate::text::{FileLines, is_binary, plural, printable, without_bom};
use crate::tree::Tree;
use bstr::ByteSlice;

const MOST_LINES: usize = 2000;
const MOST_BYTES: usize = 256 << 10;
const LONGEST_LINE: usize = 2000;
const MOST_CHANGED_LINES: usize = 40;

fn numbered(file: &FileLines<'_>, line: usize) -> String {
    let text = file.text(line);
    let cut = if text.len() > LONGEST_LINE {
        "… [line truncated]"
    } else {
        ""
    };
    format!(
        "{:>6}\t{}{cut}\n",
        line + 1,
        text[..text.len().min(LONGEST_LINE)].to_str_lossy()
    )
}

fn bad_call(why: &str) -> Box<Diagnostic> {
    Diagnostic::new(Code::InvalidJson, why)
        .help("send the call again, with a path and perhaps an offset and a limit")
        .into()
}

/// The first line asked for, from 0, and how many. Anthropic's editor gives `view_range`, where -1 means the end.
fn range(arguments: &Arguments) -> Read<(usize, usize)> {
    fn field<T: serde::de::DeserializeOwned>(arguments: &Arguments, key: &str) -> Read<Option<T>> {
        let value = arguments
            .under(&[key])
            .next()
            .map(|(_, field)| serde_json::from_slice::<Option<T>>(field.bytes()));
        value
            .transpose()
            .map(Option::flatten)
            .map_err(|_| bad_call(&format!("`{key}` is not given in whole numbers")))
    }
    let (first, count) = match field::<(usize, isize)>(arguments, "view_range")? {
        Some((first, last)) => (
            first,
            usize::try_from(last)
                .ok()
                .map(|last| last.saturating_add(1).saturating_sub(first)),
        ),
        None => (
            field(arguments, "offset")?.unwrap_or(1),
            field(arguments, "limit")?,
        ),
    };
    Ok((
        first.saturating_sub(1),
        count
            .filter(|&count| count > 0)
            .map_or(MOST_LINES, |count| count.min(MOST_LINES)),
    ))
}

pub(super) fn view(
    arguments: &Arguments,
    tree: &dyn Tree,
    settings: &Settings<'_>,
    memory: &mut Memory,
) -> Read<String> {
    let written = arguments
        .text(PATH)
        .ok_or_else(|| bad_call("the call names no file"))?
        .replace("\\", "/");
    let bounds = settings.bounds(Some(tree))?;
    let planning = plan::Settings {
        gate: bounds.gate(),
        ..settings.planning
    };
    let (path, file) = match plan::look_up(&written, tree, &planning)? {
        (path, Some(file)) => (path, file),
        (path, None) => return listing(&path, Guarded::new(tree, &planning)),
    };
    let text = Encoding::readable(file.content(), settings.planning.encoding);
    if is_binary(&text) {
        return Err(
            Diagnostic::new(Code::InvalidEncoding, "the file is binary data")
                .in_file(&path)
                .help("view only text files")
                .into(),
        );
    }
    let (lines, (first, count)) = (FileLines::new(without_bom(&text)), range(arguments)?);
    let (mut out, mut end) = (String::new(), first.min(lines.len()));
    while end < lines.len().min(first.saturating_add(count)) && out.len() < MOST_BYTES {
        out += &numbered(&lines, end);
        end += 1;
    }
    let first_cut = (first..end).find(|&line| lines.text(line).len() > LONGEST_LINE);
    memory.note_view(
        &path,
        file.content(),
        first..first_cut.unwrap_or(end),
        lines.len(),
    );
    if end < lines.len() || out.is_empty() {
        out += &format!("(The file has {}.)", plural(lines.len(), "line"));
    }
    Ok(out)
}

fn listing(folder: &[u8], files: Guarded<'_>) -> Read<String> {
    let line = |(path, is_folder): (Vec<u8>, bool)| {
        format!("{}{}\n", printable(&path), if is_folder { "/" } else { "" })
    };
    let entries: Vec<_> = files.list(folder)?.into_iter().map(line).collect();
    Ok(entries[..entries.len().min(MOST_LINES)].concat()
        + &format!("(The folder has {}.)", plural(entries.len(), "name")))
}

/// The lines that a change left in a file that was there before, with one more on each side.
pub(super) fn changed(change: &Change, encoding: Option<Encoding>) -> String {
    let Some((old, new)) = change.old_content().zip(change.new_content()) else {
        return String::new();
    };
    let texts = [old, new].map(|content| Encoding::readable(content, encoding));
    let [old, new] = [&texts[0], &texts[1]].map(|text| FileLines::new(without_bom(text)));
    let edits = diff::between(
        |line| old.raw(line),
        |line| new.raw(line),
        Edit {
            old: 0..old.len(),
            new: 0..new.len(),
        },
    );
    let around = |edit: &Edit| edit.new.start.saturating_sub(1)..new.len().min(edit.new.end + 1);
    let mut lines: Vec<_> = edits
        .iter()
        .flat_map(around)
        .filter(|_| !is_binary(new.bytes()))
        .collect();
    lines.dedup();
    let shown: String = lines
        .iter()
        .take(MOST_CHANGED_LINES)
        .map(|&line| numbered(&new, line))
        .collect();
    shown
        + if lines.len() > MOST_CHANGED_LINES {
            "(More lines changed below.)\n"
        } else {
            ""
        }
}
