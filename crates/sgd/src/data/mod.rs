//! Tables, sparse rows and images behind one type.

#[cfg(feature = "pictures")]
mod folders;
pub(crate) mod formula;
mod framing;
mod images;
pub(crate) mod indices;
mod layout;
#[cfg(feature = "pictures")]
mod pictures;
mod rows;
pub(crate) mod source;
pub(crate) mod sparse;
pub(crate) mod symmetry;
mod validation;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use derive_setters::Setters;
use mnist_io::{Dataset, Images};
use ndarray::{Array1, Array2};
use sgd_learn::{Dependence, Features, Sparse, Targets};
use sgd_table::{
    Column, Libsvm, Options, Origins, Reader, Roles, Schema, Summary, Table, forget_rare_categories,
};

use crate::error::{Error, Result};
#[cfg(feature = "pictures")]
pub use folders::pictures_in;
use formula::Design;
pub use formula::Formula;
pub use framing::Framing;
pub use layout::{ImageLayout, Layout};
use source::Source;
pub use sparse::{SparseBatch, SparseLayout, SparseRows};

/// What errors call a table that is in memory.
const IN_MEMORY: &str = "the data";

/// How to read data.
#[derive(Clone, Debug, Default, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Reading {
    /// How a table's file is written.
    pub options: Options,
    /// What a table's columns are for.
    pub roles: Roles,
    /// A linear model's target and terms, in place of the roles' target and features.
    pub formula: Option<Formula>,
    /// Leaves out the rows of a table in which a feature is missing, as a formula always does.
    pub complete_rows: bool,
    /// Swaps the rows and columns of images, which turns EMNIST upright.
    pub transpose: bool,
    /// The height and width to which a folder's pictures are stretched. By default it is their usual
    /// size, or less if its longer side passes 64.
    pub picture_size: Option<(usize, usize)>,
}

impl Reading {
    /// For a table in which to predict this column.
    pub fn for_target(column: &str) -> Self {
        Self::default().with_roles(Roles::default().with_target(column))
    }

    /// Its options, told of the columns that it names.
    pub(crate) fn seeking_columns(&self) -> Result<Options> {
        let roles = match &self.formula {
            Some(formula) => &formula.roles(&self.roles)?,
            None => &self.roles,
        };
        Ok(self.options.clone().with_sought(Vec::from_iter(roles.columns().cloned())))
    }
}

/// Rows of features and their targets, in memory.
#[derive(Clone, Debug)]
pub struct Data {
    pub(crate) path: PathBuf,
    layout: Layout,
    x: Store,
    /// What the cells of free text stand for.
    texts: Arc<[String]>,
    /// Each row's file, if they are pictures.
    files: Vec<String>,
    values: Array1<f64>,
    /// A label that the layout lacks is one past its last class.
    labels: Array1<u32>,
    weights: Option<Vec<f64>>,
    groups: Option<Vec<f64>>,
    times: Option<Vec<f64>>,
    design: Option<Design>,
    columns: Vec<Summary>,
    origins: Origins,
    notes: Vec<String>,
    warnings: Vec<String>,
    test: Option<Box<Data>>,
    validation: Option<validation::Given>,
}

#[derive(Clone, Debug)]
enum Store {
    Table(Array2<f64>),
    Images(Images),
    Rescaled(Array2<f32>),
    Sparse(Sparse),
}

impl Data {
    /// Reads `mnist` or `mnist-small`, which are built in; a folder of IDX files; a folder with a folder of
    /// pictures for each class; a LIBSVM file; or a table: delimited text, plain
    /// or gzipped, an Excel workbook, or a Parquet file or folder. `-` is standard input.
    pub fn open(path: impl AsRef<Path>, reading: &Reading) -> Result<Self> {
        let path = path.as_ref();
        if Dataset::is_member(path) && path.is_file() {
            return Err(Error::file(path, "this is one file of an IDX data set; give its folder"));
        }
        if !is_table(path) {
            #[cfg(feature = "pictures")]
            if let Some(folders) = folders::Folders::find(path)? {
                return folders.read(reading.picture_size);
            }
            let set = images::open(path, Dataset::open)?;
            return Ok(Self::of_images(path, set.into(), reading.transpose));
        }
        let options = reading.seeking_columns()?;
        if path.is_dir() {
            return Self::read(path, Reader::open(path, &options, None)?, reading);
        }
        let source = Source::open(path)?;
        source.require_holdable(path, &options)?;
        if source.is_libsvm(&options) {
            return Self::of_libsvm(path, source.libsvm(&options)?, reading);
        }
        Self::read(path, source.table(path, &options)?, reading)
    }

