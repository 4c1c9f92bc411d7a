//! Sparse rows, from LIBSVM files and from matrices.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sgd_learn::{Features, Sparse, Targets};
use sgd_table::{Libsvm, Options, Origins, Task, limits};

use super::indices::Indices;
use super::source::Source;
use super::{Data, IN_MEMORY, Layout, Reading, Store};
use crate::error::{Error, Result};

pub(crate) const NO_LABEL: &str = "the line has no label; start it with one";
/// More whole numbers in a row than these are more likely counts than classes.
const MOST_NUMBERED_CLASSES: usize = 1000;

/// Features that are known by their indices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SparseLayout {
    /// Those that were not 0 in some training row, rising.
    pub indices: Vec<u32>,
    /// The labels; `None` for regression.
    pub classes: Option<Vec<String>>,
    /// The number of columns, if the rows were a matrix's and not a file's.
    pub columns: Option<usize>,
}

impl SparseLayout {
    /// The features of rows whose columns are indices. Any that training lacked are left out.
    pub fn features(&self, x: Sparse) -> Sparse {
        x.renumbered(self.indices.len(), |index| {
            self.indices.binary_search(&index).ok().map(|place| place as u32)
        })
    }

    /// A label of a file, as a value or as its class's place. One that training lacked is past the last.
    pub(crate) fn target(&self) -> impl Fn(f64) -> f64 + use<> {
        let number = |class: &String| class.parse().unwrap_or(f64::NAN);
        let classes =
            self.classes.as_ref().map(|classes| Vec::from_iter(classes.iter().map(number)));
        move |label| match &classes {
            Some(classes) => {
                classes.iter().position(|&class| class == label).unwrap_or(classes.len()) as f64
            }
            None => label,
        }
    }
}

/// The distinct labels of a file, for as long as they are few enough to be classes.
#[derive(Default)]
pub(crate) struct Labels(BTreeSet<u64>);

impl Labels {
    pub(crate) fn add(&mut self, label: f64) {
        if self.0.len() <= limits::CLASSES {
            self.0.insert((label + 0.0).to_bits());
        }
    }

    /// As in LIBSVM itself, labels are classes if there are two, or if they are numbered from 0 or 1.
    pub(crate) fn classes(&self, path: &Path, task: Option<Task>) -> Result<Option<Vec<String>>> {
        let mut labels = Vec::from_iter(self.0.iter().map(|&bits| f64::from_bits(bits)));
        labels.sort_by(f64::total_cmp);
        let (first, last) = (labels[0], labels[labels.len() - 1]);
        let are_numbered = [0.0, 1.0].contains(&first)
            && labels.len() <= MOST_NUMBERED_CLASSES
            && labels.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
        let are_classes = match task {
            None => labels.len() == 2 || are_numbered,
            Some(Task::Binomial) => labels.len() <= 2 || first < 0.0 || last > 1.0,
            Some(task) => task == Task::Classification,
        };
        if are_classes && labels.len() > limits::CLASSES {
            return Err(Error::file(
                path,
                format!("it has more than {} classes; give `task = regression`", limits::CLASSES),
            ));
        }
        Ok(are_classes.then(|| labels.iter().map(f64::to_string).collect()))
    }
}

/// A LIBSVM file, a batch at a time.
pub struct SparseRows<'a> {
    file: Libsvm<'a>,
    records: usize,
}

/// Some of its rows.
#[non_exhaustive]
pub struct SparseBatch {
    /// Their columns are the file's indices.
    pub x: Sparse,
    /// NaN where a line has none.
    pub labels: Vec<f64>,
    /// Where they stood in the file.
    pub origins: Origins,
}

impl<'a> SparseRows<'a> {
    /// `-` is standard input.
    pub fn open(path: &Path, options: &Options) -> Result<Self> {
        Ok(Self::of(Source::open(path)?.libsvm(options)?))
    }

    fn of(file: Libsvm<'a>) -> Self {
        Self { file, records: 0 }
    }

    /// Rows until they have about `most` non-zeros and labels; none at the end.
    pub fn next_batch(&mut self, most: usize) -> Result<SparseBatch> {
        let mut batch = SparseBatch {
            x: Sparse::new(u32::MAX as usize),
            labels: Vec::new(),
            origins: Origins::default(),
        };
        while batch.labels.len() + batch.x.entries().values.len() < most {
            let Some(row) = self.file.next_row()? else { break };
            batch.x.push_row(row.entries.iter().map(|&(index, value)| (index as usize, value)));
            batch.labels.push(row.label.unwrap_or(f64::NAN));
            batch.origins.push(self.records, row.line);
            self.records += 1;
        }
        Ok(batch)
    }

    /// All the rows, each of which needs a label.
    fn whole(mut self, path: &Path) -> Result<SparseBatch> {
        let batch = self.next_batch(limits::CELLS)?;
        if let Some(row) = batch.labels.iter().position(|label| label.is_nan()) {
            return Err(Error::from(sgd_core::Error::Row { row, cause: NO_LABEL.into() })
                .located(path, &batch.origins));
        }
        if self.file.next_row()?.is_some() {
            let cause = format!(
                "it passes the limit of {} values; train a linear model with `stream`",
                limits::CELLS
            );
            return Err(Error::file(path, cause));
        }
        if batch.labels.is_empty() { Err(Error::file(path, "it has no rows")) } else { Ok(batch) }
    }
}

