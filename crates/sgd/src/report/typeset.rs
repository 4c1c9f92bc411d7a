//! A sheet as people read it: for the page, and as Markdown and LaTeX for a paper.

use sgd_plot::Sheet;
use sgd_support::wording::{p_value, ratio, rounded};

const LABELS: [&str; 9] =
    ["data", "family", "score", "class", "name", "true", "predicted", "optimizer", "schedule"];

pub(super) struct Column {
    pub heading: String,
    pub is_label: bool,
    pub cells: Vec<String>,
}

/// The columns that are not empty, with their numbers rounded to some `digits`.
pub(super) fn columns(sheet: &Sheet, digits: usize) -> Vec<Column> {
    let column = |name: &str| {
        let is_label = LABELS.contains(&name);
        let shown = |cell: &str| match cell.parse() {
            _ if is_label => cell.into(),
            Ok(number) if name == "p_value" => p_value(number, 2),
            Ok(number) if name.starts_with("ratio") => ratio(number, digits),
            number => number.map_or(String::new(), |number| rounded(number, digits)),
        };
        Column {
            heading: name.replace('_', " "),
            is_label,
            cells: sheet.texts(name).into_iter().map(shown).collect(),
        }
    };
    sheet
        .header()
        .map(column)
        .filter(|column| column.cells.iter().any(|cell| !cell.is_empty()))
        .collect()
}

/// Those of a coefficient table that fit on a page: one class needs no column, nor an estimate its
/// interval if its ratio has one.
fn for_paper(sheet: &Sheet) -> Vec<Column> {
    let mut all = columns(sheet, 4);
    let has_classes = sheet.groups("class").len() > 1;
    let has_ratios = all.iter().any(|column| column.heading == "ratio lower");
    let mut wanted =
        vec!["class", "name", "estimate", "std error", "t value", "z value", "p value"];
    wanted.extend(if has_ratios {
        &["ratio", "ratio lower", "ratio upper"][..]
    } else {
        &["lower", "upper", "ratio"]
    });
    let take = |heading: &&str| {
        Some(all.remove(all.iter().position(|column| column.heading == *heading)?))
    };
    wanted[usize::from(!has_classes)..].iter().filter_map(take).collect()
}

/// The heading and then each row, with its cells passed through `spell` and joined.
fn lines(columns: &[Column], between: &str, spell: impl Fn(&str, bool) -> String) -> Vec<String> {
    let line =
        |cell: &dyn Fn(&Column) -> String| Vec::from_iter(columns.iter().map(cell)).join(between);
    let rows = 0..columns.first().map_or(0, |column| column.cells.len());
    let rows = rows.map(|row| line(&|column| spell(&column.cells[row], column.is_label)));
    [line(&|column| spell(&column.heading, true))].into_iter().chain(rows).collect()
}

pub(super) fn markdown(caption: &str, sheet: &Sheet) -> String {
    let columns = for_paper(sheet);
    let mut lines = lines(&columns, " | ", |text, _| escaped(text, markdown_escape));
    let sides =
        Vec::from_iter(columns.iter().map(|column| if column.is_label { ":--" } else { "--:" }));
    lines.insert(1, sides.join(" | "));
    format!("| {} |\n\n{}.\n", lines.join(" |\n| "), escaped(caption, markdown_escape))
}

/// It needs no package.
pub(super) fn latex(caption: &str, sheet: &Sheet) -> String {
    let columns = for_paper(sheet);
    let spell = |text: &str, is_label| match text.split_once('e') {
        _ if is_label || text.is_empty() => escaped(text, latex_escape),
        Some((digits, power)) => format!(r"${digits} \times 10^{{{power}}}$"),
        None => format!("${}$", text.replace("inf", r"\infty")),
    };
    let mut rows = lines(&columns, " & ", spell).into_iter().map(|line| line + r" \\");
    let sides =
        String::from_iter(columns.iter().map(|column| if column.is_label { 'l' } else { 'r' }));
    let start = [
        r"\begin{table}".into(),
        r"\centering".into(),
        format!(r"\caption{{{}}}", escaped(caption, latex_escape)),
        format!(r"\begin{{tabular}}{{{sides}}}"),
        format!("\\hline\n{}\n\\hline", rows.next().unwrap_or_default()),
    ];
    let end = [r"\hline", r"\end{tabular}", r"\end{table}", ""].map(String::from);
    Vec::from_iter(start.into_iter().chain(rows).chain(end)).join("\n")
}

fn escaped(text: &str, escape: fn(char) -> Option<String>) -> String {
    let plain = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    plain.map(|letter| escape(letter).unwrap_or(letter.into())).collect()
}

/// CommonMark lets a backslash stand before any ASCII punctuation.
fn markdown_escape(letter: char) -> Option<String> {
    ("\\*_[]<>|&~$^".contains(letter) || letter == '\u{60}').then(|| format!("\\{letter}"))
}

fn latex_escape(letter: char) -> Option<String> {
    let name = match letter {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => return Some(format!("\\{letter}")),
        // At the start of a row, these would be read as part of the line break before it.
        '[' | '*' => return Some(format!("{{{letter}}}")),
        '\\' => "backslash",
        '^' => "asciicircum",
        '~' => "asciitilde",
        '<' => "less",
        '>' => "greater",
        '|' => "bar",
        _ => return None,
    };
    Some(format!("\\text{name}{{}}"))
}
