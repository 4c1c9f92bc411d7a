//! How well the probabilities order the rows, and whether they can be believed.

use sgd_learn::Ranking;
use sgd_plot::{Chart, Figure, Series, Sheet, row, thin};

use super::classes::outputs;
use super::{Section, rounded};
use crate::evaluate::Evaluation;
use crate::model::Model;

const MOST_POINTS: usize = 1000;
const CALIBRATION_BINS: usize = 10;
/// Under this share of the rows, a class is rare.
const RARE: f64 = 0.2;

/// ROC, precision-recall and calibration; none for regression.
pub(super) fn sections(model: &Model, part: &str, evaluation: &Evaluation) -> Vec<Section> {
    let labels = evaluation.labels();
    let mut roc = Sheet::new(["class", "threshold", "false_positive_rate", "recall"]);
    let mut precisions = Sheet::new(["class", "threshold", "recall", "precision"]);
    let mut calibration = Sheet::new(["class", "rows", "mean_probability", "observed_share"]);
    for (class, name) in outputs(model).into_iter().filter(|_| !evaluation.per_class.is_empty()) {
        let ranking = Ranking::new(
            evaluation.predicted.column(class),
            &labels,
            class as u32,
            evaluation.weighted(),
        );
        if ranking.auc().is_nan() {
            continue;
        }
        let curve = Vec::from_iter(ranking.curve());
        // Where the class is rare, the curves take their shape in the first few rows.
        let kept = thin::both_ways(curve.len(), MOST_POINTS);
        roc.push(row![name, None::<f64>, 0.0, 0.0]);
        for [threshold, recall, rate, precision] in kept.into_iter().map(|i| curve[i]) {
            roc.push(row![name, threshold, rate, recall]);
            precisions.push(row![name, threshold, recall, precision]);
        }
        calibration.extend(
            calibration_bins(evaluation, class, model.baseline[class] < RARE)
                .map(|[rows, mean, share]| row![name, rows, mean, share]),
        );
    }
    if roc.texts("class").is_empty() {
        return Vec::new();
    }
    let section = |name, title: &str, chart: Chart, sheet: Sheet| {
        let caption = format!("{title} of the {part} rows");
        Section { name, figure: Some(Figure::charts(&caption, vec![chart])), caption, sheet }
    };
    let of_roc = lines(&roc, ["false_positive_rate", "recall"], ["False positive rate", "Recall"]);
    vec![
        section("roc", "ROC curve", of_roc.with(diagonal("Chance", 1.0)), roc),
        section(
            "precision-recall",
            "Precision-recall curve",
            precision_chart(model, evaluation, &precisions),
            precisions,
        ),
        section("calibration", "Calibration", calibration_chart(&calibration), calibration),
    ]
}

fn diagonal(label: &str, end: f64) -> Series {
    Series::line(label, [(0.0, 0.0), (end, end)]).black().dashed()
}

fn lines(sheet: &Sheet, [x, y]: [&str; 2], [x_label, y_label]: [&str; 2]) -> Chart {
    let line = |(class, rows): (&str, Sheet)| match rows.points(x, y) {
        few if few.len() <= CALIBRATION_BINS => Series::markers(class, few),
        many => Series::line(class, many),
    };
    Chart::new(x_label, y_label).with_all(sheet.groups("class").into_iter().map(line))
}

/// The first few rows' precision is noise, which would leave a rare class's curve no room.
fn precision_chart(model: &Model, evaluation: &Evaluation, sheet: &Sheet) -> Chart {
    let settled =
        sheet.points("recall", "precision").into_iter().filter(|&(recall, _)| recall >= 0.05);
    let highest = settled.map(|(_, precision)| precision).fold(0.0, f64::max);
    let chart = lines(sheet, ["recall", "precision"], ["Recall", "Precision"]);
    let chart = chart.x_range(0.0, 1.0).y_range(0.0, (1.5 * highest).min(1.02));
    let Some(positive) = model.verdict.positive(model.baseline.len()) else { return chart };
    let share = sheet.last("precision");
    let chart = chart.with(Series::line("Chance", [(0.0, share), (1.0, share)]).black().dashed());
    let own = &evaluation.per_class[positive];
    let label = model
        .threshold()
        .map_or("The likeliest class".into(), |at| format!("Threshold {}", rounded(at, 3)));
    chart.with_all((own.recall > 0.0).then(|| Series::star(label, (own.recall, own.precision))))
}

fn calibration_chart(sheet: &Sheet) -> Chart {
    let columns = ["mean_probability", "observed_share"];
    let highest = columns.iter().flat_map(|column| sheet.numbers(column)).fold(0.0, f64::max);
    let chart = lines(sheet, columns, ["Mean predicted probability", "Observed share"]);
    chart.with(diagonal("Calibrated", (1.05 * highest).min(1.0)))
}

/// In order of the probability, each tenth of the rows: its weight, its mean probability and the
/// class's share of it. Rows of equal probability stay together. Nine tenths would hold hardly any
/// of a class that `is_rare`, so its bins are those that each expect a tenth of it.
fn calibration_bins(
    evaluation: &Evaluation,
    class: usize,
    is_rare: bool,
) -> impl Iterator<Item = [f64; 3]> {
    let p = evaluation.predicted.column(class);
    let mut order = Vec::from_iter(0..p.len());
    order.sort_by(|&a, &b| p[a].total_cmp(&p[b]));
    let size = |row: usize| if is_rare { p[row] } else { 1.0 };
    let whole: f64 = (0..p.len()).map(size).sum();
    let mut bins = [[0.0; 3]; CALIBRATION_BINS];
    let mut before = 0.0;
    for tied in order.chunk_by(|&a, &b| p[a] == p[b]) {
        let bin = (before * CALIBRATION_BINS as f64 / whole) as usize;
        let [total, probability, observed] = &mut bins[bin.min(CALIBRATION_BINS - 1)];
        for &row in tied {
            let weight = evaluation.weighted().of(row);
            *total += weight;
            *probability += weight * p[row];
            *observed += weight * f64::from(evaluation.y[row] == class as f64);
            before += size(row);
        }
    }
    let filled = bins.into_iter().filter(|bin| bin[0] > 0.0);
    filled.map(|[total, probability, observed]| [total, probability / total, observed / total])
}
