//! A folder of pictures, as arrays.

use std::path::PathBuf;

use ndarray::Array4;
use numpy::{IntoPyArray, PyArray4};
use pyo3::prelude::*;
use sgd::{Data, Error, Features, Layout, Reading};

use crate::work::detached;

/// The images by count, height, width and colour; their labels; and any warnings.
type Pictures<'py> = ((Bound<'py, PyArray4<u8>>, Vec<String>), Vec<String>);

#[pyfunction]
pub fn pictures(py: Python, folder: PathBuf, size: Option<(usize, usize)>) -> PyResult<Pictures> {
    let (images, labels, warnings) = detached(py, 0, || {
        let data = Data::open(&folder, &Reading::default().with_picture_size(size))?;
        let (Layout::Images(layout), Features::Pixels(bytes), None) =
            (data.layout(), data.features(), data.test())
        else {
            return Err(Error::File(
                folder.clone(),
                "give one folder with a folder of pictures for each class, such as its train"
                    .into(),
            ));
        };
        let shape = (data.rows(), layout.size.0, layout.size.1, layout.colours);
        let images = Array4::from_shape_vec(shape, bytes.iter().copied().collect())
            .expect("a row is an image");
        let label = |row| layout.classes[data.targets().value(row) as usize].clone();
        Ok((images, (0..data.rows()).map(label).collect(), data.warnings().to_vec()))
    })?;
    Ok(((images.into_pyarray(py), labels), warnings))
}
