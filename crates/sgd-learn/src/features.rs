use ndarray::{Array1, Array2, ArrayBase, ArrayView1, ArrayView2, Axis, Ix1, Ix2, ViewRepr};
use sgd_core::{Error, Real, Result};

use crate::Sparse;

/// `ArrayView` with its element type spelt out, without which its lifetime cannot shorten.
type View<'a, T, D> = ArrayBase<ViewRepr<&'a T>, D, T>;

/// A borrowed matrix with a row per example. Arrays and views convert into it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Features<'a> {
    /// Bytes that stand for their value divided by 255, at a quarter of the memory of `f32`.
    Pixels(View<'a, u8, Ix2>),
    /// Single precision.
    F32(View<'a, f32, Ix2>),
    /// Double precision.
    F64(View<'a, f64, Ix2>),
    /// Mostly zeros.
    Sparse(&'a Sparse),
    /// A table's cells, of which those in a column of free text are places among these texts.
    WithTexts(View<'a, f64, Ix2>, &'a [String]),
}

impl<'a> Features<'a> {
    /// A table's cells, with any texts that they stand for.
    pub fn of_table(cells: ArrayView2<'a, f64>, texts: &'a [String]) -> Self {
        if texts.is_empty() { Self::F64(cells) } else { Self::WithTexts(cells, texts) }
    }

    /// The texts that some of its cells stand for.
    pub fn texts(&self) -> &'a [String] {
        if let Self::WithTexts(_, texts) = self { texts } else { &[] }
    }

    #[inline]
    fn dim(&self) -> (usize, usize) {
        match self {
            Self::Pixels(x) => x.dim(),
            Self::F32(x) => x.dim(),
            Self::F64(x) | Self::WithTexts(x, _) => x.dim(),
            Self::Sparse(x) => (x.rows(), x.width()),
        }
    }

    /// The number of examples.
    pub fn rows(&self) -> usize {
        self.dim().0
    }

    /// The number of features.
    #[inline]
    pub fn columns(&self) -> usize {
        self.dim().1
    }

    /// Only these features of each example.
    ///
    /// # Panics
    /// If there are no such columns, or it is sparse and they are not all.
    #[doc(hidden)]
    pub fn with_columns(self, columns: std::ops::Range<usize>) -> Self {
        match self {
            Self::Pixels(x) => Self::Pixels(x.slice_axis_move(Axis(1), columns.into())),
            Self::F32(x) => Self::F32(x.slice_axis_move(Axis(1), columns.into())),
            Self::F64(x) => Self::F64(x.slice_axis_move(Axis(1), columns.into())),
            Self::WithTexts(x, texts) => {
                Self::WithTexts(x.slice_axis_move(Axis(1), columns.into()), texts)
            }
            Self::Sparse(x) => {
                assert_eq!(columns, 0..x.width());
                self
            }
        }
    }

    /// One feature of one example.
    ///
    /// # Panics
    /// If there is no such row or column.
    #[inline(always)]
    pub fn value(&self, row: usize, column: usize) -> f64 {
        match self {
            Self::Pixels(x) => f64::from(x[[row, column]]) / 255.0,
            Self::F32(x) => x[[row, column]].into(),
            Self::F64(x) | Self::WithTexts(x, _) => x[[row, column]],
            Self::Sparse(x) => x.row(row).value(column),
        }
    }

    /// Copies one example into the start of `out`.
    ///
    /// # Panics
    /// If there is no such row, or `out` is shorter than a row.
    #[inline(always)]
    pub fn copy_row<T: Real>(&self, row: usize, out: &mut [T]) {
        #[inline(always)]
        fn copy<X: Copy, T>(row: ArrayView1<X>, out: &mut [T], convert: impl Fn(X) -> T) {
            let out = out[..row.len()].iter_mut();
            match row.as_slice() {
                Some(values) => out.zip(values).for_each(|(o, &x)| *o = convert(x)),
                None => out.zip(row).for_each(|(o, &x)| *o = convert(x)),
            }
        }
        match self {
            Self::Pixels(x) => copy(x.row(row), out, |x| T::of(x.into()) / T::of(255.0)),
            Self::F32(x) => copy(x.row(row), out, |x| T::of(x.into())),
            Self::F64(x) | Self::WithTexts(x, _) => copy(x.row(row), out, T::of),
            Self::Sparse(x) => x.row(row).copy_to(&mut out[..x.width()]),
        }
    }

    /// Starts fetching a row that will be needed soon; shuffled rows always miss the cache.
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        match self {
            Self::Pixels(x) => prefetch(x.row(row).as_slice()),
            Self::F32(x) => prefetch(x.row(row).as_slice()),
            Self::F64(x) => prefetch(x.row(row).as_slice()),
            Self::Sparse(_) | Self::WithTexts(..) => {}
        }
    }

    /// Starts fetching only a row's first value, which makes the CPU look up the row's page.
    #[inline(always)]
    pub fn prefetch_start(&self, row: usize) {
        match self {
            Self::Pixels(x) => prefetch_one(x.get((row, 0))),
            Self::F32(x) => prefetch_one(x.get((row, 0))),
            Self::F64(x) => prefetch_one(x.get((row, 0))),
            Self::Sparse(_) | Self::WithTexts(..) => {}
        }
    }

    /// Fails at the first NaN or infinity.
    pub fn require_finite(&self) -> Result<()> {
        let found = match *self {
            Self::Pixels(_) => None,
            Self::F32(x) => first_non_finite(x),
            Self::F64(x) | Self::WithTexts(x, _) => first_non_finite(x),
            Self::Sparse(x) => first_non_finite_entry(x),
        };
        let Some((row, column, value)) = found else { return Ok(()) };
        Err(Error::NonFiniteFeature { row, column, value })
    }
}

#[inline(always)]
fn prefetch<T>(values: Option<&[T]>) {
    const CACHE_LINE: usize = 64;
    let values = values.unwrap_or_default();
    let mut index = 0;
    while index < values.len() {
        prefetch_index::prefetch_index(values, index);
        index += CACHE_LINE / size_of::<T>();
    }
    prefetch_index::prefetch_index(values, values.len().saturating_sub(1));
}

#[inline(always)]
fn prefetch_one<T>(value: Option<&T>) {
    prefetch_index::prefetch_index(value.map(std::slice::from_ref).unwrap_or_default(), 0);
}

fn first_non_finite<T: Real>(x: ArrayView2<T>) -> Option<(usize, usize, f64)> {
    // The fold vectorises; the search, which does not, is left to data that needs it.
    if x.fold(true, |finite, value| finite & value.is_finite()) {
        return None;
    }
    x.indexed_iter()
        .find(|(_, value)| !value.is_finite())
        .map(|((i, j), value)| (i, j, value.widen()))
}

fn first_non_finite_entry(x: &Sparse) -> Option<(usize, usize, f64)> {
    first_non_finite(ndarray::aview1(x.entries().values).insert_axis(Axis(0)))?;
    let entries = |row| x.row(row).iter().map(move |(column, value)| (row, column, value));
    (0..x.rows()).flat_map(entries).find(|entry| !entry.2.is_finite())
}

impl<'a> From<&'a Sparse> for Features<'a> {
    fn from(x: &'a Sparse) -> Self {
        Self::Sparse(x)
    }
}

