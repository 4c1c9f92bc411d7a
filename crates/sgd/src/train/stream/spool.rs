//! Encoded rows in a temporary file, from which they come back in a random order.
//!
//! The file is cut into pages. A window takes pages from all along it, and its rows are shuffled in
//! memory, so even a file that is sorted by its labels comes back well mixed.

use std::io::{Read, Seek, SeekFrom, Write};

use sgd_core::Seed;
use sgd_learn::Sparse;
use tempfile::SpooledTempFile;

use crate::data::indices::Indices;
use crate::error::{Error, Result};

const PAGE_WORDS: usize = 16 << 10;
const WINDOW_PAGES: usize = 256;
/// A smaller spool never reaches the disk.
const HELD_BYTES: usize = 32 << 20;
/// Before its entries, a row has their number, its label in two words, its weight and its offset.
const HEAD: usize = 5;

pub(super) struct Spool {
    file: SpooledTempFile,
    page: Vec<u32>,
    /// Where each page starts in the file, in words, and where the last ends.
    starts: Vec<u64>,
    pub rows: usize,
    /// The rows that have each index.
    pub counts: Indices,
}

/// What a row has beside its features.
#[derive(Clone, Copy)]
pub(super) struct Head {
    pub label: f64,
    pub weight: f64,
    pub offset: f64,
}

pub(super) struct Batch {
    pub x: Sparse,
    pub heads: Vec<Head>,
}

fn failed(error: std::io::Error) -> Error {
    let cause = format!(
        "cannot keep the stream's rows here: {error}; make room, or name another folder in the variable TMPDIR"
    );
    Error::file(&std::env::temp_dir(), cause)
}

impl Spool {
    pub(super) fn new() -> Self {
        let file = SpooledTempFile::new(HELD_BYTES);
        Self { file, page: Vec::new(), starts: vec![0], rows: 0, counts: Indices::default() }
    }

    /// Values are kept in single precision. It fails with the `row` if one is too large for that.
    pub(super) fn push(
        &mut self,
        row: usize,
        head: Head,
        entries: impl Iterator<Item = (usize, f64)>,
    ) -> Result<()> {
        let start = self.page.len();
        let label = head.label.to_bits();
        self.page.extend([
            0,
            label as u32,
            (label >> 32) as u32,
            (head.weight as f32).to_bits(),
            (head.offset as f32).to_bits(),
        ]);
        for (index, value) in entries {
            if !(value as f32).is_finite() {
                return Err(sgd_core::Error::Row {
                    row,
                    cause: format!("{value:e} is too large for a stream; rescale its column"),
                }
                .into());
            }
            self.counts.count(index as u32);
            self.page.extend([index as u32, (value as f32).to_bits()]);
        }
        self.page[start] = ((self.page.len() - start - HEAD) / 2) as u32;
        self.rows += 1;
        if self.page.len() >= PAGE_WORDS { self.end_page() } else { Ok(()) }
    }

    pub(super) fn end_page(&mut self) -> Result<()> {
        self.file.write_all(bytemuck::cast_slice(&self.page)).map_err(failed)?;
        self.starts.push(self.starts[self.starts.len() - 1] + self.page.len() as u64);
        self.page.clear();
        Ok(())
    }

    /// Shows `each` all the rows, up to `most` at a time, with every index at its place among `width` columns.
    pub(super) fn shuffled(
        &mut self,
        seed: Seed,
        (places, width): (&Indices, usize),
        most: usize,
        mut each: impl FnMut(&Batch) -> Result<()>,
    ) -> Result<()> {
        let windows = (self.starts.len() - 1).div_ceil(WINDOW_PAGES);
        let mut words = Vec::new();
        let mut batch = Batch { x: Sparse::new(width), heads: Vec::new() };
        for window in seed.permutation(windows) {
            self.read(window, windows, &mut words).map_err(failed)?;
            let next = |&start: &usize| Some(start + HEAD + 2 * *words.get(start)? as usize);
            let starts = Vec::from_iter(
                std::iter::successors(Some(0), next).take_while(|&start| start < words.len()),
            );
            let order = Vec::from_iter(
                seed.nth(window as u64)
                    .permutation(starts.len())
                    .into_iter()
                    .map(|row| starts[row]),
            );
            for rows in order.chunks(most) {
                decode(&words, rows, places, &mut batch);
                each(&batch)?;
            }
        }
        Ok(())
    }

    fn read(&mut self, window: usize, windows: usize, words: &mut Vec<u32>) -> std::io::Result<()> {
        words.clear();
        for page in self.starts.windows(2).skip(window).step_by(windows) {
            let start = words.len();
            words.resize(start + (page[1] - page[0]) as usize, 0);
            self.file.seek(SeekFrom::Start(4 * page[0]))?;
            self.file.read_exact(bytemuck::cast_slice_mut(&mut words[start..]))?;
        }
        Ok(())
    }
}

fn decode(words: &[u32], starts: &[usize], places: &Indices, batch: &mut Batch) {
    let single = |word: u32| f64::from(f32::from_bits(word));
    batch.x.clear();
    batch.heads.clear();
    for (row, &start) in starts.iter().enumerate() {
        // Shuffled rows always miss the cache.
        if let Some(&later) = starts.get(row + 8) {
            [0, 16, 32]
                .into_iter()
                .for_each(|word| prefetch_index::prefetch_index(words, later + word));
        }
        let (head, entries) = words[start..].split_at(HEAD);
        let label = f64::from_bits(u64::from(head[1]) | u64::from(head[2]) << 32);
        batch.heads.push(Head { label, weight: single(head[3]), offset: single(head[4]) });
        let entries = entries[..2 * head[0] as usize].chunks_exact(2);
        batch.x.push_row(
            entries.filter_map(|entry| Some((places.place(entry[0])? as usize, single(entry[1])))),
        );
    }
}
