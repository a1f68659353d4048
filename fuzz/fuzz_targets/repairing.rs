#![no_main]

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<u8>, u8, &[u8])| {
    hunkit_fuzz::repairing(input.0, &input.1, input.2, input.3);
});
