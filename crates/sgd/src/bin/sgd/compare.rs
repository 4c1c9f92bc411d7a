//! `sgd compare`.

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};
use sgd::{Comparison, Report, Rule, rounded};

use crate::console;
use crate::flags::{NetFlags, RunFlags, Steps, optimizer};
use sgd::choices::Decay;

/// Race optimizers, step sizes, schedules or batch sizes on a network, over several seeds
#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:
  sgd compare penguins.csv --target species --optimizer sgd,momentum,adam --report race
  sgd compare mnist --recipe thesis --layers 32,32 --lr 0.01,0.1,1 --epochs 5"
)]
pub struct Compare {
    /// Update rules [default: sgd,momentum,adam if no list is given]
    #[arg(long, alias = "optimizers", value_name = "A,B", value_delimiter = ',', ignore_case = true, value_parser = optimizer())]
    optimizer: Vec<Rule>,
    /// Step sizes
    #[arg(long, alias = "lrs", value_name = "X,Y", value_delimiter = ',')]
    lr: Vec<f64>,
    /// How the step size changes
    #[arg(
        long,
        alias = "schedules",
        value_name = "A,B",
        value_delimiter = ',',
        ignore_case = true
    )]
    schedule: Vec<Decay>,
    /// Batch sizes
    #[arg(long, alias = "batch-sizes", value_name = "M,N", value_delimiter = ',')]
    batch_size: Vec<usize>,
    /// Runs of each combination, from --seed on
    #[arg(long, value_name = "N", default_value_t = 3)]
    seeds: usize,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    net: NetFlags,
}

impl Compare {
    pub fn run(self) -> Result<()> {
        let outputs = self.run.outputs()?;
        let (data, test) = self.run.open(&self.run.reading(), None)?;
        let settings: Vec<_> = self
            .combinations()
            .into_iter()
            .map(|steps| self.net.choices(steps, self.run.choices()).settings(&data))
            .collect::<sgd::Result<_>>()?;
        let bar = console::progress("run", settings.len().saturating_mul(self.seeds));
        let comparison =
            Comparison::run(&data, test.as_ref(), &settings, self.seeds, || bar.inc(1))?;
        bar.finish_and_clear();
        if let Some(folder) = &self.run.report {
            outputs.write_report(Report::of_comparison(&comparison, &data), folder)?;
        }

        let sheet = comparison.summary();
        let mut names = Vec::from_iter(sheet.header());
        names.sort_by_key(|name| !["optimizer", "schedule"].contains(name));
        let cells = |row| Vec::from_iter(names.iter().map(|&name| (name, sheet.texts(name)[row])));
        let rows = (0..settings.len()).map(cells);
        if self.run.json {
            let value = |text: &str| {
                if text.is_empty() {
                    Value::Null
                } else {
                    text.parse().unwrap_or_else(|_| json!(text))
                }
            };
            let objects: Vec<Value> = rows
                .map(|row| row.into_iter().map(|(name, text)| (name, value(text))).collect())
                .collect();
            return console::say_json(&json!({ "comparison": objects }));
        }
        let shown = |(name, text): (&str, &str)| {
            text.parse().map_or(text.into(), |number| {
                rounded(number, if name.ends_with("_sd") { 2 } else { 4 })
            })
        };
        console::say(console::table(
            &names,
            2,
            rows.map(|row| row.into_iter().map(shown).collect()),
        ))?;
        comparison
            .charts()
            .first()
            .map_or(Ok(()), |chart| console::say(format!("\n{}", chart.to_terminal(100, 24))))
    }

    fn combinations(&self) -> Vec<Steps> {
        fn or_default<T: Copy>(list: &[T]) -> Vec<Option<T>> {
            if list.is_empty() { vec![None] } else { list.iter().copied().map(Some).collect() }
        }
        let has_no_list = self.optimizer.is_empty()
            && self.lr.is_empty()
            && self.batch_size.is_empty()
            && self.schedule.len() < 2;
        let rules = if has_no_list {
            &[Rule::SGD, Rule::MOMENTUM, Rule::ADAM]
        } else {
            &self.optimizer[..]
        };
        let mut all = Vec::new();
        for optimizer in or_default(rules) {
            for lr in or_default(&self.lr) {
                for schedule in or_default(&self.schedule) {
                    let steps = |batch_size| Steps { optimizer, lr, schedule, batch_size };
                    all.extend(or_default(&self.batch_size).into_iter().map(steps));
                }
            }
        }
        all
    }
}
