//! Claude Code keeps the log of each subagent of `SESSION.jsonl` under `SESSION/subagents`. They are read as one.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

/// One log, and its next entry.
struct Source {
    rest: BufReader<Box<dyn Read + Send>>,
    line: Vec<u8>,
    /// An entry with no time has that of the one before.
    time: String,
}

impl Source {
    fn advance(&mut self) -> io::Result<Vec<u8>> {
        #[derive(serde::Deserialize)]
        struct Timed {
            timestamp: String,
        }
        let line = std::mem::take(&mut self.line);
        if self.rest.read_until(b'\n', &mut self.line)? > 0 && !self.line.ends_with(b"\n") {
            self.line.push(b'\n');
        }
        if let Ok(Timed { timestamp }) = serde_json::from_slice(&self.line) {
            self.time = timestamp;
        }
        Ok(line)
    }
}

/// The entries of several logs, in the order of their times.
struct Merged {
    sources: Vec<Source>,
    current: Cursor<Vec<u8>>,
}

impl Read for Merged {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.fill_buf()?.is_empty()
            && let Some(next) = self
                .sources
                .iter_mut()
                .filter(|source| !source.line.is_empty())
                .min_by(|a, b| a.time.cmp(&b.time))
        {
            self.current = Cursor::new(next.advance()?);
        }
        self.current.read(buffer)
    }
}

/// `file`, with the entries of any subagents among its own.
pub(super) fn with(
    file: impl Read + Send + 'static,
    path: Option<&Path>,
) -> io::Result<Box<dyn Read + Send>> {
    let is_log = |path: &&Path| path.extension().is_some_and(|ending| ending == "jsonl");
    let folder = path
        .filter(is_log)
        .map(|path| path.with_extension("").join("subagents"))
        .filter(|folder| folder.is_dir());
    let Some(folder) = folder else {
        return Ok(Box::new(file));
    };
    let mut paths = std::fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    let mut sources = Vec::new();
    let others = paths
        .iter()
        .filter(|path| is_log(&path.as_path()))
        .map(|path| File::open(path).map(|file| Box::new(file) as _));
    for log in [Ok(Box::new(file) as Box<dyn Read + Send>)]
        .into_iter()
        .chain(others)
    {
        sources
            .push_mut(Source {
                rest: BufReader::new(log?),
                line: Vec::new(),
                time: String::new(),
            })
            .advance()?;
    }
    Ok(Box::new(Merged {
        sources,
        current: Cursor::default(),
    }))
}
