//! A whole file, as features and a target.

use std::collections::HashMap;

use ndarray::{Array1, Array2};

use crate::error::quoted;
use crate::typing::content::{Content, Typed};
use crate::typing::dates::{self, Dates};
use crate::typing::gather::{Gathered, NO_MEMORY};
use crate::typing::grid::{Feature, resolved};
use crate::typing::notes;
use crate::typing::role::{Duty, Role};
use crate::typing::summary::{CONSTANT, FREE_TEXT, Named, Summary, TARGET};
use crate::typing::tally::Tally;
use crate::{Batch, Error, Field, Origins, Reader, Roles, Rows, Schema, limits, readers, totals};

/// A table whose columns' kinds were learnt from it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// What the columns of `x`, and `y`, hold.
    pub schema: Schema,
    /// A row for each row that has a target. NaN is missing.
    pub x: Array2<f64>,
    /// The targets or their class numbers; empty if no target was named.
    pub y: Array1<f64>,
    /// Each row's weight, if [`Roles::weights`] named them.
    pub weights: Option<Vec<f64>>,
    /// A number for each row's group, if [`Roles::group`] named them.
    pub groups: Option<Vec<f64>>,
    /// A number for each row's time, if [`Roles::time`] named them.
    pub times: Option<Vec<f64>>,
    /// Where the rows stood in the file.
    pub origins: Origins,
    /// Every column of the file.
    pub columns: Vec<Summary>,
    /// What was read, used and left out, in a few sentences.
    pub notes: Vec<String>,
    /// What may have been misread, each with the setting that decides it.
    pub warnings: Vec<String>,
}

impl Table {
    /// Reads all the rows. Those without a target are left out.
    pub fn read(mut reader: Reader, roles: &Roles) -> Result<Self, Error> {
        let columns = Role::of_columns(&reader, roles)?;
        // Inside the pool, the threads stay awake from one block of rows to the next.
        let mut gathered = rayon::scope(|_| Gathered::read(&mut reader, &columns))?;
        let targets = std::mem::take(&mut gathered.targets);
        let mut builder = Builder::new(&reader, &gathered, targets, roles);
        for (position, tally) in gathered.tallies.iter().enumerate() {
            builder.add_column(position, tally.as_ref())?;
        }
        let Builder { mut table, mut features, offset, .. } = builder;
        if let Some((field, values)) = offset {
            table.schema.features.push(field);
            table.schema.has_offset = true;
            features.push(Feature::Computed(values));
        }
        tell_namesakes_apart(&mut table.schema, &reader)?;
        table.warnings.extend(totals::labelled(&reader, &gathered));
        table.x = gathered.grid.into_matrix(&features).map_err(|_| reader.error(NO_MEMORY))?;
        table.origins = gathered.origins;
        table
            .notes
            .splice(..0, notes::overview(&table, &reader, gathered.records, gathered.weightless));
        table.add_doubts(&reader)?;
        Ok(table)
    }

    /// Reads all the rows that have a target by a model's `schema`, with their weights if both have any.
    pub fn read_like(reader: Reader, schema: &Schema) -> Result<Self, Error> {
        let weights = schema.weights.as_ref().filter(|field| {
            schema.headerless_width.is_some() || !reader.named(&field.name).is_empty()
        });
        let lack = schema.weights.as_ref().filter(|_| weights.is_none()).map(|field| {
            format!(
                "{} lacks the weights {}, so its rows count alike.",
                reader.file,
                quoted(&field.name)
            )
        });
        let mut extended = schema.clone();
        extended.features.splice(..0, weights.cloned());
        let mut rows = Rows::new(reader, &extended, true)?;
        let Batch { mut x, y, origins, .. } = rows.next_batch(usize::MAX)?;
        let weights = weights.map(|_| x.column(0).to_vec());
        if let Some(weights) = &weights {
            rows.require_usable(Duty::Weights, 0, weights, &origins)?;
            x.slice_collapse(ndarray::s![.., 1..]);
        }
        Ok(Self {
            x,
            y,
            weights,
            origins,
            notes: rows.notes().into_iter().chain(lack).collect(),
            warnings: rows.warnings(),
            ..Self::empty(schema.clone())
        })
    }

    fn empty(schema: Schema) -> Self {
        Self {
            schema,
            x: Array2::default((0, 0)),
            y: Array1::default(0),
            weights: None,
            groups: None,
            times: None,
            origins: Origins::default(),
            columns: Vec::new(),
            notes: Vec::new(),
            warnings: Vec::new(),
        }
    }

