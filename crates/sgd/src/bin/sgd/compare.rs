//! `sgd compare`.

use anyhow::Result;
use clap::{ArgAction, ArgMatches, Args, Command, FromArgMatches};
use serde_json::{Value, json};
use sgd::choices::Net;
use sgd::{Comparison, Report, Rule};
use sgd_support::wording::rounded;

use crate::console;
use crate::flags::RunFlags;

/// Race optimizers, step sizes, schedules or batch sizes on a network, over several seeds
#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:
  sgd compare penguins.csv --target species --optimizer sgd,momentum,adam --report race
  sgd compare mnist --recipe thesis --layers 32,32 --lr 0.01,0.1,1 --epochs 5"
)]
pub struct Compare {
    /// Runs of each combination, from --seed on
    #[arg(long, value_name = "N", default_value_t = 3)]
    seeds: usize,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    nets: Combinations,
}

impl Compare {
    pub fn run(self) -> Result<()> {
        let outputs = self.run.outputs()?;
        let (data, test) = self.run.open(&self.run.reading(), None)?;
        let with_shared = |net: Net| net.with_shared(self.run.shared.clone());
        let nets = Vec::from_iter(self.nets.0.into_iter().map(with_shared));
        let bar = console::progress("run", nets.len().saturating_mul(self.seeds));
        let comparison = Comparison::run(&data, test.as_ref(), &nets, self.seeds, || bar.inc(1))?;
        bar.finish_and_clear();
        if let Some(folder) = &self.run.report {
            outputs.write_report(Report::of_comparison(&comparison, &data), folder)?;
        }

        let sheet = comparison.summary();
        let mut names = Vec::from_iter(sheet.header());
        names.sort_by_key(|name| !["optimizer", "schedule"].contains(name));
        let cells = |row| Vec::from_iter(names.iter().map(|&name| (name, sheet.texts(name)[row])));
        let rows = (0..nets.len()).map(cells);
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
}

/// A network's flags, of which four take lists here: a network for each combination.
struct Combinations(Vec<Net>);

impl Args for Combinations {
    fn augment_args(command: Command) -> Command {
        let mut command = Net::augment_args(command);
        for name in ["optimizer", "step_size", "schedule", "batch_size"] {
            command = command.mut_arg(name, |flag| {
                flag.action(ArgAction::Append).value_delimiter(',').value_name("A,B")
            });
        }
        let help = Rule::help("Update rules [default: sgd,momentum,adam if no list is given]");
        command.mut_arg("optimizer", |flag| flag.help(help))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Combinations {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let net = Net::from_arg_matches(matches)?;
        let schedules = given(matches, "schedule");
        let mut rules = given(matches, "optimizer");
        if rules.is_empty()
            && net.step_size.is_none()
            && net.batch_size.is_none()
            && schedules.len() < 2
        {
            rules = vec![Rule::SGD, Rule::MOMENTUM, Rule::ADAM];
        }
        let has_own_step = |net: &Net| net.optimizer.is_some_and(|rule| rule.step_size().is_some());
        let with_step =
            |net: Net, step| if has_own_step(&net) { net } else { net.with_step_size(step) };
        let mut nets = Self(vec![net])
            .times(rules, Net::with_optimizer)
            .times(given(matches, "step_size"), with_step);
        nets.0.dedup();
        Ok(nets
            .times(schedules, Net::with_schedule)
            .times(given(matches, "batch_size"), Net::with_batch_size))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl Combinations {
    /// Each network with each of the `values`, if there are any.
    fn times<T: Copy>(self, values: Vec<T>, with: impl Fn(Net, T) -> Net) -> Self {
        if values.is_empty() {
            return self;
        }
        Self(
            self.0
                .iter()
                .flat_map(|net| values.iter().map(|&value| with(net.clone(), value)))
                .collect(),
        )
    }
}

fn given<T: Copy + Send + Sync + 'static>(matches: &ArgMatches, name: &str) -> Vec<T> {
    matches.get_many(name).into_iter().flatten().copied().collect()
}
