//! Turns what `batch` is given into JSON Lines: gzip, and the list or dict in which SWE-bench keeps predictions.

use crate::cli::io::Trouble;
use crate::logs::Source;
use crate::text::{decode, is_binary, line_at, without_bom};
use serde::de::{self, Deserializer, IgnoredAny, MapAccess, SeqAccess};
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::io::{self, BufReader, BufWriter, Cursor, PipeReader, Read, Write};
use std::thread::JoinHandle;

/// How much of the input may be looked at to tell its shape.
const MOST_HEAD_BYTES: usize = 1 << 20;
const SIGNATURES: [(&[u8], &str); 8] = [
    (b"PAR1", "Parquet"),
    (b"ARROW1", "Arrow"),
    (b"\xFF\xFF\xFF\xFF", "an Arrow stream"),
    (b"PK\x03\x04", "a zip archive"),
    (b"\x28\xB5\x2F\xFD", "zstd data"),
    (b"\xFD7zXZ", "xz data"),
    (b"BZh", "bzip2 data"),
    (b"SQLite format 3", "an SQLite database"),
];

pub(super) type Input = Box<dyn Read + Send>;

pub(super) fn unreadable(error: io::Error) -> Trouble {
    Trouble(format!("cannot read the input: {error}"))
}

/// Returns as soon as the first line is whole, so that a program can send a row and wait for its report.
fn head(input: &mut Input) -> io::Result<Vec<u8>> {
    let (mut head, mut chunk) = (Vec::new(), vec![0; 64 << 10]);
    loop {
        let count = input.read(&mut chunk)?;
        head.extend_from_slice(&chunk[..count]);
        let is_open =
            line_at(without_bom(&head), 0).0.trim_ascii() == b"{" || !head.contains(&b'\n');
        if count == 0 || head.len() >= MOST_HEAD_BYTES || !is_open {
            return Ok(head);
        }
    }
}

/// The rows, a line each; or an agent's log as it is, with its kind. `field` is what `--field` names.
pub(super) fn open(
    mut input: Input,
    field: Option<&str>,
) -> Result<(Input, Option<Source>), Trouble> {
    let mut start = head(&mut input).map_err(unreadable)?;
    if start.starts_with(b"\x1F\x8B") {
        input = Box::new(flate2::read::MultiGzDecoder::new(
            Cursor::new(start).chain(input),
        ));
        start = head(&mut input).map_err(unreadable)?;
    }
    let known = SIGNATURES
        .iter()
        .find(|(signature, _)| start.starts_with(signature));
    if let Some((_, name)) = known {
        return Err(Trouble(format!(
            "the input is {name}; give JSON Lines, plain or gzipped, or use `lint_many` in Python"
        )));
    } else if decode::utf16_order(&start).is_some() {
        return Err(Trouble(
            "the input is UTF-16; JSON Lines must be UTF-8".into(),
        ));
    } else if is_binary(line_at(&start, 0).0) {
        return Err(Trouble("the input is binary data, not JSON Lines".into()));
    }
    let start = without_bom(&start).to_vec();
    let log = Source::of(&start).filter(|_| field.is_none());
    let is_collection = log.is_none() && (is_list(&start) || is_dict(&start, field));
    let whole = Box::new(Cursor::new(start).chain(input));
    if is_collection {
        Ok((Box::new(Items::of(whole).map_err(unreadable)?), None))
    } else {
        Ok((whole, log))
    }
}

/// A list of objects, and not JSON Lines whose first is a list.
fn is_list(start: &[u8]) -> bool {
    let opens = start
        .trim_ascii_start()
        .strip_prefix(b"[")
        .map(<[u8]>::trim_ascii_start);
    matches!(opens, Some([] | [b'{' | b']', ..])) && may_be_alone(start)
}

fn may_be_alone(start: &[u8]) -> bool {
    serde_json::from_slice::<IgnoredAny>(start).map_or_else(|error| error.is_eof(), |_| true)
}

