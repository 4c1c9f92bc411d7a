//! Reading a file by a schema, a batch at a time.

mod drift;
mod levels;
mod locate;
mod numbers;
mod slot;

use std::collections::{BTreeMap, VecDeque};

use ndarray::{Array1, Array2, Axis};

use crate::block::Block;
use crate::faults::Faults;
use crate::totals::labels::{self, Label};
use crate::totals::{Numbers, Totals};
use crate::typing::role::RowRole;
use crate::values::notation::USUAL_MARKS;
use crate::{Error, Origins, Reader, Schema, limits};
use drift::Drift;
use slot::{Novelties, Slot};

/// After a row that does not fit, so many more are searched for others.
const ROWS_SEARCHED: usize = 200_000;

/// Some rows, as in [`Table`](crate::Table).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Batch {
    /// The features. A category not seen in training is missing.
    pub x: Array2<f64>,
    /// What the cells of free text in `x` stand for.
    pub texts: Vec<String>,
    /// The targets, if they were asked for. A label not seen in training is one past the last class.
    pub y: Array1<f64>,
    /// Where the rows stood in the file.
    pub origins: Origins,
    /// For each column that [`Rows::keeping`] named, its cells as they were typed.
    pub kept: Vec<Vec<String>>,
}

/// A file's rows with a schema's columns, which are matched by name.
///
/// A text that no level spells exactly may match one that differs only in letter case, a final
/// full stop, spacing, Unicode form, or how a number is written.
pub struct Rows<'a> {
    reader: Reader<'a>,
    schema: Schema,
    slots: Vec<Slot>,
    /// The columns of the target and of the cells to keep.
    target: Option<usize>,
    kept: Vec<usize>,
    /// The place of any offset or exposure among the features.
    offset: Option<(usize, RowRole)>,
    /// What is read and not yet given, from `row` of the first block.
    blocks: VecDeque<Block>,
    row: usize,
    records: usize,
    untargeted: usize,
    bytes: u64,
    faults: Faults,
    /// For each feature, and the target.
    drifts: Vec<Drift>,
    novelties: Novelties,
    /// The lines that are labelled as totals, while rows are read with their targets.
    labelled: BTreeMap<u64, Label>,
}

impl<'a> Rows<'a> {
    /// Fails if a feature is absent, or the target when it is `with_target`.
    pub fn new(mut reader: Reader<'a>, schema: &Schema, with_target: bool) -> Result<Self, Error> {
        let columns = locate::columns(&reader, schema, with_target)?;
        reader.settle_notations(Some(schema))?;
        for (field, &column) in schema.fields().zip(&columns) {
            let levels = field.levels.iter().flatten();
            let values = Vec::from_iter(
                levels.filter(|level| USUAL_MARKS.contains(&level.as_str())).cloned(),
            );
            reader.notations[column].adopt(schema);
            reader.notations[column].add(&field.missing, &values);
        }
        Ok(Self {
            slots: Slot::all(schema, &columns),
            target: columns.get(schema.features.len()).copied(),
            reader,
            schema: schema.clone(),
            kept: Vec::new(),
            offset: schema.features.len().checked_sub(1).filter(|_| schema.has_offset).map(
                |place| {
                    (place, if schema.has_exposure { RowRole::Exposure } else { RowRole::Offset })
                },
            ),
            blocks: VecDeque::new(),
            row: 0,
            records: 0,
            untargeted: 0,
            bytes: 0,
            faults: Faults::default(),
            drifts: vec![Drift::default(); columns.len()],
            novelties: Novelties::default(),
            labelled: BTreeMap::new(),
        })
    }

    /// Also gives these columns, by name or position from 1, in [`Batch::kept`].
    pub fn keeping(self, columns: &[String]) -> Result<Self, Error> {
        let kept = self.reader.find_all("keep", columns)?;
        kept.iter().try_for_each(|&column| self.reader.require_flat(column))?;
        Ok(Self { kept, ..self })
    }

    /// Makes new classes of labels that the schema lacks, and up to `most` new categories. A label past
    /// the limit of classes becomes NaN.
    #[must_use]
    pub fn learning_levels(mut self, most: usize) -> Self {
        self.novelties.room = Some(most);
        self
    }

