//! Data from IDX files.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use mnist_io::{Cause, Dataset, Idx, Images};
use sgd_learn::Features;

use super::{Data, IN_MEMORY, Store};
use crate::data::{Framing, ImageLayout, Layout};
use crate::error::{Error, Result};

impl Data {
    /// Whether `path` is `mnist`, or `mnist-small` for its first 6,000 training and 1,000 test images.
    pub fn is_built_in(path: &Path) -> bool {
        path.as_os_str() == "mnist" || path.as_os_str() == "mnist-small"
    }

    /// Reads one IDX file of images to predict. Its labels mean nothing.
    pub fn open_unlabelled(path: impl AsRef<Path>, layout: &ImageLayout) -> Result<Self> {
        Self::images_like(path.as_ref(), layout, Dataset::open_unlabelled(&path)?)
    }

    /// Takes images of count × height × width from memory, and scales them as [`Data::open`] would.
    pub fn from_images(images: Idx, labels: Vec<i32>) -> Result<Self> {
        Ok(Self::of_images(IN_MEMORY.as_ref(), in_memory(images, labels)?, false))
    }

    /// Reads an IDX data set's four files from memory, each with its name.
    pub fn from_idx_bytes(files: &[(&str, &[u8])]) -> Result<Self> {
        Ok(Self::of_images(IN_MEMORY.as_ref(), Dataset::from_named_bytes(files)?, false))
    }

    /// Like [`Data::from_images`], by a model's `layout`.
    pub fn from_images_like(images: Idx, labels: Vec<i32>, layout: &ImageLayout) -> Result<Self> {
        Self::images_like(IN_MEMORY.as_ref(), layout, in_memory(images, labels)?)
    }

    pub(super) fn of_images(path: &Path, mut set: Dataset, transposed: bool) -> Self {
        if transposed {
            set.transpose();
        }
        let seen: BTreeSet<u32> = set.train.labels().into_iter().copied().collect();
        let classes =
            seen.into_iter().map(|class| set.classes[class as usize].to_string()).collect();
        let size = set.train.size();
        let framing = Framing::of(set.train.features(), size);
        let layout = ImageLayout { size, classes, transposed, divisor: set.divisor, framing };
        let mut data = Self::images(path, &layout, set.train, &set.classes);
        data.test = set.test.map(|test| Box::new(Self::images(path, &layout, test, &set.classes)));
        let (height, width) = layout.size;
        data.notes.push(format!(
            "Read {} training and {} test images of {height} × {width} from {}.",
            data.rows(),
            data.test().map_or(0, Self::rows),
            path.display()
        ));
        data.notes.push(format!("Task: classification into {} classes.", layout.classes.len()));
        data
    }

    fn images(path: &Path, layout: &ImageLayout, images: Images, spelt: &[i64]) -> Self {
        let known: HashMap<_, u32> = layout.classes.iter().zip(0..).collect();
        let unseen = layout.classes.len() as u32;
        let class = |label: &i64| known.get(&label.to_string()).copied().unwrap_or(unseen);
        let classes = Vec::from_iter(spelt.iter().map(class));
        let y = images.labels().mapv(|label| classes[label as usize].into());
        let mut data = Self::new(path, Layout::Images(layout.clone()), Store::Images(images), y);
        let strangers = data.labels.iter().filter(|&&label| label == unseen).count();
        if strangers > 0 {
            data.notes.push(format!(
                "In {}, {strangers} label(s) were not seen in training, and count as wrong \
                 predictions.",
                path.display()
            ));
        }
        data
    }

    pub(super) fn images_like(path: &Path, layout: &ImageLayout, set: Dataset) -> Result<Self> {
        let mut images = set.test.unwrap_or(set.train);
        if layout.transposed {
            images.transpose();
        }
        if images.size() != layout.size {
            return Err(Error::file(
                path,
                format!(
                    "its images are {:?} pixels, but the model takes {:?}",
                    images.size(),
                    layout.size
                ),
            ));
        }
        let divisor = divisor_for(layout, &images, set.divisor);
        let rescaled = (divisor != set.divisor)
            .then(|| Store::Rescaled(images.normalized() * (set.divisor / divisor)));
        let data = Self::images(path, layout, images, &set.classes);
        Ok(Self { x: rescaled.unwrap_or(data.x), ..data })
    }
}

/// That of the training pixels, unless those ran to 1 and these plainly run to 255, or the reverse.
/// The `images` have been divided by their `own`.
fn divisor_for(layout: &ImageLayout, images: &Images, own: f32) -> f32 {
    let largest = match images.features() {
        Features::F32(pixels) => {
            own * pixels.fold(0.0_f32, |largest, pixel| largest.max(pixel.abs()))
        }
        _ => 255.0,
    };
    match layout.divisor {
        1.0 if largest > 16.0 => 255.0,
        255.0 if largest <= 2.0 => 1.0,
        divisor => divisor,
    }
}

fn in_memory(images: Idx, labels: Vec<i32>) -> Result<Dataset> {
    Ok(Dataset::from_arrays(images, Idx::I32(ndarray::Array1::from(labels).into_dyn()))?)
}

#[cfg(feature = "mnist")]
fn built_in(path: &Path) -> Result<Dataset> {
    let mut set = Dataset::from_bytes(mnist_data::FILES)?;
    if path.as_os_str() == "mnist-small" {
        let [train, test] = mnist_data::SMALL;
        set.train = set.train.first(train);
        set.test = set.test.map(|images| images.first(test));
    }
    Ok(set)
}

#[cfg(not(feature = "mnist"))]
fn built_in(path: &Path) -> Result<Dataset> {
    Err(Error::file(path, "the built-in MNIST needs the Cargo feature mnist"))
}

pub(super) fn open<'a>(
    path: &'a Path,
    read: fn(&'a Path) -> Result<Dataset, mnist_io::Error>,
) -> Result<Dataset> {
    if Data::is_built_in(path) {
        return built_in(path);
    }
    read(path).map_err(|error| match error.cause {
        Cause::Io(_) if !error.path.exists() => Error::file(
            path,
            "there is no such file or folder; give a table, a folder of IDX files, or mnist",
        ),
        _ => error.into(),
    })
}