/// What a model should predict, a row per example. Arrays of `f64` convert into values, and
/// arrays of `u32` into classes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Targets<'a> {
    /// Numbers, for regression: a column per output.
    Values(View<'a, f64, Ix2>),
    /// Class numbers.
    Classes {
        /// Each row's class, from 0.
        labels: View<'a, u32, Ix1>,
        /// The number of classes, some of which may have no row.
        count: usize,
    },
}

impl Targets<'_> {
    /// The most classes that a model can have.
    pub const MOST_CLASSES: usize = 10_000;

    /// The number of examples.
    pub fn rows(&self) -> usize {
        match self {
            Self::Values(values) => values.nrows(),
            Self::Classes { labels, .. } => labels.len(),
        }
    }

    /// The number of columns in a prediction of these targets.
    pub fn outputs(&self) -> usize {
        match self {
            Self::Values(values) => values.ncols(),
            Self::Classes { count, .. } => *count,
        }
    }

    /// The wanted `output` for `row`: the value, or the one-hot code of the class.
    ///
    /// # Panics
    /// If there is no such row or output.
    #[inline]
    pub fn wanted(&self, row: usize, output: usize) -> f64 {
        match self {
            Self::Values(values) => values[[row, output]],
            Self::Classes { labels, .. } => f64::from(labels[row] as usize == output),
        }
    }

    /// The first column's value for `row`, or its class number.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline]
    pub fn value(&self, row: usize) -> f64 {
        match self {
            Self::Values(values) => values[[row, 0]],
            Self::Classes { labels, .. } => labels[row].into(),
        }
    }

    /// Starts fetching a row that will be needed soon.
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        match self {
            Self::Values(values) => prefetch_one(values.get((row, 0))),
            Self::Classes { labels, .. } => prefetch_one(labels.get(row)),
        }
    }

    /// Fails if there are several columns of values, which only networks can learn.
    pub fn require_one_column(&self) -> Result<()> {
        let Self::Values(values) = self else { return Ok(()) };
        Error::require_size("column of targets", 1, values.ncols())
    }

    /// Fails unless these targets can be learnt from `features`.
    pub fn require_fit_for(&self, features: &Features) -> Result<()> {
        self.require_part_for(features)?;
        match self {
            Self::Classes { labels, .. } if labels.iter().all(|&label| label == labels[0]) => {
                Err(Error::SingleClass)
            }
            _ => Ok(()),
        }
    }

    /// The same for a part of the data, which may have only one class.
    pub(crate) fn require_part_for(&self, features: &Features) -> Result<()> {
        Error::require_size("targets, one for each row of features", features.rows(), self.rows())?;
        if self.rows() == 0 {
            return Err(Error::NoRows);
        }
        match *self {
            Self::Values(values) => require_usable_values(values),
            Self::Classes { labels, count } => require_usable_labels(labels, count),
        }
    }
}

