//! Reading a file by a schema, a batch at a time.

use std::collections::HashMap;

use ndarray::{Array1, Array2};

use crate::error::{listed, quoted};
use crate::number::Notation;
use crate::{Decimal, Error, Field, Reader, Schema, spelling};

/// Some rows, as in [`Table`](crate::Table).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Batch {
    /// The features. A category not seen in training is missing.
    pub x: Array2<f64>,
    /// The targets, if they were asked for. A label not seen in training is one past the last class.
    pub y: Array1<f64>,
}

/// A file's rows with a schema's columns, which are matched by name.
///
/// A text that no level spells exactly may match one that differs only in letter case, a final
/// full stop, spacing, Unicode form, or how a number is written.
pub struct Rows<'a> {
    reader: Reader<'a>,
    /// For each column of the file.
    slots: Vec<Option<Slot>>,
    features: usize,
    target: Option<usize>,
    untargeted: usize,
}

struct Slot {
    /// The feature's index, or one past the last for the target.
    place: usize,
    levels: Option<Levels>,
}

struct Levels {
    exact: HashMap<String, usize>,
    /// `None` where two levels are alike.
    loose: HashMap<String, Option<usize>>,
    /// How many cells matched loosely and how many not at all, each with the first of them.
    strangers: [(usize, String); 2],
}

fn loosely(text: &str, decimal: Decimal) -> String {
    let number = Notation { decimal, grouped: false, missing: Vec::new() }.parse(text);
    number.map_or_else(|| spelling::folded(text), |number| (number + 0.0).to_string())
}

impl Levels {
    fn new(levels: &[String], decimal: Decimal) -> Self {
        let mut loose = HashMap::new();
        for (code, level) in levels.iter().enumerate() {
            loose
                .entry(loosely(level, decimal))
                .and_modify(|earlier| *earlier = None)
                .or_insert(Some(code));
        }
        Self {
            exact: levels.iter().cloned().zip(0..).collect(),
            loose,
            strangers: Default::default(),
        }
    }

    fn code(&mut self, cell: &str, decimal: Decimal) -> Option<usize> {
        self.exact.get(cell).copied().or_else(|| {
            let code = self.loose.get(&loosely(cell, decimal)).copied().flatten();
            let (count, first) = &mut self.strangers[usize::from(code.is_none())];
            if *count == 0 {
                *first = quoted(cell);
            }
            *count += 1;
            code
        })
    }
}

impl<'a> Rows<'a> {
    /// Fails if a feature is absent, or the target when it is `with_target`.
    pub fn new(reader: Reader<'a>, schema: &Schema, with_target: bool) -> Result<Self, Error> {
        let mut slots: Vec<Option<Slot>> = reader.names.iter().map(|_| None).collect();
        let (mut absent, mut target) = (Vec::new(), None);
        for (place, field) in
            schema.features.iter().chain(schema.target.iter().filter(|_| with_target)).enumerate()
        {
            match locate(&reader, schema, field)?.filter(|&index| index < slots.len()) {
                Some(index) => {
                    slots[index] = Some(Slot {
                        place,
                        levels: field
                            .levels
                            .as_ref()
                            .map(|levels| Levels::new(levels, schema.decimal)),
                    });
                    target = (place == schema.features.len()).then_some(index);
                }
                None => absent.push(field.name.clone()),
            }
        }
        if !absent.is_empty() {
            return Err(reader.error(format!(
                "it lacks {}, which the model needs; its columns are {}",
                listed(&absent),
                listed(&reader.names)
            )));
        }
        Ok(Self { reader, slots, features: schema.features.len(), target, untargeted: 0 })
    }

    /// Up to `most` more rows; none at the end. With a target, rows without one are left out.
    pub fn next_batch(&mut self, most: usize) -> Result<Batch, Error> {
        let (mut x, mut y, mut row, mut rows) =
            (Vec::new(), Vec::new(), vec![f64::NAN; self.features + 1], 0);
        while rows < most && self.reader.advance()? {
            if self.target.is_some_and(|target| self.reader.is_missing(target)) {
                self.reader.visit(|_, _, _| Ok(()))?;
                self.untargeted += 1;
                continue;
            }
            self.reader.visit(|index, cell, notation| {
                let Some(Slot { place, levels }) = &mut self.slots[index] else { return Ok(()) };
                row[*place] = match levels {
                    _ if notation.is_missing(cell) => f64::NAN,
                    None => notation.parse(cell).ok_or_else(|| notation.complaint(cell))?,
                    Some(levels) => levels
                        .code(cell, notation.decimal)
                        .or((*place == self.features).then_some(levels.exact.len()))
                        .map_or(f64::NAN, |code| code as f64),
                };
                Ok(())
            })?;
            x.extend(&row[..self.features]);
            y.extend(self.target.map(|_| row[self.features]));
            rows += 1;
            if most > crate::limits::ROWS {
                self.reader.require_within_limits(rows, self.features)?;
            }
        }
        Ok(Batch {
            x: Array2::from_shape_vec((rows, self.features), x)
                .expect("a cell for each row and feature"),
            y: y.into(),
        })
    }

    /// What was unexpected in the rows so far, in sentences.
    pub fn notes(&self) -> Vec<String> {
        let (file, mut notes) = (&self.reader.file, Vec::new());
        for (name, slot) in self.reader.names.iter().zip(&self.slots) {
            let Some(Slot { place, levels: Some(levels) }) = slot else { continue };
            let unseen = if *place == self.features {
                "were not seen in training, and count as wrong predictions"
            } else {
                "were not seen in training, and count as missing"
            };
            for ((count, first), fate) in levels
                .strangers
                .iter()
                .zip(["were matched to a spelling seen in training", unseen])
                .filter(|((count, _), _)| *count > 0)
            {
                notes.push(format!(
                    "In {file}, {count} cell(s) of {}, such as {first}, {fate}.",
                    quoted(name)
                ));
            }
        }
        notes.extend((self.untargeted > 0).then(|| {
            format!("In {file}, {} row(s) with no target were left out.", self.untargeted)
        }));
        notes
    }
}

fn locate(reader: &Reader, schema: &Schema, field: &Field) -> Result<Option<usize>, Error> {
    let Some(width) = schema.headerless_width else {
        return match reader.named(&field.name)[..] {
            [_, second, ..] => Err(reader
                .error("another column has this name too; rename one")
                .in_column(second, &field.name)),
            ref found => Ok(found.first().copied()),
        };
    };
    match (reader.names.len(), schema.target.as_ref().map(|target| target.position)) {
        (found, _) if found == width => Ok(Some(field.position)),
        (found, Some(target)) if found + 1 == width => Ok((field.position != target)
            .then(|| field.position - usize::from(field.position > target))),
        (found, _) => Err(reader.error(format!(
            "it has {found} columns, but the model learnt from {width} without names; give those \
             in order, with or without the target"
        ))),
    }
}
