//! A date as features: the time elapsed, and its parts in the calendar.

use chrono::{DateTime, Datelike, NaiveDateTime, Timelike};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use super::date::{DateOrder, Stamp, USUAL_CENTURY};
use super::zone;
use crate::schema::Hint;

pub(crate) const DAY: f64 = 86_400.0;

/// How a column's dates are read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Calendar {
    /// `None` if no date needed one.
    pub order: Option<DateOrder>,
    /// The offsets in training, in minutes, commonest first.
    pub offsets: Vec<i16>,
    /// The earliest instant in training.
    pub origin: f64,
    /// The first of the hundred years that two digits stand for.
    #[serde(default)]
    pub century: Hint<i32>,
    /// A zone whose clock the training times followed.
    #[serde(default)]
    pub zone: Hint<Tz>,
}

/// In seconds since 1970.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub instant: f64,
    /// What a clock on the wall showed, which is what people's habits follow.
    pub local: f64,
}

impl Calendar {
    /// `None` if the stamp is no date in this order, or needs an order and there is none.
    pub(crate) fn moment(&self, stamp: &Stamp) -> Option<Moment> {
        let day = stamp.day_from(self.order, self.century.0.unwrap_or(USUAL_CENTURY))?;
        let written = f64::from(day.to_epoch_days()) * DAY + stamp.seconds;
        let Some(&usual) = self.offsets.first().filter(|_| stamp.has_date) else {
            return Some(Moment { instant: written, local: written });
        };
        let Some(offset) = stamp.offset else {
            let offset = self.clock_at(written - 60.0 * f64::from(usual), usual);
            return Some(Moment { instant: written - 60.0 * f64::from(offset), local: written });
        };
        let instant = written - 60.0 * f64::from(offset);
        // UTC is how any zone's times may be stored, and an hour off another offset is its summer time.
        let is_local = match self.zone.0 {
            Some(_) => offset != 0 && self.offsets.contains(&offset),
            None if offset != 0 && usual != 0 && offset.abs_diff(usual) == 60 => true,
            None => self.offsets.contains(&offset),
        };
        let clock = if is_local { offset } else { self.clock_at(instant, usual) };
        Some(Moment { instant, local: instant + 60.0 * f64::from(clock) })
    }

    /// The offset of training's clock.
    fn clock_at(&self, instant: f64, usual: i16) -> i16 {
        self.zone.0.map_or(usual, |zone| zone::offset_at(zone, instant))
    }
}

impl Moment {
    pub(crate) fn on_the_wall(self) -> NaiveDateTime {
        DateTime::from_timestamp(self.local.floor() as i64, 0).unwrap_or_default().naive_utc()
    }

    pub(crate) fn begins_or_ends_a_month(self) -> bool {
        let date = self.on_the_wall();
        date.day() == 1 || date.day() == u32::from(date.num_days_in_month())
    }
}

/// A feature that a date gives.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Part {
    ElapsedDays,
    /// Of a time without a date.
    ElapsedHours,
    Month,
    Day,
    Weekday,
    Hour,
    Minute,
}

impl Part {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::ElapsedDays => "elapsed_days",
            Self::ElapsedHours => "elapsed_hours",
            Self::Month => "month",
            Self::Day => "day",
            Self::Weekday => "weekday",
            Self::Hour => "hour",
            Self::Minute => "minute",
        }
    }

    /// A number; for a part with [`Part::levels`], an index into them.
    pub(crate) fn of(self, moment: Moment, calendar: &Calendar) -> f64 {
        match self {
            Self::ElapsedDays => (moment.instant - calendar.origin) / DAY,
            Self::ElapsedHours => moment.local / 3600.0,
            Self::Month => moment.on_the_wall().month0().into(),
            Self::Day => moment.on_the_wall().day().into(),
            Self::Weekday => moment.on_the_wall().weekday().num_days_from_monday().into(),
            Self::Hour => moment.on_the_wall().hour().into(),
            Self::Minute => moment.on_the_wall().minute().into(),
        }
    }

    /// The names of its values, if each may have an effect of its own.
    pub(crate) fn levels(self) -> Option<Vec<String>> {
        let names = |names: &str| names.split(' ').map(String::from).collect();
        match self {
            Self::Month => Some(names("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec")),
            Self::Weekday => Some(names("Mon Tue Wed Thu Fri Sat Sun")),
            Self::Hour => Some((0..24).map(|hour| format!("{hour:02}")).collect()),
            Self::ElapsedDays | Self::ElapsedHours | Self::Day | Self::Minute => None,
        }
    }

    /// The days after which it repeats.
    pub(crate) fn period(self) -> Option<f64> {
        match self {
            Self::ElapsedDays | Self::ElapsedHours => None,
            Self::Month => Some(365.0),
            Self::Day => Some(31.0),
            Self::Weekday => Some(7.0),
            Self::Hour => Some(1.0),
            Self::Minute => Some(1.0 / 24.0),
        }
    }
}