fn require_usable_values(values: ArrayView2<f64>) -> Result<()> {
    Error::require(values.ncols() > 0, "the number of target columns", 0, "at least 1")?;
    let usable = |value: &f64| value.abs() <= 1e140;
    if let Some((place, &value)) = values.iter().enumerate().find(|(_, value)| !usable(value)) {
        return Err(Error::NonFiniteTarget { row: place / values.ncols(), value });
    }
    // The squares of smaller numbers would vanish.
    let is_visible = values.iter().any(|y| y.abs() >= 1e-120) || values.iter().all(|&y| y == 0.0);
    let expected = "larger in some row; rescale the column";
    Error::require(is_visible, "every target", "within ±1e-120", expected)
}

fn require_usable_labels(labels: ArrayView1<u32>, count: usize) -> Result<()> {
    let most = Targets::MOST_CLASSES;
    Error::require(count <= most, "the number of classes", count, format_args!("at most {most}"))?;
    if let Some(row) = labels.iter().position(|&label| label as usize >= count) {
        return Err(Error::LabelOutOfRange { row, label: labels[row], classes: count });
    }
    Ok(())
}

/// Converts both `&$array` and `$view` by way of the view.
macro_rules! from_arrays {
    ($target:ident: $array:ty, $view:ty, $convert:expr) => {
        impl<'a> From<$view> for $target<'a> {
            fn from(view: $view) -> Self {
                $convert(view)
            }
        }

        impl<'a> From<&'a $array> for $target<'a> {
            fn from(array: &'a $array) -> Self {
                array.view().into()
            }
        }
    };
}

from_arrays!(Features: Array2<u8>, ArrayView2<'a, u8>, Self::Pixels);
from_arrays!(Features: Array2<f32>, ArrayView2<'a, f32>, Self::F32);
from_arrays!(Features: Array2<f64>, ArrayView2<'a, f64>, Self::F64);
from_arrays!(Targets: Array2<f64>, ArrayView2<'a, f64>, Self::Values);
from_arrays!(Targets: Array1<f64>, ArrayView1<'a, f64>, one_column);
from_arrays!(Targets: Array1<u32>, ArrayView1<'a, u32>, counted_classes);

fn one_column(values: ArrayView1<f64>) -> Targets {
    Targets::Values(values.insert_axis(Axis(1)))
}

fn counted_classes(labels: ArrayView1<u32>) -> Targets {
    let count = labels.iter().max().map_or(0, |&last| last as usize + 1);
    Targets::Classes { labels, count }
}
