//! Any bytes, once given a true checksum, are refused or give a model that can be used.

#![no_main]

#[path = "../crates/sgd/tests/fixtures/sealing.rs"]
mod sealing;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| sealing::use_if_it_opens(bytes.to_vec()));
