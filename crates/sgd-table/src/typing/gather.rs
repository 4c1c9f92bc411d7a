//! From blocks to columns. One batch of blocks is counted while the reader makes the next.

use std::collections::TryReserveError;

use rayon::prelude::*;

use super::grid::Grid;
use super::role::{Duty, Role};
use super::tally::{State, Tally};
use crate::block::Block;
use crate::error::quoted;
use crate::faults::Faults;
use crate::values::notation::{Notation, is_usual_mark};
use crate::{Error, Origins, Reader};

pub(crate) const NO_MEMORY: &str =
    "it does not fit in this machine's memory; use fewer rows, or name some columns in `ignore`";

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
    target: Option<usize>,
    weights: Option<usize>,
}

impl Gathered {
    /// Reads all the rows. Fails unless each fits its table.
    pub(crate) fn read(reader: &mut Reader, roles: &[Option<Role>]) -> Result<Self, Error> {
        let mut gathered = Self::new(roles);
        let mut faults = Faults::default();
        let mut bytes = 0;
        let notation = reader.notation().clone();
        reader.require_within_limits(0, 0)?;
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
                || blocks.iter().try_for_each(|block| gathered.add(block, &notation)),
            );
            added.map_err(|_| reader.error(NO_MEMORY))?;
            reader.require_within_limits(gathered.records, bytes)?;
            blocks = next?;
        }
        gathered.add_strays(reader, &mut faults);
        faults.require_none(reader)?;
        match (gathered.records, gathered.grid.rows) {
            (0, _) => Err(reader.error("it has no rows of data")),
            (_, 0) if gathered.weightless > 0 => {
                Err(reader.error("every weight is zero; choose other `weights`"))
            }
            (_, 0) => Err(reader.error("no row has a target; choose another `target`")),
            _ => Ok(gathered),
        }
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
                .position(|role| role.is_some_and(|role| role.duty == Some(Duty::Weights))),
            missing_label: None,
            target: roles.iter().position(|role| role.is_some_and(|role| role.is_target)),
        }
    }

    fn add(&mut self, block: &Block, notation: &Notation) -> Result<(), TryReserveError> {
        let rows = self.targeted_rows(block, notation);
        let take = |(column, tally): (usize, &mut Option<Tally>)| {
            tally.iter_mut().for_each(|tally| tally.take(block, column, &rows, notation));
        };
        // The reader has done the work on numbers, and a few other columns are not worth sharing out.
        if self.tallies.iter().flatten().filter(|tally| tally.state != State::Numeric).count() < 4 {
            self.tallies.iter_mut().enumerate().for_each(take);
        } else {
            self.tallies.par_iter_mut().enumerate().with_min_len(4).for_each(take);
        }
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
                Some(target) if self.missing_label.is_none() => {
                    let text = block.cell(row, target).spelling();
                    self.missing_label = is_usual_mark(&text).then(|| text.into());
                }
                Some(_) => {}
            }
        }
        self.records += block.rows();
        rows
    }

    /// Texts among numbers, and amounts in a second currency.
    fn add_strays(&self, reader: &Reader, faults: &mut Faults) {
        for (column, tally) in self.tallies.iter().enumerate() {
            let Some(tally) = tally else { continue };
            let name = &reader.names()[column];
            let otherwise = match (tally.role.is_target, tally.role.duty) {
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
                let cause = format!("{}{zero}; {otherwise}", reader.notation().complaint(text));
                faults.add(reader.error_in(column, cause).on_line(line));
                faults.add_lines(tally.text_lines.iter().copied());
            }
            let holds_amounts = tally.texts == 0 && !tally.role.is_categorical();
            if let (Some(first), Some((line, text)), true) =
                (&tally.dress.currency, &tally.dress.other_currency, holds_amounts)
            {
                let cause = format!("{}; {otherwise}", other_currency(text, first));
                faults.add(reader.error_in(column, cause).on_line(*line));
            }
        }
    }
}

pub(crate) fn other_currency(text: &str, currency: &str) -> String {
    format!("{} is not in {currency}, as the column is; convert it to one currency", quoted(text))
}
