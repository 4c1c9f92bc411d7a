//! A folder of Parquet files that are one table, as Spark, Dask and pyarrow write it.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use walkdir::{DirEntry, WalkDir};

/// What a folder's name has in place of a null.
const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// The files, with `part.2` before `part.10`. Only folders named like `year=2020` are entered.
pub(crate) fn files(folder: &Path) -> Result<Vec<PathBuf>, walkdir::Error> {
    let belongs = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_part = name.ends_with(".parquet") || name.ends_with(".parq");
        let is_wanted = if entry.file_type().is_dir() { name.contains('=') } else { is_part };
        entry.depth() == 0 || (is_wanted && !name.starts_with(['_', '.']))
    };
    let place = |entry: &DirEntry| (entry.file_name().len(), entry.file_name().to_owned());
    let entries = WalkDir::new(folder).follow_links(true).sort_by_key(place).into_iter();
    let entries: Vec<DirEntry> = entries.filter_entry(belongs).collect::<Result<_, _>>()?;
    let files = entries.into_iter().filter(|entry| entry.file_type().is_file());
    Ok(files.map(DirEntry::into_path).collect())
}

/// The columns that the folders above a file stand for, each with its value in that file.
pub(super) fn partition(folder: &Path, file: &Path) -> Vec<(String, String)> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let above = file.strip_prefix(folder).ok().and_then(Path::parent).unwrap_or(Path::new(""));
    let pairs = above.iter().filter_map(|name| name.to_str()?.split_once('='));
    let cell = |value| if value == NULL { String::new() } else { decoded(value) };
    pairs.map(|(name, value)| (decoded(name), cell(value))).collect()
}
