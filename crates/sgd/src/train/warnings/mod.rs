//! What a user should know before believing a model or its scores.

mod linear;
mod offsets;
mod repeats;

use sgd_learn::Dependence;
use sgd_support::wording::{listed, rounded};

use crate::data::Data;
use crate::evaluate::{Evaluation, Scores};
use crate::families::Estimator;
use crate::model::Model;
use crate::train::Trained;

/// Above this, a model's order of the rows is worth something, whatever its probabilities are.
const USEFUL_AUC: f64 = 0.65;
/// A model whose training loss is above this share of a constant's has not learnt, let alone too much.
const UNLEARNT: f64 = 0.95;

pub(crate) fn of_training(
    trained: &Trained,
    data: &Data,
    test: Option<&Data>,
    is_balanced: bool,
) -> Vec<String> {
    let model = &trained.model;
    let (part, evaluation) = trained.evaluations().pop().expect("the training rows are scored");
    let held_out = match &trained.cross_validation {
        Some(folds) if trained.test.is_none() => {
            ("cross-validated", &folds.scores, &folds.baseline)
        }
        _ => (part, &evaluation.scores, &evaluation.baseline),
    };
    let mut warnings = linear::of_training(trained, data, is_balanced);
    warnings.extend(offsets::warning(model, data));
    warnings.extend(random_split_of_dates(trained, data));
    warnings.extend(repeats::warning(trained, data, test));
    warnings.extend(worse_than_constant(model, &trained.training).filter(|_| !is_balanced));
    warnings.extend(never_predicted(model, part, evaluation, is_balanced));
    let useless = no_better_than_baseline(model, held_out, is_balanced);
    let cause = cause_of_failure(trained).filter(|_| !is_balanced).unwrap_or_default();
    warnings.extend(useless.map(|useless| useless + &cause));
    warnings
}

impl Evaluation {
    /// Whether its `model` never predicts some class here, or is no better than the baseline.
    pub fn warnings(&self, model: &Model) -> Vec<String> {
        let useless =
            no_better_than_baseline(model, ("given", &self.scores, &self.baseline), false);
        never_predicted(model, "given", self, false).into_iter().chain(useless).collect()
    }
}

fn never_predicted(
    model: &Model,
    part: &str,
    evaluation: &Evaluation,
    is_balanced: bool,
) -> Option<String> {
    let is_missed = |class: usize| {
        evaluation
            .per_class
            .get(class)
            .is_some_and(|class| class.rows > 0.0 && class.precision.is_nan())
    };
    let classes = model.layout.classes()?.iter().enumerate();
    let missed = Vec::from_iter(classes.filter(|&(class, _)| is_missed(class)));
    let rows = evaluation.y.iter().filter(|&&label| is_missed(label as usize)).count();
    if missed.is_empty() {
        return None;
    }
    let names = listed(missed.iter().map(|(_, name)| (*name).clone()));
    let mut warning = format!(
        "the model never predicts {names} on the {part} rows, though {rows} of them are so"
    );
    let even_share = 1.0 / model.baseline.len() as f64;
    let are_rare = missed.iter().all(|&(class, _)| model.baseline[class] < 0.8 * even_share);
    if are_rare && !is_balanced {
        warning += ", which accuracy hides; give `class_weight = balanced`";
    }
    if evaluation.per_class.len() == 2 {
        warning += "; give another `threshold`";
    }
    Some(warning)
}

/// Balanced classes shift the probabilities, so only their order can be judged.
fn no_better_than_baseline(
    model: &Model,
    (part, scores, baseline): (&str, &Scores, &Scores),
    is_balanced: bool,
) -> Option<String> {
    let name = if is_balanced { "auc" } else { model.criterion() };
    let [own, trivial] = [scores.get(name)?, baseline.get(name)?];
    let is_useless = if is_balanced { own <= trivial } else { own >= 0.999 * trivial };
    (is_useless && model.inputs() > 0).then(|| {
        let [own, trivial] = [own, trivial].map(|score| rounded(score, 4));
        let figures = format!("its {name} on the {part} rows is {own}, and a constant's {trivial}");
        match scores.auc.filter(|&auc| auc > USEFUL_AUC) {
            Some(auc) => format!(
                "the model ranks the rows, with an auc of {}, but its probabilities are no better than the \
                 baseline's: {figures}",
                rounded(auc, 3)
            ),
            None => format!("the model is no better than the baseline: {figures}"),
        }
    })
}

/// Why a model is no better than the baseline, if its training rows tell.
fn cause_of_failure(trained: &Trained) -> Option<String> {
    let name = trained.model.criterion();
    let own = trained.training.scores.get(name)?;
    let trivial = trained.training.baseline.get(name)?;
    if own < UNLEARNT * trivial {
        return Some(format!(
            ". On its training rows it has {}, so it has overfitted them, or the other rows differ",
            rounded(own, 4)
        ));
    }
    // Linear models and trees reach what there is to learn, but a network may fail to.
    matches!(trained.model.estimator, Estimator::Net(_)).then(|| {
        ". It has not learnt even its training rows; if the features do tell the target, try more \
         `epochs`, another `lr` or fewer `layers`"
            .into()
    })
}

/// Trees start from the best constant, so on their own rows they should never lose to it.
fn worse_than_constant(model: &Model, training: &Evaluation) -> Option<String> {
    let Estimator::Boost(_) = model.estimator else { return None };
    (training.scores.log_loss? > 1.001 * training.baseline.log_loss?).then(|| {
        "the trees fit their training rows worse than a constant does; lower `lr`, or raise `l2`".into()
    })
}

fn is_split_at_random(trained: &Trained, data: &Data) -> bool {
    let drew_validation = trained.validation.is_some() && data.given_validation().is_empty();
    (drew_validation || trained.cross_validation.is_some())
        && matches!(data.dependence(), Dependence::None)
}

fn random_split_of_dates(trained: &Trained, data: &Data) -> Option<String> {
    let x = data.features();
    // A time of day orders nothing, and `time` needs a date in every row.
    let is_date = |&feature: &usize| {
        let field = data.layout().field(feature);
        field.is_some_and(|field| field.is_date_part() && field.name.ends_with(".elapsed_days"))
            && (0..x.rows()).all(|row| !x.value(row, feature).is_nan())
    };
    let date = data.layout().field((0..x.columns()).find(is_date)?)?.column();
    is_split_at_random(trained, data).then(|| {
        format!(
            "{date:?} holds dates, but rows were held out at random, which flatters a forecast; to be \
             scored on the future, give `time = {date:?}`"
        )
    })
}