    fn add_doubts(&mut self, reader: &Reader) -> Result<(), Error> {
        let numeric = self.schema.fields().filter(|field| field.is_number());
        self.warnings.extend(reader.warnings(numeric.map(|field| field.position)));
        let Some(mut totals) = totals::find(reader, &self.schema, &self.x, &self.y, &self.origins)
        else {
            return Ok(());
        };
        // Whoever names the lines to pass over has looked at the file.
        if reader.options.skip_lines.is_some() || reader.skipping([]).is_none() || self.y.is_empty()
        {
            self.warnings.push(format!("in {totals}"));
            return Ok(());
        }
        totals.cause += ", or keep every row with `skip_lines = none`";
        Err(totals)
    }
}

/// Types a table's columns in turn.
struct Builder<'a> {
    reader: &'a Reader<'a>,
    gathered: &'a Gathered,
    keeps_constants: bool,
    table: Table,
    features: Vec<Feature>,
    offset: Option<(Field, Vec<f64>)>,
}

impl<'a> Builder<'a> {
    fn new(
        reader: &'a Reader<'a>,
        gathered: &'a Gathered,
        targets: Vec<f64>,
        roles: &Roles,
    ) -> Self {
        let notation = reader.notation();
        let schema = Schema {
            features: Vec::new(),
            target: None,
            weights: None,
            has_offset: false,
            headerless_width: (!reader.table.has_header).then_some(reader.names().len()),
            decimal: notation.decimal,
            missing: notation.missing.clone(),
            not_missing: notation.not_missing.clone(),
            decimal_is_settled: false,
            commas_do_both: false,
        };
        let table = Table { y: targets.into(), ..Table::empty(schema) };
        Self {
            reader,
            gathered,
            keeps_constants: roles.keep_constants,
            table,
            features: Vec::new(),
            offset: None,
        }
    }

    fn add_column(&mut self, position: usize, tally: Option<&Tally>) -> Result<(), Error> {
        let name = &self.reader.names()[position];
        let Some(tally) = tally else {
            self.table.columns.push(Summary::unused(name, "ignored", "as asked"));
            return Ok(());
        };
        if let Some(duty) = tally.role.duty {
            self.add_duty(duty, position, tally)?;
            if !tally.role.is_feature {
                let kind = if duty == Duty::Group {
                    "category"
                } else if tally.holds_dates() {
                    "date"
                } else {
                    "number"
                };
                self.table.columns.push(Summary::unused(name, kind, duty.purpose()));
                return Ok(());
            }
        }
        let mut typed = tally.typed(name, self.gathered.grid.rows);
        let notes = std::mem::take(&mut typed.notes);
        let summary = match typed.content {
            Content::Dates => self.add_dates(position, tally),
            _ if tally.role.is_target => self.add_target(position, tally, typed)?,
            _ => self.add_feature(position, tally, typed),
        };
        // Of a column that is left out, only leading zeros are worth a word.
        if summary.left_out.is_none_or(|why| why == TARGET) || tally.texts == 0 {
            self.table.notes.extend(notes);
        }
        self.table.columns.push(summary);
        Ok(())
    }

    fn add_duty(&mut self, duty: Duty, position: usize, tally: &Tally) -> Result<(), Error> {
        let values = duty.values(self.reader, self.gathered, position, tally)?;
        match duty {
            Duty::Weights => {
                self.table.schema.weights = Some(self.field(position, tally, Content::Numbers));
                self.table.weights = Some(values);
            }
            Duty::Offset => {
                self.offset = Some((self.field(position, tally, Content::Numbers), values))
            }
            Duty::Group => self.table.groups = Some(values),
            Duty::Time => self.table.times = Some(values),
        }
        Ok(())
    }

    fn add_target(
        &mut self,
        position: usize,
        tally: &Tally,
        typed: Typed,
    ) -> Result<Summary, Error> {
        if let Content::FreeText = typed.content {
            let cause = format!(
                "the target is free text, or has more than {} classes; choose another `target`",
                limits::CATEGORIES
            );
            return Err(self.reader.error_in(position, cause));
        }
        if let (Content::Categories(_), Some(label)) =
            (&typed.content, &self.gathered.missing_label)
        {
            let label = quoted(label);
            self.table.notes.push(format!(
                "A target of {label} counts as missing; `not_missing = {label}` makes it a class."
            ));
        }
        self.table.y.mapv_inplace(|cell| resolved(cell, &typed.values));
        let summary = self.summary(position, tally, &typed, || self.table.y.to_vec());
        self.table.schema.target = Some(self.field(position, tally, typed.content));
        Ok(Summary { left_out: Some(TARGET), ..summary })
    }

