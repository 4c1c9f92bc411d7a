//! `sgd theory`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use sgd::theory::{Curve, Study};
use sgd::{Data, Reading, Report};
use sgd_support::wording::rounded;

use crate::console;
use crate::flags::{DataFlags, in_flags, require_suits};
use crate::outputs::{Force, Outputs};

/// Check convergence theorems on a regression of your own
#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:
  sgd theory penguins.csv --target body_mass_g --report theory
  sgd theory penguins.csv --target body_mass_g --lr 0.01,0.05 --batch-size 1,8
  sgd theory penguins.csv --target body_mass_g --optimizer sgd,saga
  sgd theory penguins.csv --target sex --l1 0.02 --l2 0.01 --optimizer sgd,svrg,fista"
)]
pub struct Theory {
    /// A table whose target holds numbers, or two classes; - is standard input
    data: PathBuf,
    #[command(flatten)]
    study: Study,
    /// Write the curves as CSV, PNG and SVG, and a page that shows them, to this folder
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    reading: DataFlags,
}

impl Theory {
    pub fn run(self) -> Result<()> {
        let mut outputs = Outputs::beside([&self.data], self.force);
        outputs.report(self.report.as_ref())?;
        let reading = self.reading.reading();
        let data = self.open(&reading)?;
        require_suits(&self.data, &reading, &data)?;
        console::tell_of(&data);

        let spinner = console::spinner("Running the methods");
        let mut theory = self.study.run(&data)?;
        spinner.finish_and_clear();
        theory.warnings.iter().skip(data.warnings().len()).for_each(console::warn);
        if let Some(folder) = &self.report {
            outputs.write_report(Report::of_theory(&theory, &data), folder)?;
        }
        if self.json {
            theory.warnings.iter_mut().for_each(|warning| *warning = in_flags(warning));
            return console::say_json(&theory);
        }
        if self.report.is_none() {
            console::note("Give --report DIR for a picture with the bands and the bounds.");
        }
        let parts = [
            constants(&theory),
            theory.plain_chart().to_terminal(90, 22),
            endings(&theory),
            theory.findings.join("\n"),
        ];
        console::say(parts.join("\n\n"))
    }

    fn open(&self, reading: &Reading) -> sgd::Result<Data> {
        // If the target is text, the study says why it cannot use classes.
        Data::open(&self.data, &self.study.reading(reading.clone())).or_else(|error| {
            let again = self.data.is_file().then(|| Data::open(&self.data, reading));
            again.and_then(Result::ok).ok_or(error)
        })
    }
}

fn constants(theory: &sgd::theory::Theory) -> String {
    let (names, values): (Vec<_>, Vec<_>) = theory.named_constants().into_iter().unzip();
    let values =
        values.into_iter().map(|value| value.map_or("unknown".into(), |value| rounded(value, 4)));
    format!(
        "{} For plain SGD with one row a step:\n\n{}",
        theory.objective(),
        console::table(names, 0, [values.collect()])
    )
}

fn endings(theory: &sgd::theory::Theory) -> String {
    let row = |curve: &Curve| {
        let last = |values: &[Option<f64>], digits, absent: &str| match (
            values[0],
            values[values.len() - 1],
        ) {
            (_, Some(value)) => rounded(value, digits),
            (Some(_), None) => "blew up".into(),
            (None, None) => absent.into(),
        };
        vec![
            curve.method(),
            curve.schedule.into(),
            format!("{:?}", curve.learning_rate),
            curve.batch_size.to_string(),
            curve.steps().to_string(),
            last(&curve.mean_gap, 4, ""),
            last(&curve.standard_error, 2, ""),
            last(&curve.exact_gap, 4, "unknown"),
            curve.bound.iter().flatten().last().map_or("none".into(), |&bound| rounded(bound, 4)),
        ]
    };
    let mean =
        if theory.runs == 1 { "the run".into() } else { format!("mean of {} runs", theory.runs) };
    let header = [
        "optimizer",
        "schedule",
        "step size",
        "batch",
        "steps",
        &mean,
        "std. error",
        "exact",
        "bound",
    ];
    let table = console::table(header, 2, theory.curves.iter().map(row));
    format!("The {} at the end:\n{table}", theory.measure_in_words())
}
