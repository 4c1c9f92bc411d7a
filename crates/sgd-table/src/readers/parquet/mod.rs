//! Parquet files, by way of Arrow, whose schema in the file keeps units, zones and categories.

pub(super) mod parts;

use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Schema, SchemaRef, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type as Physical;
use parquet::file::reader::ChunkReader;
use parquet::schema::types::Type;
use rayon::prelude::*;

use super::memory::{blocks, rows_at_once};
use super::source::{Declared, Opened, Source, guarded, require_holdable};
use crate::block::Block;
use crate::error::listed;
use crate::{Column, Datum, Error, Options};

/// The most tasks that decode a file.
const READERS: usize = 16;

/// One file.
struct Part {
    name: String,
    rows: usize,
    schema: SchemaRef,
    /// Each decodes some of the columns, so that the threads can share them.
    readers: Vec<ParquetRecordBatchReader>,
    /// The columns that its folders stand for, with their one value.
    partition: Vec<(String, String)>,
}

struct Parquet {
    part: Part,
    /// The folder, and its files that are still to be read.
    folder: PathBuf,
    files: VecDeque<PathBuf>,
    names: Vec<String>,
    orders: Vec<Vec<String>>,
    line: u64,
}

/// Each call of `bytes` must give a reader with a position of its own.
pub(super) fn open<R: ChunkReader + 'static>(
    name: &str,
    bytes: impl Fn() -> io::Result<R>,
    options: &Options,
) -> Result<Opened<'static>, Error> {
    let part = Part::open(name, bytes)?;
    let rows = part.rows;
    opened(name, Parquet::new(part), rows, options)
}

pub(super) fn open_folder(folder: &Path, options: &Options) -> Result<Opened<'static>, Error> {
    let name = folder.display().to_string();
    let mut files = VecDeque::from(parts::files(folder).map_err(|error| Error::new(&name, error))?);
    let first = files.pop_front().ok_or_else(|| {
        Error::new(&name, "it is a folder with no Parquet files; name the table's own file")
    })?;
    let part = Part::in_folder(folder, &first)?;
    let mut rows = part.rows;
    for file in &files {
        rows = rows.saturating_add(Part::in_folder(folder, file)?.rows);
    }
    opened(&name, Parquet { folder: folder.into(), files, ..Parquet::new(part) }, rows, options)
}

fn opened(
    name: &str,
    source: Parquet,
    rows: usize,
    options: &Options,
) -> Result<Opened<'static>, Error> {
    let categorical = categorical_in_pandas(&source.part.schema).unwrap_or_default();
    let header = |column: &Column| {
        let is_categorical = categorical.contains(&column.name);
        (column.name.clone(), if is_categorical { Declared::Categories } else { column.declared })
    };
    let none = RecordBatch::new_empty(source.part.schema.clone());
    let header = source.part.columns(&none).iter().map(header).collect();
    Opened::typed(name, header, rows, options, source)
}

/// Parquet has no type for numbers that are categories, so pandas names them in a note.
fn categorical_in_pandas(schema: &Schema) -> Option<Vec<String>> {
    let note: serde_json::Value = serde_json::from_str(schema.metadata().get("pandas")?).ok()?;
    let columns = note["columns"].as_array()?.iter();
    let categorical = columns.filter(|column| column["pandas_type"] == "categorical");
    Some(categorical.filter_map(|column| Some(column["field_name"].as_str()?.into())).collect())
}

fn damaged(error: impl ToString) -> String {
    let cause = String::from_iter(error.to_string().chars().take(200));
    format!("it is no whole Parquet file ({cause}); save or copy it again")
}

impl Part {
    fn in_folder(folder: &Path, path: &Path) -> Result<Self, Error> {
        let name = path.display().to_string();
        let mut part = Self::open(&name, || File::open(path))?;
        part.partition = parts::partition(folder, path);
        part.partition.retain(|(name, _)| part.schema.column_with_name(name).is_none());
        Ok(part)
    }

