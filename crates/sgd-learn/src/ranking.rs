use ndarray::{ArrayRef1, ArrayView1};
use sgd_core::metrics::Weighted;

/// How well one class's probability puts its rows before all the others.
#[derive(Clone, Debug, PartialEq)]
pub struct Ranking {
    /// For each distinct probability from the highest: itself, and the weight of the class's rows
    /// and of the other rows that reach it.
    steps: Vec<[f64; 3]>,
}

impl Ranking {
    /// Of the rows whose label is `class`.
    pub fn new(
        probabilities: ArrayView1<f64>,
        labels: &ArrayRef1<u32>,
        class: u32,
        weights: Weighted,
    ) -> Self {
        let signed =
            |row: usize| if labels[row] == class { weights.of(row) } else { -weights.of(row) };
        let mut rows =
            Vec::from_iter(probabilities.indexed_iter().map(|(row, &p)| (p, signed(row))));
        rows.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut hits = 0.0;
        let mut alarms = 0.0;
        let step = |tied: &[(f64, f64)]| {
            hits += tied.iter().map(|row| row.1.max(0.0)).sum::<f64>();
            alarms -= tied.iter().map(|row| row.1.min(0.0)).sum::<f64>();
            [tied[0].0, hits, alarms]
        };
        Self { steps: rows.chunk_by(|a, b| a.0 == b.0).map(step).collect() }
    }

    /// For each threshold from the highest: itself, the recall, the false positive rate and the precision.
    pub fn curve(&self) -> impl ExactSizeIterator<Item = [f64; 4]> {
        let [_, positives, negatives] = self.steps.last().copied().unwrap_or_default();
        self.steps.iter().map(move |&[threshold, hits, alarms]| {
            [threshold, hits / positives, alarms / negatives, hits / (hits + alarms)]
        })
    }

    /// The area under the ROC curve. NaN if the rows are all of the class, or none are.
    pub fn auc(&self) -> f64 {
        let mut area = 0.0;
        let mut last = (0.0, 0.0);
        for [_, recall, rate, _] in self.curve() {
            area += (rate - last.1) * (recall + last.0) / 2.0;
            last = (recall, rate);
        }
        area
    }

    /// The mean precision at the class's rows. NaN if it has none.
    pub fn average_precision(&self) -> f64 {
        let mut area = 0.0;
        let mut last = 0.0;
        for [_, recall, _, precision] in self.curve().filter(|point| point[1] != 0.0) {
            area += (recall - last) * precision;
            last = recall;
        }
        area
    }
}
