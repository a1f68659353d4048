//! The AVX-512, AVX2 and SSE2 kernels. Every load reads from a `&[u8; 64]`, so none can leave the input.

use super::Run;
use std::arch::x86_64::*;

type Block = [u8; 64];

const PREFETCH_DISTANCE: usize = 2048;

/// `None` on a processor without AVX-512. VBMI2 marks those whose clock it does not slow down.
#[inline]
pub(super) fn avx512(text: &[u8], start: usize) -> Option<Run> {
    let supported = is_x86_feature_detected!("avx512vbmi2")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("popcnt");
    // SAFETY: the features were detected just above.
    supported.then(|| unsafe { avx512_run(text, start) })
}

#[target_feature(enable = "avx512bw,popcnt")]
fn avx512_run(text: &[u8], start: usize) -> Run {
    // SAFETY: the unaligned load covers exactly the 64 bytes of `block`.
    run(text, start, |block, byte| {
        _mm512_cmpeq_epi8_mask(unsafe { _mm512_loadu_si512(block.as_ptr().cast()) }, _mm512_set1_epi8(byte as i8))
    })
}

/// `None` on a processor without AVX2.
#[inline]
pub(super) fn avx2(text: &[u8], start: usize) -> Option<Run> {
    let supported = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt");
    // SAFETY: both features were detected just above.
    supported.then(|| unsafe { avx2_run(text, start) })
}

#[target_feature(enable = "avx2,popcnt")]
fn avx2_run(text: &[u8], start: usize) -> Run {
    // A closure inherits this function's target features, and so is inlined; a named function is not.
    run(text, start, |block, byte| {
        // SAFETY: the two unaligned loads cover exactly the 64 bytes of `block`.
        let [low, high] = [0, 32].map(|at| unsafe { _mm256_loadu_si256(block.as_ptr().add(at).cast()) });
        let wanted = _mm256_set1_epi8(byte as i8);
        let low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(low, wanted)) as u32;
        let high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(high, wanted)) as u32;
        u64::from(low) | u64::from(high) << 32
    })
}

pub(super) fn sse2(text: &[u8], start: usize) -> Run {
    run(text, start, sse2_mask)
}

#[inline(always)]
fn sse2_mask(block: &Block, byte: u8) -> u64 {
    let mut mask = 0;
    for at in [0, 16, 32, 48] {
        // SAFETY: every x86-64 processor has SSE2, and the unaligned load stays inside `block`.
        let part = unsafe {
            let bytes = _mm_loadu_si128(block.as_ptr().add(at).cast());
            _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte as i8)))
        };
        mask |= u64::from(part as u16) << at;
    }
    mask
}

/// `mask` sets bit `i` when byte `i` of the block is the given byte.
#[inline(always)]
fn run(text: &[u8], start: usize, mask: impl Fn(&Block, u8) -> u64) -> Run {
    let mut run = Run::default();
    let mut at = start;
    let mut starts_line = 1;
    let mut tail;
    while at < text.len() {
        let block = match text[at..].first_chunk() {
            Some(block) => block,
            None => {
                tail = padded(&text[at..]);
                &tail
            }
        };
        // SAFETY: a prefetch reads nothing, so any address will do. Headers between runs leave it time to arrive.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(block.as_ptr().wrapping_add(PREFETCH_DISTANCE).cast()) };
        let (newline, plus, minus) = (mask(block, b'\n'), mask(block, b'+'), mask(block, b'-'));
        let mut starts = newline << 1 | starts_line;
        let foreign = starts & !(plus | minus | mask(block, b' '));
        starts &= foreign.wrapping_sub(1) & !foreign;
        run.lines += starts.count_ones() as usize;
        run.added += (starts & plus).count_ones() as usize;
        run.removed += (starts & minus).count_ones() as usize;
        if foreign != 0 {
            return Run { end: at + foreign.trailing_zeros() as usize, ..run };
        }
        starts_line = newline >> 63;
        at += 64;
    }
    Run { end: text.len(), ..run }
}

#[inline(always)]
fn padded(rest: &[u8]) -> Block {
    let mut block = [0; 64];
    block[..rest.len()].copy_from_slice(rest);
    block
}

/// Keeps a block's mask between calls, which beats one search a line on lines as short as code's.
#[derive(Clone, Debug)]
pub(crate) struct Newlines<'a> {
    text: &'a [u8],
    next_block: usize,
    mask: u64,
}

/// The offset of every newline.
pub(crate) fn newlines(text: &[u8]) -> Newlines<'_> {
    Newlines { text, next_block: 0, mask: 0 }
}

impl Iterator for Newlines<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.mask == 0 {
            let rest = self.text.get(self.next_block..).filter(|rest| !rest.is_empty())?;
            self.mask = match (rest.first_chunk(), self.text.last_chunk()) {
                (Some(block), _) => sse2_mask(block, b'\n'),
                (None, Some(last)) => sse2_mask(last, b'\n') >> (64 - rest.len()),
                (None, None) => sse2_mask(&padded(rest), b'\n'),
            };
            self.next_block += 64;
        }
        let at = self.next_block - 64 + self.mask.trailing_zeros() as usize;
        self.mask &= self.mask - 1;
        Some(at)
    }
}
