//! What a user should know before believing a model or its scores.

use sgd_core::{Dependence, Loss};
use sgd_linear::Term;

use crate::encoder::MOST_LEVELS;
use crate::{Data, Estimator, Evaluation, Layout, Model, Scores, Trained, rounded};

/// The most names in a warning.
const MOST_NAMED: usize = 10;
/// Above this, a model's order of the rows is worth something, whatever its probabilities are.
const USEFUL_AUC: f64 = 0.65;

pub(crate) fn of_training(trained: &Trained, data: &Data, is_balanced: bool) -> Vec<String> {
    let model = &trained.model;
    let (part, evaluation) = trained.evaluations().pop().expect("the training rows are scored");
    let held_out = match &trained.cross_validation {
        Some(folds) if trained.test.is_none() => {
            ("cross-validated", &folds.scores, &folds.baseline)
        }
        _ => (part, &evaluation.scores, &evaluation.baseline),
    };
    let mut warnings = if data.design().is_some() { Vec::new() } else { crowded_categories(model) };
    warnings.extend(
        [
            dependent_terms(model),
            collinear_terms(model),
            separation(model),
            imputed_rows(model, data, &trained.training),
            perfect_fit(model),
            overdispersion(model),
            balanced_inference(model).filter(|_| is_balanced),
            random_split_of_dates(trained, data),
            worse_than_constant(model, &trained.training).filter(|_| !is_balanced),
            never_predicted(model, part, evaluation),
            no_better_than_baseline(model, held_out, is_balanced),
        ]
        .into_iter()
        .flatten(),
    );
    warnings
}

impl Evaluation {
    /// Whether its `model` never predicts some class here, or is no better than the baseline.
    pub fn warnings(&self, model: &Model) -> Vec<String> {
        let useless =
            no_better_than_baseline(model, ("given", &self.scores, &self.baseline), false);
        never_predicted(model, "given", self).into_iter().chain(useless).collect()
    }
}

fn listed(names: impl ExactSizeIterator<Item = String>) -> String {
    let more = names.len().saturating_sub(MOST_NAMED);
    let shown = names.take(MOST_NAMED).map(|name| format!("{name:?}"));
    Vec::from_iter(shown.chain((more > 0).then(|| format!("and {more} more")))).join(", ")
}

/// `None` if there are none, or they are pixels.
fn named(model: &Model, terms: &[Term]) -> Option<String> {
    let is_worth_naming = !terms.is_empty() && matches!(model.layout, Layout::Table(_));
    is_worth_naming.then(|| listed(terms.iter().map(|&term| model.term_name(term))))
}

fn never_predicted(model: &Model, part: &str, evaluation: &Evaluation) -> Option<String> {
    let is_missed = |class: usize| {
        evaluation
            .per_class
            .get(class)
            .is_some_and(|class| class.rows > 0.0 && class.precision.is_nan())
    };
    let classes = model.layout.classes()?.iter().enumerate();
    let missed = Vec::from_iter(classes.filter(|&(class, _)| is_missed(class)));
    let rows = evaluation.y.iter().filter(|&&label| is_missed(label as usize)).count();
    let threshold =
        if evaluation.per_class.len() == 2 { ", or predict with another `threshold`" } else { "" };
    (!missed.is_empty()).then(|| {
        format!(
            "the model never predicts {}, though {rows} of the {part} rows are so; accuracy hides this. Train \
             with `class_weight = balanced`{threshold}",
            listed(missed.iter().map(|(_, name)| (*name).clone())),
        )
    })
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
                 baseline's: {figures}. Overfitting and class weights do that",
                rounded(auc, 3)
            ),
            None => format!("the model is no better than the baseline: {figures}"),
        }
    })
}

/// Trees start from the best constant, so on their own rows they should never lose to it.
fn worse_than_constant(model: &Model, training: &Evaluation) -> Option<String> {
    let Estimator::Boost(_) = model.estimator else { return None };
    (training.scores.log_loss? > 1.001 * training.baseline.log_loss?).then(|| {
        "the trees fit their training rows worse than a constant does; lower `lr`, or raise `l2`".into()
    })
}

