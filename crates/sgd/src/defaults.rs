//! Settings that suit some data, as the `sgd` command starts from them.

use nn::{Activation, Layer};
use sgd_core::Dependence;
use sgd_linear::{AutoL2, Solver};

use crate::{Data, Layout, Rule};

/// Fewer rows than this cannot spare any, and a tenth of them would judge badly.
const LEAST_ROWS_TO_SPLIT: usize = 200;
const LEAST_ROWS_FOR_ENSEMBLES: usize = 100;
/// With more rows there is little variance left for an ensemble to remove.
const MOST_ROWS_FOR_ENSEMBLES: usize = 100_000;
pub(crate) const MEMBERS: usize = 5;

/// [`nn::Settings::mlp`], [`adapted`] to the data. On a table it is smaller, and its weights decay
/// the more, the fewer rows there are.
pub fn net(data: &Data) -> nn::Settings {
    net_with(data, None)
}

/// [`net`], where a larger step size must not make the weights decay faster.
pub(crate) fn net_with(data: &Data, step_size: Option<f64>) -> nn::Settings {
    let mlp = adapted(nn::Settings::mlp(), data);
    if let Layout::Images(_) = data.layout() {
        return mlp;
    }
    let layers = [96, 64].map(|units| Layer::Dense(units, Activation::Relu)).to_vec();
    let speed_up = step_size.map_or(1.0, |step| step / mlp.schedule.peak()).max(1.0);
    let decay = (5000.0 / data.rows() as f64).clamp(0.05, 2.0) / speed_up;
    let rule = mlp.rule.with_weight_decay(decay);
    mlp.with_layers(layers).with_rule(rule)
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

/// Least squares or logistic regression on every row, with a penalty only if the likelihood has no
/// maximum. Images get stochastic descent and a small penalty, since many pixels hardly vary.
pub fn linear(data: &Data) -> sgd_linear::Settings {
    let settings = sgd_linear::Settings::default();
    match data.layout() {
        Layout::Table(_) => settings
            .with_auto_l2(AutoL2::IfSeparated)
            .with_intercept(data.design().is_none_or(|design| design.intercept)),
        Layout::Images(_) => settings
            .with_solver(Solver::Stochastic)
            .with_l2(1e-3)
            .with_batch_size(32)
            .with_step_size(0.05)
            .with_epochs(10),
    }
}

/// On a table, an ensemble of randomised trees that stops early without losing a row. Larger tables,
/// and those in order of time, get one model and a validation split.
pub fn boost(data: &Data) -> sgd_boost::Settings {
    boost_with(data, None, None)
}

/// [`boost`], where the share held out or the number of members may be given.
pub(crate) fn boost_with(
    data: &Data,
    share: Option<f64>,
    members: Option<usize>,
) -> sgd_boost::Settings {
    let members = members.unwrap_or_else(|| if share.is_some() { 1 } else { usual_members(data) });
    let share = share.unwrap_or(if members > 1 { 0.0 } else { validation(data) });
    let plain = sgd_boost::Settings::default().with_validation(share).with_members(members);
    let stops_early = share > 0.0 || members > 1;
    match data.layout() {
        // Neighbouring pixels say much the same.
        Layout::Images(_) => plain.with_column_share(0.2),
        _ if stops_early && data.rows() <= MOST_ROWS_FOR_ENSEMBLES => {
            regularised(plain, data.rows())
        }
        _ => plain.with_trees(trees(data, f64::from(stops_early))),
    }
}

/// Small trees first, and few thresholds, make smoother models; these were chosen on public tables.
fn regularised(plain: sgd_boost::Settings, rows: usize) -> sgd_boost::Settings {
    let step_size = if rows <= 10_000 { 0.05 } else { 0.1 };
    plain
        .with_trees(2000)
        .with_step_size(step_size)
        .with_patience(50)
        .with_first_leaves(3)
        .with_leaves(64)
        .with_min_leaf(5)
        .with_l2(5.0)
        .with_row_share(0.7)
        .with_column_share(0.8)
        .with_thresholds(2)
        .with_few_categories(255)
}

fn usual_members(data: &Data) -> usize {
    let suits = (LEAST_ROWS_FOR_ENSEMBLES..=MOST_ROWS_FOR_ENSEMBLES).contains(&data.rows());
    match (data.layout(), data.dependence()) {
        (Layout::Table(_), Dependence::None) if suits => MEMBERS,
        // A fold of cross-validation has fewer groups, and must still fill the members.
        (Layout::Table(_), Dependence::Groups(groups))
            if suits && distinct(groups) >= 2 * MEMBERS =>
        {
            MEMBERS
        }
        _ => 1,
    }
}

pub(crate) fn distinct(values: &[f64]) -> usize {
    std::collections::HashSet::<u64>::from_iter(values.iter().map(|value| value.to_bits())).len()
}

/// The folds on which to choose among families. Many rows need few.
pub fn folds(data: &Data) -> usize {
    if data.rows() < 3000 { 5 } else { 3 }
}

/// The most rounds of plain boosting: 1,000 on a table where early stopping ends them, and otherwise 100.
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
