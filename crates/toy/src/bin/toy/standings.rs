//! Where each run of a race ended.

use comfy_table::{Table, presets};
use toy::race::{Race, Run};

type Column = (&'static str, fn(&Race, &Run) -> Option<String>);

/// A column with no entry is left out.
const COLUMNS: [Column; 14] = [
    ("optimizer", |_, run| Some(run.method())),
    ("step size", |_, run| Some(format!("{:?}", run.step_size()))),
    ("schedule", |_, run| Some(run.descent.schedule.name().into())),
    ("steps", |_, run| Some(run.last().step.to_string())),
    ("gradients", |race, run| {
        let differs = race.runs.iter().any(|run| run.last().gradients != run.last().step);
        differs.then(|| run.last().gradients.to_string())
    }),
    ("last point", |_, run| {
        Some(Vec::from_iter(run.last().point().into_iter().map(short)).join(", "))
    }),
    ("value", |_, run| Some(short(run.last().value))),
    ("gap", |race, run| race.function.gap(run.last().value).map(short)),
    ("mean value", |race, run| {
        Some(short(run.means.last()?.mean)).filter(|_| race.function.least().is_none())
    }),
    ("mean gap", |race, run| race.function.gap(run.means.last()?.mean).map(short)),
    ("exact", |_, run| run.promise.as_ref()?.exact_gaps.last().copied().map(short)),
    ("mean ‖∇f‖²", |_, run| {
        Some(short(run.promise.as_ref()?.mean_square_slopes.last()?.mean))
    }),
    ("bound", |_, run| {
        run.promise.as_ref()?.bounds.iter().rev().find_map(|bound| bound.map(short))
    }),
    ("", |_, run| Some(run.ending.to_string())),
];

pub fn table(race: &Race) -> String {
    let has_entry = |(_, cell): &Column| race.runs.iter().any(|run| cell(race, run).is_some());
    let columns = Vec::from_iter(COLUMNS.into_iter().filter(has_entry));
    let cells = |run| columns.iter().map(move |(_, cell)| cell(race, run).unwrap_or_default());
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(columns.iter().map(|(name, _)| name));
    table.add_rows(race.runs.iter().map(cells));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    Vec::from_iter([table.trim_fmt()].into_iter().chain(remarks(race))).join("\n")
}

fn remarks(race: &Race) -> Vec<String> {
    let found = if race.function.has_known_minimum() { "" } else { " that a search found" };
    let least =
        race.function.least().map(|least| format!("The least value{found} is {}.", short(least)));
    let theorem = |run: &Run| {
        Some(match &run.promise.as_ref()?.theorem {
            Ok(theorem) => format!("Bound for {}: {theorem}.", run.label()),
            Err(violation) => format!("There is no bound for {}: {violation}.", run.label()),
        })
    };
    least.into_iter().chain(race.runs.iter().filter_map(theorem)).collect()
}

fn short(number: f64) -> String {
    match number.abs() {
        0.0 | 1e-2..1e4 => format!("{number:.4}"),
        _ => format!("{number:.2e}"),
    }
}
