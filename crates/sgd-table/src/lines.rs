use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// The furthest that a line may be counted from the end, since so many must be held back.
const MOST_FROM_END: i64 = 10_000;

/// Some lines of a file, written as `1-3,17`. `-1` is the last that is not blank, `-3--1` the last
/// three, and `none` is no line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lines(Vec<RangeInclusive<i64>>);

impl Lines {
    /// Whether it holds line `number`, which is `from_end` lines before the end if that is known.
    pub(crate) fn contains(&self, number: u64, from_end: Option<u64>) -> bool {
        let holds = |place: i64| self.0.iter().any(|range| range.contains(&place));
        holds(number as i64) || from_end.is_some_and(|back| holds(-(back as i64)))
    }

    /// How many lines at the end it may hold.
    pub(crate) fn reach_from_end(&self) -> usize {
        self.0.iter().map(|range| (-range.start()).max(0) as usize).max().unwrap_or(0)
    }

    /// These lines and some more, which rise.
    pub(crate) fn and(mut self, more: impl IntoIterator<Item = u64>) -> Self {
        for line in more.into_iter().map(|line| line as i64) {
            match self.0.last_mut() {
                Some(last) if *last.end() + 1 == line => *last = *last.start()..=line,
                _ => self.0.push(line..=line),
            }
        }
        self
    }
}

impl FromStr for Lines {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "none" {
            return Ok(Self::default());
        }
        let ranges: Option<Vec<_>> = text.split(',').map(|part| range(part.trim())).collect();
        ranges.map(Self).ok_or_else(|| {
            format!("give lines as in 1-3,17, or from the end as in -1 or -3--1, back to -{MOST_FROM_END}")
        })
    }
}

fn range(text: &str) -> Option<RangeInclusive<i64>> {
    let dash = text.get(1..)?.find('-').map(|place| place + 1);
    let (first, last) = dash.map_or((text, text), |dash| (&text[..dash], &text[dash + 1..]));
    let first: i64 = first.parse::<i32>().ok()?.into();
    let last: i64 = last.parse::<i32>().ok()?.into();
    (first <= last && first * last > 0 && first >= -MOST_FROM_END).then_some(first..=last)
}

impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let written = self.0.iter().map(|range| match (range.start(), range.end()) {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        });
        f.write_str(&if self.0.is_empty() {
            "none".into()
        } else {
            Vec::from_iter(written).join(",")
        })
    }
}
