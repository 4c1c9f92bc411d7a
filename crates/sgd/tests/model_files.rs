//! Files of every released format still open, and no file that passes its checksum can do harm.

use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sgd::table::Options;
use sgd::{Checkpoint, Data, Model, Predict, Reading, Training};

#[path = "fixtures/sealing.rs"]
mod sealing;

/// Each model with the data that it learnt from.
const MODELS: [(&str, &str); 35] = [
    ("format-1/net", "penguins.csv"),
    ("format-1/convolutions", "images"),
    ("format-1/least-squares", "penguins.csv"),
    ("format-1/logistic", "penguins.csv"),
    ("format-1/boost", "penguins.csv"),
    ("format-1/checkpoint", "penguins.csv"),
    ("format-2/net", "sales.csv"),
    ("format-2/least-squares", "sales.csv"),
    ("format-2/boost", "sales.csv"),
    ("format-2/checkpoint", "sales.csv"),
    ("format-2/formula", "penguins.csv"),
    ("format-2/counts", "penguins.csv"),
    ("format-2/steps", "penguins.csv"),
    ("format-2/ensemble", "penguins.csv"),
    ("format-2/rmsprop", "penguins.csv"),
    ("format-2/rmsprop-checkpoint", "penguins.csv"),
    ("format-2/adagrad", "penguins.csv"),
    ("format-2/adagrad-checkpoint", "penguins.csv"),
    ("format-2/zoned", "calls.parquet"),
    ("format-2/duration", "waits.csv"),
    ("format-3/least-squares", "trips.csv"),
    ("format-3/boost", "trips.csv"),
    ("format-3/binomial", "trips.csv"),
    ("format-3/counted", "penguins.csv"),
    ("format-3/framed", "images"),
    ("format-3/net", "penguins.csv"),
    ("format-3/checkpoint", "penguins.csv"),
    ("format-3/text", "notes.csv"),
    ("format-3/text-and-levels", "notes.csv"),
    ("format-3/text-scores", "notes.csv"),
    ("format-3/lasso", "rows.svm"),
    ("format-3/decided", "penguins.csv"),
    ("format-3/shared", "penguins.csv"),
    ("format-3/amounts", "penguins.csv"),
    ("format-3/colours", "pictures"),
];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn model_file(name: &str) -> PathBuf {
    fixture(&format!("{name}.safetensors"))
}

fn any_model() -> impl Strategy<Value = PathBuf> {
    prop::sample::select(&MODELS[..]).prop_map(|(name, _)| model_file(name))
}

#[test]
fn every_format_predicts_what_it_did_when_it_was_written() {
    for (name, source) in MODELS {
        let model = Model::load(model_file(name)).unwrap();
        let data = Data::open_like(fixture(source), model.layout(), &Options::default()).unwrap();
        let mut saved = csv::Reader::from_path(fixture(&format!("{name}.csv"))).unwrap();
        let skipped = usize::from(model.layout().classes().is_some());
        let numbers = |row: csv::Result<csv::StringRecord>| {
            Vec::from_iter(
                row.unwrap().iter().skip(skipped).map(|cell| cell.parse::<f64>().unwrap()),
            )
        };
        let expected = Vec::from_iter(saved.records().flat_map(numbers));
        let found = model.predict(data.features()).unwrap();
        assert_eq!(found.len(), expected.len(), "{name}");
        assert!(
            found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-5 * b.abs().max(1.0)),
            "{name}"
        );
    }
}

#[test]
fn a_file_keeps_its_threshold_its_intervals_and_its_kind_of_errors() {
    let decided = Model::load(model_file("format-3/decided")).unwrap();
    assert_eq!(decided.positive(), Some("female"));
    // Of its rows, 69 are female and 14 male.
    assert!((decided.threshold().unwrap() - 14.0 / (14.0 + 3.0 * 69.0)).abs() < 1e-12);
    let amounts = Model::load(model_file("format-3/amounts")).unwrap();
    assert_eq!(amounts.errors_in_words().unwrap(), "standard errors clustered in 3 groups");
    let data =
        Data::open_like(fixture("penguins.csv"), amounts.layout(), &Options::default()).unwrap();
    let ends = amounts.prediction_intervals(data.features(), 0.9).unwrap();
    assert!(ends.rows().into_iter().all(|ends| 0.0 < ends[0] && ends[0] < ends[1]));
}

#[test]
fn a_model_that_counted_a_durations_ticks_refuses_durations() {
    let model = Model::load(model_file("format-2/duration")).unwrap();
    let refusal = Data::open_like(fixture("calls.parquet"), model.layout(), &Options::default());
    assert!(refusal.unwrap_err().to_string().contains("bare number"));
}

#[test]
fn a_checkpoint_of_every_format_runs_on_to_the_saved_network() {
    let mut sales = Reading::for_target("sold");
    sales.options.not_missing.push("NA".into());
    sales.roles.ignore.push("1".into());
    let species = || Reading::for_target("species");
    let runs = [
        ("format-1/checkpoint", "format-1/net", "penguins.csv", species()),
        ("format-2/checkpoint", "format-2/net", "sales.csv", sales),
        ("format-2/rmsprop-checkpoint", "format-2/rmsprop", "penguins.csv", species()),
        ("format-2/adagrad-checkpoint", "format-2/adagrad", "penguins.csv", species()),
        ("format-3/checkpoint", "format-3/net", "penguins.csv", species()),
    ];
    for (name, finished, source, reading) in runs {
        let checkpoint = Checkpoint::load(model_file(name)).unwrap();
        let data = Data::open(fixture(source), &reading).unwrap();
        let training = Training::new(&data, checkpoint.settings().clone()).resuming(checkpoint);
        let resumed = training.run().unwrap().model;
        let saved = Model::load(model_file(finished)).unwrap();
        let [resumed, saved] =
            [resumed, saved].map(|model| model.predict(data.features()).unwrap());
        assert!((resumed - saved).iter().all(|difference| difference.abs() < 1e-4), "{name}");
    }
}

#[test]
fn a_model_comes_back_from_its_bytes_unchanged() {
    for (name, _) in MODELS {
        let model = Model::load(model_file(name)).unwrap();
        let bytes = model.to_bytes().unwrap();
        let again = Model::from_bytes(&bytes).unwrap();
        // A statistic that is NaN is not equal to itself, but prints alike.
        assert!(again == model || format!("{again:?}") == format!("{model:?}"), "{name}");
    }
}

#[test]
fn the_checksum_is_the_documented_one() {
    let bytes = std::fs::read(model_file("format-1/boost")).unwrap();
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
    fn any_changed_byte_is_noticed(path in any_model(), place: prop::sample::Index, flip in 1..=255_u8) {
        let mut bytes = std::fs::read(path)?;
        *place.get_mut(&mut bytes) ^= flip;
        prop_assert!(Model::from_bytes(&bytes).is_err());
    }

    #[test]
    fn a_forged_file_is_refused_or_usable(path in any_model(), edits: [(prop::sample::Index, u8); 2]) {
        let mut bytes = std::fs::read(path)?;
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
