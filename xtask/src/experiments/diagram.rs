use sgd_plot::{Figure, Sheet, row};

use super::experiment::{Experiment, Shown};

const INPUTS: [&str; 4] = ["x₁", "x₂", "x₃", "x₄"];
const HIDDEN: [&str; 5] = ["a₁", "a₂", "a₃", "a₄", "a₅"];
const OUTPUTS: [&str; 3] = ["y₁", "y₂", "y₃"];

pub fn experiment() -> Experiment {
    Experiment::new("fig01", "Figure 1. A network with one hidden layer", |_| Ok(edges()), present)
}

fn edges() -> Sheet {
    let mut sheet = Sheet::new(["layer", "from", "to"]);
    for (layer, sources, units) in [(1, &INPUTS[..], &HIDDEN[..]), (2, &HIDDEN, &OUTPUTS)] {
        sheet.extend(
            sources.iter().flat_map(|&from| units.iter().map(move |&to| row![layer, from, to])),
        );
    }
    sheet
}

fn present(title: &str, sheet: &Sheet) -> Shown {
    let columns = [
        ("Input x", INPUTS.into()),
        ("Hidden layer a = σ(Wx + b)", HIDDEN.into()),
        ("Output y = σ(W′a + b′)", OUTPUTS.into()),
    ];
    let edges: Vec<_> = sheet.texts("from").into_iter().zip(sheet.texts("to")).collect();
    Shown::figure(
        Figure::graph(title, &columns, &edges),
        "Each line is a weight. The sizes, 4, 5 and 3, are for illustration.",
    )
}
