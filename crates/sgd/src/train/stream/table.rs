//! A table into a spool, in two passes. The first takes a sample, which shows what the columns hold
//! and which words they have. The second encodes every row, and learns any further categories.

use std::io::{Seek, SeekFrom};
use std::path::{Path, PathBuf};

use sgd_learn::{Examples, Features};
use sgd_table::{Batch, Reader, Rows, Schema, kept_categories};

use super::spool::{Head, Spool};
use super::{Spooled, Stage, Stream, require_taken};
use crate::data::indices::Indices;
use crate::data::source::Source;
use crate::data::{Data, Layout};
use crate::encoder::{Encoder, Terms};
use crate::error::{Error, Result};

const CELLS_AT_ONCE: usize = 1 << 15;
/// In all the columns together, beyond those of the sample.
const MOST_NEW_LEVELS: usize = 1_000_000;

/// The files of a table, which can be read twice. A pipe is first copied.
enum Files<'a> {
    Named(&'a [PathBuf]),
    Copied(String, std::fs::File),
}

impl Files<'_> {
    fn count(&self) -> usize {
        if let Self::Named(paths) = self { paths.len() } else { 1 }
    }

    fn name(&self, part: usize) -> &Path {
        match self {
            Self::Named(paths) => &paths[part],
            Self::Copied(name, _) => name.as_ref(),
        }
    }

    fn open(
        &self,
        part: usize,
        options: &sgd_table::Options,
        schema: Option<&Schema>,
    ) -> Result<Reader<'static>, sgd_table::Error> {
        match self {
            Self::Named(paths) => Reader::open(&paths[part], options, schema),
            Self::Copied(name, file) => {
                let rewound = file
                    .try_clone()
                    .and_then(|mut file| file.seek(SeekFrom::Start(0)).map(|_| file));
                Reader::new(name, rewound.expect("an open file can be read again"), options)
            }
        }
    }
}

/// How a row's cells get indices in the spool, while the number of levels is still unknown: first the
/// numbers and the texts' terms, and then the categories' levels in turn, with 0 for missing.
struct Coding {
    fixed: Encoder,
    categories: Vec<usize>,
}

impl Coding {
    fn index(&self, category: usize, level: Option<usize>) -> usize {
        self.fixed.width() + level.map_or(0, |level| level + 1) * self.categories.len() + category
    }
}

impl Stream<'_> {
    /// `pipe` is the first part, if that cannot be opened again.
    pub(super) fn spool_table(
        &mut self,
        pipe: Option<Source>,
        parts: &[PathBuf],
    ) -> Result<Spooled> {
        let files = pipe.map(copied).transpose()?.unwrap_or(Files::Named(parts));
        let sample = self.sample(&files)?;
        let Layout::Table(mut schema) = sample.layout().clone() else {
            unreachable!("it was read as a table")
        };
        let offsets = sample.layout().offsets(sample.features());
        let examples: Examples = sample.part(offsets.as_deref())?;
        let (encoder, units) =
            Encoder::for_online(sample.layout(), &examples, &self.choices.online(None)?);
        let encoder = encoder.expect("a table is encoded");
        let (categories, texts) =
            encoder.wide.iter().cloned().partition::<Vec<_>, _>(|wide| wide.vocabulary().is_none());
        let categories = categories.iter().map(|wide| wide.feature).collect();
        let coding =
            Coding { fixed: Encoder { wide: texts, ..encoder.in_units(&units) }, categories };
        let mut spooled = Spooled {
            spool: Spool::new(),
            places: Indices::default(),
            target: Box::new(|label| label),
            layout: sample.layout().clone(),
            encoder: Some(encoder),
            units,
            notes: sample.notes().iter().skip(1).cloned().collect(),
            warnings: sample.warnings().to_vec(),
        };
        drop(sample);
        let sampled_levels = level_count(&schema);
        for part in 0..files.count() {
            let room = (MOST_NEW_LEVELS + sampled_levels).saturating_sub(level_count(&schema));
            schema = self.spool_rows(&files, part, schema, room, &coding, &mut spooled)?;
        }
        self.require_rows(&spooled.spool)?;
        spooled
            .notes
            .insert(0, format!("Read {} rows from {}.", spooled.spool.rows, self.path.display()));
        spooled.settle(schema, &coding);
        Ok(spooled)
    }

    fn sample(&mut self, files: &Files) -> Result<Data> {
        let options = self.reading.seeking_columns()?;
        let others = (1..files.count()).map(|part| files.open(part, &options, None));
        let (reader, is_whole) = files
            .open(0, &options, None)?
            .sampled(others, |rows| self.show(Stage::Sampling { rows: rows as usize }))?;
        let mut reading = self.reading.clone();
        reading.roles.is_sample = !is_whole;
        let sample = Data::of_sample(self.path, reader, &reading)?;
        if sample.targets().rows() == 0 {
            return Err(Error::Usage("name the column to predict with `target`".into()));
        }
        Ok(sample)
    }

    /// Returns the schema with the levels that this part added.
    fn spool_rows(
        &mut self,
        files: &Files,
        part: usize,
        mut schema: Schema,
        room: usize,
        coding: &Coding,
        spooled: &mut Spooled,
    ) -> Result<Schema> {
        let reader = files.open(part, &self.reading.seeking_columns()?, Some(&schema))?;
        // The weights are read as a first feature.
        let first = usize::from(schema.weights.is_some());
        schema.features.splice(..0, schema.weights.clone());
        let mut rows = Rows::new(reader, &schema, true)?.learning_levels(room);
        let at_once = CELLS_AT_ONCE.div_ceil(schema.features.len().max(8));
        loop {
            let batch = rows.next_batch(at_once)?;
            if batch.y.is_empty() {
                break;
            }
            self.spool_batch(&batch, first, coding, spooled)
                .map_err(|error| error.located(files.name(part), &batch.origins))?;
            self.show(Stage::Reading { rows: spooled.spool.rows });
        }
        spooled.notes.extend(rows.notes());
        let mut schema = rows.into_schema();
        schema.features.drain(..first);
        Ok(schema)
    }

    fn spool_batch(
        &self,
        batch: &Batch,
        first: usize,
        coding: &Coding,
        spooled: &mut Spooled,
    ) -> Result<()> {
        let x = Features::of_table(batch.x.slice(ndarray::s![.., first..]), &batch.texts);
        let offsets = spooled.layout.offsets(x);
        sgd_learn::Loss::require_offsets(offsets.as_deref().unwrap_or_default())?;
        let fixed = coding.fixed.sparse(x);
        let levels_from = coding.index(0, None);
        for (row, &label) in batch.y.iter().enumerate() {
            let weight = if first > 0 { batch.x[[row, 0]] } else { 1.0 };
            let refusal =
                |cause: &str| Err(sgd_core::Error::Row { row, cause: cause.into() }.into());
            match weight {
                0.0 => continue,
                _ if !(1e-20..=1e20).contains(&weight) => {
                    return refusal("the weight must be 0, or from 1e-20 to 1e20");
                }
                _ if label.is_nan() => {
                    return refusal("the target has too many classes; choose another `target`");
                }
                _ => require_taken(self.choices, row, label)?,
            }
            let level = |(category, &feature): (usize, &usize)| {
                let code = x.value(row, feature);
                let level = if code.is_nan() { 0 } else { code as usize + 1 };
                (levels_from + level * coding.categories.len() + category, 1.0)
            };
            let head = Head {
                label,
                weight,
                offset: offsets.as_ref().map_or(0.0, |offsets| offsets[row]),
            };
            spooled.spool.push(
                row,
                head,
                fixed.row(row).iter().chain(coding.categories.iter().enumerate().map(level)),
            )?;
        }
        Ok(())
    }
}

