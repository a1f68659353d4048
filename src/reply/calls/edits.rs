//! The calls of tools that replace text or write files.

use crate::patch::{FilePatch, Form, Hunk, Operation, Semantics};
use crate::reply::call::{Arguments, Field};
use crate::reply::raw;
use crate::reply::tools::{
    self, ALL, CONTENT, COUNT, DRY_RUN, FOLDER, LIST, NEW, OLD, PATH, ToolKind,
};
use crate::text::{count_lines, shown};
use bstr::ByteSlice;

/// A field with one of these words in its name says where, how often or how. If it is not honoured, the call is refused.
#[rustfmt::skip]
const NARROWING: &[&str] = &[
    "line", "lines", "lineno", "start", "end", "from", "to", "range", "offset", "position", "index", "column", "section", "cell", "symbol",
    "anchor", "before", "after", "context", "occurrence", "occurrences", "nth", "count", "limit", "max", "all", "global", "first", "last",
    "mode", "action", "operation", "command", "append", "prepend", "insert", "overwrite", "delete", "regex", "regexp", "pattern", "case",
    "old", "search", "find", "encoding", "base64", "path", "file", "destination",
];
/// Values of such fields that ask for nothing special.
const PLAIN_VALUES: &[&str] = &[
    "",
    "false",
    "[]",
    "w",
    "write",
    "overwrite",
    "rewrite",
    "replace",
    "edit",
    "literal",
    "utf-8",
    "utf8",
];
/// What a call of the text editor that deletes may give. The last three are remarks that harnesses ask for.
const DELETION_KEYS: &[&str] = &[
    "command",
    "path",
    "old_str",
    "description",
    "summary",
    "security_risk",
];

/// Fails with why the call cannot be read.
type Read<T = ()> = Result<T, String>;

/// The sections of a call that replaces or writes. There are none if it only looks.
pub(super) fn read(
    kind: ToolKind,
    tool: &str,
    arguments: &Arguments,
) -> Read<Vec<FilePatch<'static>>> {
    let path = text(arguments, PATH)?.unwrap_or_default();
    let mut sections = Sections {
        path: path.replace("\\", "/"),
        list: Vec::new(),
    };
    match kind {
        ToolKind::TextEditor => sections.text_editor(arguments)?,
        ToolKind::ClineEditor => sections.cline_editor(arguments)?,
        ToolKind::Replace
            if arguments.has(OLD) || arguments.has(LIST) || !arguments.has(CONTENT) =>
        {
            sections.replacements(arguments)?
        }
        _ => sections.whole_file(kind, arguments)?,
    }
    // pi's `edit` has the fields of the MCP file server's `edit_file`, but matches each old text in the file as it was.
    let is_from_pi = tool == "edit"
        && arguments
            .under(LIST)
            .any(|(_, list)| list.bytes().contains_str("\"oldText\""));
    for section in sections
        .list
        .iter_mut()
        .filter(|section| is_from_pi && section.hunks.len() > 1)
    {
        section.semantics.edits_see_original = true;
    }
    Ok(sections.list)
}

/// The text under a field's spellings, which must not disagree.
fn text<'a>(arguments: &'a Arguments, spellings: &'a [&str]) -> Read<Option<&'a [u8]>> {
    let Some((key, last)) = arguments.under(spellings).next_back() else {
        return Ok(None);
    };
    match (
        last,
        arguments
            .under(spellings)
            .find(|(other, field)| *other != key && field.bytes() != last.bytes()),
    ) {
        (Field::Json(_), _) => Err(format!("it has no text under `{key}`")),
        (_, Some((other, _))) => Err(format!("`{other}` and `{key}` disagree")),
        (Field::Text(text), None) => Ok(Some(text)),
    }
}

fn required<'a>(arguments: &'a Arguments, spellings: &'a [&str]) -> Read<&'a [u8]> {
    text(arguments, spellings)?.ok_or_else(|| format!("it has no text under `{}`", spellings[0]))
}

fn number(arguments: &Arguments, spellings: &[&str]) -> Read<Option<usize>> {
    // Gemini's numbers come as floats.
    let parse = |(key, field): (&str, &Field)| {
        field
            .bytes()
            .to_str_lossy()
            .trim()
            .trim_end_matches(".0")
            .parse()
            .map_err(|_| format!("`{key}` is not a whole number"))
    };
    arguments
        .under(spellings)
        .next_back()
        .map(parse)
        .transpose()
}

