//! Categories that are one, though they are spelt in several ways.

use std::cmp::Reverse;
use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

/// `text` without what typing varies: letter case, a final full stop, spacing and Unicode form.
pub(crate) fn folded(text: &str) -> String {
    let text = text.nfkc().collect::<String>().to_lowercase();
    text.trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" ")
}

/// For each text with its count, the commonest spelling of it; of equals, the first.
///
/// A column of one- and two-letter codes is left alone, since `a` and `A` may well differ there.
pub(crate) fn usual<'a>(texts: &[(&'a str, usize)]) -> Vec<&'a str> {
    let keys: Vec<String> = texts.iter().map(|(text, _)| folded(text)).collect();
    if keys.iter().all(|key| key.chars().count() <= 2) {
        return texts.iter().map(|&(text, _)| text).collect();
    }
    let mut order: Vec<usize> = (0..texts.len()).collect();
    order.sort_by_key(|&index| Reverse(texts[index].1));
    let mut commonest = HashMap::new();
    for index in order {
        commonest.entry(&keys[index]).or_insert(texts[index].0);
    }
    keys.iter().map(|key| commonest[key]).collect()
}
