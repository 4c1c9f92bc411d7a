use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ndarray::{Array2, ArrayD};

use crate::images::Pixels;
use crate::{Cause, Error, Idx, Images, folder};

/// Training images, test images if there are any, and their classes.
///
/// Pixels are normalised by the training images' range. Bytes, and other values from 0 to 255,
/// are divided by 255; values within ±1 are left alone; the rest are divided by the largest size.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Dataset {
    /// The training images.
    pub train: Images,
    /// The test images.
    pub test: Option<Images>,
    /// Each class's label as the files spell it, in rising order.
    pub classes: Vec<i64>,
    /// What the pixels were divided by.
    pub divisor: f32,
}

/// An IDX file's contents, and its name for errors.
type Named = (Idx, PathBuf);

impl Dataset {
    /// Reads the IDX data set in a folder, or up to two folders below it. Where a folder holds
    /// several, choose one by its prefix: `emnist/emnist-letters`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let read = |file, role| read_file(path, file, role);
        let [train_images, train_labels, test_images, test_labels] = folder::find(path)?;
        let train = FilePair::new(
            read(train_images, "training images")?,
            read(train_labels, "training labels")?,
        )?;
        let test = match (test_images, test_labels) {
            (None, None) => None,
            (images, labels) => {
                Some(FilePair::new(read(images, "test images")?, read(labels, "test labels")?)?)
            }
        };
        Self::assemble(train, test)
    }

    /// Whether a file is named like a data set's images or labels.
    pub fn is_member(path: impl AsRef<Path>) -> bool {
        folder::understand(path.as_ref()).is_some()
    }

    /// Reads only a folder's test files, or its training files if it has none. Either way they
    /// become [`Dataset::train`].
    pub fn open_for_scoring(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let ([images, labels, None, None] | [_, _, images, labels]) = folder::find(path)?;
        Self::assemble(
            FilePair::new(read_file(path, images, "images")?, read_file(path, labels, "labels")?)?,
            None,
        )
    }

    /// Reads one file of images, and gives them all the label 0.
    pub fn open_unlabelled(path: impl AsRef<Path>) -> Result<Self, Error> {
        let images = Idx::open(&path)?;
        let path = path.as_ref().to_owned();
        let count = if images.shape().contains(&0) {
            0
        } else {
            images.shape().first().copied().unwrap_or(0)
        };
        Self::assemble(
            FilePair::new((images, path.clone()), (Idx::U8(ArrayD::zeros(vec![count])), path))?,
            None,
        )
    }

    /// Reads the training images, training labels, test images and test labels from memory.
    pub fn from_bytes(files: [&[u8]; 4]) -> Result<Self, Error> {
        let read = |index: usize, role: &str| {
            let name = PathBuf::from(role);
            Ok((Idx::read(files[index]).map_err(|cause| cause.at(&name))?, name))
        };
        let train = FilePair::new(read(0, "training images")?, read(1, "training labels")?)?;
        let test = FilePair::new(read(2, "test images")?, read(3, "test labels")?)?;
        Self::assemble(train, Some(test))
    }

    /// Reads a data set's four files from memory, and tells them apart by their names.
    pub fn from_named_bytes(files: &[(&str, &[u8])]) -> Result<Self, Error> {
        let read = |place: usize, role: &'static str| {
            let has_role =
                |name: &str| folder::understand(name.as_ref()).is_some_and(|(_, its)| its == place);
            let found = files.iter().find(|(name, _)| has_role(name));
            let (name, bytes) =
                found.ok_or_else(|| Cause::MissingFile(role).at("the files".as_ref()))?;
            Ok((Idx::read(*bytes).map_err(|cause| cause.at(name.as_ref()))?, name.into()))
        };
        let train = FilePair::new(read(0, "training images")?, read(1, "training labels")?)?;
        let test = FilePair::new(read(2, "test images")?, read(3, "test labels")?)?;
        Self::assemble(train, Some(test))
    }

    /// Takes images, of count × height × width, and their labels from memory.
    pub fn from_arrays(images: Idx, labels: Idx) -> Result<Self, Error> {
        Self::assemble(
            FilePair::new((images, "the images".into()), (labels, "the labels".into()))?,
            None,
        )
    }

    /// Swaps every image's rows and columns, which turns EMNIST upright.
    pub fn transpose(&mut self) {
        self.train.transpose();
        self.test.iter_mut().for_each(Images::transpose);
    }

    fn assemble(train: FilePair, test: Option<FilePair>) -> Result<Self, Error> {
        if let Some(test) = test.as_ref().filter(|test| test.size != train.size) {
            return Err(
                Cause::SizeMismatch { expected: train.size, found: test.size }.at(&test.path)
            );
        }
        let labels = train.labels.iter().chain(test.iter().flat_map(|test| &test.labels));
        let classes: Vec<i64> = labels.copied().collect::<BTreeSet<_>>().into_iter().collect();
        let divisor = train.divisor();
        Ok(Self {
            train: train.finish(&classes, divisor),
            test: test.map(|test| test.finish(&classes, divisor)),
            classes,
            divisor,
        })
    }
}