    /// Its schema, with any levels that it has learnt.
    pub fn into_schema(mut self) -> Schema {
        for slot in self.slots {
            let field = self.schema.features.get_mut(slot.place).or(self.schema.target.as_mut());
            let levels = field.and_then(|field| field.levels.as_mut());
            levels
                .into_iter()
                .zip([slot.into_new_levels()])
                .for_each(|(levels, new)| levels.extend(new));
        }
        self.schema
    }

    /// The kept columns' names, as the file spells them.
    pub fn kept_names(&self) -> Vec<String> {
        self.kept.iter().map(|&column| self.reader.names()[column].clone()).collect()
    }

    /// Up to `most` more rows; none at the end. With a target, rows without one are left out.
    pub fn next_batch(&mut self, most: usize) -> Result<Batch, Error> {
        let batch = self.convert(most)?;
        self.observe(&batch);
        Ok(batch)
    }

    /// All the rows but any totals, and the warning about those.
    pub(crate) fn without_totals(&mut self) -> Result<(Batch, Option<String>), Error> {
        let mut batch = self.convert(usize::MAX)?;
        let Batch { x, y, origins, .. } = &batch;
        let columns = x.columns().into_iter().chain([y.view()]).zip(self.schema.fields());
        let columns = Vec::from_iter(columns.filter(|(_, field)| field.is_number()));
        let cell = |row: usize, column: usize| columns[column].0[row];
        let numbers = Numbers { rows: y.len(), columns: columns.len(), cell: &cell };
        let label = |row| Some((row, *self.labelled.get(&origins.line(row))?));
        let labelled =
            (0..y.len()).filter(|_| !self.labelled.is_empty()).filter_map(label).collect();
        let totals = Totals::find(&self.reader, &numbers, &labelled, origins)?;
        if !totals.rows.is_empty() {
            let rows = totals.others(y.len());
            let origins = origins.select(&rows);
            batch = Batch {
                x: x.select(Axis(0), &rows),
                y: y.select(Axis(0), &rows),
                origins,
                ..batch
            };
        }
        self.observe(&batch);
        Ok((batch, totals.warning))
    }

    fn observe(&mut self, Batch { x, y, .. }: &Batch) {
        // A few rows at a time stay in the cache from one column to the next.
        for rows in x.axis_chunks_iter(Axis(0), 256) {
            for ((drift, field), column) in
                self.drifts.iter_mut().zip(&self.schema.features).zip(rows.columns())
            {
                drift.observe(field, column);
            }
        }
        if let (Some(drift), Some(field)) = (self.drifts.get_mut(x.ncols()), &self.schema.target) {
            drift.observe(field, y.view());
        }
    }

    fn convert(&mut self, most: usize) -> Result<Batch, Error> {
        let width = self.schema.features.len();
        let mut values = vec![f64::NAN; width + 1];
        let mut x = Vec::new();
        let mut y = Vec::new();
        let mut origins = Origins::default();
        let mut kept = vec![Vec::new(); self.kept.len()];
        let mut rows = 0;
        while rows < most && self.faults.is_empty() {
            let Some(row) = self.next_row(&mut values)? else { break };
            let block = &self.blocks[0];
            x.extend(&values[..width]);
            y.extend(self.target.map(|_| values[width]));
            origins.push(self.records - 1, block.lines[row]);
            for (cells, &column) in kept.iter_mut().zip(&self.kept) {
                cells.push(block.cell(row, column).spelling().into_owned());
            }
            rows += 1;
            if most > limits::ROWS {
                self.reader.require_within_limits(rows, self.bytes)?;
            }
        }
        self.require_no_faults(&mut values)?;
        let x = Array2::from_shape_vec((rows, width), x).expect("a cell for each row and feature");
        let batch = Batch {
            x,
            texts: std::mem::take(&mut self.novelties.texts),
            y: y.into(),
            origins,
            kept,
        };
        if let Some((place, role)) = self.offset {
            self.require_usable(role, place, &batch.x.column(place).to_vec(), &batch.origins)?;
        }
        Ok(batch)
    }