    /// Reads delimited text or a LIBSVM file, plain or gzipped, from memory. Errors call it `name`.
    pub fn from_bytes(name: &str, bytes: &[u8], reading: &Reading) -> Result<Self> {
        if Libsvm::starts(bytes, &reading.options) {
            return Self::of_libsvm(
                name.as_ref(),
                Libsvm::new(name, bytes, &reading.options)?,
                reading,
            );
        }
        Self::read(name.as_ref(), Reader::new(name, bytes, &reading.seeking_columns()?)?, reading)
    }

    /// Takes a table that is in memory, and types its columns as [`Data::open`] would a file's.
    ///
    /// ```
    /// use sgd::table::Column;
    ///
    /// let columns = vec![
    ///     Column::numbers("area", vec![50.0, 31.0, f64::NAN, 40.0]),
    ///     Column::texts("district", ["north", "south", "north", "south"]),
    ///     Column::numbers("rent", vec![700.0, 380.0, 910.0, 520.0]),
    /// ];
    /// let data = sgd::Data::from_columns(columns, &sgd::Reading::for_target("rent"))?;
    /// assert_eq!(data.layout().width(), 2);
    /// # Ok::<(), sgd::Error>(())
    /// ```
    pub fn from_columns(columns: Vec<Column>, reading: &Reading) -> Result<Self> {
        let reader = Reader::from_columns(IN_MEMORY, columns, &reading.options)?;
        Self::read(IN_MEMORY.as_ref(), reader, reading)
    }

    /// Reads data to score a model on, by the model's `layout`. Of an IDX folder it takes the test
    /// files if there are any.
    pub fn open_like(path: impl AsRef<Path>, layout: &Layout, options: &Options) -> Result<Self> {
        let path = path.as_ref();
        match (layout, is_table(path)) {
            (Layout::Sparse(layout), _) => Self::libsvm_like(path, layout, options),
            (Layout::Table(schema), true) => {
                Self::read_like(path, Reader::open(path, options, Some(schema))?, schema)
            }
            (Layout::Images(layout), false) => {
                #[cfg(feature = "pictures")]
                if let Some(folders) = folders::Folders::find(path)? {
                    return folders.read_like(layout);
                }
                Self::images_like(
                    path,
                    layout,
                    images::open(path, Dataset::open_for_scoring)?.into(),
                )
            }
            (Layout::Table(_), false) => {
                images::open(path, Dataset::open_for_scoring)?;
                Err(Error::file(path, "these are images, but the model takes a table"))
            }
            (Layout::Images(_), true) => Err(Error::file(
                path,
                "the model takes images; give mnist, a folder of IDX files, or one with a folder of pictures for each class",
            )),
        }
    }

    /// Takes a table that is in memory to score a model on, by the model's `layout`.
    pub fn from_columns_like(
        columns: Vec<Column>,
        layout: &Layout,
        options: &Options,
    ) -> Result<Self> {
        let Layout::Table(schema) = layout else {
            return Err(Error::Unsupported(
                "the model takes images or sparse rows, not a table".into(),
            ));
        };
        Self::read_like(
            IN_MEMORY.as_ref(),
            Reader::from_columns(IN_MEMORY, columns, options)?,
            schema,
        )
    }

    fn read(path: &Path, reader: Reader, reading: &Reading) -> Result<Self> {
        let Reading { roles, formula, .. } = reading;
        let of_formula = formula.as_ref().map(|formula| formula.roles(roles)).transpose()?;
        let table =
            Table::read(reader, of_formula.as_ref().unwrap_or(roles)).map_err(
                |error| match formula {
                    Some(formula) => formula.blamed(error),
                    None => error,
                },
            )?;
        let mut data = Self::of_table(path, table);
        if reading.complete_rows || formula.is_some() {
            data = data.complete_rows()?;
        }
        if let (Some(formula), Layout::Table(schema)) = (formula, &data.layout) {
            data.design = Some(Design::new(formula, schema)?);
        }
        // A formula asks for a coefficient of every category, as it would in R.
        if let (None, Layout::Table(schema), Store::Table(x)) =
            (formula, &mut data.layout, &mut data.x)
        {
            let notes =
                forget_rare_categories(schema, x).map_err(|cause| Error::file(path, cause))?;
            data.notes.extend(notes);
        }
        Ok(data)
    }

