//! Finds a data set's files by their names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::{Cause, Error};

/// The training images, training labels, test images and test labels, where they were found.
pub(crate) type Files = [Option<PathBuf>; 4];

/// Finds the one set in `path`: a folder, or a folder joined with the prefix of a set's names.
pub(crate) fn find(path: &Path) -> Result<Files, Error> {
    let mut sets = if path.is_dir() { sets_in(path, 3) } else { sets_with_prefix(path) };
    if sets.len() > 1 {
        let choices = sets.keys().map(|(folder, prefix)| folder.join(prefix).display().to_string());
        return Err(Cause::SeveralSets(choices.collect()).at(path));
    }
    sets.pop_first().map(|(_, files)| files).ok_or_else(|| {
        std::fs::read_dir(path).map_or_else(Cause::Io, |_| Cause::NothingFound).at(path)
    })
}

/// Sets by folder and prefix.
type Sets = BTreeMap<(PathBuf, String), Files>;

fn sets_with_prefix(path: &Path) -> Sets {
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty());
    let wanted = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut sets = sets_in(folder.unwrap_or(Path::new(".")), 1);
    sets.retain(|(_, prefix), _| *prefix == wanted);
    sets
}

fn sets_in(root: &Path, depth: usize) -> Sets {
    let mut sets = Sets::new();
    let entries =
        WalkDir::new(root).min_depth(1).max_depth(depth).follow_links(true).sort_by_file_name();
    let visible = entries
        .into_iter()
        .filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    for entry in visible.flatten().filter(|entry| entry.file_type().is_file()) {
        let Some((prefix, role)) = understand(entry.path()) else { continue };
        // Some unpackers put each file in a folder of its own name.
        let folder = entry
            .path()
            .ancestors()
            .skip(1)
            .find(|folder| *folder == root || understand(folder).is_none());
        let files = sets.entry((folder.unwrap_or(root).to_owned(), prefix.clone())).or_default();
        // Downloaders leave the archive beside the unpacked file; either will do.
        files[role].get_or_insert_with(|| entry.into_path());
    }
    // A set without a prefix could not be chosen by its folder alone if it had neighbours.
    let crowded = sets.len() > 1;
    sets.into_iter()
        .map(|((folder, prefix), files)| {
            let needs_name = prefix.is_empty() && (crowded || depth == 1);
            ((folder, if needs_name { "train".to_owned() } else { prefix }), files)
        })
        .collect()
}

/// The prefix of a name such as `emnist-letters-test-labels-idx1-ubyte.gz`, and its place in [`Files`].
pub(crate) fn understand(path: &Path) -> Option<(String, usize)> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    let is_idx =
        name.rsplit_once('.').map_or(name.contains("idx"), |(_, ending)| ending.starts_with("idx"));
    let words: Vec<&str> = name.split(['-', '_', '.']).collect();
    let kind =
        words.iter().rposition(|word| matches!(*word, "images" | "labels")).filter(|_| is_idx)?;
    let (prefix, is_test) = match &words[..kind] {
        [prefix @ .., "test" | "t10k"] => (prefix, true),
        [prefix @ .., "train" | "training"] | prefix => (prefix, false),
    };
    Some((prefix.join("-"), 2 * usize::from(is_test) + usize::from(words[kind] == "labels")))
}
