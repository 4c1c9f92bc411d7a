//! Python's arrays and frames, borrowed as the library's columns and images.

use ndarray::{Array2, ArrayView1, ArrayView2, ArrayView3};
use numpy::{PyReadonlyArray2, PyReadonlyArray3};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use sgd::table::{Column, Datum, Options, Reader, Rows};
use sgd::{Data, Error, Idx, Layout, Reading, Result};

use crate::frames::{Coded, Frame};

/// What `sgd._data` makes of a user's rows.
#[derive(FromPyObject)]
pub enum Input<'py> {
    /// Named groups of columns.
    Table(Vec<(Vec<PyBackedStr>, Cells<'py>)>),
    Bytes(PyReadonlyArray3<'py, u8>, Vec<i32>),
    Floats(PyReadonlyArray3<'py, f32>, Vec<i32>),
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
    Images(Idx, Vec<i32>),
}

impl Input<'_> {
    pub fn borrowed(&self) -> Borrowed<'_> {
        fn owned<T: Clone>(images: ArrayView3<T>) -> ndarray::ArrayD<T> {
            images.as_standard_layout().into_owned().into_dyn()
        }
        match self {
            Self::Table(groups) => Borrowed::Table(
                groups.iter().flat_map(|(names, cells)| cells.columns(names)).collect(),
            ),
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
            Self::Images(images, labels) => Data::from_images(images, labels),
        }
    }

    /// With their targets, for a model of this `layout`.
    pub fn read_like(self, layout: &Layout) -> Result<Data> {
        match (self, layout) {
            (Self::Table(columns), _) => {
                Data::from_columns_like(columns, layout, &Options::default())
            }
            (Self::Images(images, labels), Layout::Images(layout)) => {
                Data::from_images_like(images, labels, layout)
            }
            _ => Err(not_a_table()),
        }
    }

    /// A table's features, and what was unexpected in them.
    pub fn features(self, layout: &Layout) -> Result<(Array2<f64>, Vec<String>)> {
        let (Self::Table(columns), Layout::Table(schema)) = (self, layout) else {
            return Err(not_a_table());
        };
        let mut rows =
            Rows::new(Reader::from_columns("X", columns, &Options::default())?, schema, false)?;
        let x = rows.next_batch(usize::MAX)?.x;
        Ok((x, [rows.notes(), rows.warnings()].concat()))
    }
}

fn not_a_table() -> Error {
    Error::Unsupported("this needs a model of a table, and a table".into())
}
