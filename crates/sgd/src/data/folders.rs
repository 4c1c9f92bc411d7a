//! A folder with a folder of pictures for each class, or with `train`, `val` and `test` of such.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use mnist_io::{Dataset, Idx, Photo};
use ndarray::{Array4, s};
use rayon::prelude::*;
use sgd_core::Name;
use sgd_support::cancel;
use sgd_support::wording::listed;
use walkdir::{DirEntry, WalkDir};

use super::images::ImageSet;
use super::{Data, ImageLayout, Layout};
use crate::error::{Error, Result};

/// Those after the fourth cannot be read. They are refused by name, and not passed over.
const ENDINGS: [&str; 11] =
    ["png", "jpg", "jpeg", "jfif", "avif", "bmp", "gif", "heic", "tif", "tiff", "webp"];
const MOST_FILES: usize = 2_000_000;
const MOST_BYTES: usize = 4 << 30;
/// The recipes' few layers gain little from more, and their time grows with its square.
const LONGEST_USUAL_SIDE: usize = 64;

/// The pictures in a `folder` and below it, in the order of their names. There are none if it holds an IDX data set.
pub fn pictures_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_shown = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "__MACOSX")
    };
    let mut pictures = Vec::new();
    let walk = WalkDir::new(folder).follow_links(true).max_depth(8).sort_by_file_name();
    for (count, entry) in walk.into_iter().filter_entry(is_shown).enumerate() {
        let entry = entry.map_err(|error| Error::file(folder, error))?;
        if count > MOST_FILES {
            return Err(Error::file(
                folder,
                format!("it holds over {MOST_FILES} files; give a smaller folder"),
            ));
        }
        let ending = entry.path().extension().unwrap_or_default();
        if !entry.file_type().is_file() {
            continue;
        } else if ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)) {
            pictures.push(entry.into_path());
        } else if Dataset::is_member(entry.path()) {
            return Ok(Vec::new());
        }
    }
    Ok(pictures)
}

/// The folder of validation pictures in `path`, or else that itself.
pub(super) fn validation_part(path: &Path) -> Result<PathBuf> {
    let [_, validation, _] =
        Folders::find(path)?.map(|folders| folders.parts()).unwrap_or_default();
    Ok(validation.map_or(path.into(), |part| part.root))
}

/// Some pictures, and the folder that they are all below.
#[derive(Clone)]
pub(super) struct Folders {
    root: PathBuf,
    pictures: Vec<PathBuf>,
}

impl Folders {
    /// `None` unless `path` is a folder with pictures.
    pub(super) fn find(path: &Path) -> Result<Option<Self>> {
        if !path.is_dir() || Data::is_built_in(path) {
            return Ok(None);
        }
        let folders = Self { root: path.into(), pictures: pictures_in(path)? };
        Ok(Some(folders.unwrapped()).filter(|folders| !folders.pictures.is_empty()))
    }

    /// Unpacking an archive often adds a folder round everything.
    fn unwrapped(self) -> Self {
        let mut folders = self;
        while let Some(first) = folders.pictures.first().and_then(|first| folders.class_of(first))
            && let inner = folders.below(&first)
            && inner.pictures.len() == folders.pictures.len()
            && inner.has_classes()
        {
            folders = inner;
        }
        folders
    }

    /// The name of the folder just below the root that a `picture` is in.
    fn class_of(&self, picture: &Path) -> Option<PathBuf> {
        Some(picture.parent()?.strip_prefix(&self.root).ok()?.iter().next()?.into())
    }

    fn below(&self, name: &Path) -> Self {
        let root = self.root.join(name);
        Self {
            pictures: self
                .pictures
                .iter()
                .filter(|path| path.starts_with(&root))
                .cloned()
                .collect(),
            root,
        }
    }

    /// Whether most of its pictures are in folders. Those of a class called "train" are not.
    fn has_classes(&self) -> bool {
        2 * self.pictures.iter().filter(|path| self.class_of(path).is_some()).count()
            > self.pictures.len()
    }

