//! Time zones: their short names, and which one a column's offsets follow.

use chrono::{DateTime, Offset, TimeZone};
use chrono_tz::{TZ_VARIANTS, Tz};

/// Minutes ahead of UTC. The American names mean what they do in e-mail (RFC 5322), and BST is British.
pub(crate) fn offset_of(name: &str) -> Option<i16> {
    let hours = match name {
        "HST" => -10,
        "AKST" => -9,
        "PST" | "AKDT" => -8,
        "PDT" | "MST" => -7,
        "MDT" | "CST" => -6,
        "CDT" | "EST" => -5,
        "EDT" => -4,
        "BRT" => -3,
        "UTC" | "GMT" | "WET" => 0,
        "BST" | "CET" | "WEST" => 1,
        "CEST" | "EET" | "SAST" => 2,
        "EEST" => 3,
        "HKT" | "SGT" | "AWST" => 8,
        "JST" | "KST" => 9,
        "AEST" => 10,
        "AEDT" => 11,
        "NZST" => 12,
        "NZDT" => 13,
        _ => return None,
    };
    Some(60 * hours)
}

/// A zone's minutes ahead of UTC at an `instant`, in seconds since 1970.
pub(crate) fn offset_at(zone: Tz, instant: f64) -> i16 {
    let utc = DateTime::from_timestamp(instant.floor() as i64, 0).unwrap_or_default();
    (zone.offset_from_utc_datetime(&utc.naive_utc()).fix().local_minus_utc() / 60) as i16
}

/// A zone that has each of these offsets at its instant.
pub(crate) fn fitting(times: impl Iterator<Item = (f64, i16)> + Clone) -> Option<Tz> {
    let fits =
        |&zone: &Tz| times.clone().all(|(instant, offset)| offset_at(zone, instant) == offset);
    // A few times from all over the column rule out nearly every zone.
    let sample = Vec::from_iter(times.clone().step_by(1 + times.clone().count() / 500));
    let fits_sample =
        |&zone: &Tz| sample.iter().all(|&(instant, offset)| offset_at(zone, instant) == offset);
    TZ_VARIANTS.into_iter().filter(fits_sample).take(10).find(fits)
}
