//! Columns that name or count the rows. A model would learn the file's order from them.

/// Fewer rows may count up by chance, or be a worked example.
const LEAST_ROWS: usize = 20;
/// A count that begins elsewhere than at 0 or 1 may be of ages or the like, unless it is this long.
const LEAST_ROWS_FROM_ANYWHERE: usize = 130;

/// Whether it is what pandas or R call the labels that they put before the rows. Any name before it is such a name too.
pub(crate) fn is_row_label(name: &str, is_blank: bool, is_leading: bool) -> bool {
    let is_unnamed = is_blank || name == "rownames" || name.starts_with("Unnamed: ");
    (is_unnamed && is_leading) || name.starts_with("__index_level_")
}

/// Whether its name says that it identifies the rows, and its `values` bear that out.
pub(crate) fn is_named_so(name: &str, values: impl Iterator<Item = f64> + Clone) -> bool {
    let lower = name.to_lowercase();
    let last_word = lower.trim_end_matches('.').rsplit([' ', '_', '.', '-']).next().unwrap_or("");
    // PAID and BID end so too.
    let is_in_capitals = !name.contains(char::is_lowercase);
    let is_index = matches!(lower.as_str(), "index" | "row" | "level_0");
    let is_clear = is_index
        || last_word == "id"
        || name.starts_with("Unnamed: ")
        || name.ends_with("Id")
        || (name.ends_with("ID") && !is_in_capitals);
    let is_likely = name.ends_with("ID") || matches!(last_word, "no" | "nr" | "#" | "serial");
    if !(is_clear || is_likely) || !values.clone().all(|value| value.fract() == 0.0) {
        return false;
    }
    let mut values = Vec::from_iter(values);
    // The index of frames that were joined starts again with each.
    let steps = values.windows(2).filter(|pair| pair[1] == pair[0] + 1.0).count();
    let starts_again = is_index && 2 * steps > values.len();
    // An index may also be of prices, which neither rise in turn nor stay near the number of rows.
    let is_far = |&value: &f64| value > 10.0 * values.len() as f64;
    if is_index && !starts_again && !values.is_sorted() && values.iter().any(is_far) {
        return false;
    }
    values.sort_unstable_by(f64::total_cmp);
    starts_again || (values.is_sorted_by(|a, b| a < b) && (is_clear || has_few_gaps(&values)))
}

/// Whether the `values` go up or down by one from row to row, but for a few gaps, and are not years.
pub(crate) fn counts_rows(values: impl Iterator<Item = f64> + Clone) -> bool {
    let steps = || values.clone().zip(values.clone().skip(1)).map(|(last, next)| next - last);
    let is_step = |step: f64| step >= 1.0 && step.fract() == 0.0;
    if !steps().all(is_step) && !steps().all(|step| is_step(-step)) {
        return false;
    }
    let mut values = Vec::from_iter(values);
    values.sort_unstable_by(f64::total_cmp);
    let [first, .., last] = values[..] else { return false };
    let least_rows =
        if first == 0.0 || first == 1.0 { LEAST_ROWS } else { LEAST_ROWS_FROM_ANYWHERE };
    let are_years = 1500.0 <= first && last <= 2200.0;
    values.len() >= least_rows && first.fract() == 0.0 && has_few_gaps(&values) && !are_years
}

fn has_few_gaps(sorted: &[f64]) -> bool {
    sorted[sorted.len() - 1] - sorted[0] < 1.2 * sorted.len() as f64
}

/// Whether a target of numbers follows a count of the rows, as it would a time or a dose, in a file
/// that is not merely sorted by it. Three standard errors of a correlation are taken to show that.
pub(crate) fn follows_order(y: &[f64]) -> bool {
    let rows = y.len() as f64;
    let mean = y.iter().sum::<f64>() / rows;
    let centred = || y.iter().map(|y| y - mean);
    let squares: f64 = centred().map(|y| y * y).sum();
    let places = (0..y.len()).map(|row| row as f64 - (rows - 1.0) / 2.0);
    let products: f64 = centred().zip(places).map(|(y, place)| y * place).sum();
    let with_place = products / (squares * rows * (rows * rows - 1.0) / 12.0).sqrt();
    let with_last = centred().zip(centred().skip(1)).map(|(a, b)| a * b).sum::<f64>() / squares;
    with_place.abs().max(with_last) > 3.0 / rows.sqrt() && !is_sorted_scatter(y)
}

/// A sorted sample rises in steps of very uneven sizes, and a smooth function of the count does not.
fn is_sorted_scatter(y: &[f64]) -> bool {
    let steps = Vec::from_iter(y.windows(2).map(|pair| (pair[1] - pair[0]).abs()));
    let is_uneven = |pair: &&[f64]| pair[0].min(pair[1]) <= pair[0].max(pair[1]) / 3.0;
    let uneven = steps.windows(2).filter(is_uneven).count();
    (y.is_sorted() || y.iter().rev().is_sorted()) && 4 * uneven > steps.len()
}
