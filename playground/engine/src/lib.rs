//! The playground's engine. A job is JSON, whose options are read into the same types as the commands'
//! flags are, so the page and the commands give the same numbers. `src/engine/answers.ts` in the
//! folder above describes the answers.

mod boosting;
mod host;
mod network;
mod race;
mod theorems;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use sgd_core::Rule;
use toy::race::{Function, Plan};

/// A file that came with a job: its name and its bytes.
type File<'a> = (&'a str, &'a [u8]);

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Job {
    Catalogue,
    Race { plan: Plan },
    Grid(race::Grid),
    Bowl { plan: Plan },
    Columns,
    Theory(theorems::OnTable),
    CheckDigits,
    Train(network::Train),
    Guess(network::Guess),
    Boost(boosting::Boost),
}

/// JSON, and any numbers that are too many for it.
struct Answer {
    value: Value,
    bytes: Vec<u8>,
}

impl Job {
    fn run(self, files: &[File]) -> Result<Answer> {
        let file = |place: usize| files.get(place).copied().context("the job lacks a file");
        let value = match self {
            Self::Catalogue => catalogue(),
            Self::Race { plan } => race::race(&plan)?,
            Self::Grid(grid) => grid.values()?,
            Self::Bowl { plan } => theorems::on_bowl(&plan)?,
            Self::Columns => theorems::columns(file(0)?)?,
            Self::Theory(study) => study.run(file(0)?)?,
            Self::CheckDigits => network::digits(files).map(|_| Value::Null)?,
            Self::Train(train) => return train.run(files),
            Self::Guess(guess) => guess.run(file(0)?.1, file(1)?.1)?,
            Self::Boost(boost) => boost.run()?,
        };
        Ok(Answer { value, bytes: Vec::new() })
    }
}

fn catalogue() -> Value {
    let method = |rule: &Rule| {
        let about = rule.about();
        let constants = about.constants.iter().map(|constant| {
            json!({ "name": constant.name, "default": constant.default, "is_fraction": constant.is_fraction() })
        });
        json!({
            "name": about.name,
            "source": about.source,
            "update": about.update,
            "constants": Vec::from_iter(constants),
            "network_step": rule.require_batches_suffice().ok().map(|()| about.default_step.network),
        })
    };
    json!({ "methods": Vec::from_iter(Rule::ALL.iter().map(method)), "functions": Function::NAMES })
}
