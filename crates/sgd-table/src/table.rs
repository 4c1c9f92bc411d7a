//! A whole file, as features and a target.

use std::collections::HashMap;

use ndarray::{Array1, Array2};

use crate::error::quoted;
use crate::typing::builder::Builder;
use crate::typing::gather::{Gathered, NO_MEMORY};
use crate::typing::notes;
use crate::typing::role::{Role, RowRole};
use crate::{Batch, Error, Origins, Reader, Roles, Rows, Schema, Summary};

/// A table whose columns' kinds were learnt from it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// What the columns of `x`, and `y`, hold.
    pub schema: Schema,
    /// A row for each row that has a target. NaN is missing.
    pub x: Array2<f64>,
    /// What the cells of free text in `x` stand for.
    pub texts: Vec<String>,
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
        let gathered = rayon::scope(|_| Gathered::read(&mut reader, &columns))?;
        let (mut table, features) = Builder::build(&reader, &gathered, roles)?;
        tell_namesakes_apart(&mut table.schema, &reader)?;
        table.notes.splice(..0, notes::overview(&table, &reader, &gathered));
        table
            .warnings
            .extend(reader.table.source.warnings().into_iter().chain(gathered.totals.warning));
        table.x = gathered.grid.into_matrix(&features).map_err(|_| reader.error(NO_MEMORY))?;
        table.origins = gathered.origins;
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
        let (Batch { mut x, texts, y, origins, .. }, totals) = rows.without_totals()?;
        let weights = weights.map(|_| x.column(0).to_vec());
        if let Some(weights) = &weights {
            rows.require_usable(RowRole::Weights, 0, weights, &origins)?;
            x.slice_collapse(ndarray::s![.., 1..]);
        }
        Ok(Self {
            x,
            texts,
            y,
            weights,
            origins,
            notes: rows.notes().into_iter().chain(lack).collect(),
            warnings: rows.warnings().into_iter().chain(totals).collect(),
            ..Self::empty(schema.clone())
        })
    }

    pub(crate) fn empty(schema: Schema) -> Self {
        Self {
            schema,
            x: Array2::default((0, 0)),
            texts: Vec::new(),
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
