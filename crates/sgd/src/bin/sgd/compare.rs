//! `sgd compare`.

use anyhow::Result;
use clap::{ArgAction, ArgMatches, Args, Command, FromArgMatches};
use serde_json::{Value, json};
use sgd::choices::Net;
use sgd::{Comparison, Report, Rule};
use sgd_core::StepSize;
use sgd_support::wording::rounded;

use crate::console;
use crate::flags::RunFlags;

/// Race optimizers, step sizes, schedules, batch sizes or activations on a network, over several seeds
#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:
  sgd compare penguins.csv --target species --optimizer sgd,momentum,adam --report race
  sgd compare mnist --recipe thesis --layers 32,32 --lr 0.01,0.1,1 --epochs 5
  sgd compare penguins.csv --target sex --optimizer sgd,adam --lr best --activation relu,sigmoid"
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
        let outputs = self.run.outputs(None)?;
        let (data, test) = self.run.open(&self.run.reading(), None, None)?;
        let with_shared =
            |(net, is_tuned): (Net, bool)| (net.with_shared(self.run.shared.clone()), is_tuned);
        let nets = Vec::from_iter(self.nets.0.into_iter().map(with_shared));
        let trials =
            nets.iter().map(|&(_, is_tuned)| if is_tuned { Comparison::SWEEP.trials() } else { 1 });
        let bar = console::progress("run", trials.sum::<usize>().saturating_mul(self.seeds));
        let comparison =
            Comparison::run_tuning(&data, test.as_ref(), &nets, self.seeds, || bar.inc(1))?;
        bar.finish_and_clear();
        if let Some(folder) = &self.run.report {
            outputs.write_report(Report::of_comparison(&comparison, &data), folder)?;
        }

        let sheet = comparison.summary();
        let mut names = Vec::from_iter(sheet.header());
        names.retain(|&name| name != "activation" || nets[0].0.activation.is_some());
        let is_text = |name: &&str| ["optimizer", "schedule", "activation"].contains(name);
        names.sort_by_key(|name| !is_text(name));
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
            names.iter().copied().filter(is_text).count(),
            rows.map(|row| row.into_iter().map(shown).collect()),
        ))?;
        if nets.iter().any(|&(_, is_tuned)| is_tuned) {
            console::note(
                "The best learning rates were chosen on the validation rows, which makes those scores a little too good.",
            );
        }
        comparison
            .charts()
            .first()
            .map_or(Ok(()), |chart| console::say(format!("\n{}", chart.to_terminal(100, 24))))
    }
}

/// A network's flags, of which five take lists here: a network for each combination, and whether it
/// is to get its best step size.
struct Combinations(Vec<(Net, bool)>);

impl Args for Combinations {
    fn augment_args(command: Command) -> Command {
        let mut command = Net::augment_args(command);
        for name in ["optimizer", "step_size", "schedule", "batch_size", "activation"] {
            command = command.mut_arg(name, |flag| {
                flag.action(ArgAction::Append).value_delimiter(',').value_name("A,B")
            });
        }
        let help = Rule::help("Update rules [default: sgd,momentum,adam if no list is given]");
        let steps = "The largest learning rates; best seeks each optimizer's on validation rows [default: the recipe's, or one that suits the optimizer]";
        command
            .mut_arg("optimizer", |flag| flag.help(help))
            .mut_arg("step_size", |flag| flag.value_parser(str::parse::<StepSize>).help(steps))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Combinations {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut others = matches.clone();
        let step_sizes =
            Vec::from_iter(others.remove_many::<StepSize>("step_size").into_iter().flatten());
        let net = Net::from_arg_matches(&others)?;
        let schedules = given(matches, "schedule");
        let activations = given(matches, "activation");
        let mut rules = given(matches, "optimizer");
        let has_no_step = step_sizes.iter().all(|&step| step == StepSize::Best);
        if rules.is_empty()
            && has_no_step
            && net.batch_size.is_none()
            && schedules.len() < 2
            && activations.len() < 2
        {
            rules = vec![Rule::SGD, Rule::MOMENTUM, Rule::ADAM];
        }
        let mut nets =
            Self(vec![(net, false)]).times(rules, Net::with_optimizer).times_steps(&step_sizes);
        nets.0.dedup();
        Ok(nets
            .times(schedules, Net::with_schedule)
            .times(given(matches, "batch_size"), Net::with_batch_size)
            .times(activations, Net::with_activation))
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
        let each = |(net, is_tuned): &(Net, bool)| {
            Vec::from_iter(values.iter().map(|&value| (with(net.clone(), value), *is_tuned)))
        };
        Self(self.0.iter().flat_map(each).collect())
    }

    /// The same for step sizes, which a rule that has its own does not take.
    fn times_steps(self, step_sizes: &[StepSize]) -> Self {
        let with_step = |net: &Net, step: StepSize| match step {
            _ if net.optimizer.is_some_and(|rule| rule.step_size().is_some()) => {
                (net.clone(), false)
            }
            StepSize::Given(step) => (net.clone().with_step_size(step), false),
            StepSize::Best => (net.clone(), true),
        };
        if step_sizes.is_empty() {
            return self;
        }
        Self(
            self.0
                .iter()
                .flat_map(|(net, _)| step_sizes.iter().map(|&step| with_step(net, step)))
                .collect(),
        )
    }
}

fn given<T: Copy + Send + Sync + 'static>(matches: &ArgMatches, name: &str) -> Vec<T> {
    matches.get_many(name).into_iter().flatten().copied().collect()
}
