#![no_main]

use hunkit::generate::Case;

#[derive(arbitrary::Arbitrary, Debug)]
enum Input {
    Guided(Box<Case>),
    /// Every format, and mistakes.
    Seeded(u64, u8),
}

libfuzzer_sys::fuzz_target!(|input: Input| match input {
    Input::Guided(case) => hunkit_fuzz::generated(&case),
    Input::Seeded(seed, format) => {
        let format = hunkit_fuzz::FORMATS[usize::from(format) % hunkit_fuzz::FORMATS.len()];
        hunkit_fuzz::generated(&Case::from_seed(seed, format, true));
    }
});
