//! Numbers and messages, for people to read.

/// The nearest number of so many significant `digits`. Only decimal printing rounds exactly so.
pub fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.0$e}", digits.max(1) - 1).parse().unwrap_or(value)
}

/// A number to some significant digits, for people to read. Whole digits are never dropped.
pub fn rounded(value: f64, digits: usize) -> String {
    let scientific = format!("{value:.0$e}", digits.max(1) - 1);
    match value.abs() {
        size if size >= 10_f64.powi(digits as i32) && size < 1e12 => format!("{value:.0}"),
        0.0 | 1e-4..1e12 => (significant(value, digits) + 0.0).to_string(),
        _ => scientific,
    }
}

/// A ratio, with so many significant `digits` of its distance from 1 as well, up to nine in all.
pub fn ratio(value: f64, digits: usize) -> String {
    let zeros = (-(value - 1.0).abs().log10()).clamp(0.0, 9.0) as usize;
    rounded(value, if zeros == 0 { digits } else { (digits + zeros).min(9) })
}

/// The first ten `names` in quotes, and the number of the rest.
pub fn listed(names: impl ExactSizeIterator<Item: std::fmt::Debug>) -> String {
    const MOST: usize = 10;
    let more = names.len().saturating_sub(MOST);
    let shown = names.take(MOST).map(|name| format!("{name:?}"));
    Vec::from_iter(shown.chain((more > 0).then(|| format!("and {more} more")))).join(", ")
}

/// A p-value, which is never 0 however far it underflows.
pub fn p_value(value: f64, digits: usize) -> String {
    if value < 1e-300 { "<1e-300".into() } else { rounded(value, digits) }
}

/// A positive number, cut to some significant digits. One that is short of them only by rounding keeps them.
pub fn rounded_down(value: f64, digits: i32) -> f64 {
    let places = digits - 1 - (value * (1.0 + 1e-13)).log10().floor() as i32;
    let power = 10_f64.powi(places.abs());
    let cut = |scaled: f64| (scaled * (1.0 + 1e-13)).floor();
    // Powers of ten are exact, and their reciprocals are not.
    if places >= 0 { cut(value * power) / power } else { cut(value / power) * power }
}

/// A message with its remedies in a front end's own words.
///
/// Errors, notes and warnings name a setting in backticks, with or without a value. `spell` is given
/// each name and value, and returns what is to stand there. Users' own texts, in quotes, are left alone.
///
/// ```
/// let flag = |name: &str, value: Option<&str>| Some(format!("--{name} {}", value?));
/// assert_eq!(sgd_support::wording::reworded("give `missing = \"n.d.\"`", flag), "give --missing \"n.d.\"");
/// ```
pub fn reworded(message: &str, spell: impl Fn(&str, Option<&str>) -> Option<String>) -> String {
    let mut text = String::new();
    let mut rest = message;
    while let Some(start) = next_backtick(rest) {
        text += &rest[..start];
        rest = &rest[start + 1..];
        let setting = next_backtick(rest).map(|end| &rest[..end]);
        let spelt = setting.map(name_and_value).and_then(|(name, value)| spell(name, value));
        match setting.zip(spelt) {
            Some((setting, spelt)) => {
                text += &spelt;
                rest = &rest[setting.len() + 1..];
            }
            None => text.push('`'),
        }
    }
    text + rest
}

/// A message without the remedies that a front end cannot follow. It is meant for [`reworded`].
///
/// A message states its cause first. Each remedy comes after `; `, `, or ` or a full stop, and is
/// left out if it names a setting for which `works` is false. Of a list of settings, those that work
/// remain. A remedy that says to train anew is for another command, and always remains.
///
/// ```
/// let message = "it is too wide; lower `steps`, or use `features`, `ignore` or `sheet`";
/// let kept = sgd_support::wording::followable(message, |name, _| name == "ignore");
/// assert_eq!(kept, "it is too wide; use `ignore`");
/// ```
pub fn followable(message: &str, works: impl Fn(&str, Option<&str>) -> bool) -> String {
    let works = |setting: &str| {
        let (name, value) = name_and_value(setting.trim_matches('`'));
        works(name, value)
    };
    let body = message.strip_suffix('.').unwrap_or(message);
    let (cause, mut rest) = body.split_at(next_remedy(body));
    let mut text = narrowed(cause, works).unwrap_or_else(|| unmarked(cause, works));
    // What follows a remedy that is left out takes its place.
    let mut vacant: Option<usize> = None;
    while let Some(own) = JOINTS.iter().position(|joint| rest.starts_with(joint)) {
        let after = &rest[JOINTS[own].len()..];
        let remedy;
        (remedy, rest) = after.split_at(next_remedy(after));
        let joint = vacant.take().map_or(own, |vacant| vacant.min(own));
        let trains_anew = remedy.split(' ').any(|word| word.eq_ignore_ascii_case("train"));
        match if trains_anew { Some(remedy.into()) } else { narrowed(remedy, works) } {
            Some(kept) => text += &(JOINTS[joint].to_owned() + &kept),
            None => vacant = Some(joint),
        }
    }
    text + &message[body.len()..]
}

