//! The words that matter to a model of text.

use ndarray::{Array2, Axis, s};
use serde::Serialize;
use sgd_learn::Features;

use crate::encoder::{Vocabulary, text};
use crate::model::Model;

const WORDS_IN_A_ROW: usize = 3;

/// The words of one column that move a score most, counting how common they are. For trees and
/// networks, that is the score that they are given for the column.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Words {
    /// The column of text.
    pub column: String,
    /// The class that they speak for, or for numbers `higher` or `lower`.
    pub towards: String,
    /// The strongest first, each with its strength as a share of the first's.
    pub words: Vec<(String, f64)>,
}

/// How far each word of a column moves each score.
pub(crate) struct Effects<'a> {
    pub feature: usize,
    vocabulary: &'a Vocabulary,
    words: Vec<(&'a str, u32)>,
    effects: Array2<f64>,
}

impl Model {
    pub(crate) fn word_effects(&self) -> Vec<Effects<'_>> {
        let mut all = Vec::new();
        for (wide, first) in self.encoder.iter().flat_map(|encoder| encoder.starts()) {
            let Some(vocabulary) = wide.vocabulary() else { continue };
            let of_linear = self.linear().map(|linear| {
                let first = first + linear.terms().len() - self.inputs();
                linear.coefficients().slice_move(s![.., first..]).reversed_axes()
            });
            let Some(weights) = wide.weights.as_ref().map(|weights| weights.view()).or(of_linear)
            else {
                continue;
            };
            let words = vocabulary.words().collect();
            all.push(Effects {
                feature: wide.feature,
                vocabulary,
                words,
                effects: vocabulary.effects(weights) * self.sign(weights.ncols()),
            });
        }
        all
    }

    /// Up to `count` words for each column of text and each class.
    pub fn words(&self, count: usize) -> Vec<Words> {
        let numbers = ["lower".to_owned(), "higher".to_owned()];
        let directions = self.layout.classes().unwrap_or(&numbers);
        let mut all = Vec::new();
        for column in self.word_effects() {
            for (place, towards) in directions.iter().enumerate() {
                let (score, sign) = if column.effects.ncols() > 1 {
                    (place, 1.0)
                } else {
                    (0, (2.0 * place as f64 - 1.0) * self.sign(1))
                };
                let words = column.leading(score, sign, count);
                all.push(Words {
                    column: self.layout.feature_name(column.feature),
                    towards: towards.clone(),
                    words,
                });
            }
        }
        all
    }
}

fn is_readable(word: &str) -> bool {
    word.contains(|letter: char| !letter.is_ascii_punctuation())
}

impl Effects<'_> {
    fn leading(&self, score: usize, sign: f64, count: usize) -> Vec<(String, f64)> {
        let effects = self.effects.index_axis(Axis(1), score.min(self.effects.ncols() - 1));
        let strength = |(&(word, rows), effect): (&(_, u32), &f64)| {
            (word, sign * effect * f64::from(rows).sqrt().sqrt())
        };
        let mut words = Vec::from_iter(
            self.words
                .iter()
                .zip(effects)
                .map(strength)
                .filter(|&(word, strength)| strength > 0.0 && is_readable(word)),
        );
        let stronger = |a: &(&str, f64), b: &(&str, f64)| b.1.total_cmp(&a.1).then(a.0.cmp(b.0));
        if words.len() > count {
            words.select_nth_unstable_by(count, stronger);
            words.truncate(count);
        }
        words.sort_by(stronger);
        words.iter().map(|&(word, strength)| (word.into(), strength / words[0].1)).collect()
    }

    /// The few words of a row that move a score most, as in `awful (-) fun (+)`.
    pub(crate) fn in_row(&self, x: Features, row: usize, score: usize) -> String {
        let effect = |place: usize| self.effects[[place, score.min(self.effects.ncols() - 1)]];
        let mut places = self.vocabulary.places_in(text(x, row, self.feature));
        places.retain(|&place| effect(place) != 0.0 && is_readable(self.words[place].0));
        places.sort_by(|&a, &b| effect(b).abs().total_cmp(&effect(a).abs()).then(a.cmp(&b)));
        places.dedup();
        let signed = |&place: &usize| {
            format!("{} ({})", self.words[place].0, if effect(place) > 0.0 { '+' } else { '-' })
        };
        Vec::from_iter(places.iter().take(WORDS_IN_A_ROW).map(signed)).join(" ")
    }
}
