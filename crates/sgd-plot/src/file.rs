use std::io;
use std::path::{Path, PathBuf};

/// Why a figure or sheet could not be made, read or saved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Writing failed, and any earlier file is whole.
    #[error("cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
    /// The bytes are not a sheet.
    #[error("not a CSV sheet: {0}")]
    Csv(String),
    /// The renderer failed.
    #[error("cannot draw the figure: {0}")]
    Draw(String),
}

/// Writes a file, and any folders it needs, so that a crash leaves either the old file or the new.
pub fn save(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    sgd_support::atomic::write(path, bytes).map_err(|error| Error::Write(path.to_owned(), error))
}