pub(super) fn flag(arguments: &Arguments, spellings: &[&str]) -> Read<Option<bool>> {
    let parse =
        |(key, field): (&str, &Field)| match &*field.bytes().trim_ascii().to_ascii_lowercase() {
            b"true" | b"1" => Ok(true),
            b"false" | b"0" | b"" => Ok(false),
            _ => Err(format!("`{key}` is neither true nor false")),
        };
    arguments
        .under(spellings)
        .next_back()
        .map(parse)
        .transpose()
}

/// `honoured` lists the fields that have been taken into account.
pub(super) fn refuse_the_rest(arguments: &Arguments, honoured: &[&[&str]]) -> Read {
    let is_honoured = |key: &str| {
        honoured
            .iter()
            .chain(&[PATH, FOLDER, DRY_RUN])
            .any(|spellings| spellings.contains(&key))
    };
    let narrows = |(key, field): &(&str, &Field)| {
        let is_plain = || {
            PLAIN_VALUES.iter().any(|plain| {
                field
                    .bytes()
                    .trim_ascii()
                    .eq_ignore_ascii_case(plain.as_bytes())
            })
        };
        !is_honoured(key)
            && tools::words(key)
                .iter()
                .any(|word| NARROWING.contains(&&**word))
            && !is_plain()
    };
    arguments.fields().find(narrows).map_or(Ok(()), |(key, _)| {
        Err(format!(
            "hunkit does not follow its field `{}`",
            shown(key.as_bytes())
        ))
    })
}

/// The sections that one call makes.
struct Sections {
    path: Vec<u8>,
    list: Vec<FilePatch<'static>>,
}

impl Sections {
    fn check_path(&self) -> Read {
        if self.path.is_empty() {
            Err("it names no file".into())
        } else {
            Ok(())
        }
    }

    fn create(&mut self, content: &[u8]) -> Read {
        self.list.push(FilePatch::creating(&self.path, content));
        self.check_path()
    }

    fn edit(&mut self, form: Form, old: &[u8], new: &[u8]) -> Read {
        let hunk = Hunk::of_texts(form, old, new);
        match self
            .list
            .last_mut()
            .filter(|last| last.operation == Operation::Update && *last.path == *self.path)
        {
            Some(last) => last.hunks.push(hunk),
            None => self.list.push(FilePatch {
                hunks: vec![hunk],
                ..FilePatch::new(
                    Operation::Update,
                    self.path.clone().into(),
                    Semantics::ENVELOPE,
                    0..0,
                )
            }),
        }
        self.check_path()
    }

    fn replace(&mut self, arguments: &Arguments, is_all: bool, old: &[u8], new: &[u8]) -> Read {
        let form = match number(arguments, COUNT)? {
            Some(count) if count != 1 => Form::Times(count),
            None if flag(arguments, ALL)?.unwrap_or(is_all) => Form::All,
            _ => Form::Once,
        };
        if old.is_empty() {
            self.create(new)
        } else {
            self.edit(form, old, new)
        }
    }

    /// One replacement, or a list of them. Each item may have a path of its own.
    fn replacements(&mut self, arguments: &Arguments) -> Read {
        refuse_the_rest(arguments, &[OLD, NEW, LIST, ALL, COUNT])?;
        let (path, is_all, mut items) = (
            self.path.clone(),
            flag(arguments, ALL)? == Some(true),
            Vec::new(),
        );
        for (key, list) in arguments.under(LIST) {
            // In a tag, and from some models, the list comes as a string.
            let list = serde_json::from_slice(list.bytes())
                .map_err(|_| format!("`{key}` is not a list"))?;
            let _ = raw::each(list, &mut |item| {
                items.push(Arguments::from_json(item));
                Ok(())
            });
        }
        let own = (items.is_empty() || arguments.has(OLD)).then_some(arguments);
        for item in items.iter().chain(own) {
            refuse_the_rest(item, &[OLD, NEW, LIST, ALL, COUNT])?;
            self.path =
                text(item, PATH)?.map_or_else(|| path.clone(), |own| own.replace("\\", "/"));
            self.replace(item, is_all, required(item, OLD)?, required(item, NEW)?)?;
        }
        Ok(())
    }

