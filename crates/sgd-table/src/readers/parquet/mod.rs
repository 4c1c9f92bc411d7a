//! Parquet files. Numbers stay numbers, and dates are handed on in ISO 8601.

mod clock;
mod column;

use std::ops::Range;

use parquet::basic::ConvertedType;
use parquet::errors::Result as Parsed;
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use parquet::schema::types::Type;

use super::source::{Declared, Opened, Source, guarded, require_holdable};
use crate::block::Block;
use crate::error::quoted;
use crate::limits::ROW_BYTES;
use crate::{Error, Options};
use column::Column;

const CELLS_AT_ONCE: usize = 1 << 15;

struct Parquet {
    name: String,
    file: Box<dyn FileReader>,
    columns: Vec<Column>,
    /// What is left: row groups, rows of the open group, and rows of the columns' cells.
    groups: Range<usize>,
    unread: usize,
    rows: Range<usize>,
    line: u64,
}

pub(super) fn open(
    name: &str,
    bytes: impl ChunkReader + 'static,
    options: &Options,
) -> Result<Opened<'static>, Error> {
    let file = guarded(name, || {
        let file = SerializedFileReader::new(bytes).map_err(damaged)?;
        for chunk in file.metadata().row_groups().iter().flat_map(|group| group.columns()) {
            let size = chunk.uncompressed_size().unsigned_abs();
            require_holdable(size, "a column of one row group")?;
        }
        Ok(file)
    })?;
    let about = file.metadata().file_metadata();
    let categorical = categorical_in_pandas(about).unwrap_or_default();
    let header = |field: &Type| {
        let is_categorical = categorical.iter().any(|name| name == field.name());
        let is_text = declared(field) == Declared::Texts;
        (
            field.name().trim().to_owned(),
            if is_categorical && !is_text { Declared::Categories } else { declared(field) },
        )
    };
    let header = about.schema().get_fields().iter().map(|field| header(field)).collect();
    let count = usize::try_from(about.num_rows()).unwrap_or(usize::MAX);
    let source = Parquet {
        name: name.into(),
        columns: Column::all(about.schema_descr()),
        groups: 0..file.num_row_groups(),
        file: Box::new(file),
        unread: 0,
        rows: 0..0,
        line: 0,
    };
    Opened::typed(name, header, count, options, source)
}

fn damaged(error: parquet::errors::ParquetError) -> String {
    let cause = String::from_iter(error.to_string().chars().take(200));
    format!("it is no whole Parquet file ({cause}); save or copy it again")
}

fn declared(field: &Type) -> Declared {
    match field.get_basic_info().converted_type() {
        ConvertedType::ENUM => Declared::Categories,
        ConvertedType::UTF8 => Declared::Texts,
        _ => Declared::Nothing,
    }
}

/// Parquet has no type for numbers that are categories, so pandas names them in a note.
fn categorical_in_pandas(about: &FileMetaData) -> Option<Vec<String>> {
    let note = about.key_value_metadata()?.iter().find(|entry| entry.key == "pandas")?;
    let note: serde_json::Value = serde_json::from_str(note.value.as_ref()?).ok()?;
    let columns = note["columns"].as_array()?.iter();
    let categorical = columns.filter(|column| column["pandas_type"] == "categorical");
    Some(categorical.filter_map(|column| Some(column["field_name"].as_str()?.into())).collect())
}

impl Source for Parquet {
    fn next_blocks(&mut self) -> Result<Vec<Block>, Error> {
        if self.rows.is_empty() {
            self.read_cells()?;
        }
        let name = self.name.clone();
        let block = guarded(&name, || self.block())?;
        Ok(Vec::from_iter((block.rows() > 0).then_some(block)))
    }

    fn warnings(&self) -> Vec<String> {
        let fields = self.file.metadata().file_metadata().schema().get_fields();
        let nested = fields.iter().zip(&self.columns).filter(|(_, column)| column.is_nested());
        let warning =
            |name| format!("in {}, {name} holds lists or records, which cannot be used", self.name);
        nested.map(|(field, _)| warning(quoted(field.name()))).collect()
    }
}

impl Parquet {
    /// Gives every column its next cells, if there are any.
    fn read_cells(&mut self) -> Result<(), Error> {
        while self.unread == 0 {
            let Some(group) = self.groups.next() else { return Ok(()) };
            let name = self.name.clone();
            guarded(&name, || self.open_group(group).map_err(damaged))?;
        }
        let rows = self.unread.min(CELLS_AT_ONCE.div_ceil(self.columns.len()));
        // One after another, since their readers share the file's one position.
        let read = |column: &mut Column| column.read(rows).map_err(damaged);
        guarded(&self.name, || self.columns.iter_mut().try_for_each(read))?;
        self.unread -= rows;
        self.rows = 0..rows;
        Ok(())
    }

    fn open_group(&mut self, index: usize) -> Parsed<()> {
        let group = self.file.get_row_group(index)?;
        self.unread = group.metadata().num_rows().try_into()?;
        self.columns.iter_mut().try_for_each(|column| column.open(&*group))
    }

    fn block(&mut self) -> Result<Block, String> {
        let mut block = Block::new(self.columns.len());
        while !block.is_full() {
            let Some(row) = self.rows.next() else { break };
            self.line += 1;
            block.lines.push(self.line);
            let start = block.text.len();
            for column in &self.columns {
                column.push(row, &mut block);
                if block.text.len() - start > ROW_BYTES {
                    let limit = ROW_BYTES >> 20;
                    return Err(format!(
                        "row {} is longer than the limit of {limit} MiB",
                        self.line
                    ));
                }
            }
        }
        block.find_ranges();
        Ok(block)
    }
}
