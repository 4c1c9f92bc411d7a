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
            "optimizer",
        ]);
        for curve in &self.curves {
            sheet.extend(curve.k.iter().enumerate().map(|(i, &k)| {
                let values =
                    [&curve.mean_gap, &curve.standard_error, &curve.exact_gap, &curve.bound];
                let settings = row![curve.learning_rate, curve.schedule, curve.batch_size, k];
                let values = values.map(|values| values[i].into());
                settings.into_iter().chain(values).chain(row![curve.optimizer.as_str()]).collect()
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

    /// A panel for each schedule and batch size, in which a step size keeps its colour. If there is
    /// only one step size, the batch sizes share a panel and have the colours.
    pub fn charts(&self) -> Vec<Chart> {
        let has_one_step =
            self.curves.iter().all(|c| c.learning_rate == self.curves[0].learning_rate);
        let names = |curve: &Curve| {
            let kind = if curve.beta.is_none() { "Fixed" } else { "Decreasing" };
            let step = format!("Step {:?}", curve.learning_rate);
            let batch = format!("Batch {}", curve.batch_size);
            let (shared, own) = if has_one_step { (step, batch) } else { (batch, step) };
            (format!("{kind}, {}", shared.to_lowercase()), curve.with_rule_name(own))
        };
        let (panels, labels): (Vec<_>, Vec<_>) = self.curves.iter().map(names).unzip();
        let colors = distinct(&labels);
        let chart = |title: &String| {
            let members = (0..panels.len()).filter(|&index| panels[index] == *title);
            self.axes(true).title(title).with_all(members.flat_map(|index| {
                let color = colors.iter().take_while(|&&label| *label != labels[index]).count();
                series(&self.curves[index], &labels[index], color)
            }))
        };
        distinct(&panels).into_iter().map(chart).collect()
    }

    /// Every curve's exact gap, or else its mean, with nothing more: for a terminal.
    pub fn plain_chart(&self) -> Chart {
        self.axes(false).with_all(self.curves.iter().map(|curve| {
            let mut label = format!("{:?} {}", curve.learning_rate, curve.schedule);
            if curve.batch_size > 1 {
                label += &format!(" ×{}", curve.batch_size);
            }
            Series::line(curve.with_rule_name(label), points(curve, curve.gaps()))
        }))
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

fn distinct(names: &[String]) -> Vec<&String> {
    let is_first = |(index, name): &(usize, &String)| !names[..*index].contains(name);
    names.iter().enumerate().filter(is_first).map(|(_, name)| name).collect()
}

fn series(curve: &Curve, label: &str, color: usize) -> Vec<Series> {
    let line = |label: &str, values| Series::line(label, points(curve, values));
    let errors = curve.standard_error.iter().map(|error| error.unwrap_or(f64::NAN));
    let label = if curve.violation.is_some() { &format!("{label} (no bound)") } else { label };
    let mut series = vec![line(label, &curve.mean_gap).band(errors).color(color)];
    if curve.violation.is_none() {
        series.push(line("Bound of Theorem 3.6 or 3.7", &curve.bound).dashed().color(color));
    }
    if curve.exact_gap[0].is_some() {
        series.push(line("Exact", &curve.exact_gap).dotted().black());
    }
    series
}

fn points(curve: &Curve, values: &[Option<f64>]) -> Vec<(f64, f64)> {
    curve.k.iter().zip(values).map(|(&k, value)| (k as f64, value.unwrap_or(f64::NAN))).collect()
}
