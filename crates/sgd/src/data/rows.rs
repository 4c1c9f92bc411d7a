//! Some of the data's rows: as examples, as a fold, or without the incomplete ones.

use std::collections::BTreeSet;

use ndarray::{Array1, Array2, Axis};
use sgd_learn::{Examples, Features, Split};
use sgd_table::limits;

use super::{Data, Store};
use crate::data::Layout;
use crate::data::formula::Function;
use crate::error::{Error, Result};

/// The distinct times that a fold needs, to hold its latest out in turn.
const LEAST_TIMES: usize = 5;
/// From so many classes, in so many rows × classes, the target is more likely a number or a name.
const MANY_CLASSES: usize = 1000;
const MANY_SCORES: usize = 1 << 24;

fn distinct(values: &[f64]) -> usize {
    BTreeSet::from_iter(values.iter().map(|value| value.to_bits())).len()
}

impl Data {
    /// The number of groups, if its rows have any.
    pub(crate) fn group_count(&self) -> Option<usize> {
        self.groups.as_deref().map(distinct)
    }

    /// Fails if a score for each row and class would be too many.
    pub(crate) fn require_few_classes(&self) -> Result<()> {
        let classes = self.layout.classes().map_or(1, <[_]>::len);
        let rows = self.rows();
        if classes < MANY_CLASSES || rows.saturating_mul(classes) <= MANY_SCORES {
            return Ok(());
        }
        let cause = format!(
            "its {rows} rows fall into {classes} classes, which is too many to learn; is the target \
             a number? Then give `task = regression`; or else choose another `target`"
        );
        Err(Error::file(&self.path, cause))
    }

    /// Fails if it is sparse, and too large to be written out in full as trees and networks need.
    pub(crate) fn require_few_cells(&self) -> Result<()> {
        let (rows, width) = (self.rows(), self.layout.width());
        if !matches!(self.layout, Layout::Sparse(_))
            || (width <= limits::COLUMNS && rows.saturating_mul(width) <= limits::CELLS)
        {
            return Ok(());
        }
        Err(Error::file(
            &self.path,
            format!(
                "its {rows} rows have {width} features, and trees and networks take up to {} features and {} cells; train a linear model",
                limits::COLUMNS,
                limits::CELLS
            ),
        ))
    }

    /// Whether it holds only numbers, of which under a tenth are not 0.
    pub(crate) fn is_mostly_zeros(&self) -> bool {
        let count = match &self.x {
            _ if self.layout.numbers().count() < self.layout.width() => return false,
            Store::Sparse(x) => x.entries().values.len(),
            Store::Table(x) => x.iter().filter(|&&value| value != 0.0).count(),
            _ => return false,
        };
        10 * count < self.rows().saturating_mul(self.layout.width())
    }