fn copied(source: Source) -> Result<Files<'static>> {
    let name = source.name.clone();
    let copy = tempfile::tempfile()
        .and_then(|mut file| std::io::copy(&mut source.bytes(), &mut file).map(|_| file));
    let unwritten = |error| {
        Error::file(
            &std::env::temp_dir(),
            format!("cannot copy {name} here: {error}; name another folder in the variable TMPDIR"),
        )
    };
    Ok(Files::Copied(name.clone(), copy.map_err(unwritten)?))
}

fn level_count(schema: &Schema) -> usize {
    schema.features.iter().filter_map(|field| field.levels.as_ref()).map(Vec::len).sum()
}

impl Spooled {
    /// Now that every level is known: forgets the rare ones, sorts the classes, and gives each index its column.
    fn settle(&mut self, mut schema: Schema, coding: &Coding) {
        let encoder = self.encoder.as_mut().expect("a table is encoded");
        let numbers = encoder.inputs.len();
        let mut places = Vec::from_iter((0..numbers).map(|index| (index, index)));
        let mut next = numbers;
        for (category, wide) in encoder.wide.iter_mut().take(coding.categories.len()).enumerate() {
            let levels =
                schema.features[wide.feature].levels.as_mut().expect("it holds categories");
            let index = |level| coding.index(category, level);
            let counts = Vec::from_iter(
                (0..levels.len())
                    .map(|level| self.spool.counts.get(index(Some(level)) as u32) as usize),
            );
            let kept = kept_categories(&counts);
            let place = |level: usize| next + kept.binary_search(&level).unwrap_or(kept.len());
            places.extend((0..levels.len()).map(|level| (index(Some(level)), place(level))));
            places.push((index(None), next + kept.len()));
            *levels = kept.iter().map(|&level| std::mem::take(&mut levels[level])).collect();
            wide.terms = Terms::Levels(kept.len());
            next += wide.width();
        }
        places.extend((numbers..coding.fixed.width()).zip(next..));
        self.places =
            Indices::placed(places.into_iter().map(|(index, place)| (index as u32, place)));
        if let Some(classes) = schema.target.as_mut().and_then(|target| target.levels.as_mut()) {
            let ranks = sort_classes(classes);
            self.target = Box::new(move |label| ranks[label as usize] as f64);
        }
        self.layout = Layout::Table(schema);
    }
}

/// Returns each class's new place.
fn sort_classes(classes: &mut [String]) -> Vec<usize> {
    let before = classes.to_vec();
    let are_numbers = classes.iter().all(|class| class.parse::<f64>().is_ok());
    let number = |class: &str| class.parse().ok().filter(|_| are_numbers).unwrap_or(0.0_f64);
    let order = |a: &String, b: &String| number(a).total_cmp(&number(b)).then(a.cmp(b));
    classes.sort_by(order);
    before
        .iter()
        .map(|class| classes.partition_point(|other| order(other, class).is_lt()))
        .collect()
}
