use std::path::{Path, PathBuf};

use sgd_table::Origins;

/// The result of reading, training, scoring or saving.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why reading, training, scoring or saving failed. A remedy in backticks is an option.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A table could not be read.
    #[error(transparent)]
    Table(#[from] sgd_table::Error),
    /// Images could not be read.
    #[error(transparent)]
    Images(#[from] mnist_io::Error),
    /// Fitting or predicting failed.
    #[error(transparent)]
    Fit(#[from] sgd_core::Error),
    /// A report could not be drawn or written.
    #[cfg(feature = "reports")]
    #[error(transparent)]
    Output(#[from] sgd_plot::Error),
    /// This file is no whole model, or does not suit the job.
    #[error("{}: {}", .0.display(), .1)]
    File(PathBuf, String),
    /// Settings do not go together, or do not suit the data.
    #[error("{0}")]
    Usage(String),
    /// The model cannot do what was asked.
    #[error("{0}")]
    Unsupported(String),
}

impl Error {
    /// Where the error is about one of some rows with these `origins`, it gets that row's line in the file.
    #[must_use]
    pub fn located(self, path: &Path, origins: &Origins) -> Self {
        let Self::Fit(sgd_core::Error::Row { row, cause }) = self else { return self };
        origins.error(&path.display().to_string(), row, cause).into()
    }

    pub(crate) fn file(path: &Path, cause: impl ToString) -> Self {
        Self::File(path.to_owned(), cause.to_string())
    }
}
