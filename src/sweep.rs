//! Counts a large patch file through small windows, on several threads.
//!
//! Getting fresh memory for a whole file from the kernel costs several times more than parsing it. So the file
//! is cut between sections, and the ordinary parser reads each piece. A cut changes the meaning only inside a
//! wrapper or after an error, and both leave a diagnostic; at the first diagnostic, the caller reads the whole.

use crate::ast::{Dialect, Format};
use crate::options::Options;
use crate::{count, parse, unified, v4a};
use memchr::memmem;
use std::fs::File;
use std::io::Seek;
use std::ops::Range;
use std::os::unix::fs::FileExt;

const WINDOW: usize = 192 << 10;
const BYTES_PER_THREAD: u64 = 4 << 20;

/// What `git apply --numstat` prints, or `None` if the file must be read whole. Its position is left alone.
pub(crate) fn numstat(file: &mut File, options: &Options) -> Option<Vec<u8>> {
    let size = file.metadata().ok().filter(|metadata| metadata.is_file())?.len();
    let is_large = (2 * WINDOW as u64..=options.limits.capped().patch_bytes as u64).contains(&size);
    if !is_large || options.reverse || options.dialect != Dialect::Safe || file.stream_position().ok()? != 0 {
        return None;
    }
    let mut head = [0; 64];
    file.read_exact_at(&mut head, 0).ok()?;
    let format = match () {
        _ if head.starts_with(b"diff --git ") || unified::starts_commit(&head) => Format::Unified,
        _ if head.starts_with(v4a::BEGIN.as_bytes()) => Format::V4a,
        _ => return None,
    };
    let sweep = Sweep { file, size, format, options };
    let threads = (size / BYTES_PER_THREAD)
        .clamp(1, std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8) as u64));
    let mut cuts: Vec<_> = (1..threads).filter_map(|part| sweep.cut_after(size / threads * part)).collect();
    cuts.push(size);
    std::thread::scope(|scope| {
        let spawn = |part: &[u64]| {
            let (sweep, part) = (&sweep, part[0]..part[1]);
            std::thread::Builder::new().spawn_scoped(scope, move || sweep.count(part)).ok()
        };
        let workers: Vec<_> = cuts.windows(2).map(spawn).collect::<Option<_>>()?;
        let mut lines = sweep.count(0..cuts[0])?;
        for worker in workers {
            lines.extend(worker.join().ok()??);
        }
        Some(lines)
    })
}

struct Sweep<'s> {
    file: &'s File,
    size: u64,
    format: Format,
    options: &'s Options,
}

impl Sweep<'_> {
    fn section_start(&self) -> &'static [u8] {
        if self.format == Format::Unified { b"\ndiff --git " } else { b"\n*** Update File: " }
    }

    fn cut_after(&self, offset: u64) -> Option<u64> {
        let mut window = vec![0; 32 << 10];
        let length = self.file.read_at(&mut window, offset).ok()?;
        memmem::find(&window[..length], self.section_start()).map(|at| offset + at as u64 + 1)
    }

    fn count(&self, Range { mut start, end }: Range<u64>) -> Option<Vec<u8>> {
        // Each piece of V4A is made an envelope of its own.
        let (opening, closing): (&[u8], &[u8]) =
            if self.format == Format::V4a { (b"*** Begin Patch\n", b"*** End Patch\n") } else { (b"", b"") };
        let (mut buffer, mut lines, mut window) = (Vec::new(), Vec::new(), WINDOW);
        while start < end {
            let opening = if start == 0 { b"" } else { opening };
            let length = window.min((end - start) as usize);
            buffer.resize(buffer.len().max(opening.len() + length + closing.len()), 0);
            buffer[..opening.len()].copy_from_slice(opening);
            let read = &mut buffer[opening.len()..][..length];
            self.file.read_exact_at(read, start).ok()?;
            let cut = if start + length as u64 == end {
                Some(length)
            } else {
                memmem::rfind(read, self.section_start()).map(|at| at + 1)
            };
            // The first piece must hold a section, and not just the line that opens the envelope.
            let Some(length) = cut.filter(|&cut| start > 0 || cut > 64) else {
                window = window.checked_mul(2).filter(|_| start + (length as u64) < end)?;
                continue;
            };
            start += length as u64;
            let closing = if start == self.size { b"" } else { closing };
            let piece = &mut buffer[..opening.len() + length + closing.len()];
            piece[opening.len() + length..].copy_from_slice(closing);
            let patch = parse(piece, self.options);
            if !patch.diagnostics.is_empty() || patch.format != Some(self.format) {
                return None;
            }
            patch.files.iter().for_each(|file| count::numstat(&mut lines, file, file.removed()));
            window = WINDOW;
        }
        Some(lines)
    }
}
