//! Settings that suit some data, as the `sgd` command starts from them.

use sgd_linear::Solver;

use crate::{Data, Layout, Rule};

/// Fewer rows than this cannot spare any, and a tenth of them would judge badly.
const LEAST_ROWS_TO_SPLIT: usize = 200;

/// [`nn::Settings::mlp`], [`adapted`] to the data.
pub fn net(data: &Data) -> nn::Settings {
    adapted(nn::Settings::mlp(), data)
}

/// A mini-batch recipe with a validation split where one is wanted. On a table it also gets more
/// epochs for fewer rows, and no label smoothing, so that its probabilities can be believed.
pub fn adapted(recipe: nn::Settings, data: &Data) -> nn::Settings {
    let recipe = recipe.with_validation(validation(data));
    if let Layout::Images(_) = data.layout() {
        return recipe;
    }
    let epochs = (600_000 / data.rows().max(1)).clamp(10, 500);
    recipe.with_epochs(epochs).with_patience(epochs.max(20) / 2).with_label_smoothing(0.0)
}

/// Least squares or logistic regression on every row. Images get stochastic descent and a small
/// penalty, since many of their pixels hardly vary.
pub fn linear(data: &Data) -> sgd_linear::Settings {
    let settings = sgd_linear::Settings::default();
    match data.layout() {
        Layout::Table(_) => settings,
        Layout::Images(_) => settings
            .with_solver(Solver::Stochastic)
            .with_l2(1e-3)
            .with_batch_size(32)
            .with_step_size(0.05)
            .with_epochs(10),
    }
}

/// Early stopping where there are rows to spare. Neighbouring pixels say much the same, so on
/// images each tree gets a fifth of them.
pub fn boost(data: &Data) -> sgd_boost::Settings {
    let validation = validation(data);
    let column_share = if let Layout::Images(_) = data.layout() { 0.2 } else { 1.0 };
    sgd_boost::Settings::default()
        .with_validation(validation)
        .with_trees(trees(data, validation))
        .with_column_share(column_share)
}

/// The most rounds of boosting: 1,000 on a table where early stopping ends them, and otherwise 100.
pub fn trees(data: &Data, validation: f64) -> usize {
    if validation > 0.0 && matches!(data.layout(), Layout::Table(_)) { 1000 } else { 100 }
}

/// A step size that suits a rule on a network of scaled inputs.
pub fn step_size(rule: Rule) -> f64 {
    match rule.name() {
        "sgd" => 0.1,
        "momentum" | "nesterov" | "adagrad" => 0.03,
        "rmsprop" => 0.002,
        _ => 0.004,
    }
}

/// The image recipes were tuned to run to their end, so a folder with test files holds nothing out.
fn validation(data: &Data) -> f64 {
    if data.test().is_none() && data.rows() >= LEAST_ROWS_TO_SPLIT { 0.1 } else { 0.0 }
}
