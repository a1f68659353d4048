//! `--join`: fills a row's missing fields from the row of another file that has the same id.
//!
//! That file's rows wait in a temporary file, so memory holds only a hash and a place for each id.

use super::input;
use crate::cli::io::{self, Trouble};
use crate::pipeline::batch::Usable;
use crate::report::{Code, Diagnostic};
use crate::text::{plural, shown};
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

/// A row is looked up by the first of these that finds one.
const ID_FIELDS: [&str; 3] = ["instance_id", "id", "custom_id"];

type Fields<'j> = BTreeMap<String, &'j RawValue>;

pub(super) struct Join {
    rows: Mutex<File>,
    /// The hash of each id, and its row's offset and length. Sorted.
    places: Vec<([u8; 16], u64, u32)>,
}

/// `7` and `"7"` are one id.
fn ids(fields: &Fields<'_>) -> impl Iterator<Item = [u8; 16]> {
    let values = ID_FIELDS
        .iter()
        .filter_map(|name| Some(fields.get(*name)?.get()))
        .filter(|json| *json != "null");
    values.map(|json| {
        xxhash_rust::xxh3::xxh3_128(
            serde_json::from_str(json)
                .unwrap_or_else(|_| String::from(json))
                .as_bytes(),
        )
        .to_le_bytes()
    })
}

impl Join {
    pub fn read(path: &Path, longest: usize) -> Result<Self, Trouble> {
        let trouble = || Trouble::about(path.display());
        let mut lines = BufReader::new(input::open(Box::new(io::open(Some(path))?), None)?.0);
        let mut rows = BufWriter::new(tempfile::tempfile().map_err(trouble())?);
        let (mut places, mut line, mut offset, mut without_id) = (Vec::new(), Vec::new(), 0, 0);
        while (&mut lines)
            .take(longest as u64)
            .read_until(b'\n', &mut line)
            .map_err(trouble())?
            > 0
        {
            let (fields, before) = (
                serde_json::from_slice(&line).unwrap_or_default(),
                places.len(),
            );
            places.extend(ids(&fields).map(|id| (id, offset, line.len() as u32)));
            without_id += usize::from(places.len() == before && !line.trim_ascii().is_empty());
            rows.write_all(&line).map_err(trouble())?;
            offset += line.len() as u64;
            line.clear();
        }
        places.sort_unstable();
        places.dedup();
        if places.is_empty() {
            return Err(Trouble(format!(
                "{}: no row has an `id` or `instance_id` to join by",
                path.display()
            )));
        } else if without_id > 0 {
            io::eprint(&format!(
                "hunkit: warning: {} of `--join` had no id, or could not be read\n",
                plural(without_id, "row")
            ));
        }
        Ok(Self {
            rows: Mutex::new(rows.into_inner().map_err(Into::into).map_err(trouble())?),
            places,
        })
    }

    fn partner(&self, own: &Fields<'_>) -> Result<Vec<u8>, String> {
        let with_id = |id| {
            let from = &self.places[self.places.partition_point(|place| place.0 < id)..];
            Some(&from[..from.partition_point(|place| place.0 == id)])
                .filter(|found| !found.is_empty())
        };
        let &[(_, offset, length)] = ids(own)
            .find_map(with_id)
            .ok_or("no row of `--join` has this row's id")?
        else {
            return Err("several rows of `--join` have this row's id".into());
        };
        let (mut rows, mut row) = (
            self.rows.lock().unwrap_or_else(PoisonError::into_inner),
            vec![0; length as usize],
        );
        rows.seek(SeekFrom::Start(offset))
            .and_then(|_| rows.read_exact(&mut row))
            .map_err(|error| shown(error.to_string().as_bytes()))?;
        Ok(row)
    }

    /// A line that is no JSON object is given back, and refused where it is read.
    pub fn fill(&self, line: &[u8]) -> Usable<Vec<u8>> {
        let Ok(own) = serde_json::from_slice::<Fields<'_>>(line) else {
            return Ok(line.into());
        };
        let partner = self.partner(&own).map_err(|why| {
            Diagnostic::new(Code::InvalidJson, why).help("give each row one partner")
        })?;
        let mut joined = line.trim_ascii_end().to_vec();
        joined.pop();
        for (name, value) in serde_json::from_slice::<Fields<'_>>(&partner).unwrap_or_default() {
            if !own.contains_key(&name) {
                let _ = write!(joined, ",{}:{value}", serde_json::Value::from(name));
            }
        }
        joined.push(b'}');
        Ok(joined)
    }
}
