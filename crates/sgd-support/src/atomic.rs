//! Files that are written whole or not at all, and only in place of their own kind.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use atomic_write_file::AtomicWriteFile as File;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// The file that writing to `path` changes: any symbolic link stays, and its target is replaced.
pub fn target(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(link) = path.read_link() else { return Ok(path) };
        path = path.parent().unwrap_or(&path).join(link);
    }
    Err(io::Error::other("it is a loop of symbolic links"))
}

/// Fails if writing to `path` would destroy a file of another `kind`, such as "a model".
///
/// `is_of_kind` judges the file that is there by its contents. An empty one holds nothing to lose.
pub fn require_replaceable(
    path: &Path,
    kind: &str,
    is_of_kind: impl FnOnce(std::fs::File) -> io::Result<bool>,
) -> io::Result<()> {
    let has_contents = path.metadata().is_ok_and(|about| about.is_file() && about.len() > 0);
    if !has_contents || is_of_kind(std::fs::File::open(path)?)? {
        return Ok(());
    }
    Err(io::Error::new(
        io::ErrorKind::AlreadyExists,
        format!(
            "it exists, and is not {kind}; give another name, or replace it with `force = true`"
        ),
    ))
}

/// A file that takes the place and the permissions of any earlier one when it is committed.
pub fn open(path: &Path) -> io::Result<File> {
    File::open(target(path)?)
}

/// Writes a file, and any folders it needs, so that a crash leaves either the old file or the new.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let mut file = open(path)?;
    file.write_all(bytes)?;
    file.commit()
}