    fn open<R: ChunkReader + 'static>(
        name: &str,
        bytes: impl Fn() -> io::Result<R>,
    ) -> Result<Self, Error> {
        let bytes = || bytes().map_err(|error| error.to_string());
        guarded(name, || {
            let about =
                ArrowReaderMetadata::load(&bytes()?, Default::default()).map_err(damaged)?;
            for chunk in about.metadata().row_groups().iter().flat_map(|group| group.columns()) {
                let size = chunk.uncompressed_size().unsigned_abs();
                require_holdable(size, "a column of one row group")?;
            }
            let schema = safe_schema(&about);
            let options = ArrowReaderOptions::new().with_schema(schema.clone());
            let about = ArrowReaderMetadata::try_new(about.metadata().clone(), options);
            let about = about.map_err(damaged)?;
            let rows = about.metadata().file_metadata().num_rows().try_into().map_err(damaged)?;
            let width = schema.fields().len();
            let each = width.div_ceil(READERS).max(1);
            let reader = |first: usize| {
                let own =
                    ProjectionMask::roots(about.parquet_schema(), first..width.min(first + each));
                let builder =
                    ParquetRecordBatchReaderBuilder::new_with_metadata(bytes()?, about.clone());
                builder
                    .with_projection(own)
                    .with_batch_size(rows_at_once(width))
                    .build()
                    .map_err(damaged)
            };
            let readers = (0..width).step_by(each).map(reader).collect::<Result<_, _>>()?;
            Ok(Self { name: name.into(), rows, schema, readers, partition: Vec::new() })
        })
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>, Error> {
        let decode = |reader: &mut ParquetRecordBatchReader| {
            guarded(&self.name, || reader.next().transpose().map_err(damaged))
        };
        // In order, so that the error does not depend on the threads.
        let parts = Vec::from_par_iter(self.readers.par_iter_mut().map(decode));
        let parts: Vec<Option<RecordBatch>> = parts.into_iter().collect::<Result<_, _>>()?;
        let columns =
            Vec::from_iter(parts.iter().flatten().flat_map(RecordBatch::columns).cloned());
        let batch =
            (!columns.is_empty()).then(|| RecordBatch::try_new(self.schema.clone(), columns));
        batch.transpose().map_err(|error| Error::new(&self.name, damaged(error)))
    }

    fn columns<'a>(&'a self, batch: &'a RecordBatch) -> Vec<Column<'a>> {
        let mut columns = Column::of_arrow(&self.schema, std::slice::from_ref(batch));
        for (name, value) in &self.partition {
            columns.push(Column::typed(name, batch.num_rows(), move |_| Datum::Text(value)));
        }
        columns
    }
}

/// Texts are viewed and not copied, since a dictionary may repeat a vast one. Spark's times are
/// taken in microseconds, since nanoseconds reach only from 1677 to 2262.
fn safe_schema(about: &ArrowReaderMetadata) -> SchemaRef {
    let safe = |(field, stored): (&Arc<Field>, &Arc<Type>)| {
        let is_sparks = stored.is_primitive() && stored.get_physical_type() == Physical::INT96;
        let data_type = match field.data_type() {
            DataType::Utf8 | DataType::LargeUtf8 => DataType::Utf8View,
            DataType::Binary | DataType::LargeBinary => DataType::BinaryView,
            DataType::Timestamp(_, zone) if is_sparks => {
                DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
            }
            other => other.clone(),
        };
        Field::clone(field).with_data_type(data_type)
    };
    let fields =
        about.schema().fields().iter().zip(about.parquet_schema().root_schema().get_fields());
    let fields = Vec::from_iter(fields.map(safe));
    Arc::new(Schema::new_with_metadata(fields, about.schema().metadata().clone()))
}

impl Parquet {
    fn new(part: Part) -> Self {
        let own = part.schema.fields().iter().map(|field| field.name());
        let names = own.chain(part.partition.iter().map(|(name, _)| name));
        let names = Vec::from_iter(names.map(|name| name.trim().to_owned()));
        let orders = vec![Vec::new(); names.len()];
        Self { part, folder: PathBuf::new(), files: VecDeque::new(), names, orders, line: 1 }
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>, Error> {
        loop {
            if let Some(batch) = self.part.next_batch()? {
                return Ok(Some(batch));
            }
            let Some(file) = self.files.pop_front() else { return Ok(None) };
            self.part = Part::in_folder(&self.folder, &file)?;
        }
    }
}

impl Source for Parquet {
    fn next_blocks(&mut self) -> Result<Vec<Block>, Error> {
        let Some(batch) = self.next_batch()? else { return Ok(Vec::new()) };
        let fail = |cause| Error::new(&self.part.name, cause);
        let columns = self.part.columns(&batch);
        if !columns.iter().map(|column| &column.name).eq(&self.names) {
            return Err(fail(format!(
                "its columns are not those of the first part, {}; move it out of the folder",
                listed(&self.names)
            )));
        }
        for (order, column) in self.orders.iter_mut().zip(&columns) {
            if column.order.len() > order.len() {
                order.clone_from(&column.order);
            }
        }
        let blocks = blocks(&columns, 0..batch.num_rows(), self.line).map_err(fail)?;
        self.line += batch.num_rows() as u64;
        Ok(blocks)
    }

    fn order(&self, column: usize) -> Vec<String> {
        self.orders[column].clone()
    }
}
