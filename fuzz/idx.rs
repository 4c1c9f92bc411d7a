//! Any bytes are refused, or give images that agree with their labels.

#![no_main]

use mnist_io::{Dataset, Idx};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Idx::read(bytes);
    let Some((&cut, rest)) = bytes.split_first() else { return };
    let (labels, images) = rest.split_at(rest.len().min(cut.into()));
    if let Ok(Dataset { train, .. }) = Dataset::from_bytes([images, labels, images, labels]) {
        let (height, width) = train.size();
        assert_eq!(train.normalized().dim(), (train.labels().len(), height * width));
    }
});