/// An object whose first value is a prediction, and not a row with an object in its first field.
fn is_dict(start: &[u8], field: Option<&str>) -> bool {
    struct First<'f>(&'f mut Option<(String, BTreeMap<String, IgnoredAny>)>);
    impl<'j> de::Visitor<'j> for First<'_> {
        type Value = ();
        fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            out.write_str("an object")
        }
        fn visit_map<M: MapAccess<'j>>(self, mut map: M) -> Result<(), M::Error> {
            let first = map.next_entry()?;
            // A second value that is no object shows a row. One that is cut off shows nothing.
            let is_row = map
                .next_entry::<IgnoredAny, &RawValue>()
                .is_ok_and(|second| second.is_some_and(|(_, value)| !value.get().starts_with('{')));
            *self.0 = first.filter(|_| !is_row);
            Ok(())
        }
    }
    let mut first = None;
    // The visitor stops early, which the parser takes for an error.
    let _ = serde_json::Deserializer::from_slice(start).deserialize_map(First(&mut first));
    let field = field.map(|field| {
        field
            .trim_start_matches('/')
            .split('/')
            .next()
            .unwrap_or(field)
    });
    let names_patch =
        |key: &str| field.map_or(matches!(key, "model_patch" | "patch"), |field| key == field);
    let is_field = |key: &str| {
        names_patch(key) || matches!(key, "files" | "input" | "arguments" | "item" | "payload")
    };
    first.is_some_and(|(key, inner)| !is_field(&key) && inner.keys().any(|key| names_patch(key)))
        && may_be_alone(start)
}

/// The items of one JSON list or dict, a line each, made by a thread as they are read.
struct Items {
    lines: PipeReader,
    worker: Option<JoinHandle<io::Result<()>>>,
}

impl Items {
    fn of(input: Input) -> io::Result<Self> {
        let (lines, out) = io::pipe()?;
        let worker = std::thread::Builder::new().spawn(move || {
            let (mut json, mut out) = (
                serde_json::Deserializer::from_reader(BufReader::new(input)),
                BufWriter::new(out),
            );
            json.deserialize_any(Lines(&mut out))
                .and_then(|()| json.end())?;
            out.flush()
        })?;
        Ok(Self {
            lines,
            worker: Some(worker),
        })
    }
}

impl Read for Items {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.lines.read(buffer)?;
        if count == 0
            && let Some(worker) = self.worker.take()
        {
            worker
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        }
        Ok(count)
    }
}

struct Lines<'o>(&'o mut dyn Write);

impl Lines<'_> {
    /// JSON has line breaks only between its tokens.
    fn write<E: de::Error>(&mut self, item: &str) -> Result<(), E> {
        let line: String = item.lines().map(str::trim_start).collect();
        writeln!(self.0, "{}", line.replace('\r', "")).map_err(E::custom)
    }
}

impl<'j> de::Visitor<'j> for Lines<'_> {
    type Value = ();

    fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("a list or a dict of rows")
    }

    fn visit_seq<S: SeqAccess<'j>>(mut self, mut items: S) -> Result<(), S::Error> {
        while let Some(item) = items.next_element::<Box<RawValue>>()? {
            self.write(item.get())?;
        }
        Ok(())
    }

    fn visit_map<M: MapAccess<'j>>(mut self, mut map: M) -> Result<(), M::Error> {
        while let Some((id, item)) = map.next_entry::<String, Box<RawValue>>()? {
            let fields = serde_json::from_str::<BTreeMap<String, IgnoredAny>>(item.get())
                .unwrap_or_default();
            if fields.is_empty() || fields.contains_key("instance_id") {
                self.write(item.get())?;
            } else {
                self.write(&format!(
                    "{{\"instance_id\":{},{}",
                    serde_json::Value::from(id),
                    &item.get()[1..]
                ))?;
            }
        }
        Ok(())
    }
}
