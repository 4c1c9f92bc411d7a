//! The curves as sheets and charts.

use sgd_plot::{Chart, Series, Sheet, row};

use super::{Curve, Theory};

impl Theory {
    /// A row for each iterate of each curve.
    pub fn sheet(&self) -> Sheet {
        let mut sheet = Sheet::new([
            "learning_rate",
            "schedule",
            "batch_size",
            "k",
            "mean_gap",
            "standard_error",
            "exact_gap",
            "bound",
        ]);
        for curve in &self.curves {
            sheet.extend(curve.k.iter().enumerate().map(|(i, &k)| {
                let values =
                    [&curve.mean_gap, &curve.standard_error, &curve.exact_gap, &curve.bound];
                let settings = row![curve.learning_rate, curve.schedule, curve.batch_size, k];
                settings.into_iter().chain(values.map(|values| values[i].into())).collect()
            }));
        }
        sheet
    }

    /// The constants and the two largest steps, by name.
    pub fn named_constants(&self) -> [(&'static str, Option<f64>); 6] {
        [
            ("L", Some(self.constants.smoothness)),
            ("c", Some(self.constants.convexity)),
            ("M", Some(self.constants.noise)),
            ("M_G", Some(self.constants.growth)),
            ("guaranteed step", Some(self.guaranteed_step)),
            ("largest stable step", self.largest_stable_step),
        ]
    }

    /// A panel for each schedule and batch size, in which a step size keeps its colour.
    pub fn charts(&self) -> Vec<Chart> {
        let together =
            |a: &Curve, b: &Curve| (a.schedule, a.batch_size) == (b.schedule, b.batch_size);
        let panel = |curves: &[Curve]| {
            let kind = if curves[0].beta.is_none() { "Fixed (3.6)" } else { "Decreasing (3.7)" };
            let title = match curves[0].batch_size {
                1 => format!("{kind}, one row a step"),
                batch => format!("{kind}, {batch} rows a step"),
            };
            self.axes(true)
                .title(&title)
                .with_all(curves.iter().flat_map(|curve| self.series(curve)))
        };
        self.curves.chunk_by(together).map(panel).collect()
    }

    /// Every curve's exact gap, or else its mean, with nothing more: for a terminal.
    pub fn plain_chart(&self) -> Chart {
        self.axes(false).with_all(self.curves.iter().map(|curve| {
            let mut label = format!("{:?} {}", curve.learning_rate, curve.schedule);
            if curve.batch_size > 1 {
                label += &format!(" ×{}", curve.batch_size);
            }
            Series::line(label, points(curve, curve.gaps()))
        }))
    }

    fn series(&self, curve: &Curve) -> Vec<Series> {
        let mut step_sizes = Vec::from_iter(self.curves.iter().map(|curve| curve.learning_rate));
        step_sizes.sort_by(f64::total_cmp);
        step_sizes.dedup();
        let color = step_sizes.partition_point(|&step| step < curve.learning_rate);
        let label = format!("Step {:?}", curve.learning_rate);
        let errors = curve.standard_error.iter().map(|error| error.unwrap_or(f64::NAN));
        let mut series =
            vec![Series::line(label, points(curve, &curve.mean_gap)).band(errors).color(color)];
        if curve.violation.is_none() {
            let bound = Series::line("Bound (in its step's colour)", points(curve, &curve.bound));
            series.push(bound.dashed().color(color));
        }
        if curve.exact_gap[0].is_some() {
            series.push(Series::line("Exact", points(curve, &curve.exact_gap)).dotted().black());
        }
        series
    }

    /// A curve that blows up leaves at the top.
    fn axes(&self, with_bounds: bool) -> Chart {
        let axes = Chart::new("Iterate k", "Expected gap").log_x().log_y();
        let gaps = self.curves.iter().flat_map(|curve| [&curve.mean_gap, &curve.exact_gap]);
        let gaps = Vec::from_iter(gaps.flatten().flatten().copied().filter(|&gap| gap > 0.0));
        let Some(&first) = gaps.first() else { return axes };
        let bounds = self.curves.iter().flat_map(|curve| &curve.bound).flatten();
        let bounds = bounds.copied().filter(|_| with_bounds);
        let high =
            bounds.chain(gaps.iter().map(|gap| gap.min(100.0 * first))).fold(first, f64::max);
        let low = gaps.iter().copied().fold(first, f64::min).max(1e-16 * first);
        axes.x_range(1.0, self.steps as f64 + 1.0).y_range(low / 2.0, 2.0 * high)
    }
}

fn points(curve: &Curve, values: &[Option<f64>]) -> Vec<(f64, f64)> {
    curve.k.iter().zip(values).map(|(&k, value)| (k as f64, value.unwrap_or(f64::NAN))).collect()
}