fn random_split_of_dates(trained: &Trained, data: &Data) -> Option<String> {
    let is_split = trained.validation.is_some() || trained.cross_validation.is_some();
    let mut fields = (0..data.layout().width()).filter_map(|feature| data.layout().field(feature));
    let date = fields.find(|field| field.is_date_part())?.column();
    (is_split && matches!(data.dependence(), Dependence::None)).then(|| {
        format!(
            "{date:?} holds dates, but rows were held out at random, which flatters a forecast; to be \
             scored on the future, give `time = {date:?}`"
        )
    })
}

fn crowded_categories(model: &Model) -> Vec<String> {
    let layout = &model.layout;
    let is_crowded = |&feature: &usize| {
        model.encoder.is_some()
            && layout.levels(feature).is_some_and(|levels| levels.len() > MOST_LEVELS)
    };
    let warning = |feature| {
        let name = layout.feature_name(feature);
        format!(
            "only the {MOST_LEVELS} commonest categories of {name:?} are told apart; boosting uses them all, as does a linear `formula`"
        )
    };
    (0..layout.width()).filter(is_crowded).map(warning).collect()
}

fn dependent_terms(model: &Model) -> Option<String> {
    let names = named(model, &model.linear()?.dependent_terms())?;
    Some(format!("linearly dependent on the other columns, so left at 0: {names}"))
}

fn collinear_terms(model: &Model) -> Option<String> {
    let names = named(model, &model.linear()?.collinear_terms())?;
    Some(format!(
        "nearly dependent on one another, so their coefficients are unstable: {names}; leave one out, \
         centre them, or give `l2 = auto`"
    ))
}

fn separation(model: &Model) -> Option<String> {
    let linear = model.linear()?;
    let terms = linear.separating_terms();
    let names = named(model, &terms)?;
    let cause = match terms.len() == linear.terms().len() && linear.loss().is_for_classes() {
        true => "the classes are perfectly separable (complete separation)".into(),
        false => {
            format!("some rows are perfectly separable (quasi-complete separation) by {names}")
        }
    };
    let outcome = match linear.l2() {
        0.0 => "those coefficients mean nothing; give `l2 = auto`".into(),
        l2 => {
            format!("`l2 = auto` was used, and chose {}. `l2 = 0` fits without it", rounded(l2, 3))
        }
    };
    Some(format!("{cause}, so no maximum-likelihood estimate exists; {outcome}"))
}

fn imputed_rows(model: &Model, data: &Data, training: &Evaluation) -> Option<String> {
    model.fit_statistics()?;
    let x = data.features();
    let is_imputed = |&feature: &usize| {
        model.layout.levels(feature).is_none()
            && training.places.iter().any(|&row| x.value(row, feature).is_nan())
    };
    let features = Vec::from_iter((0..x.columns()).filter(is_imputed));
    let lacks = |&&row: &&usize| features.iter().any(|&feature| x.value(row, feature).is_nan());
    (!features.is_empty()).then(|| {
        format!(
            "missing values of {} were imputed by the mean in {} row(s), which the standard errors and p \
             values count as observed; `complete_rows` leaves those rows out, as R does",
            listed(features.iter().map(|&feature| model.layout.feature_name(feature))),
            training.places.iter().filter(lacks).count()
        )
    })
}

fn perfect_fit(model: &Model) -> Option<String> {
    let fit = model.linear()?.inference().filter(|fit| fit.degrees_of_freedom > 0)?;
    (fit.sse <= 1e-26 * fit.sst && fit.sst > 0.0)
        .then(|| "the fit is perfect, so its tests measure only rounding; is the target among the features?".into())
}

fn overdispersion(model: &Model) -> Option<String> {
    let fit = model.linear().filter(|linear| linear.loss() == Loss::Poisson)?.glm_inference()?;
    let dispersion = fit.pearson / fit.degrees_of_freedom as f64;
    // Three standard deviations of χ² over its degrees of freedom.
    let by_chance = 1.0 + 3.0 * (2.0 / fit.degrees_of_freedom as f64).sqrt();
    (dispersion > by_chance.max(1.5)).then(|| {
        format!(
            "the counts vary {} times as much as Poisson's law says, so the standard errors are about {} times too small",
            rounded(dispersion, 2),
            rounded(dispersion.sqrt(), 2)
        )
    })
}

fn balanced_inference(model: &Model) -> Option<String> {
    model.fit_statistics().map(|_| "the standard errors take the class weights for counts of rows, so they are not those of the data".into())
}
