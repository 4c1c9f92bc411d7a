//! LIBSVM files into a spool, in one pass.

use std::path::PathBuf;

use sgd_table::Libsvm;

use super::spool::{Head, Spool};
use super::{Spooled, Stream, require_taken};
use crate::data::indices::Indices;
use crate::data::source::Source;
use crate::data::sparse::{Labels, NO_LABEL, require_no_columns, task_note};
use crate::data::{Layout, SparseLayout};
use crate::error::{Error, Result};

const ROWS_BETWEEN_REPORTS: usize = 1 << 12;

impl Stream<'_> {
    /// `first` is the first of the `parts`, already open.
    pub(super) fn spool_libsvm(&mut self, first: Source, parts: &[PathBuf]) -> Result<Spooled> {
        require_no_columns(self.path, self.reading)?;
        let mut spool = Spool::new();
        let mut labels = Labels::default();
        let mut first = Some(first);
        for path in parts {
            let source = first.take().map_or_else(|| Source::open(path), Ok)?;
            self.spool_part(source.libsvm(&self.reading.options)?, &mut spool, &mut labels)?;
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
        mut file: Libsvm,
        spool: &mut Spool,
        labels: &mut Labels,
    ) -> Result<()> {
        while let Some(row) = file.next_row()? {
            let Some(label) = row.label else { return Err(file.error(NO_LABEL).into()) };
            labels.add(label);
            let entries = row
                .entries
                .iter()
                .filter(|entry| entry.1 != 0.0)
                .map(|&(index, value)| (index as usize, value));
            let head = Head { label, weight: 1.0, offset: 0.0 };
            match require_taken(self.choices, 0, label).and_then(|()| spool.push(0, head, entries))
            {
                Err(Error::Fit(sgd_core::Error::Row { cause, .. })) => {
                    return Err(file.error(cause).into());
                }
                other => other?,
            }
            if spool.rows.is_multiple_of(ROWS_BETWEEN_REPORTS) {
                self.show(super::Stage::Reading { rows: spool.rows });
            }
        }
        Ok(())
    }
}