    /// The folder of classes whose name has one of these `words`, as `seg_train` has.
    fn part(&self, words: &[&str]) -> Option<Self> {
        let is_named = |name: &PathBuf| {
            let name = name.to_string_lossy().to_lowercase();
            name.split(|letter: char| !letter.is_alphabetic()).any(|word| words.contains(&word))
        };
        let name = self.pictures.iter().filter_map(|path| self.class_of(path)).find(is_named)?;
        Some(self.below(&name)).filter(Self::has_classes).map(Self::unwrapped)
    }

    /// Folders whose own folders have the same names are more often parts of the data than classes.
    fn doubt_of_classes(&self) -> Option<String> {
        let inner = |picture: &PathBuf| {
            let class = self.below(&self.class_of(picture)?);
            Some((
                BTreeSet::from_iter(class.pictures.iter().filter_map(|path| class.class_of(path))),
                class.root,
            ))
        };
        let [(names, first), (others, last)] =
            [inner(self.pictures.first()?)?, inner(self.pictures.last()?)?];
        (first != last && names.len() > 1 && names == others).then(|| {
            format!(
                "{} and {} were taken as classes, though both hold the folders {}; if those are the classes, name these train and test",
                first.display(),
                last.display(),
                listed(names.iter())
            )
        })
    }

    fn parts(&self) -> [Option<Self>; 3] {
        [&["train", "training"][..], &["val", "valid", "validation"], &["test", "testing"]]
            .map(|names| self.part(names))
    }

    /// For training, at this `size` or the pictures' usual one.
    pub(super) fn read(&self, size: Option<(usize, usize)>) -> Result<Data> {
        let [train, validation, test] = self.parts();
        let (validation, test) = if train.is_some() { (validation, test) } else { (None, None) };
        let train = train.as_ref().unwrap_or(self);
        let size = size.unwrap_or_else(|| train.usual_size());
        let mut data = Data::undescribed(&self.root, train.images(size, None)?, false);
        let Layout::Images(layout) = data.layout.clone() else { unreachable!("they are images") };
        let alike = |part: Self| {
            Data::images_like(&part.root, &layout, part.images(size, Some(layout.colours))?)
        };
        data.test = test.map(alike).transpose()?.map(Box::new);
        data.describe_images();
        if let Some(validation) = validation {
            data = data.with_validation(alike(validation)?)?;
        }
        let unused = self.pictures.len() - data.rows() - data.test().map_or(0, Data::rows);
        data.warnings.extend(self.left_out(unused).into_iter().chain(train.doubt_of_classes()));
        Ok(data)
    }

    /// For scoring: its test pictures, if it has any.
    pub(super) fn read_like(&self, layout: &ImageLayout) -> Result<Data> {
        let part = self.parts().into_iter().flatten().next_back();
        let part = part.as_ref().unwrap_or(self);
        let mut data = match layout.framing {
            super::Framing::Resized => Data::images_like(
                &part.root,
                layout,
                part.images(layout.size, Some(layout.colours))?,
            ),
            _ => part.framed(layout),
        }?;
        data.warnings.extend(part.left_out(part.pictures.len() - data.rows()));
        Ok(data)
    }

    fn left_out(&self, count: usize) -> Option<String> {
        (count > 0).then(|| {
            format!(
                "{count} picture(s) in {} are in no class's folder, and were left out",
                self.root.display()
            )
        })
    }

    /// The median height and width of a sample, shrunk alike if they are large.
    fn usual_size(&self) -> (usize, usize) {
        let sample = self.pictures.par_iter().step_by(self.pictures.len().div_ceil(32));
        let (heights, widths): (Vec<_>, Vec<_>) =
            sample.filter_map(|path| Some(Photo::open(path).ok()?.size())).unzip();
        let [height, width] = [heights, widths].map(|mut sides| {
            sides.sort_unstable();
            sides.get(sides.len() / 2).copied().unwrap_or(1)
        });
        let longer = height.max(width).max(LONGEST_USUAL_SIDE);
        let shrunk = |side: usize| (side * LONGEST_USUAL_SIDE).div_ceil(longer);
        (shrunk(height), shrunk(width))
    }

