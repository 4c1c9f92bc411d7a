//! Settings that suit some data, as the `sgd` command starts from them.

use nn::{Activation, Distortion, Layer};
use sgd_learn::Dependence;
use sgd_linear::{AutoL2, Solver};

use crate::data::{Data, Framing, Layout, symmetry};

/// A tenth of fewer rows than this would judge badly, so a small table holds out a fifth.
const LEAST_ROWS_FOR_A_TENTH: usize = 200;
const LEAST_ROWS_FOR_A_FIFTH: usize = 20;
const LEAST_ROWS_FOR_ENSEMBLES: usize = 30;
/// With more rows there is little variance left for an ensemble to remove.
const MOST_ROWS_FOR_ENSEMBLES: usize = 100_000;
const LEAST_ROWS_FOR_A_PENALTY: usize = 3;
const MOST_UNPENALIZED_TERMS: usize = 5000;
const LEAST_CLASSES_TO_SHARE: usize = 10;
const MEMBERS: usize = 5;
/// The share held out for early stopping.
pub(crate) const VALIDATION: f64 = 0.1;

/// [`nn::Settings::mlp`], [`adapted`] to the data. On a table it is smaller, and its weights decay
/// the more, the fewer rows there are. A larger `step_size` does not make them decay faster. A user's
/// own pictures get [`nn::Settings::cnn`].
pub(crate) fn net(data: &Data, step_size: Option<f64>) -> nn::Settings {
    if are_photographs(data) {
        return adapted(nn::Settings::cnn(), data);
    }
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
/// epochs for fewer rows, and only as much label smoothing as keeps its probabilities believable.
pub(crate) fn adapted(recipe: nn::Settings, data: &Data) -> nn::Settings {
    let recipe = recipe.with_validation(validation(data));
    if let Layout::Images(_) = data.layout() {
        return for_images(recipe, data);
    }
    // A network that is not stopped early learns a small table's noise by heart.
    let is_small = (LEAST_ROWS_FOR_A_FIFTH..LEAST_ROWS_FOR_A_TENTH).contains(&data.rows());
    let recipe = if is_small && can_be_split(data) && data.given_validation().is_empty() {
        recipe.with_validation(0.2)
    } else {
        recipe
    };
    let epochs = (600_000 / data.rows().max(1)).clamp(10, 500);
    // Laplace's rule: a few rows that are all classified rightly do not show certainty.
    let weight = data.weights().map_or(0.0, |weights| weights.iter().sum());
    let smoothing = if is_small { 4.0 / (weight.max(data.rows() as f64) + 4.0) } else { 0.0 };
    recipe.with_epochs(epochs).with_patience(epochs.max(20) / 2).with_label_smoothing(smoothing)
}

/// Whether it is of picture files or in colour, and large enough to be pooled twice.
fn are_photographs(data: &Data) -> bool {
    matches!(data.layout(), Layout::Images(images) if images.framing == Framing::Resized && images.size.0.min(images.size.1) >= 8)
}

/// The recipes are for MNIST's 60,000 images, and fewer pictures need more epochs of smaller steps.
/// These were chosen on validation pictures from CIFAR-10.
fn for_images(mut recipe: nn::Settings, data: &Data) -> nn::Settings {
    recipe.distortion = recipe.distortion.map(|_| distortion(data));
    if !are_photographs(data) {
        return recipe;
    }
    let epochs = (100_000 / data.rows().max(1)).clamp(recipe.epochs, 60);
    recipe.schedule = recipe.schedule.with_peak(0.002);
    recipe.rule = recipe.rule.with_weight_decay((750.0 / data.rows() as f64).clamp(0.05, 0.3));
    recipe.with_epochs(epochs).with_patience(epochs).with_batch_size(32)
}

/// Grey figures on black are distorted as handwriting is. Other pictures are mirrored too, unless
/// that would change their class.
pub(crate) fn distortion(data: &Data) -> Distortion {
    match data.layout() {
        Layout::Images(images) if !symmetry::is_on_black(data, images) => {
            Distortion::PHOTOGRAPHS.with_mirror(symmetry::may_be_mirrored(data, images))
        }
        _ => Distortion::HANDWRITING,
    }
}

/// Least squares or logistic regression on every row. Cross-validation chooses a penalty if there is
/// text, there are very many terms or more than rows, or the likelihood has no maximum. Images get stochastic descent and a small penalty, since many pixels hardly vary.
pub fn linear(data: &Data) -> sgd_linear::Settings {
    let settings = sgd_linear::Settings::default();
    match data.layout() {
        Layout::Table(_) if data.design().is_none() && data.layout().is_wide() => {
            wide_linear(data.layout())
        }
        Layout::Table(_) => settings
            .with_auto_l2(if has_too_many_terms(data) {
                AutoL2::Always
            } else {
                AutoL2::IfSeparated
            })
            .with_intercept(data.design().is_none_or(|design| design.intercept)),
        Layout::Sparse(sparse) => {
            let is_file = sparse.columns.is_none();
            let is_penalized = has_too_many_terms(data) || (is_file && data.has_telltale_feature());
            let mut settings = settings.with_auto_l2(if is_penalized {
                AutoL2::Always
            } else {
                AutoL2::IfSeparated
            });
            settings.standardized = is_file.then_some(0);
            settings.with_margin(is_file && suits_margin(data))
        }
        Layout::Images(_) => settings
            .with_solver(Solver::Stochastic)
            .with_l2(1e-3)
            .with_batch_size(32)
            .with_step_size(0.05)
            .with_epochs(10),
    }
}

/// For a table with text or very many levels. A rare level or word should be held back most, so only
/// the numbers are standardised.
pub(crate) fn wide_linear(layout: &Layout) -> sgd_linear::Settings {
    let is_only_text = layout.texts().count() == layout.predictors();
    sgd_linear::Settings::default()
        .with_auto_l2(AutoL2::Always)
        .with_standardized(layout.numbers().count())
        .with_margin(is_only_text && layout.classes().is_some())
}

/// Whether mostly zero features are as many as a text's, and have over two classes to tell apart.
/// Multinomial regression would take minutes to choose its penalty there.
pub(crate) fn suits_margin(data: &Data) -> bool {
    data.layout().width() >= MOST_UNPENALIZED_TERMS
        && data.layout().classes().is_some_and(|classes| classes.len() > 2)
}

/// A formula asks for the estimates that R would give, and so few rows cannot choose a penalty.
pub(crate) fn has_too_many_terms(data: &Data) -> bool {
    let layout = data.layout();
    let levels = (0..layout.predictors()).filter_map(|feature| layout.levels(feature));
    let terms = 1
        + layout.numbers().count()
        + levels.map(|levels| levels.len().saturating_sub(1)).sum::<usize>();
    // A row counts once, as it would with a weight in place of its copies.
    let rows = || Some(data.part(None).ok()?.copies(terms - 1)?.len());
    data.design().is_none()
        && (terms > MOST_UNPENALIZED_TERMS
            || rows().is_some_and(|rows| rows >= LEAST_ROWS_FOR_A_PENALTY && terms > rows))
}

/// On a table, an ensemble of randomised trees that stops early without losing a row. Larger tables,
/// and those in order of time, get one model and a validation split. Where there are too few rows
/// for either, a split must pass a test.
pub fn boost(data: &Data) -> sgd_boost::Settings {
    boost_with(data, None, None)
}

/// [`boost`], where the share held out or the number of members may be given.
pub(crate) fn boost_with(
    data: &Data,
    share: Option<f64>,
    members: Option<usize>,
) -> sgd_boost::Settings {
    let is_left_open = share.is_none();
    let members = members.unwrap_or_else(|| if share.is_some() { 1 } else { usual_members(data) });
    let share = share.unwrap_or(if members > 1 { 0.0 } else { validation(data) });
    let plain = sgd_boost::Settings::default().with_validation(share).with_members(members);
    let stops_early = share > 0.0 || members > 1;
    match data.layout() {
        // Neighbouring pixels say much the same.
        Layout::Images(_) => plain.with_column_share(0.2),
        _ if stops_early && data.rows() <= MOST_ROWS_FOR_ENSEMBLES => {
            let classes = data.layout().classes().map_or(1, |classes| classes.len());
            shared_among(classes, regularised(plain, data.rows()))
        }
        _ if !stops_early && is_left_open => tested(plain, data.layout().predictors()),
        _ => plain.with_trees(if stops_early { 1000 } else { 100 }),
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

/// Many classes share their trees, which then need more leaves from the start. These were chosen on
/// the validation loss of made-up tables and of small pictures of digits.
fn shared_among(classes: usize, settings: sgd_boost::Settings) -> sgd_boost::Settings {
    if classes < LEAST_CLASSES_TO_SHARE {
        return settings;
    }
    let settings = settings.with_shared_trees(true).with_first_leaves(classes.min(64));
    settings.with_step_size(0.1).with_patience(30).with_l2(1.0)
}

/// The best of many splits of noise gains about twice the logarithm of their number. These were
/// chosen on made-up tables.
fn tested(plain: sgd_boost::Settings, features: usize) -> sgd_boost::Settings {
    let least_gain = 3.0 + 2.0 * libm::log(features.max(1) as f64);
    plain.with_least_gain(least_gain).with_l2(1.0).with_leaves(4)
}

fn usual_members(data: &Data) -> usize {
    match (data.layout(), data.dependence()) {
        (Layout::Images(_), _) => 1,
        _ if data.rows() > MOST_ROWS_FOR_ENSEMBLES || !data.given_validation().is_empty() => 1,
        (_, Dependence::None) if data.rows() >= LEAST_ROWS_FOR_ENSEMBLES => MEMBERS,
        // A test of a split would take a group's rows for independent ones.
        (_, Dependence::Groups(_)) => data.group_count().map_or(1, |groups| groups.min(MEMBERS)),
        _ => 1,
    }
}

fn can_be_split(data: &Data) -> bool {
    let mut keys = data.dependence().groups().into_iter().chain(data.dependence().times());
    keys.all(|keys| keys.iter().any(|key| *key != keys[0]))
}

/// The folds on which to choose among families. Many rows need few.
pub(crate) fn folds(data: &Data) -> usize {
    if data.rows() < 3000 { 5 } else { 3 }
}

/// The image recipes were tuned to run to their end, so a folder with test files holds nothing out.
fn validation(data: &Data) -> f64 {
    if !data.given_validation().is_empty() {
        return data.given_validation().len() as f64 / data.rows() as f64;
    }
    if data.test().is_none() && data.rows() >= LEAST_ROWS_FOR_A_TENTH { VALIDATION } else { 0.0 }
}