    /// A stream's sample. Its rare categories are kept, since it has not seen all their rows.
    pub(crate) fn of_sample(path: &Path, reader: Reader, reading: &Reading) -> Result<Self> {
        Ok(Self::of_table(path, Table::read(reader, &reading.roles)?))
    }

    /// For what depends on the layout alone.
    pub(crate) fn without_rows(path: &Path, layout: Layout) -> Self {
        let x = Store::Sparse(Sparse::new(layout.width()));
        Self::new(path, layout, x, Array1::default(0))
    }

    fn read_like(path: &Path, reader: Reader, schema: &Schema) -> Result<Self> {
        let table = Table::read_like(reader, schema)?;
        if table.y.is_empty() {
            return Err(Error::file(path, "it has no row with a target"));
        }
        Ok(Self::of_table(path, table))
    }

    fn of_table(path: &Path, table: Table) -> Self {
        let Table {
            schema,
            x,
            texts,
            y,
            weights,
            groups,
            times,
            origins,
            columns,
            notes,
            warnings,
            ..
        } = table;
        let bare = Self::new(path, Layout::Table(schema), Store::Table(x), y);
        Self {
            texts: texts.into(),
            weights,
            groups,
            times,
            origins,
            columns,
            notes,
            warnings,
            ..bare
        }
    }

    /// `y` holds values, or the indices of classes.
    fn new(path: &Path, layout: Layout, x: Store, y: Array1<f64>) -> Self {
        let (labels, values) = match layout.classes() {
            Some(_) => (y.mapv(|class| class as u32), Array1::default(0)),
            None => (Array1::default(0), y),
        };
        Self {
            path: path.into(),
            layout,
            x,
            texts: Arc::default(),
            files: Vec::new(),
            values,
            labels,
            weights: None,
            groups: None,
            times: None,
            design: None,
            columns: Vec::new(),
            origins: Origins::default(),
            notes: Vec::new(),
            warnings: Vec::new(),
            test: None,
            validation: None,
        }
    }

    /// What the features and the target are.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.features().rows()
    }

    /// The features: pixels, sparse rows, or a table's numbers and codes with NaN for missing.
    pub fn features(&self) -> Features<'_> {
        match &self.x {
            Store::Table(x) => Features::of_table(x.view(), &self.texts),
            Store::Sparse(x) => x.into(),
            Store::Images(images) => images.features(),
            Store::Rescaled(x) => x.into(),
        }
    }

    /// The targets, which have no rows if no target was named.
    pub fn targets(&self) -> Targets<'_> {
        match self.layout.classes() {
            Some(classes) => Targets::Classes { labels: self.labels.view(), count: classes.len() },
            None => (&self.values).into(),
        }
    }

    /// Each row's weight, if a column of them was named.
    pub(crate) fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// Its groups or times, which every split respects.
    pub(crate) fn dependence(&self) -> Dependence<'_> {
        match (&self.groups, &self.times) {
            (Some(groups), Some(times)) => Dependence::GroupsAndTimes(groups, times),
            (Some(groups), _) => Dependence::Groups(groups),
            (_, Some(times)) => Dependence::Times(times),
            _ => Dependence::None,
        }
    }

    /// The same rows, as they were read in another way.
    pub(crate) fn typed_as(self, other: Self) -> Self {
        let are_same_rows = self.origins == other.origins;
        if are_same_rows { Self { groups: self.groups, times: self.times, ..other } } else { other }
    }

    /// The terms of its formula, if it was read by one.
    pub(crate) fn design(&self) -> Option<&Design> {
        self.design.as_ref()
    }

    /// A folder's test images.
    pub fn test(&self) -> Option<&Self> {
        self.test.as_deref()
    }

    /// Each column of a table as it was understood.
    pub fn columns(&self) -> &[Summary] {
        &self.columns
    }

    /// What was read, used and left out, in sentences.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// What may have been misread, each with the setting that decides it.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A picture's file, or else its number.
    pub(crate) fn row_name(&self, row: usize) -> String {
        self.files.get(row).cloned().unwrap_or_else(|| self.row_number(row).to_string())
    }

    /// A row's number in its file, from 1, before any were left out.
    pub(crate) fn row_number(&self, row: usize) -> usize {
        self.origins.record(row) + 1
    }
}

/// What is left is `mnist`, a folder, a prefix of IDX files' names, or nothing.
fn is_table(path: &Path) -> bool {
    let holds_table = if path.is_dir() { Reader::is_folder_of_parts(path) } else { path.exists() };
    path == Path::new("-") || (holds_table && !Data::is_built_in(path))
}
