//! Notices a column that is blank, or whose numbers are far from training's, as in another unit.

use ndarray::ArrayView1;

use crate::Field;
use crate::error::quoted;

/// So many blank cells are worth a word, even if training had some.
const MANY_BLANKS: usize = 20;
/// One number is worth a word if it lies so many of the training span's widths outside it.
const VERY_FAR: f64 = 10.0;

/// Counts of one field's cells so far.
#[derive(Clone, Default)]
pub(super) struct Drift {
    rows: usize,
    present: usize,
    far: usize,
    /// The farthest number, and its distance in widths.
    farthest: Option<(f64, f64)>,
}

impl Drift {
    pub(super) fn observe(&mut self, field: &Field, values: ArrayView1<f64>) {
        self.rows += values.len();
        for &value in values.iter().filter(|value| !value.is_nan()) {
            self.present += 1;
            let Some(span) = field.span.0.filter(|span| !span.is_near(value)) else { continue };
            self.far += 1;
            if self.farthest.is_none_or(|(_, widths)| span.widths_from(value) > widths) {
                self.farthest = Some((value, span.widths_from(value)));
            }
        }
    }

    pub(super) fn warning(&self, field: &Field) -> Option<String> {
        let name = quoted(field.column());
        let least_blanks = if field.is_complete.0 == Some(true) { 1 } else { MANY_BLANKS };
        if self.present == 0 && self.rows >= least_blanks {
            return Some(format!(
                "no row has a usable value in {name}, so the model does without it"
            ));
        }
        let (number, widths) = self.farthest?;
        let span = field.span.0?;
        (2 * self.far > self.present || widths > VERY_FAR).then(|| {
            format!(
                "{} number(s) of {name}, such as {number:?}, are far outside training's, which ran from {span}; check their unit",
                self.far
            )
        })
    }
}
