//! Which columns a model relies on.

use ndarray::{Array1, Axis};
use sgd_learn::{Features, Predict, Sparse};
use sgd_linear::Term;
use sgd_plot::{Figure, Sheet, row};

use super::{MOST_SHOWN, Section, rounded};
use crate::data::{Data, Layout};
use crate::error::Result;
use crate::evaluate::explanation::probes;
use crate::evaluate::{Coefficient, Evaluation};
use crate::families::Estimator;
use crate::model::Model;

pub(super) fn explain(
    model: &Model,
    data: &Data,
    part: &str,
    evaluation: &Evaluation,
) -> Result<Option<Section>> {
    let (sample, x) = probes::sample(data.features(), &evaluation.places);
    if let (Estimator::Linear(linear), Some(table)) = (&model.estimator, model.coefficients()) {
        let x = if let Layout::Sparse(_) = model.layout { data.features() } else { x.features() };
        return Ok(Some(coefficients(model, linear, &table, x)));
    }
    let (caption, ranked) = match model.importances() {
        Some(gains) => ("Each column's share of the splits' gain".to_owned(), gains),
        None if model.layout.is_very_sparse() => return Ok(None),
        None => {
            let score = probes::error_name(model);
            let rises =
                probes::rises_when_shuffled(model, &x, &evaluation.y.select(Axis(0), &sample))?;
            (format!("Rise in the {part} {score} when a column is shuffled"), model.ranked(rises))
        }
    };
    Ok(Some(importances("importances", caption, ranked)))
}

pub(super) fn importances(
    name: &'static str,
    caption: String,
    ranked: Vec<(String, f64)>,
) -> Section {
    let mut sheet = Sheet::new(["column", "importance"]);
    sheet.extend(ranked.iter().map(|(name, value)| row![name.as_str(), *value]));
    Section { name, figure: Some(bars(&caption, ranked)), caption, sheet }
}

fn coefficients(
    model: &Model,
    linear: &sgd_linear::Model,
    table: &[Coefficient],
    x: Features,
) -> Section {
    let mut sheet = Sheet::new([
        "class",
        "name",
        "estimate",
        "std_error",
        "t_value",
        "p_value",
        "z_value",
        "lower",
        "upper",
        "ratio",
        "ratio_lower",
        "ratio_upper",
    ]);
    sheet.extend(table.iter().map(|c| {
        row![
            c.class.clone(),
            c.name.as_str(),
            c.estimate,
            c.std_error,
            c.t_value,
            c.p_value,
            c.z_value,
            c.lower,
            c.upper,
            c.ratio,
            c.ratio.and(c.lower).map(libm::exp),
            c.ratio.and(c.upper).map(libm::exp)
        ]
    }));
    // Coefficients in different units cannot share an axis.
    let deviations = model.with_inputs(x, |inputs| deviations(linear.terms(), inputs));
    let name = |c: &Coefficient| {
        let class = c.class.as_ref().filter(|_| linear.coefficients().nrows() > 1);
        class.map_or(c.name.clone(), |class| format!("{} → {class}", c.name))
    };
    let scaled = |c: &Coefficient| {
        let ends = [c.lower.unwrap_or(c.estimate), c.estimate, c.upper.unwrap_or(c.estimate)];
        let deviation = deviations[c.term]?;
        Some((name(c), ends.map(|end| end * deviation)))
            .filter(|(_, ends)| ends.iter().all(|end| end.is_finite()))
    };
    let mut effects = Vec::from_iter(table.iter().filter_map(scaled));
    effects.sort_by(|a, b| b.1[1].abs().total_cmp(&a.1[1].abs()));
    effects.truncate(MOST_SHOWN);
    let errors = model.errors_in_words();
    let figure = (!effects.is_empty()).then(|| effects_figure(effects, errors.is_some()));
    let odds = model.positive().filter(|_| linear.coefficients().nrows() == 1);
    let odds = odds.map(|class| format!("the log-odds of {class}"));
    let odds = odds.or(model.response()).map_or(String::new(), |what| format!(" for {what}"));
    let tests = errors.map_or(String::new(), |errors| format!(", with {errors} and 95% intervals"));
    let caption = format!("Coefficients{odds} from {} rows{tests}", model.history().rows);
    Section { name: "coefficients", caption, sheet, figure }
}

/// Each effect is its lower end, its estimate and its upper end.
fn effects_figure(effects: Vec<(String, [f64; 3])>, has_intervals: bool) -> Figure {
    let title = "Standardised coefficients: the effect of one standard deviation";
    if !has_intervals {
        return bars(title, effects.into_iter().map(|(name, ends)| (name, ends[1])).collect());
    }
    let with_text = |(name, ends): (String, [f64; 3])| {
        let [lower, estimate, upper] = ends.map(|end| rounded(end, 3));
        (
            name,
            ends,
            if ends[0] < ends[2] { format!("{estimate} [{lower}, {upper}]") } else { estimate },
        )
    };
    Figure::intervals(
        &format!("{title}, with 95% intervals"),
        &Vec::from_iter(effects.into_iter().map(with_text)),
    )
}

/// `None` for the intercept.
fn deviations(terms: &[Term], inputs: Features) -> Vec<Option<f64>> {
    let columns = Sparse::of(inputs).transposed();
    let rows = inputs.rows() as f64;
    let deviation = |term: &Term| {
        let Term::Power { column, power } = *term else { return None };
        let values =
            Array1::from_iter(columns.row(column).values.iter().map(|x| x.powi(power as i32)));
        let mean = values.sum() / rows;
        let of_zeros = (rows - values.len() as f64) * mean * mean;
        Some((((values - mean).pow2().sum() + of_zeros) / rows).sqrt())
    };
    terms.iter().map(deviation).collect()
}

pub(super) fn bars(title: &str, ranked: Vec<(String, f64)>) -> Figure {
    let shown = ranked.into_iter().filter(|(_, value)| value.is_finite()).take(MOST_SHOWN);
    Figure::bars(
        title,
        &shown.map(|(name, value)| (name, value, rounded(value, 3))).collect::<Vec<_>>(),
    )
}
