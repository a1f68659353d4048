#![no_main]

libfuzzer_sys::fuzz_target!(|case: hunkit::generate::Case| hunkit_fuzz::generated(&case));
