//! Columns that have a term for each level or word, of which a row has only a few.

use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sgd_learn::{Examples, Features, Sparse};

use super::columns::number;
use super::vocabulary::{Coder, Vocabulary};
use super::{Encoder, Input};
use crate::data::Layout;

/// With more levels in a column, or in all together, a coefficient for each needs a penalty.
pub(super) const MOST_LEVELS: usize = 1000;
const MOST_LEVELS_IN_ALL: usize = 4000;
/// Of a table's texts, and times the classes. These bound a model's size.
const MOST_TERMS: usize = 1_000_000;
const MOST_COEFFICIENTS: usize = 20_000_000;

/// One such column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Wide {
    pub feature: usize,
    pub terms: Terms,
    /// For trees and networks, which take it as scores: a row of weights for each term, and last a
    /// row of constants.
    #[serde(skip)]
    pub weights: Option<Array2<f64>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Terms {
    /// For so many levels, and then one for a missing or new level.
    Levels(usize),
    Words(Box<Vocabulary>),
}

impl Wide {
    pub(crate) fn width(&self) -> usize {
        match &self.terms {
            Terms::Levels(levels) => levels.saturating_add(1),
            Terms::Words(vocabulary) => vocabulary.terms(),
        }
    }

    pub(crate) fn vocabulary(&self) -> Option<&Vocabulary> {
        if let Terms::Words(vocabulary) = &self.terms { Some(vocabulary) } else { None }
    }

    /// Adds a row's terms, from the column `first` on.
    fn push(
        &self,
        x: Features,
        row: usize,
        coder: Option<&mut Coder>,
        first: usize,
        out: &mut Sparse,
    ) {
        let cell = x.value(row, self.feature);
        match coder {
            Some(coder) => coder.push(text(x, row, self.feature), first, out),
            None if cell.is_nan() => out.push(first + self.width() - 1, 1.0),
            None => out.push(first + (cell as usize).min(self.width() - 1), 1.0),
        }
    }
}

pub(crate) fn text<'a>(x: Features<'a>, row: usize, feature: usize) -> &'a str {
    x.texts().get(x.value(row, feature) as usize).map_or("", String::as_str)
}

impl Layout {
    /// Whether a linear model of it needs such columns.
    pub(crate) fn is_wide(&self) -> bool {
        let levels =
            || self.with_coefficients().filter_map(|feature| Some(self.levels(feature)?.len()));
        self.has_text()
            || levels().any(|levels| levels > MOST_LEVELS)
            || levels().sum::<usize>() > MOST_LEVELS_IN_ALL
    }

    /// The features that are then one term each, and come first.
    pub(crate) fn numbers(&self) -> impl Iterator<Item = usize> {
        self.with_coefficients()
            .filter(|&feature| self.levels(feature).is_none() && !self.is_text(feature))
    }

    fn with_coefficients(&self) -> impl Iterator<Item = usize> {
        (0..self.predictors())
            .filter(|&feature| self.field(feature).is_none_or(|field| !field.trees_only()))
    }
}

impl Encoder {
    /// The numbers as they are, then every level of every category, and then the texts' terms.
    pub(crate) fn wide(layout: &Layout, examples: &Examples) -> Self {
        let inputs = layout.numbers().map(|feature| number(examples, feature)).collect();
        let column = |feature, terms| Wide { feature, terms, weights: None };
        let levels = |feature| Some(column(feature, Terms::Levels(layout.levels(feature)?.len())));
        let mut wide = Vec::from_iter(layout.with_coefficients().filter_map(levels));
        let texts = Vec::from_iter(layout.texts());
        let most = MOST_TERMS.min(MOST_COEFFICIENTS / examples.y().outputs()) / texts.len().max(1);
        wide.par_extend(texts.par_iter().map(|&feature| {
            let rows = examples.split().train.iter().map(|&row| text(examples.x(), row, feature));
            column(feature, Terms::Words(Box::new(Vocabulary::learn(rows, most))))
        }));
        Self { inputs, wide }
    }

    /// Each wide column with the place of its first term.
    pub(crate) fn starts(&self) -> impl Iterator<Item = (&Wide, usize)> {
        self.wide.iter().scan(self.inputs.len(), |next, wide| {
            Some((wide, std::mem::replace(next, *next + wide.width())))
        })
    }

    /// The inputs, and the wide columns' terms after them.
    pub(crate) fn sparse(&self, x: Features) -> Sparse {
        sparse(&self.inputs, &self.wide, x)
    }
}

pub(super) fn sparse(inputs: &[Input], wide: &[Wide], x: Features) -> Sparse {
    let width = inputs.len() + wide.iter().map(Wide::width).sum::<usize>();
    // A part for each thread, since each part looks every token up anew.
    let parts = rayon::current_num_threads().min(x.rows().div_ceil(1024)).max(1);
    let encode = |part: usize| {
        let mut out = Sparse::new(width);
        let mut coders =
            Vec::from_iter(wide.iter().map(|wide| wide.vocabulary().map(Vocabulary::coder)));
        let mut features = vec![0.0; x.columns()];
        for row in x.rows() * part / parts..x.rows() * (part + 1) / parts {
            sgd_support::cancel::check();
            x.copy_row(row, &mut features);
            inputs
                .iter()
                .enumerate()
                .for_each(|(column, input)| out.push(column, input.of(&features)));
            let mut first = inputs.len();
            for (wide, coder) in wide.iter().zip(&mut coders) {
                wide.push(x, row, coder.as_mut(), first, &mut out);
                first += wide.width();
            }
            out.end_row();
        }
        out
    };
    let mut all = Sparse::new(width);
    Vec::from_par_iter((0..parts).into_par_iter().map(encode))
        .into_iter()
        .for_each(|part| all.append(part));
    all
}
