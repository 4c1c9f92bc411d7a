//! How well the probabilities order the rows, and whether they can be believed.

use sgd_learn::Ranking;
use sgd_plot::{Chart, Figure, Series, Sheet, row, thin};

use super::Section;
use super::classes::outputs;
use crate::evaluate::Evaluation;
use crate::model::Model;

const MOST_POINTS: usize = 1000;
const CALIBRATION_BINS: usize = 10;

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
            calibration_bins(evaluation, class)
                .map(|[rows, mean, share]| row![name, rows, mean, share]),
        );
    }
    if roc.texts("class").is_empty() {
        return Vec::new();
    }
    let diagonal = |label| Series::line(label, [(0.0, 0.0), (1.0, 1.0)]).black().dashed();
    let section = |name, title: &str, sheet: Sheet, chart: Chart| {
        let caption = format!("{title} of the {part} rows");
        Section { name, figure: Some(Figure::charts(&caption, vec![chart])), caption, sheet }
    };
    let charts = [
        lines(&roc, ["false_positive_rate", "recall"], ["False positive rate", "Recall"])
            .with(diagonal("Chance")),
        lines(&precisions, ["recall", "precision"], ["Recall", "Precision"])
            .x_range(0.0, 1.0)
            .y_range(0.0, 1.02),
        lines(
            &calibration,
            ["mean_probability", "observed_share"],
            ["Mean probability, in tenths of the rows", "Observed share"],
        )
        .with(diagonal("Calibrated")),
    ];
    let [of_roc, of_precisions, of_calibration] = charts;
    vec![
        section("roc", "ROC curve", roc, of_roc),
        section("precision-recall", "Precision and recall", precisions, of_precisions),
        section("calibration", "Calibration", calibration, of_calibration),
    ]
}

fn lines(sheet: &Sheet, [x, y]: [&str; 2], [x_label, y_label]: [&str; 2]) -> Chart {
    let line = |(class, rows): (&str, Sheet)| match rows.points(x, y) {
        few if few.len() <= CALIBRATION_BINS => Series::markers(class, few),
        many => Series::line(class, many),
    };
    Chart::new(x_label, y_label).with_all(sheet.groups("class").into_iter().map(line))
}

/// In order of the probability, each tenth of the rows: its weight, its mean probability and the
/// class's share of it. Rows of equal probability stay together.
fn calibration_bins(evaluation: &Evaluation, class: usize) -> impl Iterator<Item = [f64; 3]> {
    let p = evaluation.predicted.column(class);
    let mut order = Vec::from_iter(0..p.len());
    order.sort_by(|&a, &b| p[a].total_cmp(&p[b]));
    let mut bins = [[0.0; 3]; CALIBRATION_BINS];
    let mut before = 0;
    for tied in order.chunk_by(|&a, &b| p[a] == p[b]) {
        let [total, probability, observed] = &mut bins[before * CALIBRATION_BINS / p.len()];
        for &row in tied {
            let weight = evaluation.weighted().of(row);
            *total += weight;
            *probability += weight * p[row];
            *observed += weight * f64::from(evaluation.y[row] == class as f64);
        }
        before += tied.len();
    }
    let filled = bins.into_iter().filter(|bin| bin[0] > 0.0);
    filled.map(|[total, probability, observed]| [total, probability / total, observed / total])
}
