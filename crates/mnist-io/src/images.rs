use ndarray::{Array1, Array2, ArrayView1, Axis};
use sgd_learn::{Features, Targets};

/// Labelled images of one size, each a row of pixels in reading order.
#[derive(Clone, Debug, PartialEq)]
pub struct Images {
    pub(crate) pixels: Pixels,
    pub(crate) size: (usize, usize),
    pub(crate) labels: Array1<u32>,
    pub(crate) classes: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Pixels {
    /// Kept as bytes until used: MNIST as `f32` would take 220 MB.
    Bytes(Array2<u8>),
    Floats(Array2<f32>),
}

impl Images {
    /// The number of images.
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// Whether there are no images.
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    /// The height and width of an image.
    pub fn size(&self) -> (usize, usize) {
        self.size
    }

    /// Each image's class, as an index into [`Dataset::classes`](crate::Dataset::classes).
    pub fn labels(&self) -> ArrayView1<'_, u32> {
        self.labels.view()
    }

    /// The pixels as a model takes them, without a copy.
    pub fn features(&self) -> Features<'_> {
        match &self.pixels {
            Pixels::Bytes(bytes) => bytes.into(),
            Pixels::Floats(values) => values.into(),
        }
    }

    /// The labels as a model takes them.
    pub fn targets(&self) -> Targets<'_> {
        Targets::Classes { labels: self.labels.view(), count: self.classes }
    }

    /// A copy of the pixels, with bytes divided by 255.
    pub fn normalized(&self) -> Array2<f32> {
        match &self.pixels {
            Pixels::Bytes(bytes) => bytes.mapv(|byte| f32::from(byte) / 255.0),
            Pixels::Floats(values) => values.clone(),
        }
    }

    /// The first `count` images, or all if there are fewer.
    pub fn first(&self, count: usize) -> Self {
        let rows: Vec<usize> = (0..count.min(self.len())).collect();
        let pixels = match &self.pixels {
            Pixels::Bytes(bytes) => Pixels::Bytes(bytes.select(Axis(0), &rows)),
            Pixels::Floats(values) => Pixels::Floats(values.select(Axis(0), &rows)),
        };
        Self { pixels, labels: self.labels.select(Axis(0), &rows), ..*self }
    }

    /// Swaps each image's rows and columns, which turns EMNIST's images upright.
    pub fn transpose(&mut self) {
        fn transpose_each<T: Copy>(images: &mut Array2<T>, (height, width): (usize, usize)) {
            for mut image in images.rows_mut() {
                let old = image.to_vec();
                image
                    .indexed_iter_mut()
                    .for_each(|(i, pixel)| *pixel = old[i % height * width + i / height]);
            }
        }
        match &mut self.pixels {
            Pixels::Bytes(bytes) => transpose_each(bytes, self.size),
            Pixels::Floats(values) => transpose_each(values, self.size),
        }
        self.size = (self.size.1, self.size.0);
    }
}
