//! Any bytes are refused with their line, or give rows whose indices rise and whose values are finite.

#![no_main]

use sgd::table::{Libsvm, Options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = Libsvm::starts(bytes, &Options::default());
    let Ok(mut file) = Libsvm::new("fuzzed.svm", bytes, &Options::default()) else { return };
    loop {
        match file.next_row() {
            Ok(Some(row)) => {
                assert!(row.entries.is_sorted_by(|a, b| a.0 < b.0));
                assert!(
                    row.entries.iter().map(|entry| entry.1).chain(row.label).all(f64::is_finite)
                );
            }
            Ok(None) => return,
            Err(error) => return assert!(error.line.is_some()),
        }
    }
});
