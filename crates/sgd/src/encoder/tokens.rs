//! A text's words, in any language.

use std::borrow::Cow;

use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

/// Three or four letters of a word, with a space at each of its ends. Three are followed by a zero.
pub(super) type Gram = [char; 4];

/// In lower case, and with one form for letters that look the same.
pub(super) fn folded(text: &str) -> String {
    let is_normal = text.is_ascii() || is_nfkc_quick(text.chars()) == IsNormalized::Yes;
    let text = if is_normal { Cow::Borrowed(text) } else { text.nfkc().collect() };
    text.to_lowercase()
}

/// Runs of letters and digits. Any other mark stands alone, as does each Chinese or Japanese character.
pub(super) fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let first = text.chars().next()?;
        let length = if joins(first) {
            text.find(|letter| !joins(letter)).unwrap_or(text.len())
        } else {
            first.len_utf8()
        };
        let token;
        (token, text) = text.split_at(length);
        Some(token)
    })
}

#[inline]
fn joins(letter: char) -> bool {
    match letter {
        '\0'..='\x7f' => letter.is_ascii_alphanumeric(),
        '\u{3040}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}' => false,
        _ => letter.is_alphanumeric() || is_combining_mark(letter),
    }
}

/// Shows `each` the grams of a word. They let misspelt and inflected words share what is learnt.
pub(super) fn for_grams(word: &str, mut each: impl FnMut(Gram)) {
    if word.chars().nth(1).is_none() {
        return;
    }
    let mut last = ['\0', '\0', '\0', ' '];
    for letter in word.chars().chain([' ']) {
        last = [last[1], last[2], last[3], letter];
        if last[1] != '\0' {
            each([last[1], last[2], last[3], '\0']);
        }
        if last[0] != '\0' {
            each(last);
        }
    }
}