    fn add_feature(&mut self, position: usize, tally: &Tally, typed: Typed) -> Summary {
        let stored = || self.gathered.grid.column(position).into_iter();
        let values = || stored().map(|cell| resolved(cell, &typed.values)).collect();
        let mut summary = self.summary(position, tally, &typed, values);
        if self.keeps_constants && summary.kind == "number" && summary.left_out == Some(CONSTANT) {
            summary.left_out = None;
        }
        if summary.left_out.is_none() {
            let field = self.field(position, tally, typed.content);
            self.table.schema.features.push(field);
            self.features.push(Feature::Stored { position, values: typed.values });
        }
        summary
    }

    fn add_dates(&mut self, position: usize, tally: &Tally) -> Summary {
        let name = &self.reader.names()[position];
        let stored = self.gathered.grid.column(position);
        let dates = match Dates::new(tally, &stored, self.reader.options.date_order) {
            Ok(dates) => dates,
            Err(why) => {
                self.table.warnings.push(format!("{} is left out, since {why}", quoted(name)));
                return Summary::unused(name, "date", "dates");
            }
        };
        let (fields, values): (Vec<Field>, Vec<_>) =
            dates.features(name, position).into_iter().unzip();
        let summary = Summary {
            missing: stored.len() - dates.present(),
            values: dates.describe(),
            left_out: fields.is_empty().then_some(CONSTANT),
            ..Summary::unused(name, "date", CONSTANT)
        };
        if summary.left_out.is_none() {
            let parts = crate::error::listed(fields.iter().map(|field| &field.name));
            self.table.notes.push(format!(
                "{} runs from {}, and gives {parts}.",
                quoted(name),
                summary.values
            ));
            self.table.warnings.extend(dates::strays(self.reader, name, tally, &dates));
            self.table.warnings.extend(dates.doubtful_century(name, tally));
        }
        self.table.schema.features.extend(fields);
        self.features.extend(values.into_iter().map(Feature::Computed));
        summary
    }

    fn summary(
        &self,
        position: usize,
        tally: &Tally,
        typed: &Typed,
        values: impl Fn() -> Vec<f64>,
    ) -> Summary {
        let name = &self.reader.names()[position];
        let is_blank = name.is_empty()
            || (self.reader.table.has_header && *name == readers::unnamed(position));
        let column = Named { name, is_blank };
        let rows = self.gathered.grid.rows;
        match &typed.content {
            Content::Numbers => Summary::of_numbers(column, tally, rows, values),
            Content::Categories(levels) => Summary::of_categories(column, tally, rows, levels),
            Content::Dates | Content::FreeText => Summary::unused(name, "text", FREE_TEXT),
        }
    }

    /// The field of a column that is used, with all that its model must remember of it.
    fn field(&mut self, position: usize, tally: &Tally, content: Content) -> Field {
        let name = &self.reader.names()[position];
        if let Content::Categories(levels) = content {
            return Field::new(name, position, Some(levels));
        }
        let was_in_doubt = self.reader.options.decimal.is_some()
            && self.reader.table.doubts.warning(position).is_some();
        self.table.schema.decimal_is_settled |= tally.dress.grouped.is_some() || was_in_doubt;
        self.table.schema.commas_do_both =
            self.table.schema.decimal_is_settled && self.reader.notation().commas_do_both;
        Field {
            currency: tally.dress.currency.clone(),
            dash_is_zero: tally.dashes > 0,
            ..Field::new(name, position, None)
        }
    }
}

/// Columns are found again by name, so only one of a name may be used.
fn tell_namesakes_apart(schema: &mut Schema, reader: &Reader) -> Result<(), Error> {
    let mut namesakes: HashMap<&str, Vec<usize>> = HashMap::new();
    reader
        .names()
        .iter()
        .enumerate()
        .for_each(|(column, name)| namesakes.entry(name).or_default().push(column));
    let mut used = HashMap::new();
    for field in schema.features.iter_mut().chain(&mut schema.target).chain(&mut schema.weights) {
        let other = *used.entry(field.column().to_owned()).or_insert(field.position);
        if other != field.position {
            let spare = quoted(&(field.position.min(other) + 1).to_string());
            let cause = format!(
                "another column has this name too; rename one, or leave one out, as in `ignore = {spare}`"
            );
            return Err(reader.error_in(field.position.max(other), cause));
        }
        let columns = &namesakes[field.column()];
        field.occurrence = columns
            .iter()
            .position(|&column| column == field.position)
            .filter(|_| columns.len() > 1);
    }
    Ok(())
}
