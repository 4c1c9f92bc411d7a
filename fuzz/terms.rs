//! Any formula is refused with a message, or gives a linear model that predicts its own rows.

#![no_main]

use sgd::table::Column;
use sgd::{Data, Model, Reading, defaults};

fn fit(text: &str) -> sgd::Result<()> {
    let numbers =
        |name, step: usize| Column::from_fn(name, 12, move |row| (row * step % 13 % 4) as f64);
    let levels = Column::texts("g", ["p", "q", "", "r"].repeat(3));
    let columns = vec![numbers("a", 2), numbers("b", 5), numbers("y", 7), levels];
    let data = Data::from_columns(columns, &Reading::default().with_formula(Some(text.parse()?)))?;
    let model = Model::train(&data, defaults::linear(&data))?;
    assert!(model.evaluate(&data).is_ok());
    assert!(Model::from_bytes(&model.to_bytes()?).is_ok());
    Ok(())
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(error) = fit(text) {
        assert!(!error.to_string().is_empty());
    }
});