    fn whole_file(&mut self, kind: ToolKind, arguments: &Arguments) -> Read {
        let (content, mode) = (
            required(arguments, CONTENT)?,
            arguments.text(&["mode"]).unwrap_or_default(),
        );
        let only_creates = kind == ToolKind::Create
            || mode == b"create"
            || flag(arguments, &["overwrite"])? == Some(false);
        if flag(arguments, &["append"])? == Some(true)
            || mode == b"a"
            || mode.eq_ignore_ascii_case(b"append")
        {
            return Err("it appends, and hunkit only writes whole files".into());
        }
        // To Zed's `edit_file`, content is the whole file only by the mode.
        if kind == ToolKind::Replace && !matches!(mode, b"create" | b"overwrite") {
            return Err("it has content, and no old text".into());
        }
        refuse_the_rest(
            arguments,
            &[
                CONTENT,
                &["append", "overwrite", "line_count"],
                if mode == b"create" { &["mode"] } else { &[] },
            ],
        )?;
        // Roo asks for the count to catch a file that was cut short. Models miscount by a little.
        if let Some(claimed) = number(arguments, &["line_count"])?
            .filter(|&claimed| count_lines(content) + 1 + claimed / 10 < claimed)
        {
            return Err(format!(
                "it claims {claimed} lines, and has {}",
                count_lines(content)
            ));
        }
        if only_creates {
            self.create(content)
        } else {
            self.edit(Form::Overwrite, b"", content)
        }
    }

    fn cline_editor(&mut self, arguments: &Arguments) -> Read {
        refuse_the_rest(arguments, &[OLD, NEW, ALL, COUNT, &["insert_line"]])?;
        match (
            number(arguments, &["insert_line"])?,
            required(arguments, NEW)?,
        ) {
            (Some(line), new) => self.edit(Form::AfterLine(line.saturating_sub(1)), b"", new),
            (None, new) => self.replace(
                arguments,
                false,
                text(arguments, OLD)?.unwrap_or_default(),
                new,
            ),
        }
    }

    /// Its command decides which of its fields count, so the others may be given too.
    fn text_editor(&mut self, arguments: &Arguments) -> Read {
        let command = required(arguments, &["command"])?;
        if command != b"view" {
            refuse_the_rest(
                arguments,
                &[
                    OLD,
                    NEW,
                    CONTENT,
                    ALL,
                    COUNT,
                    &["command", "insert_line", "insert_text", "view_range"],
                ],
            )?;
        }
        match command {
            b"view" => Ok(()),
            b"create" => self.create(required(arguments, &["file_text"])?),
            b"str_replace" => self.replace(
                arguments,
                false,
                required(arguments, &["old_str"])?,
                new_str(arguments)?,
            ),
            b"insert" => {
                let line = number(arguments, &["insert_line"])?.ok_or("it has no `insert_line`")?;
                let has_earlier_name =
                    !arguments.has(&["insert_text"]) && arguments.has(&["new_str"]);
                self.edit(
                    Form::AfterLine(line),
                    b"",
                    required(
                        arguments,
                        if has_earlier_name {
                            &["new_str"]
                        } else {
                            &["insert_text"]
                        },
                    )?,
                )
            }
            other => Err(format!(
                "hunkit cannot follow the command `{}`",
                shown(other)
            )),
        }
    }
}

/// The text editor deletes when `new_str` is left out, but not when it is only misnamed.
fn new_str(arguments: &Arguments) -> Read<&[u8]> {
    let may_be_new_text = |(key, field): &(&str, &Field)| {
        matches!(field, Field::Text(text) if !text.is_empty())
            && !DELETION_KEYS.contains(key)
            && !ALL.contains(key)
    };
    match (
        text(arguments, &["new_str"])?,
        arguments.fields().find(may_be_new_text),
    ) {
        (None, Some((key, _))) => Err(format!(
            "it has `{}`, and no `new_str`",
            shown(key.as_bytes())
        )),
        (new, _) => Ok(new.unwrap_or_default()),
    }
}
