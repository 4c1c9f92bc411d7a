//! Numbers and messages, for people to read.

/// A number to some significant digits, for people to read. Whole digits are never dropped.
pub fn rounded(value: f64, digits: usize) -> String {
    let scientific = format!("{value:.0$e}", digits.max(1) - 1);
    match value.abs() {
        size if size >= 10_f64.powi(digits as i32) && size < 1e12 => format!("{value:.0}"),
        0.0 | 1e-4..1e12 => (scientific.parse().unwrap_or(value) + 0.0).to_string(),
        _ => scientific,
    }
}

/// A message with its remedies in a front end's own words.
///
/// Errors, notes and warnings name a setting in backticks, with or without a value. `spell` is given
/// each name and value, and returns what is to stand there. Users' own texts, in quotes, are left alone.
///
/// ```
/// let flag = |name: &str, value: Option<&str>| Some(format!("--{name} {}", value?));
/// assert_eq!(sgd_core::wording::reworded("give `missing = \"n.d.\"`", flag), "give --missing \"n.d.\"");
/// ```
pub fn reworded(message: &str, spell: impl Fn(&str, Option<&str>) -> Option<String>) -> String {
    let mut text = String::new();
    let mut rest = message;
    while let Some(start) = next_backtick(rest) {
        text += &rest[..start];
        rest = &rest[start + 1..];
        let setting = next_backtick(rest).map(|end| &rest[..end]);
        let spelt = setting.and_then(|setting| match setting.split_once(" = ") {
            Some((name, value)) => spell(name, Some(value)),
            None => spell(setting, None),
        });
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

/// The first that is not in quotes.
fn next_backtick(text: &str) -> Option<usize> {
    let mut is_quoted = false;
    let mut bytes = text.bytes().enumerate();
    while let Some((place, byte)) = bytes.next() {
        match byte {
            b'`' if !is_quoted => return Some(place),
            b'"' => is_quoted = !is_quoted,
            b'\\' if is_quoted => _ = bytes.next(),
            _ => {}
        }
    }
    None
}
