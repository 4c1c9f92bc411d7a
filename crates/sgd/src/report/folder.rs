//! A report's files in their folder. The page lists them with their digests, so that the next
//! report can tell them from anyone else's.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use sgd_support::atomic;
use sha2::{Digest, Sha256};

use super::page;
use crate::error::Result;

const PAGE: &str = "index.html";
const KIND: &str = "a file as an earlier report left it";
/// No page is so long.
const MOST_PAGE_BYTES: u64 = 64 << 20;

pub(super) fn digest(bytes: &[u8]) -> String {
    crate::model::file::hex(Sha256::new_with_prefix(bytes))
}

pub(super) fn require_page_replaceable(folder: &Path) -> Result<()> {
    let path = folder.join(PAGE);
    let outcome = atomic::require_replaceable(&path, KIND, |file| Ok(own_page(file)?.is_some()));
    outcome.map_err(|error| sgd_plot::Error::Write(path, error).into())
}

/// Writes the `files` and then their `page`, and removes what is left of an earlier report.
/// Unless it is forced, it writes nothing if one of them would replace any other file.
pub(super) fn write(
    folder: &Path,
    files: &[(String, Vec<u8>)],
    page: &str,
    force: bool,
) -> Result<()> {
    let failed = |name: &str, error| sgd_plot::Error::Write(folder.join(name), error);
    let earlier = earlier_files(folder);
    if !force {
        require_page_replaceable(folder)?;
        for (name, _) in files {
            atomic::require_replaceable(&folder.join(name), KIND, |_| Ok(earlier.contains(name)))
                .map_err(|error| failed(name, error))?;
        }
    }
    for (name, bytes) in files {
        sgd_plot::save(&folder.join(name), bytes)?;
    }
    for stale in earlier.iter().filter(|&name| files.iter().all(|(new, _)| new != name)) {
        fs::remove_file(folder.join(stale)).map_err(|error| failed(stale, error))?;
    }
    Ok(sgd_plot::save(&folder.join(PAGE), page.as_bytes())?)
}

fn own_page(file: File) -> io::Result<Option<String>> {
    let mut bytes = Vec::new();
    file.take(MOST_PAGE_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8(bytes).ok().filter(|text| page::is_own(text)))
}

/// The files that the folder's page lists, and that nobody has changed since.
fn earlier_files(folder: &Path) -> Vec<String> {
    let path = folder.join(PAGE);
    let page = path.is_file().then(|| File::open(path).and_then(own_page).ok().flatten());
    let is_unchanged = |(name, listed): &(&str, Option<&str>)| {
        let path = folder.join(name);
        path.is_file()
            && fs::read(path)
                .is_ok_and(|bytes| listed.is_none_or(|listed| listed == digest(&bytes)))
    };
    let page = page.flatten().unwrap_or_default();
    let mut names =
        Vec::from_iter(page::links(&page).filter(is_unchanged).map(|(name, _)| name.to_owned()));
    names.sort_unstable();
    names.dedup();
    names
}
