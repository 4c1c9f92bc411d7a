//! Any text is refused with a message, or is a function whose gradient can be taken.

#![no_main]

use sgd::Rule;
use toy::race::Function;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match Function::new(text, 2) {
        Ok(function) => assert!(function.step_size(Rule::SGD) > 0.0),
        Err(typo) => assert!(typo.to_string().ends_with('^')),
    }
});
