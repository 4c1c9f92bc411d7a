//! Watches descent on a small function.

mod arguments;
mod files;
mod standings;
mod view;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use clap::error::ErrorKind;
use sgd_core::Decay;
use sgd_core::{Error, FiniteSum};
use sgd_plot::Figure;
use sgd_support::wording::reworded;
use toy::Quadratic;
use toy::race::Picture;

use arguments::Arguments;
use files::Output;
use view::View;

/// About ten minutes' work for one core on the bowl, whose draws are cheaper than a race's.
const MOST_DRAWS: f64 = 2e10;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let done = if arguments.is_race() { race(&arguments) } else { watch(&arguments) };
    let Err(error) = done else { return ExitCode::SUCCESS };
    if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    anstream::eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

/// Ends the program as clap does on wrong usage, with status 2.
fn refuse<T>(why: impl ToString) -> T {
    let flag = |name: &str, _: Option<&str>| Some(format!("--{}", name.replace('_', "-")));
    clap::Error::raw(ErrorKind::ValueValidation, reworded(&why.to_string(), flag) + "\n").exit()
}

/// SGD beside gradient descent, or beside its expectation, on the thesis's bowl.
fn watch(arguments: &Arguments) -> Result<()> {
    let plan = arguments.plan();
    let function = plan.function().unwrap_or_else(refuse);
    let descent = &plan.entrants(&function, MOST_DRAWS).unwrap_or_else(refuse)[0].descent;
    let alpha = descent.schedule.peak();
    if plan.schedules == [Decay::Decreasing] && alpha > 1.0 {
        return refuse(format!(
            "`lr` is {alpha:?}, but the thesis's decreasing steps start at 1 or less"
        ));
    }
    let dimension = function.dimension();
    let problem = if dimension == 1 { Quadratic::LINE } else { Quadratic::PLANE };
    let view = match arguments.plan().runs {
        None => View::one_run(problem, descent, &function.start),
        Some(runs) => View::many_runs(problem, descent, &function.start, runs),
    };
    if let Err(Error::Diverged { .. }) = view {
        // The picture only illustrates the error, which is what the status reports.
        drop(race(arguments));
    }
    let view = view?;
    let steps = arguments.steps_in_words(descent);
    let title = format!("A sum of {} quadratics in {dimension}D, {steps}", problem.terms());
    if let Some(folder) = arguments.folder() {
        let figure = Figure::charts(arguments.title.as_ref().unwrap_or(&title), view.charts);
        files::write(
            arguments,
            folder,
            [Output { stem: "toy", sheet: view.sheet, figure, gif: None }],
        )?;
    }
    let chart = view.terminal.to_terminal(78, 20);
    Ok(write!(anstream::stdout(), "{title}\n\n{chart}\n{}", view.summary)?)
}

fn race(arguments: &Arguments) -> Result<()> {
    let race = arguments.plan().run().unwrap_or_else(refuse);
    let mut picture = Picture::new(&race);
    picture.title = arguments.title.clone().unwrap_or(picture.title);
    match arguments.folder() {
        Some(folder) => {
            let gif = arguments.animate.then(|| picture.gif()).transpose()?;
            let paths = Output { stem: "race", sheet: race.sheet(), figure: picture.figure(), gif };
            let sweep = race.sweep_sheet().zip(race.sweep_chart()).map(|(sheet, chart)| {
                let figure = Figure::charts(
                    &picture.title,
                    vec![chart.title("The loss against the step size")],
                );
                Output { stem: "sweep", sheet, figure, gif: None }
            });
            files::write(arguments, folder, [paths].into_iter().chain(sweep))?;
        }
        None => anstream::eprintln!("Give --out DIR for a picture of the paths."),
    }
    let title = picture.title.replace(char::is_control, " ");
    let chart = picture.slope_chart().unwrap_or_else(|| picture.value_chart()).to_terminal(78, 20);
    Ok(writeln!(anstream::stdout(), "{title}\n\n{chart}\n{}", standings::table(&race))?)
}
