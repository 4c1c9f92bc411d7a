//! Validation rows of the user's own. They follow the training rows, and every fit holds them out.

use std::ops::Range;
use std::path::{Path, PathBuf};

use ndarray::{Array1, Array2, Axis, concatenate};
use sgd_learn::Features;
use sgd_table::Options;

use super::{Data, Store};
use crate::error::{Error, Result};

#[derive(Clone, Debug)]
pub(super) struct Given {
    path: PathBuf,
    first: usize,
}

impl Given {
    /// For a copy of some rising `rows`.
    pub(super) fn among(&self, rows: &[usize]) -> Self {
        Self { first: rows.partition_point(|&row| row < self.first), ..self.clone() }
    }
}

impl Data {
    /// Adds rows that [`Data::open_like`] read by its layout. A model then stops early by them, and is
    /// scored on them, in place of a share of its own rows.
    pub fn with_validation(mut self, given: Self) -> Result<Self> {
        if given.layout != self.layout {
            let cause =
                "its columns or classes are not the training rows'; read it with Data::open_like";
            return Err(Error::file(&given.path, cause));
        }
        if let Some(earlier) = &self.validation {
            let cause = format!(
                "{} holds validation rows already; give only one of them",
                earlier.path.display()
            );
            return Err(Error::file(&given.path, cause));
        }
        let given = given.judgeable(self.design.is_some())?;
        let (first, rows) = (self.rows(), self.rows() + given.rows());
        self.weights = match (self.weights.take(), &given.weights) {
            (None, None) => None,
            (None, Some(lower)) => Some([&vec![1.0; first][..], lower].concat()),
            (Some(upper), Some(lower)) => Some([&upper[..], lower].concat()),
            (Some(mut upper), None) => {
                let usual = upper.iter().sum::<f64>() / first as f64;
                upper.resize(rows, usual);
                self.warnings.push(
                    "the validation rows have no weights, so each has the training rows' mean"
                        .into(),
                );
                Some(upper)
            }
        };
        // A refit learns from them too, as later rows that are each a group of their own.
        for keys in [&mut self.groups, &mut self.times].into_iter().flatten() {
            let last = keys.iter().copied().fold(0.0, f64::max);
            keys.extend((1..=given.rows()).map(|step| last + step as f64));
        }
        // Images have no lines, and so no origins yet.
        self.origins = self.origins.select(&Vec::from_iter(0..first));
        (0..given.rows())
            .for_each(|row| self.origins.push(given.origins.record(row), given.origins.line(row)));
        self.x = self.features_above(&given, rows);
        self.texts = self.texts.iter().chain(given.texts.iter()).cloned().collect();
        self.files.extend(given.files);
        self.values = Array1::from_iter(self.values.into_iter().chain(given.values));
        self.labels = Array1::from_iter(self.labels.into_iter().chain(given.labels));
        self.notes.push(format!(
            "Read {} validation rows from {}.",
            rows - first,
            given.path.display()
        ));
        self.warnings.extend(given.warnings);
        Ok(Self { validation: Some(Given { path: given.path, first }), ..self })
    }

    /// The same for the data at `path`. Of a folder of pictures it takes `val`, if there is one.
    pub fn with_validation_at(self, path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        #[cfg(feature = "pictures")]
        let path = super::folders::validation_part(path.as_ref())?;
        let given = Self::open_like(path, &self.layout, options)?;
        self.with_validation(given)
    }

    /// Whether it has validation rows of its own.
    pub fn has_validation(&self) -> bool {
        self.validation.is_some()
    }

    /// The same rows, which messages call by this `name`.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Self { path: name.into(), ..self }
    }

    /// The places of the validation rows that it was given, if any.
    pub(crate) fn given_validation(&self) -> Range<usize> {
        self.validation.as_ref().map_or(0..0, |given| given.first..self.rows())
    }

    pub(super) fn path_of(&self, row: usize) -> &Path {
        self.validation
            .as_ref()
            .filter(|given| row >= given.first)
            .map_or(&self.path, |given| &given.path)
    }

    /// Without the rows of a class that training lacks, nor those with a gap if they must be `complete`.
    fn judgeable(self, complete: bool) -> Result<Self> {
        let classes = self.layout.classes().map(<[_]>::len);
        let mut rows = if complete { self.rows_without_gaps() } else { (0..self.rows()).collect() };
        rows.retain(|&row| classes.is_none_or(|count| (self.labels[row] as usize) < count));
        let why = if complete {
            "lack a feature, or have a label that training lacks"
        } else {
            "have a label that training lacks"
        };
        match self.rows() - rows.len() {
            0 => Ok(self),
            _ if rows.is_empty() => Err(Error::file(&self.path, format!("all its rows {why}"))),
            count => {
                let mut kept = self.select(&rows);
                kept.warnings
                    .push(format!("{count} of the validation rows {why}, and were left out"));
                Ok(kept)
            }
        }
    }

    /// Its own features, and then those of the rows `below`, which makes so many `rows`.
    fn features_above(&self, below: &Self, rows: usize) -> Store {
        match (&self.x, &below.x) {
            (Store::Table(upper), Store::Table(lower)) => {
                let mut lower = lower.clone();
                for feature in self.layout.texts() {
                    lower.column_mut(feature).mapv_inplace(|place| place + self.texts.len() as f64);
                }
                Store::Table(concatenate![Axis(0), upper.view(), lower.view()])
            }
            (Store::Sparse(upper), Store::Sparse(lower)) => {
                let mut both = upper.clone();
                both.append(lower.clone());
                Store::Sparse(both)
            }
            _ => {
                let mut both = Array2::zeros((rows, self.layout.width()));
                let each = |x| (0..Features::rows(&x)).map(move |row| (x, row));
                for ((x, row), mut out) in
                    each(self.features()).chain(each(below.features())).zip(both.rows_mut())
                {
                    x.copy_row(row, out.as_slice_mut().expect("it was just made"));
                }
                Store::Rescaled(both)
            }
        }
    }
}
