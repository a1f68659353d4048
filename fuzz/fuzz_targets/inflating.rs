#![no_main]

#[derive(arbitrary::Arbitrary, Debug)]
struct Input<'a> {
    is_delta: bool,
    claimed: Option<u32>,
    cap: u16,
    old: &'a [u8],
    data: &'a [u8],
}

libfuzzer_sys::fuzz_target!(|input: Input<'_>| hunkit_fuzz::inflating(
    input.old,
    input.data,
    input.is_delta,
    input.claimed,
    input.cap
));
