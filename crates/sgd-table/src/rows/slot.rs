//! How one column's cells become a model's values.

use super::levels::{Levels, Sightings};
use super::numbers::Numbers;
use crate::block::Block;
use crate::error::quoted;
use crate::typing::dates::{shown_order, unknown_zone, unreadable};
use crate::values::calendar::{Calendar, Part};
use crate::values::date::{Stamp, has_digits};
use crate::values::notation::{Notation, Value};
use crate::{DateOrder, Field, Schema};

pub(super) struct Slot {
    pub column: usize,
    /// The index of its first feature, or one past the last for the target.
    pub place: usize,
    conversion: Conversion,
}

enum Conversion {
    Numbers(Numbers),
    Categories(Levels),
    Dates(Dates),
    Text,
}

/// What the rows hold beyond their schema.
#[derive(Default)]
pub(super) struct Novelties {
    /// Those of the present batch.
    pub texts: Vec<String>,
    /// The categories that may still be learnt, if any are.
    pub room: Option<usize>,
}

struct Dates {
    calendar: Calendar,
    parts: Vec<(Part, Option<PartLevels>)>,
    strays: Sightings,
}

/// The names of all a part's values, and those that training saw.
type PartLevels = (Vec<String>, Levels);

impl Slot {
    /// A slot for each of the `columns` in which a schema's fields were found.
    pub(super) fn all(schema: &Schema, columns: &[usize]) -> Vec<Self> {
        let mut slots: Vec<Self> = Vec::new();
        for (place, (field, &column)) in schema.fields().zip(columns).enumerate() {
            let is_target = place == schema.features.len();
            let levels =
                field.levels.as_ref().map(|levels| Levels::new(levels, schema.decimal, is_target));
            let conversion = Conversion::of(field, levels);
            match (slots.last_mut(), conversion) {
                (
                    Some(Self { column: last, place: first, conversion: Conversion::Dates(dates) }),
                    Conversion::Dates(more),
                ) if *last == column && *first + dates.parts.len() == place => {
                    dates.parts.extend(more.parts);
                }
                (_, conversion) => slots.push(Self { column, place, conversion }),
            }
        }
        slots
    }

    /// Dates are read in the order that is `given`; or else as in training; or else, if training
    /// needed no order, in that which the file's first `blocks` show.
    pub(super) fn settle_order(&mut self, blocks: &[Block], given: Option<DateOrder>) {
        let Conversion::Dates(dates) = &mut self.conversion else { return };
        dates.calendar.order = given.or(dates.calendar.order).or_else(|| {
            let cells = blocks
                .iter()
                .flat_map(|block| (0..block.rows()).map(|row| block.cell(row, self.column)));
            let stamps = Vec::from_iter(cells.filter_map(|cell| Stamp::parse(&cell.spelling())));
            shown_order(stamps.iter()).ok().flatten()
        });
    }

    /// Sets its places among a row's `values`. It fails with what is wrong with the cell.
    #[inline]
    pub(super) fn convert(
        &mut self,
        block: &Block,
        row: usize,
        notation: &Notation,
        values: &mut [f64],
        novelties: &mut Novelties,
    ) -> Result<(), String> {
        let number = block.number(row, self.column);
        if notation.is_plain(number)
            && self.numbers().is_some_and(|numbers| numbers.takes_bare(number))
        {
            values[self.place] = number;
            return Ok(());
        }
        let cell = block.cell(row, self.column);
        let text = cell.spelling();
        let value = notation.value(cell, &text);
        let present = Some(&*text).filter(|_| !matches!(value, Value::Missing | Value::Mark));
        values[self.place] = match &mut self.conversion {
            Conversion::Dates(dates) => return dates.convert(present, &mut values[self.place..]),
            Conversion::Numbers(numbers) => numbers.convert(&text, value, notation)?,
            Conversion::Categories(levels) => present.map_or(f64::NAN, |text| {
                levels.code(text, notation.decimal, novelties.room.as_mut())
            }),
            Conversion::Text => {
                novelties.texts.push(present.unwrap_or_default().into());
                (novelties.texts.len() - 1) as f64
            }
        };
        Ok(())
    }

    pub(super) fn into_new_levels(self) -> Vec<String> {
        if let Conversion::Categories(levels) = self.conversion {
            levels.into_new()
        } else {
            Vec::new()
        }
    }

    pub(super) fn numbers(&self) -> Option<&Numbers> {
        if let Conversion::Numbers(numbers) = &self.conversion { Some(numbers) } else { None }
    }

    pub(super) fn notes(&self, schema: &Schema) -> Vec<String> {
        let levels = match &self.conversion {
            Conversion::Numbers(_) | Conversion::Text => Vec::new(),
            Conversion::Categories(levels) => vec![Some(levels)],
            Conversion::Dates(dates) => {
                dates.parts.iter().map(|(_, levels)| Some(&levels.as_ref()?.1)).collect()
            }
        };
        let fields = schema.fields().skip(self.place);
        fields
            .zip(levels)
            .filter_map(|(field, levels)| Some(levels?.notes(&field.name)))
            .flatten()
            .collect()
    }

    pub(super) fn warning(&self, schema: &Schema) -> Option<String> {
        let Conversion::Dates(dates) = &self.conversion else { return None };
        dates
            .strays
            .told(schema.fields().nth(self.place)?.column(), "are no dates, and count as missing")
    }
}

impl Conversion {
    fn of(field: &Field, levels: Option<Levels>) -> Self {
        match (&field.date, levels) {
            (Some(date), levels) => Self::Dates(Dates {
                calendar: date.calendar.clone(),
                parts: vec![(date.part, date.part.levels().zip(levels))],
                strays: Sightings::default(),
            }),
            (None, Some(levels)) => Self::Categories(levels),
            (None, None) if field.is_text() => Self::Text,
            (None, None) => Self::Numbers(Numbers::new(field)),
        }
    }
}

impl Dates {
    fn convert(&mut self, text: Option<&str>, values: &mut [f64]) -> Result<(), String> {
        values[..self.parts.len()].fill(f64::NAN);
        let Some(text) = text else { return Ok(()) };
        let wants_date = self.parts[0].0 != Part::ElapsedHours;
        let stamp = Stamp::parse(text).or_else(|| Stamp::of_number(text.parse().ok()?));
        let stamp = match stamp.filter(|stamp| stamp.has_date == wants_date) {
            Some(stamp) if !stamp.is_placeholder() => stamp,
            None if has_digits(text) => return Err(unreadable(text)),
            _ => {
                self.strays.add(text);
                return Ok(());
            }
        };
        if let Some(name) = stamp.unknown_zone.filter(|_| !self.calendar.offsets.is_empty()) {
            return Err(unknown_zone(name));
        }
        let moment = self.calendar.moment(&stamp).ok_or_else(|| {
            let doubt = match self.calendar.order {
                Some(order) => format!("is no date with the {}, as the others are read", order.in_words()),
                None => "could have the day or the month first".into(),
            };
            format!("{} {doubt}; say how this file writes dates with `date_order = dmy` or `date_order = mdy`", quoted(text))
        })?;
        for ((part, levels), value) in self.parts.iter_mut().zip(values) {
            *value = part.of(moment, &self.calendar);
            if let Some((names, seen)) = levels {
                *value = seen.code(&names[*value as usize], crate::Decimal::Point, None);
            }
        }
        Ok(())
    }
}