/// What stands before a remedy, from the strongest break to the weakest.
const JOINTS: [&str; 3] = [". ", "; ", ", or "];

fn next_remedy(text: &str) -> usize {
    find_unquoted(text, &JOINTS).unwrap_or(text.len())
}

/// With each list of settings cut down to those that work; `None` if that empties a list.
fn narrowed(clause: &str, works: impl Fn(&str) -> bool) -> Option<String> {
    let mut text = String::new();
    let mut rest = clause;
    let mut list = Vec::new();
    let mut conjunction = " or ";
    while let Some((before, setting, after)) = next_setting(rest) {
        rest = after;
        match before {
            ", " if !list.is_empty() => {}
            " or " | " and " if !list.is_empty() => conjunction = before,
            _ => text += before,
        }
        list.push(setting);
        let goes_on = matches!(next_setting(rest), Some((", " | " or " | " and ", ..)));
        if !goes_on {
            let kept = Vec::from_iter(list.drain(..).filter(|setting| works(setting)));
            let (last, others) = kept.split_last()?;
            if !others.is_empty() {
                text += &(others.join(", ") + conjunction);
            }
            text += last;
        }
    }
    Some(text + rest)
}

/// With the settings that do not work as plain words.
fn unmarked(clause: &str, works: impl Fn(&str) -> bool) -> String {
    let Some((before, setting, after)) = next_setting(clause) else { return clause.into() };
    let shown = if works(setting) { setting } else { setting.trim_matches('`') };
    format!("{before}{shown}{}", unmarked(after, works))
}

/// What is before the first setting, the setting in its backticks, and what is after it.
fn next_setting(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_at(next_backtick(text)?);
    let (setting, after) = rest.split_at(next_backtick(&rest[1..])? + 2);
    Some((before, setting, after))
}

fn name_and_value(setting: &str) -> (&str, Option<&str>) {
    setting.split_once(" = ").map_or((setting, None), |(name, value)| (name, Some(value)))
}

fn next_backtick(text: &str) -> Option<usize> {
    find_unquoted(text, &["`"])
}

/// The first place, outside quotes, at which one of the `patterns` starts.
fn find_unquoted(text: &str, patterns: &[&str]) -> Option<usize> {
    let mut is_quoted = false;
    let mut characters = text.char_indices();
    while let Some((place, character)) = characters.next() {
        match character {
            '"' => is_quoted = !is_quoted,
            '\\' if is_quoted => _ = characters.next(),
            _ if is_quoted => {}
            _ if patterns.iter().any(|pattern| text[place..].starts_with(pattern)) => {
                return Some(place);
            }
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::followable;

    #[test]
    fn only_remedies_that_work_remain() {
        let cases = [
            ("bad; give `no`", "bad"),
            ("Bad; give `no = 1`.", "Bad."),
            ("bad; mend it, or give `no`; or set `yes`", "bad; mend it; or set `yes`"),
            ("bad; check `yes`, `no` and `yes = 2` now", "bad; check `yes` and `yes = 2` now"),
            ("bad; train with `no`", "bad; train with `no`"),
            ("`no = 1` was used. `no = 0` undoes it", "no = 1 was used"),
            ("\"a; `no`\" is bad; give `yes = \"; \"`", "\"a; `no`\" is bad; give `yes = \"; \"`"),
            ("é ` alone; é", "é ` alone; é"),
        ];
        for (message, expected) in cases {
            assert_eq!(followable(message, |name, _| name == "yes"), expected);
        }
    }
}