/// Fails if the `reading` names columns, which a LIBSVM file lacks.
pub(crate) fn require_no_columns(path: &Path, reading: &Reading) -> Result<()> {
    if reading.formula.is_none() && reading.roles.columns().next().is_none() {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "{} is a LIBSVM file, whose labels come first and whose columns have no names; leave out `target` and any other columns; for a table, give `delimiter`",
        path.display()
    )))
}

pub(crate) fn task_note(classes: Option<&[String]>) -> String {
    match classes {
        None => "Task: regression. If the labels are classes, give `task = classification`.".into(),
        Some([first, second]) => format!("Task: classification into {first} and {second}."),
        Some(classes) => format!(
            "Task: classification into {} classes. If the labels are amounts, give `task = regression`.",
            classes.len()
        ),
    }
}

impl Data {
    pub(super) fn of_libsvm(path: &Path, file: Libsvm, reading: &Reading) -> Result<Self> {
        require_no_columns(path, reading)?;
        let SparseBatch { x, labels, origins } = SparseRows::of(file).whole(path)?;
        let mut distinct = Labels::default();
        labels.iter().for_each(|&label| distinct.add(label));
        let classes = distinct.classes(path, reading.roles.task)?;
        let (x, layout) = compact(x, classes, None);
        let notes = vec![
            format!(
                "Read {} rows with {} features and {} non-zeros from {}, as LIBSVM.",
                x.rows(),
                x.width(),
                x.entries().values.len(),
                path.display()
            ),
            task_note(layout.classes.as_deref()),
        ];
        let y = labels.into_iter().map(layout.target()).collect();
        Ok(Self { origins, notes, ..Self::new(path, Layout::Sparse(layout), Store::Sparse(x), y) })
    }

    pub(super) fn libsvm_like(
        path: &Path,
        layout: &SparseLayout,
        options: &Options,
    ) -> Result<Self> {
        let SparseBatch { x, labels, origins } = SparseRows::open(path, options)?.whole(path)?;
        let y = labels.into_iter().map(layout.target()).collect();
        Ok(Self {
            origins,
            ..Self::new(path, Layout::Sparse(layout.clone()), Store::Sparse(layout.features(x)), y)
        })
    }

    /// Takes a sparse matrix. `y` holds values, or places among the `classes`.
    ///
    /// ```
    /// let mut x = sgd::linear::Sparse::new(1000);
    /// [(3, 1.0), (999, 2.0), (3, 0.5)].into_iter().for_each(|entry| x.push_row([entry]));
    /// let data = sgd::Data::from_sparse(x, vec![2.0, 5.0, 1.0], None)?;
    /// assert_eq!(data.layout().width(), 2);
    /// # Ok::<(), sgd::Error>(())
    /// ```
    pub fn from_sparse(x: Sparse, y: Vec<f64>, classes: Option<Vec<String>>) -> Result<Self> {
        let columns = Some(x.width());
        let (x, layout) = compact(x, classes, columns);
        Self::of_matrix(x, y, layout)
    }

    /// The same, by a model's `layout`.
    pub fn from_sparse_like(x: Sparse, y: Vec<f64>, layout: &SparseLayout) -> Result<Self> {
        Self::of_matrix(layout.features(x), y, layout.clone())
    }

    fn of_matrix(x: Sparse, y: Vec<f64>, layout: SparseLayout) -> Result<Self> {
        sgd_core::Error::require_size("targets, one for each row", x.rows(), y.len())?;
        Ok(Self::new(IN_MEMORY.as_ref(), Layout::Sparse(layout), Store::Sparse(x), y.into()))
    }

    /// Whether some feature is in only one class's rows, or for numbers in only one row. Without a
    /// penalty, its coefficient would learn those rows by heart.
    pub(crate) fn has_telltale_feature(&self) -> bool {
        let Features::Sparse(x) = self.features() else { return false };
        let kind = |row: usize| match self.targets() {
            Targets::Classes { labels, .. } => labels[row] as usize,
            _ => row,
        };
        let mut firsts = vec![None; x.width()];
        let mut is_mixed = vec![false; x.width()];
        for row in 0..x.rows() {
            for (column, _) in x.row(row).iter() {
                is_mixed[column] |= *firsts[column].get_or_insert(kind(row)) != kind(row);
            }
        }
        is_mixed.contains(&false)
    }
}

impl SparseLayout {
    /// That of a matrix whose every column may be used by later rows.
    pub fn of_every_column(columns: usize, classes: Option<Vec<String>>) -> Self {
        Self { indices: (0..columns as u32).collect(), classes, columns: Some(columns) }
    }
}

/// Without the columns that are always 0.
fn compact(
    x: Sparse,
    classes: Option<Vec<String>>,
    columns: Option<usize>,
) -> (Sparse, SparseLayout) {
    let mut counts = Indices::default();
    x.entries().columns.iter().for_each(|&index| counts.count(index));
    let indices = counts.present();
    let places = Indices::placed(indices.iter().copied().zip(0..));
    (
        x.renumbered(indices.len(), |index| places.place(index)),
        SparseLayout { indices, classes, columns },
    )
}
