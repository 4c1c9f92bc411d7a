//! Python's arrays and frames, borrowed as the library's columns and images.

use ndarray::{ArrayView1, ArrayView2, ArrayViewD};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use sgd::linear::Sparse;
use sgd::table::{Column, Datum, Options, Reader, Rows};
use sgd::{Data, Error, Features, Idx, Layout, Reading, Result, SparseLayout};

use crate::frames::{Coded, Frame};

/// What `sgd._data` makes of a user's rows.
#[derive(FromPyObject)]
pub enum Input<'py> {
    /// Named groups of columns.
    Table(Vec<(Vec<PyBackedStr>, Cells<'py>)>),
    Bytes(PyReadonlyArrayDyn<'py, u8>, Vec<String>),
    Floats(PyReadonlyArrayDyn<'py, f32>, Vec<String>),
    Sparse(SparseRows<'py>),
}

pub type Weights<'py> = Option<PyReadonlyArray1<'py, f64>>;

/// A matrix in SciPy's CSR form, with its targets: values, or places among the `classes`.
#[derive(FromPyObject)]
pub struct SparseRows<'py> {
    starts: PyReadonlyArray1<'py, i64>,
    columns: PyReadonlyArray1<'py, i64>,
    values: PyReadonlyArray1<'py, f64>,
    width: u32,
    y: PyReadonlyArray1<'py, f64>,
    classes: Option<Vec<String>>,
    weights: Weights<'py>,
}

/// A copy of those.
pub struct Matrix {
    x: Sparse,
    y: Vec<f64>,
    classes: Option<Vec<String>>,
    weights: Option<Vec<f64>>,
}

impl SparseRows<'_> {
    fn copied(&self) -> Matrix {
        let (columns, values) = (self.columns.as_array(), self.values.as_array());
        let mut x = Sparse::new(self.width as usize);
        for ends in self.starts.as_array().windows(2) {
            x.push_row(
                (ends[0] as usize..ends[1] as usize)
                    .map(|place| (columns[place] as usize, values[place])),
            );
        }
        let weights = self.weights.as_ref().map(|weights| weights.as_array().to_vec());
        Matrix { x, y: self.y.as_array().to_vec(), classes: self.classes.clone(), weights }
    }
}

impl Matrix {
    /// A label that the layout lacks is one past its last class.
    fn read_like(mut self, layout: &SparseLayout) -> Result<Data> {
        if let Some((own, known)) = self.classes.as_ref().zip(layout.classes.as_ref()) {
            let place =
                |class| known.iter().position(|other| other == class).unwrap_or(known.len()) as f64;
            let places = Vec::from_iter(own.iter().map(place));
            self.y.iter_mut().for_each(|label| *label = places[*label as usize]);
        }
        weighed(Data::from_sparse_like(self.x, self.y, layout)?, self.weights)
    }
}

pub fn weighed(data: Data, weights: Option<Vec<f64>>) -> Result<Data> {
    let Some(weights) = weights else { return Ok(data) };
    data.with_weights(weights)
}

#[derive(FromPyObject)]
pub enum Cells<'py> {
    Doubles(PyReadonlyArray2<'py, f64>),
    Singles(PyReadonlyArray2<'py, f32>),
    Integers(PyReadonlyArray2<'py, i64>),
    Coded(Coded<'py>),
    Frame(Frame),
}

/// An [`Input`] that other threads may read.
pub enum Borrowed<'a> {
    Table(Vec<Column<'a>>),
    Images(Idx, Vec<String>),
    Sparse(Matrix),
}

impl Input<'_> {
    pub fn borrowed(&self) -> Borrowed<'_> {
        fn owned<T: Clone>(images: ArrayViewD<T>) -> ndarray::ArrayD<T> {
            images.as_standard_layout().into_owned()
        }
        match self {
            Self::Table(groups) => Borrowed::Table(
                groups.iter().flat_map(|(names, cells)| cells.columns(names)).collect(),
            ),
            Self::Sparse(rows) => Borrowed::Sparse(rows.copied()),
            Self::Bytes(images, labels) => {
                Borrowed::Images(Idx::U8(owned(images.as_array())), labels.clone())
            }
            Self::Floats(images, labels) => {
                Borrowed::Images(Idx::F32(owned(images.as_array())), labels.clone())
            }
        }
    }
}

impl Cells<'_> {
    fn columns(&self, names: &[PyBackedStr]) -> Vec<Column<'_>> {
        match self {
            Self::Doubles(x) => numbers(names, x.as_array(), Datum::Number),
            Self::Singles(x) => numbers(names, x.as_array(), Datum::Single),
            Self::Integers(x) => {
                numbers(names, x.as_array(), |number| Datum::Integer(number.into()))
            }
            Self::Coded(coded) => vec![coded.column(&names[0])],
            Self::Frame(frame) => frame
                .columns()
                .into_iter()
                .zip(names)
                .map(|(column, name)| column.named(name))
                .collect(),
        }
    }
}

fn numbers<'a, T: Copy + Sync>(
    names: &[PyBackedStr],
    x: ArrayView2<'a, T>,
    datum: impl Fn(T) -> Datum<'a> + Copy + Send + Sync + 'a,
) -> Vec<Column<'a>> {
    let column = |(place, name): (usize, &PyBackedStr)| {
        let cells: ArrayView1<'a, T> = x.index_axis_move(ndarray::Axis(1), place);
        Column::typed(name, cells.len(), move |row| datum(cells[row]))
    };
    names.iter().enumerate().map(column).collect()
}

impl Borrowed<'_> {
    pub fn read(self, reading: &Reading) -> Result<Data> {
        match self {
            Self::Table(columns) => Data::from_columns(columns, reading),
            Self::Images(images, labels) => Data::from_images(images, &labels),
            Self::Sparse(Matrix { x, y, classes, weights }) => {
                weighed(Data::from_sparse(x, y, classes)?, weights)
            }
        }
    }

    /// As the first of many batches, so a matrix keeps the columns that are 0 so far.
    pub fn read_first(self, reading: &Reading) -> Result<Data> {
        let Self::Sparse(matrix) = self else { return self.read(reading) };
        let layout = SparseLayout::of_every_column(matrix.x.width(), matrix.classes.clone());
        matrix.read_like(&layout)
    }

    /// With their targets, for a model of this `layout`.
    pub fn read_like(self, layout: &Layout) -> Result<Data> {
        match (self, layout) {
            (Self::Table(columns), _) => {
                Data::from_columns_like(columns, layout, &Options::default())
            }
            (Self::Images(images, labels), Layout::Images(layout)) => {
                Data::from_images_like(images, &labels, layout)
            }
            (Self::Sparse(matrix), Layout::Sparse(layout)) => matrix.read_like(layout),
            _ => Err(not_a_table()),
        }
    }

    /// Shows `job` a table's features, and also gives what was unexpected in them.
    pub fn on_features<T>(
        self,
        layout: &Layout,
        job: impl FnOnce(Features) -> Result<T>,
    ) -> Result<(T, Vec<String>)> {
        let (Self::Table(columns), Layout::Table(schema)) = (self, layout) else {
            return Err(not_a_table());
        };
        let mut rows =
            Rows::new(Reader::from_columns("X", columns, &Options::default())?, schema, false)?;
        let batch = rows.next_batch(usize::MAX)?;
        Ok((
            job(Features::of_table(batch.x.view(), &batch.texts))?,
            [rows.notes(), rows.warnings()].concat(),
        ))
    }
}

fn not_a_table() -> Error {
    Error::Unsupported("this needs a model of a table, and a table".into())
}