    /// With its weights, and its groups or times. `responses` stand in for the targets.
    pub(crate) fn examples<'a>(
        &'a self,
        responses: Option<&'a Array1<f64>>,
        offsets: Option<&'a [f64]>,
    ) -> Result<Examples<'a>> {
        let y = responses.map_or(self.targets(), Into::into);
        self.completed(Examples::new(self.features(), y)?, offsets)
    }

    /// The same for one batch of many, which may have only one class.
    pub(crate) fn part<'a>(&'a self, offsets: Option<&'a [f64]>) -> Result<Examples<'a>> {
        self.completed(Examples::part(self.features(), self.targets())?, offsets)
    }

    /// The same rows with these weights. Those of weight 0 are left out.
    pub fn with_weights(self, weights: Vec<f64>) -> Result<Self> {
        sgd_core::Error::require_size("weights, one for each row", self.rows(), weights.len())?;
        let rows = Vec::from_iter((0..self.rows()).filter(|&row| weights[row] != 0.0));
        if rows.is_empty() {
            return Err(Error::file(&self.path, "every weight is zero; choose other `weights`"));
        }
        let weighed = Self { weights: Some(weights), ..self };
        Ok(if rows.len() < weighed.rows() { weighed.select(&rows) } else { weighed })
    }

    /// The same rows, as some of these `classes`, which hold all of their own.
    pub fn among_classes(mut self, classes: Vec<String>) -> Result<Self> {
        let place = |class: &String| {
            let place = classes.iter().position(|other| other == class).map(|place| place as u32);
            place.ok_or_else(|| {
                Error::file(&self.path, format!("the label {class:?} is not among the classes"))
            })
        };
        let places = self
            .layout
            .classes()
            .unwrap_or_default()
            .iter()
            .map(place)
            .collect::<Result<Vec<_>>>()?;
        self.labels.mapv_inplace(|label| places[label as usize]);
        match &mut self.layout {
            Layout::Table(schema) => {
                schema.target.iter_mut().for_each(|target| target.levels = Some(classes.clone()))
            }
            Layout::Images(images) => images.classes = classes,
            Layout::Sparse(sparse) => sparse.classes = Some(classes),
        }
        Ok(self)
    }

    fn completed<'a>(
        &'a self,
        examples: Examples<'a>,
        offsets: Option<&'a [f64]>,
    ) -> Result<Examples<'a>> {
        let mut examples = examples.with_dependence(self.dependence())?;
        if let Some(offsets) = offsets {
            examples = examples.with_offsets(offsets).map_err(|error| self.located(error))?;
        }
        if let Some(weights) = self.weights() {
            examples = examples.with_weights(weights)?;
        }
        Ok(examples)
    }

    /// A formula's `function` of each target.
    pub(crate) fn responses(&self, function: &Function) -> Result<Array1<f64>> {
        let fault = |(row, &y)| Some(function.undefined(row, function.undefined_at(&[y])?));
        match self.values.iter().enumerate().find_map(fault) {
            Some(error) => Err(self.located(error)),
            None => Ok(self.values.mapv(|y| function.expression.value(&[y]))),
        }
    }

    /// An error about one of its rows gets that row's line.
    pub(crate) fn located(&self, error: impl Into<Error>) -> Error {
        let error = error.into();
        let path = match &error {
            Error::Fit(sgd_core::Error::Row { row, .. }) => self.path_of(*row),
            _ => &self.path,
        };
        error.located(path, &self.origins)
    }

    /// A split's training rows, and its held-out rows as a model of those would read them: a
    /// category that only they have is missing.
    pub(crate) fn fold(&self, split: &Split) -> [Self; 2] {
        let mut held_out = self.select(&split.validation);
        if let (Store::Table(all), Store::Table(x)) = (&self.x, &mut held_out.x) {
            for (feature, mut column) in x.columns_mut().into_iter().enumerate() {
                let Some(levels) = self.layout.levels(feature) else { continue };
                let mut is_seen = vec![false; levels.len()];
                let codes = split.train.iter().map(|&row| all[[row, feature]]);
                codes.filter(|code| !code.is_nan()).for_each(|code| is_seen[code as usize] = true);
                column.mapv_inplace(|code| {
                    if !code.is_nan() && is_seen[code as usize] { code } else { f64::NAN }
                });
            }
        }
        let mut train =
            self.select(&[split.train.clone(), self.given_validation().collect()].concat());
        // So few cannot be split again. Only early stopping and the like then see a random split.
        train.groups.take_if(|groups| distinct(groups) < 2);
        train.times.take_if(|times| distinct(times) < LEAST_TIMES);
        [train, held_out]
    }

    /// The rows that lack no feature.
    pub(crate) fn rows_without_gaps(&self) -> Vec<usize> {
        let x = self.features();
        let is_complete =
            |&row: &usize| (0..x.columns()).all(|feature| !x.value(row, feature).is_nan());
        (0..x.rows()).filter(is_complete).collect()
    }

    pub(super) fn complete_rows(self) -> Result<Self> {
        let (x, rows) = (self.features(), self.rows_without_gaps());
        if rows.len() == x.rows() {
            return Ok(self);
        }
        if rows.is_empty() {
            return Err(Error::file(
                &self.path,
                "every row lacks some feature; leave out the emptiest columns",
            ));
        }
        let mut complete = self.select(&rows);
        complete.forget_absent_categories();
        complete
            .notes
            .push(format!("Left out {} row(s) with a missing feature.", x.rows() - rows.len()));
        Ok(complete)
    }

    /// The features of numbers that some of these `rows` lack, and the number of such rows.
    pub(crate) fn missing_numbers(&self, rows: &[usize]) -> (Vec<usize>, usize) {
        let x = self.features();
        if x.require_finite().is_ok() {
            return (Vec::new(), 0);
        }
        let lacks = |row: usize, feature: usize| x.value(row, feature).is_nan();
        let is_incomplete = |&feature: &usize| {
            self.is_imputed(feature) && rows.iter().any(|&row| lacks(row, feature))
        };
        let features = Vec::from_iter((0..x.columns()).filter(is_incomplete));
        let lacks_any = |&&row: &&usize| features.iter().any(|&feature| lacks(row, feature));
        let count = rows.iter().filter(lacks_any).count();
        (features, count)
    }

    /// Whether a linear model takes it as a number, and so would fill its gaps.
    fn is_imputed(&self, feature: usize) -> bool {
        let Layout::Table(schema) = &self.layout else { return false };
        schema.features[feature].levels.is_none() && !schema.features[feature].trees_only()
    }

    fn forget_absent_categories(&mut self) {
        let (Store::Table(x), Layout::Table(schema)) = (&mut self.x, &mut self.layout) else {
            return;
        };
        for (mut column, field) in x.columns_mut().into_iter().zip(&mut schema.features) {
            let Some(levels) = &mut field.levels else { continue };
            let present =
                Vec::from_iter(BTreeSet::from_iter(column.iter().map(|&code| code as usize)));
            column.mapv_inplace(|code| {
                present.partition_point(|&other| other < code as usize) as f64
            });
            *levels = present.into_iter().map(|code| std::mem::take(&mut levels[code])).collect();
        }
    }

    /// A copy of some rising `rows`.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let chosen = |all: &Option<Vec<f64>>| {
            all.as_ref().map(|all| rows.iter().map(|&row| all[row]).collect())
        };
        let x = match self.features() {
            Features::F64(x) | Features::WithTexts(x, _) => Store::Table(x.select(Axis(0), rows)),
            Features::Sparse(x) => Store::Sparse(x.select(rows)),
            x => Store::Rescaled(Array2::from_shape_fn((rows.len(), x.columns()), |(i, j)| {
                x.value(rows[i], j) as f32
            })),
        };
        let targets = self.targets();
        let y = rows.iter().filter(|_| targets.rows() > 0).map(|&row| targets.value(row)).collect();
        Self {
            texts: self.texts.clone(),
            files: rows.iter().filter_map(|&row| self.files.get(row).cloned()).collect(),
            weights: chosen(&self.weights),
            groups: chosen(&self.groups),
            times: chosen(&self.times),
            design: self.design.clone(),
            columns: self.columns.clone(),
            origins: self.origins.select(rows),
            notes: self.notes.clone(),
            warnings: self.warnings.clone(),
            validation: self.validation.as_ref().map(|given| given.among(rows)),
            ..Self::new(&self.path, self.layout.clone(), x, y)
        }
    }
}
