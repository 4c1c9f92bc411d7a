//! From blocks to columns. One batch of blocks is counted while the reader makes the next.

use std::collections::{BTreeMap, TryReserveError};

use ndarray::ArrayView1;
use rayon::prelude::*;

use super::grid::Grid;
use super::role::{Role, RowRole};
use super::tally::{State, Tally};
use crate::block::{Block, Cell};
use crate::error::quoted;
use crate::faults::Faults;
use crate::totals::labels::{self, Label};
use crate::totals::{Numbers, Totals};
use crate::values::notation::{Notation, USUAL_MARKS, is_usual_mark};
use crate::values::number::other_unit;
use crate::{Error, Origins, Reader};

pub(crate) const NO_MEMORY: &str = "it does not fit in this machine's memory; use fewer rows, or name some columns in `ignore`; or train a linear model with `stream`";

/// The rows that have a target, and no weight of 0.
pub(crate) struct Gathered {
    /// For each column that is read.
    pub tallies: Vec<Option<Tally>>,
    /// The stored cells of the target, and of the other columns.
    pub targets: Vec<f64>,
    pub grid: Grid,
    pub origins: Origins,
    /// With those that were left out.
    pub records: usize,
    pub weightless: usize,
    /// The first target such as `NA`, which may have been meant as a label.
    pub missing_label: Option<String>,
    /// The given marks that stood for a missing target.
    pub target_marks: Vec<String>,
    pub totals: Totals,
    labelled: BTreeMap<usize, Label>,
    target: Option<usize>,
    weights: Option<usize>,
}

impl Gathered {
    /// Reads all the rows but any totals. Fails unless each fits its table.
    pub(crate) fn read(reader: &mut Reader, roles: &[Option<Role>]) -> Result<Self, Error> {
        let mut gathered = Self::new(roles);
        let mut faults = Faults::default();
        let mut bytes = 0;
        reader.require_within_limits(0, 0)?;
        reader.settle_notations(None)?;
        if let Some(target) =
            gathered.target.filter(|&target| reader.table.declared[target].has_nulls_of_its_own())
        {
            reader.notations[target].add(&[], &USUAL_MARKS.map(String::from));
        }
        let notations = reader.notations.clone();
        let mut blocks = reader.next_blocks()?;
        while !blocks.is_empty() {
            for block in &blocks {
                reader.require_flawless(block, |column| roles[column].is_some())?;
                faults.add_ragged(reader, block);
                bytes += block.text.len() as u64;
            }
            if faults.are_many() {
                break;
            }
            let (next, added) = rayon::join(
                || reader.next_blocks(),
                || blocks.iter().try_for_each(|block| gathered.add(block, &notations)),
            );
            added.map_err(|_| reader.error(NO_MEMORY))?;
            reader.require_within_limits(gathered.records, bytes)?;
            blocks = next?;
        }
        for (tally, notation) in gathered.tallies.iter_mut().zip(&notations) {
            tally.iter_mut().for_each(|tally| tally.adopt_unit(notation));
        }
        if faults.is_empty() {
            gathered.leave_totals_out(reader)?;
        }
        gathered.add_strays(reader, &mut faults);
        faults.require_none(reader, gathered.records)?;
        match (gathered.records, gathered.grid.rows) {
            (0, _) => Err(reader.error("it has no rows of data")),
            (_, 0) if gathered.weightless > 0 => {
                Err(reader.error("every weight is zero; choose other `weights`"))
            }
            (_, 0) => Err(reader.error("no row has a target; choose another `target`")),
            _ => Ok(gathered),
        }
    }

    /// Of a column that is read.
    pub(crate) fn tally(&self, position: usize) -> &Tally {
        self.tallies[position].as_ref().expect("it is read")
    }

