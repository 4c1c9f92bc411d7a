//! What was read, used and left out, in sentences.

use std::collections::BTreeSet;

use super::gather::Gathered;
use crate::error::{listed, quoted};
use crate::{Kind, LeftOut, Reader, Summary, Table};

pub(crate) fn overview(table: &Table, reader: &Reader, gathered: &Gathered) -> Vec<String> {
    let Gathered { records, weightless, .. } = *gathered;
    let read = format!(
        "Read {records} rows and {} columns from {}, {}.",
        table.columns.len(),
        reader.file,
        reader.table.description.join(", ")
    );
    let untargeted = records - weightless - gathered.totals.rows.len() - gathered.grid.rows;
    let left_out = left_out(&table.columns, untargeted, weightless);
    [Some(read), Some(features(&table.columns)), left_out, task(table)]
        .into_iter()
        .flatten()
        .collect()
}

fn features(columns: &[Summary]) -> String {
    let used = || columns.iter().filter(|column| column.left_out.is_none());
    let names = |kind| {
        Vec::from_iter(used().filter(|column| column.kind == kind).map(|column| &column.name))
    };
    let counted = |kind, plural| match &names(kind)[..] {
        [] => format!("0 of {plural}"),
        names => format!("{} of {plural} ({})", names.len(), listed(names.iter().copied())),
    };
    let others = [(Kind::Date, "dates"), (Kind::Text, "free text")]
        .into_iter()
        .filter(|(kind, _)| !names(*kind).is_empty());
    let others =
        String::from_iter(others.map(|(kind, plural)| format!(", {}", counted(kind, plural))));
    format!(
        "Features: {} of numbers{others} and {}, with {} missing cells.",
        names(Kind::Number).len(),
        counted(Kind::Category, "categories"),
        used().map(|column| column.missing).sum::<usize>()
    )
}

fn left_out(columns: &[Summary], untargeted: usize, weightless: usize) -> Option<String> {
    let reasoned = |column: &Summary| {
        let why = column.left_out.filter(|&why| why != LeftOut::Target)?;
        Some(format!("{} ({why})", quoted(&column.name)))
    };
    let mut unused = Vec::from_iter(columns.iter().filter_map(reasoned));
    if unused.len() > 20 {
        unused.splice(20.., [format!("{} more columns", unused.len() - 20)]);
    }
    unused.extend((untargeted > 0).then(|| format!("{untargeted} row(s) with no target")));
    unused.extend((weightless > 0).then(|| format!("{weightless} row(s) of weight 0")));
    (!unused.is_empty()).then(|| format!("Left out: {}.", unused.join(", ")))
}

fn task(table: &Table) -> Option<String> {
    let target = table.schema.target.as_ref()?;
    let name = quoted(&target.name);
    Some(match &target.levels {
        Some(levels) => format!(
            "Task: classification of {name} into {} classes: {}.",
            levels.len(),
            listed(levels)
        ),
        None if has_few_whole_targets(table) => format!(
            "Task: regression on {name}. It holds a few whole numbers; if they are classes, give \
             `task = classification`."
        ),
        None => format!("Task: regression on {name}."),
    })
}

fn has_few_whole_targets(table: &Table) -> bool {
    let mut seen = BTreeSet::new();
    table.y.iter().all(|&y| y.fract() == 0.0 && (!seen.insert(y as i64) || seen.len() <= 20))
        && 2 * seen.len() <= table.y.len()
}
