//! Files of every released format still open, and no file that passes its checksum can do harm.

use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sgd::table::Options;
use sgd::{Checkpoint, Data, Model, Predict, Reading, Training};

#[path = "fixtures/sealing.rs"]
mod sealing;

const MODELS: [&str; 6] =
    ["net", "convolutions", "least-squares", "logistic", "boost", "checkpoint"];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn format_1(name: &str) -> PathBuf {
    fixture(&format!("format-1/{name}.safetensors"))
}

#[test]
fn format_1_predicts_what_it_did_when_it_was_written() {
    for name in MODELS {
        let model = Model::load(format_1(name)).unwrap();
        let source = fixture(if name == "convolutions" { "images" } else { "penguins.csv" });
        let data = Data::open_like(source, model.layout(), &Options::default()).unwrap();
        let mut saved = csv::Reader::from_path(format_1(name).with_extension("csv")).unwrap();
        let skipped = usize::from(model.layout().classes().is_some());
        let numbers = |row: csv::Result<csv::StringRecord>| {
            Vec::from_iter(
                row.unwrap().iter().skip(skipped).map(|cell| cell.parse::<f64>().unwrap()),
            )
        };
        let (expected, found) = (
            Vec::from_iter(saved.records().flat_map(numbers)),
            model.predict(data.features()).unwrap(),
        );
        assert_eq!(found.len(), expected.len(), "{name}");
        assert!(
            found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-5 * b.abs().max(1.0)),
            "{name}"
        );
    }
}

#[test]
fn a_checkpoint_of_format_1_runs_on_to_the_saved_network() {
    let checkpoint = Checkpoint::load(format_1("checkpoint")).unwrap();
    let data = Data::open(fixture("penguins.csv"), &Reading::for_target("species")).unwrap();
    let training = Training::new(&data, checkpoint.settings().clone()).resuming(checkpoint);
    let [resumed, saved] = [training.run().unwrap().model, Model::load(format_1("net")).unwrap()]
        .map(|model| model.predict(data.features()).unwrap());
    assert!((resumed - saved).iter().all(|difference| difference.abs() < 1e-5));
}

#[test]
fn a_model_comes_back_from_its_file_unchanged() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for name in MODELS {
        let model = Model::load(format_1(name)).unwrap();
        model.save(&file).unwrap();
        assert_eq!(Model::load(&file).unwrap(), model, "{name}");
    }
}

#[test]
fn the_checksum_is_the_documented_one() {
    let bytes = std::fs::read(format_1("boost")).unwrap();
    let mut altered = bytes.clone();
    *altered.last_mut().unwrap() ^= 1;
    assert!(sealing::sealed(bytes.clone()) == bytes && sealing::sealed(altered.clone()) != altered);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_changed_byte_is_noticed(name in prop::sample::select(&MODELS[..]), place: prop::sample::Index, flip in 1..=255_u8) {
        let (mut bytes, file) = (std::fs::read(format_1(name))?, tempfile::NamedTempFile::new()?);
        *place.get_mut(&mut bytes) ^= flip;
        std::fs::write(&file, bytes)?;
        prop_assert!(Model::load(&file).is_err());
    }

    #[test]
    fn a_forged_file_is_refused_or_usable(name in prop::sample::select(&MODELS[..]), edits: [(prop::sample::Index, u8); 2]) {
        let mut bytes = std::fs::read(format_1(name))?;
        let tensors = 8 + u64::from_le_bytes(bytes[..8].try_into()?) as usize;
        // A digit changed to another keeps the header's JSON valid, and so reaches the checks behind it.
        let places = Vec::from_iter((8..bytes.len()).filter(|&at| at >= tensors || bytes[at].is_ascii_digit()));
        for (place, byte) in edits {
            let at = *place.get(&places);
            bytes[at] = if at < tensors { b'0' + byte % 10 } else { byte };
        }
        sealing::use_if_it_opens(bytes);
    }
}
