//! `sgd train linear --stream`.

use std::io::IsTerminal;
use std::path::Path;

use anyhow::Result;
use indicatif::{HumanCount, ProgressBar};
use serde_json::json;
use sgd::{Data, Reading, Report, Stage, Stream, choices};
use sgd_support::wording::rounded;

use crate::flags::{RunFlags, in_flags};
use crate::outputs::Outputs;
use crate::{console, summary};

/// Where there is no terminal to draw on, a line is printed each time that the rows have doubled from this.
const FIRST_LOGGED: usize = 1 << 20;

pub fn run(
    flags: &RunFlags,
    out: Option<&Path>,
    outputs: &Outputs,
    reading: &Reading,
    choices: &choices::Linear,
    decision: choices::Decision,
) -> Result<()> {
    let streamed = {
        let mut meter =
            Meter { bar: console::spinner("Reading"), stage: None, next_logged: FIRST_LOGGED };
        Stream::new(&flags.data, reading, choices)
            .with_decision(decision)
            .with_observer(&mut |stage| meter.show(stage))
            .run()?
    };
    let model = &streamed.model;
    console::notes(&streamed.notes);
    streamed.warnings.iter().for_each(console::warn);
    // The model is saved first, so that a bad test file does not cost a long run.
    if let Some(path) = out {
        model.save_with(path, outputs.is_forced())?;
        console::note(format!("Saved the model to {}.", path.display()));
    }
    let test = flags
        .test
        .as_ref()
        .map(|path| Data::open_like(path, model.layout(), &reading.options))
        .transpose()?;
    test.iter().for_each(console::tell_of);
    let tested = test.as_ref().map(|test| model.evaluate(test)).transpose()?;
    if let Some(folder) = &flags.report {
        outputs.write_report(Report::of_stream(&streamed, &flags.data, test.as_ref())?, folder)?;
    }
    if !flags.json {
        return console::say(summary::stream(&streamed, tested.as_ref()));
    }
    let mut object = summary::model_json(model);
    object["train_seconds"] = json!(streamed.seconds);
    object["warnings"] = streamed.warnings.iter().map(|warning| in_flags(warning)).collect();
    object["progressive"] = json!(streamed.progressive);
    if let Some(tested) = &tested {
        object["test"] = summary::evaluation_json(model, tested);
    }
    console::say_json(&object)
}

struct Meter {
    bar: ProgressBar,
    stage: Option<std::mem::Discriminant<Stage>>,
    next_logged: usize,
}

impl Meter {
    fn show(&mut self, stage: Stage) {
        if self.stage.replace(std::mem::discriminant(&stage)) != self.stage {
            self.next_logged = FIRST_LOGGED;
        }
        let count = |rows: usize| HumanCount(rows as u64);
        let (Stage::Sampling { rows } | Stage::Reading { rows } | Stage::Learning { rows, .. }) =
            stage;
        let message = match stage {
            Stage::Sampling { .. } => format!("Sampling: {} rows", count(rows)),
            Stage::Reading { .. } => format!("Reading: {} rows", count(rows)),
            Stage::Learning { of, loss, .. } => format!(
                "Learning: {} of {} rows, progressive loss {}",
                count(rows),
                count(of),
                rounded(loss, 4)
            ),
        };
        if rows >= self.next_logged && !std::io::stderr().is_terminal() {
            self.next_logged = 2 * rows;
            console::note(&message);
        }
        self.bar.set_message(message);
    }
}
