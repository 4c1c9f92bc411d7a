//! `sgd eval`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use ndarray::Array2;
use serde_json::json;
use sgd::choices::Decision;
use sgd::{Data, Model, Report};

use crate::flags::{DataFlags, in_flags};
use crate::outputs::{Force, Outputs};
use crate::{console, summary};

const MOST_CLASSES_SHOWN: usize = 50;

/// Score a model on data with targets
#[derive(Args)]
#[command(after_help = "Example:\n  sgd eval digits.safetensors mnist --report report")]
pub struct Eval {
    /// A file that `sgd train --out` wrote
    model: PathBuf,
    /// A table, mnist, or a folder of pictures or IDX files, whose test images are taken if it has any
    data: PathBuf,
    /// Write CSVs, figures as PNG and SVG, and a page that shows them to this folder
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    decision: Decision,
    #[command(flatten)]
    reading: DataFlags,
}

impl Eval {
    pub fn run(self) -> Result<()> {
        let model = Model::load(&self.model)?.with_decision(&self.decision)?;
        let mut outputs = Outputs::beside([&self.model, &self.data], self.force);
        outputs.report(self.report.as_ref())?;
        let data = Data::open_like(&self.data, model.layout(), &self.reading.options_for(&model)?)?;
        console::tell_of(&data);
        console::notes(model.response_note());
        console::notes(model.threshold_note());
        let evaluation = model.evaluate(&data)?;
        let warnings = evaluation.warnings(&model);
        warnings.iter().for_each(console::warn);
        if let Some(folder) = &self.report {
            outputs.write_report(Report::of_scores(&model, &data, &evaluation)?, folder)?;
        }
        let confusion = model.layout().classes().zip(evaluation.confusion());
        if self.json {
            let mut object = summary::evaluation_json(&model, &evaluation);
            summary::add_decision(&mut object, &model);
            object["warnings"] =
                data.warnings().iter().chain(&warnings).map(|warning| in_flags(warning)).collect();
            if let Some((classes, counts)) = confusion {
                object["classes"] = json!(classes);
                object["confusion"] = counts.rows().into_iter().map(|row| row.to_vec()).collect();
            }
            return console::say_json(&object);
        }
        console::say(summary::of_evaluation(&model, &evaluation))?;
        if evaluation.per_class.len() <= MOST_CLASSES_SHOWN {
            summary::classes(&model, "given", &evaluation)
                .iter()
                .try_for_each(|table| console::say(format!("\n{table}")))?;
        }
        confusion.map_or(Ok(()), |(classes, counts)| console::say(matrix(classes, &counts)))
    }
}

fn matrix(classes: &[String], counts: &Array2<usize>) -> String {
    if classes.len() > MOST_CLASSES_SHOWN {
        return "\nThe confusion matrix is too wide to show; --json gives it.".into();
    }
    let rows = classes.iter().zip(counts.rows()).map(|(class, row)| {
        [class.clone()].into_iter().chain(row.iter().map(usize::to_string)).collect()
    });
    let table = console::table([""].into_iter().chain(classes.iter().map(String::as_str)), 1, rows);
    format!(
        "\nConfusion matrix, with a row for each true class and a column for each predicted \
         one:\n{table}"
    )
}