    /// The pictures that have a class, and their labels.
    fn labelled(&self) -> Result<(Vec<&Path>, Vec<String>)> {
        let label = |path| Some((path, self.class_of(path)?.to_string_lossy().into_owned()));
        let (paths, labels): (Vec<_>, _) =
            self.pictures.iter().map(PathBuf::as_path).filter_map(label).unzip();
        if paths.is_empty() {
            return Err(Error::file(
                &self.root,
                "its pictures have no classes; put them in a folder for each class",
            ));
        }
        Ok((paths, labels))
    }

    /// With so many `colours`, or else in grey if every picture is.
    fn images(&self, (height, width): (usize, usize), colours: Option<usize>) -> Result<ImageSet> {
        let (paths, labels) = self.labelled()?;
        let shape = (paths.len(), height, width, colours.unwrap_or(3));
        let most = MOST_BYTES / (shape.0 * shape.3);
        sgd_core::Error::require(
            (1..=most).contains(&height.saturating_mul(width)) && height.max(width) <= 1024,
            Name::option("the pictures' size", "picture_size"),
            format_args!("{height} × {width}"),
            format_args!("from 1 to {} a side, for so many", most.isqrt().min(1024)),
        )?;
        let read = |path: &Path| Ok(Photo::open(path)?.bytes((height, width), shape.3));
        let mut bytes = Array4::from_shape_vec(shape, read_all(&paths, read)?)
            .expect("they were stretched to this");
        if colours.is_none()
            && bytes.rows().into_iter().all(|pixel| pixel[0] == pixel[1] && pixel[0] == pixel[2])
        {
            bytes = bytes.slice(s![.., .., .., ..1]).to_owned();
        }
        let mut images = ImageSet::new(Idx::U8(bytes.into_dyn()), &labels)?;
        images.is_resized = true;
        images.files = self.names(&paths);
        Ok(images)
    }

    /// For a model of IDX images, each picture is framed as it would be for a prediction.
    fn framed(&self, layout: &ImageLayout) -> Result<Data> {
        let (paths, labels) = self.labelled()?;
        let pixels = read_all(&paths, |path| Ok(Vec::from_iter(layout.picture(path)?)))?;
        let shape = (paths.len(), layout.size.0, layout.size.1, 1);
        let pixels = Array4::from_shape_vec(shape, pixels).expect("they were framed to this");
        let as_they_are = ImageLayout { divisor: 1.0, transposed: false, ..layout.clone() };
        let data = Data::images_like(
            &self.root,
            &as_they_are,
            ImageSet::new(Idx::F32(pixels.into_dyn()), &labels)?,
        )?;
        Ok(Data { layout: Layout::Images(layout.clone()), files: self.names(&paths), ..data })
    }

    fn names(&self, paths: &[&Path]) -> Vec<String> {
        paths
            .iter()
            .map(|path| path.strip_prefix(&self.root).unwrap_or(path).display().to_string())
            .collect()
    }
}

/// All the pictures' values, one after another. An error names the others that cannot be read too.
fn read_all<T: Send + Clone>(
    paths: &[&Path],
    read: impl Fn(&Path) -> Result<Vec<T>> + Sync,
) -> Result<Vec<T>> {
    let each: Vec<_> =
        paths.par_iter().inspect(|_| cancel::check()).map(|path| read(path)).collect();
    let unreadable = paths.iter().zip(&each).filter(|(_, picture)| picture.is_err());
    let others = Vec::from_iter(unreadable.skip(1).map(|(path, _)| path));
    match each.into_iter().collect::<Result<Vec<_>>>() {
        Ok(pictures) => Ok(pictures.concat()),
        Err(error) if others.is_empty() => Err(error),
        Err(error) => Err(Error::Unsupported(format!(
            "{error}. Nor can these be read: {}",
            listed(others.iter())
        ))),
    }
}
