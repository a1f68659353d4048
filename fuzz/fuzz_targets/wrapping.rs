#![no_main]

libfuzzer_sys::fuzz_target!(|seed: u64| hunkit_fuzz::wrapping(seed));
