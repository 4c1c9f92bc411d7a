//! LIBSVM files into a spool, in one pass.

use std::path::{Path, PathBuf};

use super::spool::{Head, Spool};
use super::{Spooled, Stream, require_taken};
use crate::data::indices::Indices;
use crate::data::source::Source;
use crate::data::sparse::{Labels, require_no_columns, task_note};
use crate::data::{Layout, SparseLayout, SparseRows};
use crate::error::Result;

const VALUES_AT_ONCE: usize = 1 << 13;

impl Stream<'_> {
    /// `first` is the first of the `parts`, already open.
    pub(super) fn spool_libsvm(&mut self, first: Source, parts: &[PathBuf]) -> Result<Spooled> {
        require_no_columns(self.path, self.reading)?;
        let mut spool = Spool::new();
        let mut labels = Labels::default();
        let mut first = Some(first);
        for path in parts {
            let source = first.take().map_or_else(|| Source::open(path), Ok)?;
            self.spool_part(
                path,
                SparseRows::of(source.libsvm(&self.reading.options)?),
                &mut spool,
                &mut labels,
            )?;
        }
        self.require_rows(&spool)?;
        let classes = labels.classes(self.path, self.reading.roles.task)?;
        let layout = SparseLayout { indices: spool.counts.present(), classes, columns: None };
        let read = format!(
            "Read {} rows with {} features from {}, as LIBSVM.",
            spool.rows,
            layout.indices.len(),
            self.path.display()
        );
        Ok(Spooled {
            spool,
            places: Indices::placed(layout.indices.iter().copied().zip(0..)),
            target: Box::new(layout.target()),
            notes: vec![read, task_note(layout.classes.as_deref())],
            layout: Layout::Sparse(layout),
            encoder: None,
            units: Vec::new(),
            warnings: Vec::new(),
        })
    }

    fn spool_part(
        &mut self,
        path: &Path,
        mut rows: SparseRows,
        spool: &mut Spool,
        labels: &mut Labels,
    ) -> Result<()> {
        loop {
            let batch = rows.next_labelled(path, VALUES_AT_ONCE)?;
            if batch.labels.is_empty() {
                return Ok(());
            }
            for (row, &label) in batch.labels.iter().enumerate() {
                labels.add(label);
                let pushed = require_taken(self.choices, row, label).and_then(|()| {
                    spool.push(
                        row,
                        Head { label, weight: 1.0, offset: 0.0 },
                        batch.x.row(row).iter(),
                    )
                });
                pushed.map_err(|error| error.located(path, &batch.origins))?;
            }
            self.show(super::Stage::Reading { rows: spool.rows });
        }
    }
}
