//! Where each run of a race ended.

use comfy_table::{Table, presets};
use toy::race::{Race, Run};

pub fn table(race: &Race) -> String {
    let mut header = vec!["optimizer", "step size", "schedule", "steps", "last point", "value"];
    header.extend(race.averaged.map(|_| "mean value"));
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header.into_iter().chain([""]));
    table.add_rows(race.runs.iter().map(|run| cells(race, run)));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    let least =
        race.function.least().map(|least| format!("\nThe least value is {}.", short(least)));
    table.trim_fmt() + &least.unwrap_or_default()
}

fn cells(race: &Race, run: &Run) -> Vec<String> {
    let last = run.last();
    let mut cells = vec![
        run.descent.rule.to_string(),
        format!("{:?}", run.step_size()),
        run.descent.schedule.name().into(),
        last.step.to_string(),
        Vec::from_iter([last.x].into_iter().chain(last.y).map(short)).join(", "),
        short(last.value),
    ];
    let mean = run.means.last().map(|estimate| short(estimate.mean));
    cells.extend(race.averaged.map(|_| mean.unwrap_or_default()));
    cells.push(run.ending.to_string());
    cells
}

fn short(number: f64) -> String {
    match number.abs() {
        0.0 | 1e-2..1e4 => format!("{number:.4}"),
        _ => format!("{number:.2e}"),
    }
}