fn read_file(folder: &Path, file: Option<PathBuf>, role: &'static str) -> Result<Named, Error> {
    let file = file.ok_or_else(|| Cause::MissingFile(role).at(folder))?;
    Ok((Idx::open(&file)?, file))
}

/// A pair of files that agree with each other, before they are set against the other pair.
struct FilePair {
    /// Not yet divided, in either variant.
    pixels: Pixels,
    size: (usize, usize),
    labels: Vec<i64>,
    path: PathBuf,
}

impl FilePair {
    fn new((images, path): Named, (labels, labels_path): Named) -> Result<Self, Error> {
        let found = images.shape().to_vec();
        let (&[count, height, width] | &[count, height, width, 1]) = images.shape() else {
            return Err(
                Cause::WrongShape { expected: "images (count × height × width)", found }.at(&path)
            );
        };
        if found.contains(&0) {
            return Err(Cause::Empty(found).at(&path));
        }
        let labels = whole_labels(&labels).map_err(|cause| cause.at(&labels_path))?;
        if labels.len() != count {
            return Err(
                Cause::CountMismatch { images: count, labels: labels.len(), labels_path }.at(&path)
            );
        }
        let pixels = match images {
            Idx::U8(bytes) => Pixels::Bytes(one_per_row(bytes)),
            other => {
                let values = one_per_row(other.map(|value| value as f32));
                if let Some(at) = values.iter().position(|value| !value.is_finite()) {
                    return Err(Cause::BadPixel { index: at / (height * width) }.at(&path));
                }
                Pixels::Floats(values)
            }
        };
        Ok(Self { pixels, size: (height, width), labels, path })
    }

    fn divisor(&self) -> f32 {
        let Pixels::Floats(values) = &self.pixels else { return 255.0 };
        let (low, high) =
            values.fold((0.0_f32, 0.0_f32), |(low, high), &v| (low.min(v), high.max(v)));
        if low >= 0.0 && high > 1.0 && high <= 255.0 { 255.0 } else { high.max(-low).max(1.0) }
    }

    fn finish(self, classes: &[i64], divisor: f32) -> Images {
        let pixels = match self.pixels {
            Pixels::Floats(values) => Pixels::Floats(values / divisor),
            bytes => bytes,
        };
        let labels =
            self.labels.iter().map(|label| classes.partition_point(|class| class < label) as u32);
        Images { pixels, size: self.size, labels: labels.collect(), classes: classes.len() }
    }
}

fn one_per_row<T: Clone>(images: ArrayD<T>) -> Array2<T> {
    let count = images.shape()[0];
    let pixels = images.len() / count;
    images.into_shape_clone((count, pixels)).expect("the sizes agree")
}

/// A list of labels, or the first column of a table of them, as in QMNIST.
fn whole_labels(labels: &Idx) -> Result<Vec<i64>, Cause> {
    let columns = match *labels.shape() {
        [_] => 1,
        [_, columns] if columns > 0 => columns,
        _ => {
            let found = labels.shape().to_vec();
            return Err(Cause::WrongShape { expected: "a list or table of labels", found });
        }
    };
    let values = labels.map(|value| value).into_iter().step_by(columns).enumerate();
    values
        .map(|(index, value)| {
            if value as i64 as f64 == value {
                Ok(value as i64)
            } else {
                Err(Cause::BadLabel { index, value })
            }
        })
        .collect()
}