    /// Fails unless the `values` of the feature at `place` can have this `row_role`.
    pub(crate) fn require_usable(
        &self,
        row_role: RowRole,
        place: usize,
        values: &[f64],
        origins: &Origins,
    ) -> Result<(), Error> {
        let slot = self.slots.iter().find(|slot| slot.place == place);
        slot.map_or(Ok(()), |slot| {
            row_role.require_usable(values, origins, &self.reader, slot.column)
        })
    }

    /// Converts the next row that is wanted, and gives its index in the first block.
    fn next_row(&mut self, values: &mut [f64]) -> Result<Option<usize>, Error> {
        while self.has_record()? {
            let block = &self.blocks[0];
            let row = self.row;
            self.row += 1;
            self.records += 1;
            let notations = &self.reader.notations;
            if self
                .target
                .is_some_and(|target| notations[target].is_missing_cell(block, row, target))
            {
                self.untargeted += 1;
                continue;
            }
            for slot in &mut self.slots {
                if let Err(cause) =
                    slot.convert(block, row, &notations[slot.column], values, &mut self.novelties)
                {
                    let place = (block.lines[row], slot.column);
                    self.faults.add_cell(
                        &self.reader,
                        place,
                        block.cell(row, slot.column).text,
                        cause,
                    );
                }
            }
            return Ok(Some(row));
        }
        Ok(None)
    }

    /// Whether the first block has a record at `self.row`, after any more are read.
    fn has_record(&mut self) -> Result<bool, Error> {
        while self.blocks.front().is_none_or(|block| self.row == block.rows()) {
            self.blocks.pop_front();
            self.row = 0;
            if self.blocks.is_empty() && (self.faults.are_many() || !self.read_blocks()?) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether there were any more.
    fn read_blocks(&mut self) -> Result<bool, Error> {
        let blocks = self.reader.next_blocks()?;
        let is_used = |column| {
            self.slots.iter().any(|slot| slot.column == column) || self.kept.contains(&column)
        };
        for block in &blocks {
            self.reader.require_flawless(block, is_used)?;
            self.faults.add_ragged(&self.reader, block);
            self.bytes += block.text.len() as u64;
            if self.target.is_some() && self.novelties.room.is_none() {
                let labels = labels::in_block(block, |_| true).into_iter();
                self.labelled.extend(labels.map(|(row, label)| (block.lines[row], label)));
            }
        }
        for (column, numbers) in
            self.slots.iter().filter_map(|slot| Some((slot.column, slot.numbers()?)))
        {
            self.reader.require_one_reading(column, |number| numbers.expects(number))?;
        }
        if self.records == 0 {
            self.slots
                .iter_mut()
                .for_each(|slot| slot.settle_order(&blocks, self.reader.options.date_order));
        }
        self.blocks = blocks.into();
        Ok(!self.blocks.is_empty())
    }

    fn require_no_faults(&mut self, values: &mut [f64]) -> Result<(), Error> {
        for _ in 0..ROWS_SEARCHED {
            if self.faults.is_empty()
                || self.faults.are_many()
                || !matches!(self.next_row(values), Ok(Some(_)))
            {
                break;
            }
        }
        self.faults.require_none(&self.reader, self.records)
    }

    /// What was unexpected in the rows so far, in sentences.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(self.slots.iter().flat_map(|slot| slot.notes(&self.schema)));
        notes.extend(
            (self.untargeted > 0)
                .then(|| format!("{} row(s) with no target were left out", self.untargeted)),
        );
        notes.into_iter().map(|note| format!("In {}, {note}.", self.reader.file)).collect()
    }

    /// What may have been misread so far.
    pub fn warnings(&self) -> Vec<String> {
        let strays = self.slots.iter().filter_map(|slot| slot.warning(&self.schema));
        let drifts = self.drifts.iter().zip(self.schema.fields());
        let mut own =
            Vec::from_iter(strays.chain(drifts.filter_map(|(drift, field)| drift.warning(field))));
        // The parts of one date say the same.
        own.dedup();
        let own = own.into_iter().map(|warning| format!("in {}, {warning}", self.reader.file));
        self.reader.table.source.warnings().into_iter().chain(own).collect()
    }
}