    fn stored(&self, position: usize) -> ArrayView1<'_, f64> {
        if self.target == Some(position) {
            (&self.targets).into()
        } else {
            self.grid.column(position)
        }
    }

    /// A column's stored cells.
    pub(crate) fn cells(&self, position: usize) -> impl Iterator<Item = f64> + Clone {
        self.stored(position).into_iter().copied()
    }

    /// A column's cells as numbers; NaN where they are none.
    pub(crate) fn numbers(&self, position: usize) -> impl Iterator<Item = f64> + Clone {
        let tally = self.tally(position);
        self.cells(position).map(|cell| tally.number(cell))
    }

    fn leave_totals_out(&mut self, reader: &Reader) -> Result<(), Error> {
        let read = Vec::from_iter(
            (0..self.tallies.len()).filter(|&position| self.tallies[position].is_some()),
        );
        let holds_numbers = |&position: &usize| {
            let tally = self.tally(position);
            2 * tally.numbers > tally.present()
                && !tally.is_too_varied()
                && !tally.role.is_categorical()
        };
        let positions = read.iter().copied().filter(holds_numbers);
        let columns =
            Vec::from_iter(positions.map(|position| (self.tally(position), self.stored(position))));
        let cell = |row: usize, column: usize| columns[column].0.number(columns[column].1[row]);
        let numbers = Numbers { rows: self.grid.rows, columns: columns.len(), cell: &cell };
        let totals = Totals::find(reader, &numbers, &self.labelled, &self.origins)?;
        if !totals.rows.is_empty() {
            read.iter().for_each(|&position| self.forget(position, &totals.rows));
            let rows = totals.others(self.grid.rows);
            self.targets = rows.iter().filter_map(|&row| self.targets.get(row).copied()).collect();
            self.origins = self.origins.select(&rows);
            self.grid.select(&rows);
            read.iter().for_each(|&position| self.measure_again(position));
        }
        self.totals = totals;
        Ok(())
    }

    fn forget(&mut self, position: usize, rows: &[usize]) {
        let stored = self.stored(position);
        let cell = |&row: &usize| Some((*stored.get(row)?, self.origins.line(row)));
        for (cell, line) in Vec::from_iter(rows.iter().filter_map(cell)) {
            self.tallies[position].iter_mut().for_each(|tally| tally.forget(cell, line));
        }
    }

    fn measure_again(&mut self, position: usize) {
        let low = self.numbers(position).fold(f64::INFINITY, f64::min);
        let high = self.numbers(position).fold(f64::NEG_INFINITY, f64::max);
        self.tallies[position].iter_mut().for_each(|tally| tally.range = (low, high));
    }

    fn new(roles: &[Option<Role>]) -> Self {
        let is_feature = |&column: &usize| roles[column].is_some_and(|role| !role.is_target);
        Self {
            tallies: roles.iter().map(|role| role.map(Tally::new)).collect(),
            targets: Vec::new(),
            grid: Grid::new((0..roles.len()).filter(is_feature).collect()),
            origins: Origins::default(),
            records: 0,
            weightless: 0,
            weights: roles
                .iter()
                .position(|role| role.is_some_and(|role| role.row_role == Some(RowRole::Weights))),
            missing_label: None,
            target_marks: Vec::new(),
            totals: Totals::default(),
            labelled: BTreeMap::new(),
            target: roles.iter().position(|role| role.is_some_and(|role| role.is_target)),
        }
    }

    fn add(&mut self, block: &Block, notations: &[Notation]) -> Result<(), TryReserveError> {
        let rows = self.targeted_rows(block, &notations[self.target.unwrap_or(0)]);
        let take = |(column, tally): (usize, &mut Option<Tally>)| {
            tally.iter_mut().for_each(|tally| tally.take(block, column, &rows, &notations[column]));
        };
        // The reader has done the work on numbers, and a few other columns are not worth sharing out.
        if self.tallies.iter().flatten().filter(|tally| tally.state != State::Numeric).count() < 4 {
            self.tallies.iter_mut().enumerate().for_each(take);
        } else {
            self.tallies.par_iter_mut().enumerate().with_min_len(4).for_each(take);
        }
        self.note_labels(block, &rows);
        let tally = |column: usize| self.tallies[column].as_ref().expect("it is read");
        if let Some(target) = self.target {
            self.targets.try_reserve(rows.len())?;
            match &tally(target).latest[..] {
                [] => self.targets.extend(rows.iter().map(|&row| block.number(row, target))),
                cells => self.targets.extend(cells),
            }
        }
        self.grid.shed(|column| tally(column).state != State::TooVaried);
        self.grid.append(block, &rows, |column| &tally(column).latest)
    }

    fn note_labels(&mut self, block: &Block, rows: &[usize]) {
        // A column's few words are quicker to search than its cells.
        let has_no_label = |tally: &Tally| {
            tally.state == State::Spelt
                && tally.words.len() < rows.len()
                && !tally.words.keys().any(|word| labels::is_label(word))
        };
        let may_hold = |column: usize| !self.tallies[column].as_ref().is_some_and(has_no_label);
        for (row, label) in labels::in_block(block, may_hold) {
            let place = rows.binary_search(&row).map(|place| self.grid.rows + place);
            self.labelled.extend(place.map(|place| (place, label)));
        }
    }

    fn targeted_rows(&mut self, block: &Block, notation: &Notation) -> Vec<usize> {
        let mut rows = Vec::with_capacity(block.rows());
        let doubtful = self.target.filter(|&target| notation.plain_range(block, target).is_none());
        for (row, &line) in block.lines.iter().enumerate() {
            match doubtful.filter(|&target| notation.is_missing_cell(block, row, target)) {
                None if self.weights.is_some_and(|weights| block.number(row, weights) == 0.0) => {
                    self.weightless += 1
                }
                None => {
                    rows.push(row);
                    self.origins.push(self.records + row, line);
                }
                Some(target) => self.note_missing_target(block.cell(row, target), notation),
            }
        }
        self.records += block.rows();
        rows
    }

    fn note_missing_target(&mut self, cell: Cell, notation: &Notation) {
        match notation.given_mark(cell) {
            Some(mark) if !self.target_marks.contains(mark) => self.target_marks.push(mark.clone()),
            None if is_usual_mark(&cell.spelling()) => {
                self.missing_label.get_or_insert_with(|| cell.spelling().into());
            }
            _ => {}
        }
    }

    /// Texts among numbers, and numbers in a second unit.
    fn add_strays(&self, reader: &Reader, faults: &mut Faults) {
        for (column, tally) in self.tallies.iter().enumerate() {
            let Some(tally) = tally else { continue };
            let name = &reader.names()[column];
            let otherwise = match (tally.role.is_target, tally.role.row_role) {
                (true, _) => "for classes, give `task = classification`",
                (false, Some(_)) => "every row needs a number here",
                (false, None) => "or else name the column in `categorical` or `ignore`",
            };
            if let Some((line, text)) = tally.stray(name) {
                let zero = if text == "-" {
                    format!(", or `numeric = {}` if it means 0", quoted(name))
                } else {
                    String::new()
                };
                let notation = &reader.notations[column];
                let complaint = match (notation.measurement(text), &tally.form.unit) {
                    (Some(_), Some(unit)) => other_unit(text, unit),
                    _ => notation.complaint(text),
                };
                let cause = format!("{complaint}{zero}; {otherwise}");
                faults.add_cell(reader, (line, column), text, cause);
                faults.add_lines(tally.text_lines.iter().copied());
            }
            let holds_amounts = tally.texts == 0 && !tally.role.is_categorical();
            if let (Some(unit), Some((line, text)), true) =
                (&tally.form.unit, tally.form.misfit(), holds_amounts)
            {
                let cause = format!("{}; {otherwise}", other_unit(text, unit));
                faults.add(reader.error_in(column, cause).on_line(*line));
            }
        }
    }
}
