//! The curves as sheets and charts.

use sgd_core::Axis;
use sgd_plot::{Chart, Series, Sheet, row};

use super::{Curve, Theory};

/// The least share of the first value that a chart shows.
const LOWEST: f64 = 1e-16;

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
            "sampling",
            "gradients",
            "measure",
            "theorem",
        ]);
        for curve in &self.curves {
            sheet.extend(curve.k.iter().enumerate().map(|(i, &k)| {
                let values =
                    [&curve.mean_gap, &curve.standard_error, &curve.exact_gap, &curve.bound];
                let settings = row![curve.learning_rate, curve.schedule, curve.batch_size, k];
                let values = values.map(|values| values[i].into());
                let theorem = curve.theorem.as_deref().unwrap_or_default();
                let method = row![
                    curve.optimizer.as_str(),
                    curve.sampling,
                    curve.gradients[i],
                    curve.measure.name(),
                    theorem
                ];
                settings.into_iter().chain(values).chain(method).collect()
            }));
        }
        sheet
    }

    /// Compared methods share a panel. Plain SGD has one for each schedule and batch size, in which a
    /// step size keeps its colour; with only one step size, the batch sizes have the colours.
    pub fn charts(&self) -> Vec<Chart> {
        let has_one_step =
            self.curves.iter().all(|c| c.learning_rate == self.curves[0].learning_rate);
        let names = |curve: &Curve| {
            if !self.is_of_plain_sgd() {
                return (String::new(), self.label(curve));
            }
            let kind = curve.schedule[..1].to_uppercase() + &curve.schedule[1..];
            let step = format!("Step {:?}", curve.learning_rate);
            let batch = format!("Batch {}", curve.batch_size);
            let (shared, own) = if has_one_step { (step, batch) } else { (batch, step) };
            (format!("{kind}, {}", shared.to_lowercase()), own)
        };
        let (panels, labels): (Vec<_>, Vec<_>) = self.curves.iter().map(names).unzip();
        let colors = distinct(&labels);
        let chart = |title: &String| {
            let members = (0..panels.len()).filter(|&index| panels[index] == *title);
            self.axes(true).title(title).with_all(members.flat_map(|index| {
                let color = colors.iter().take_while(|&&label| *label != labels[index]).count();
                self.series(&self.curves[index], &labels[index], color)
            }))
        };
        distinct(&panels).into_iter().map(chart).collect()
    }

    /// What the charts show, as a title.
    pub fn title(&self) -> String {
        let of_sgd = if self.is_of_plain_sgd() { " of SGD" } else { "" };
        match self.runs {
            1 => format!("The {} on full gradients", self.measure_in_words()),
            runs => format!(
                "Mean {} of {runs} runs{of_sgd} ± its standard error",
                self.measure_in_words()
            ),
        }
    }

    /// Every curve's exact gap, or else its mean, with nothing more: for a terminal.
    pub fn plain_chart(&self) -> Chart {
        let line = |curve| Series::line(self.label(curve), self.points(curve, curve.gaps()));
        self.axes(false).with_all(self.curves.iter().map(line))
    }

    fn label(&self, curve: &Curve) -> String {
        let mut label = format!("step {:?}", curve.learning_rate);
        if curve.schedule != "fixed" {
            label += &format!(" {}", curve.schedule);
        }
        if self.has_batches() && !curve.is_full() {
            label += &format!(", batch {}", curve.batch_size);
        }
        if self.is_of_plain_sgd() { label } else { format!("{}, {label}", curve.method()) }
    }

    /// A linear rate is a straight line on an even axis, and a rate of 1/k on a logarithmic one.
    fn shows_linear_rates(&self) -> bool {
        let is_linear =
            |curve: &Curve| curve.has_no_floor || curve.is_full() || curve.sampling == "reshuffle";
        self.curves.iter().any(|curve| is_linear(curve) && !curve.average)
    }

    /// A curve that blows up leaves at the top.
    fn axes(&self, with_bounds: bool) -> Chart {
        let counted =
            if self.axis == Axis::Gradients { "Gradients of single rows" } else { "Iterate k" };
        let axes = Chart::new(counted, &format!("Expected {}", self.measure_in_words())).log_y();
        let gaps = self.curves.iter().flat_map(|curve| [&curve.mean_gap, &curve.exact_gap]);
        let gaps = Vec::from_iter(gaps.flatten().flatten().copied());
        let Some(&first) = gaps.iter().find(|&&gap| gap > 0.0) else { return axes };
        let bounds = self.curves.iter().flat_map(|curve| &curve.bound).flatten();
        let bounds = bounds.copied().filter(|_| with_bounds);
        let high =
            bounds.chain(gaps.iter().map(|gap| gap.min(100.0 * first))).fold(first, f64::max);
        let low = gaps.iter().copied().fold(first, f64::min).max(LOWEST * first);
        let ends = self.curves.iter().map(|curve| self.place(curve, curve.k.len() - 1));
        let end = ends.fold(2.0, f64::max);
        let axes = axes.y_range(low / 2.0, 2.0 * high);
        if self.shows_linear_rates() {
            axes.x_range(0.0, end)
        } else {
            axes.log_x().x_range(1.0, end)
        }
    }

    fn series(&self, curve: &Curve, label: &str, color: usize) -> Vec<Series> {
        let line = |label: &str, values| Series::line(label, self.points(curve, values));
        let errors = curve.standard_error.iter().map(|error| error.unwrap_or(f64::NAN));
        let label = if curve.violation.is_some() { &format!("{label} (no bound)") } else { label };
        let mean = line(label, &curve.mean_gap).color(color);
        let mut series = vec![if curve.is_full() { mean } else { mean.band(errors) }];
        if let Some(theorem) = &curve.theorem {
            series.push(line(&format!("Bound: {theorem}"), &curve.bound).dashed().color(color));
        }
        if curve.exact_gap[0].is_some() && !curve.is_full() {
            series.push(line("Exact expectation", &curve.exact_gap).dotted().black());
        }
        series
    }

    fn place(&self, curve: &Curve, index: usize) -> f64 {
        if self.axis == Axis::Gradients { curve.gradients[index] } else { curve.k[index] as f64 }
    }

    /// A value that is lost in rounding is drawn just under the chart.
    fn points(&self, curve: &Curve, values: &[Option<f64>]) -> Vec<(f64, f64)> {
        let lowest = 1e-3 * LOWEST * curve.mean_gap[0].unwrap_or(0.0);
        let height = |value: &Option<f64>| value.map_or(f64::NAN, |value| value.max(lowest));
        values
            .iter()
            .enumerate()
            .map(|(index, value)| (self.place(curve, index), height(value)))
            .collect()
    }
}

fn distinct(names: &[String]) -> Vec<&String> {
    let is_first = |(index, name): &(usize, &String)| !names[..*index].contains(name);
    names.iter().enumerate().filter(is_first).map(|(_, name)| name).collect()
}
