#![no_main]

/// Two files as one list of pieces, so that they have much in common.
#[derive(arbitrary::Arbitrary, Debug)]
enum Piece<'a> {
    Both(&'a [u8]),
    Old(&'a [u8]),
    New(&'a [u8]),
    /// A run of equal lines, long enough at times to need several windows.
    Repeated(u8),
}

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<Piece<'_>>)| {
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for piece in input.1 {
        match piece {
            Piece::Both(bytes) => [&mut old, &mut new]
                .into_iter()
                .for_each(|file| file.extend(bytes)),
            Piece::Old(bytes) => old.extend(bytes),
            Piece::New(bytes) => new.extend(bytes),
            Piece::Repeated(count) => [&mut old, &mut new]
                .into_iter()
                .for_each(|file| file.extend(b"x\n".repeat(count.into()))),
        }
    }
    hunkit_fuzz::diffing(&old, &new, input.0);
});
