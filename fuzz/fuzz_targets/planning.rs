#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| hunkit_fuzz::planning(input));
