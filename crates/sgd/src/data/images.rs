//! Data from IDX files.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use mnist_io::{Cause, Dataset, Images};

use super::{Data, Store};
use crate::{Error, ImageLayout, Layout, Result};

impl Data {
    /// Reads one IDX file of images to predict. Its labels mean nothing.
    pub fn open_unlabelled(path: impl AsRef<Path>, layout: &ImageLayout) -> Result<Self> {
        Self::images_like(path.as_ref(), layout, Dataset::open_unlabelled(&path)?)
    }

    pub(super) fn open_images(path: &Path, transposed: bool) -> Result<Self> {
        let mut set = open(path, Dataset::open)?;
        if transposed {
            set.transpose();
        }
        let seen: BTreeSet<u32> = set.train.labels().into_iter().copied().collect();
        let classes =
            seen.into_iter().map(|class| set.classes[class as usize].to_string()).collect();
        let layout =
            ImageLayout { size: set.train.size(), classes, transposed, divisor: set.divisor };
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
        Ok(data)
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
        // Pixels in units of their own must be divided as the training pixels were.
        let has_own_units = ![1.0, 255.0, set.divisor].contains(&layout.divisor);
        let rescaled = has_own_units
            .then(|| Store::Rescaled(images.normalized() * (set.divisor / layout.divisor)));
        let data = Self::images(path, layout, images, &set.classes);
        Ok(Self { x: rescaled.unwrap_or(data.x), ..data })
    }
}

pub(super) fn open<'a>(
    path: &'a Path,
    read: fn(&'a Path) -> Result<Dataset, mnist_io::Error>,
) -> Result<Dataset> {
    if path.as_os_str() == "mnist" {
        #[cfg(feature = "mnist")]
        return Ok(Dataset::from_bytes(mnist_data::FILES)?);
        #[cfg(not(feature = "mnist"))]
        return Err(Error::file(path, "the built-in MNIST needs the Cargo feature mnist"));
    }
    read(path).map_err(|error| match error.cause {
        Cause::Io(_) if !error.path.exists() => Error::file(
            path,
            "there is no such file or folder; give a table, a folder of IDX files, or mnist",
        ),
        _ => error.into(),
    })
}
