//! What a model is shown of the files: numbered lines, a folder's names, and the lines that it has changed.

use super::memory::Known;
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
use std::collections::BTreeMap;

const MOST_LINES: usize = 2000;
/// No answer is longer than this, which is below what any client passes on whole.
pub(super) const MOST_BYTES: usize = 20_000;
/// Less the room for a closing line.
pub(super) const MOST_BYTES_OF_LINES: usize = MOST_BYTES - 200;
const LONGEST_LINE: usize = 2000;
const MOST_CHANGED_LINES: usize = 40;

/// What the answers to one response show of each file, or `None` for one that is gone. The model knows it only once they
/// have gone out.
pub(super) type Shown = BTreeMap<Vec<u8>, Option<Known>>;

pub(super) fn note(shown: &mut Shown, path: &[u8], lines: Known) {
    let earlier = shown.remove(path).flatten();
    shown.insert(
        path.into(),
        Some(earlier.map_or(lines.clone(), |earlier| earlier.updated_by(&lines))),
    );
}

/// Numbers as many of the lines as fit in `room` bytes, and says how many that is.
fn show(
    known: &mut Known,
    file: &FileLines<'_>,
    lines: impl Iterator<Item = usize>,
    room: usize,
) -> (String, usize) {
    let (mut out, mut count) = (String::new(), 0);
    for line in lines {
        let text = numbered(file, line);
        if out.len() + text.len() > room {
            break;
        }
        known.seen[line] = file.text(line).len() <= LONGEST_LINE;
        (out, count) = (out + &text, count + 1);
    }
    (out, count)
}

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
    shown: &mut Shown,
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
    let [_, resolved] = plan::Resolver::new(Some(tree), planning.virtual_root).spellings(&written);
    if let Some(problem) = tree.unfinished_write(&mut [&resolved[..]].into_iter()) {
        return Err(problem.into());
    }
    let found = plan::look_up(&written, tree, &planning);
    if found
        .as_ref()
        .is_err_and(|problem| problem.code == Code::FileNotFound)
    {
        shown.insert(resolved, None);
    }
    let (path, file) = match found? {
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
    let mut known = Known::new(file.content(), false, planning.encoding);
    let wanted = first..lines.len().min(first.saturating_add(count));
    let (mut out, count) = show(&mut known, &lines, wanted, MOST_BYTES_OF_LINES);
    note(shown, &path, known);
    if count == 0 {
        out += &format!("(The file has {}.)", plural(lines.len(), "line"));
    } else if first + count < lines.len() {
        let end = first + count;
        out += &format!(
            "[Showing lines {}-{end} of {}. Use offset={} to continue.]",
            first + 1,
            lines.len(),
            end + 1
        );
    }
    Ok(out)
}

fn listing(folder: &[u8], files: Guarded<'_>) -> Read<String> {
    let line = |(path, is_folder): (Vec<u8>, bool)| {
        format!("{}{}\n", printable(&path), if is_folder { "/" } else { "" })
    };
    let entries: Vec<_> = files.list(folder)?.into_iter().map(line).collect();
    let mut bytes = 0;
    let fitting = entries.iter().take_while(|entry| {
        bytes += entry.len();
        bytes <= MOST_BYTES_OF_LINES
    });
    Ok(fitting.cloned().collect::<String>()
        + &format!("(The folder has {}.)", plural(entries.len(), "name")))
}

/// The lines that a change left in a file that was there before, with one more on each side.
pub(super) fn changed(
    change: &Change,
    encoding: Option<Encoding>,
    room: usize,
    shown: &mut Shown,
) -> String {
    let Some((old, new)) = change.old_content().zip(change.new_content()) else {
        return String::new();
    };
    let texts = [old, new].map(|content| Encoding::readable(content, encoding));
    let [old, new] = [&texts[0], &texts[1]].map(|text| FileLines::new(without_bom(text)));
    let edits = diff::of_lines(&old, &new);
    let around = |edit: &Edit| edit.new.start.saturating_sub(1)..new.len().min(edit.new.end + 1);
    let mut lines: Vec<_> = edits
        .iter()
        .flat_map(around)
        .filter(|_| !is_binary(new.bytes()))
        .collect();
    lines.dedup();
    let mut known = Known::new(change.new_content().unwrap_or_default(), false, encoding);
    let (out, count) = show(
        &mut known,
        &new,
        lines.iter().copied().take(MOST_CHANGED_LINES),
        room,
    );
    note(shown, change.path(), known);
    out + if count > 0 && count < lines.len() {
        "(More lines changed below.)\n"
    } else {
        ""
    }
}

/// An answer that is too long loses its end, and says so.
pub(super) fn cut_to_size(mut text: String) -> String {
    if text.len() > MOST_BYTES {
        text.truncate(text.floor_char_boundary(MOST_BYTES_OF_LINES));
        text += "\n(The rest is left out.)";
    }
    text
}
