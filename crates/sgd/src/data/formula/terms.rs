//! A formula's terms among a table's features, and how R codes their categories.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use sgd_table::Schema;

use super::algebra::{Expansion, Term, products, require_few, spelt};
use super::{Formula, Function, Variable, refusal};
use crate::data::Layout;
use crate::error::Result;

/// A feature, or a function of one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Part {
    pub feature: usize,
    pub function: Option<Function>,
}

/// A formula with its names looked up and its operators worked out.
#[derive(Clone, Debug)]
pub(crate) struct Design {
    /// In the order in which the formula first names them.
    pub parts: Vec<Part>,
    /// Products of the parts: single parts first, then pairs, and so on.
    terms: Vec<Term>,
    /// The features whose reference level was chosen.
    pub references: BTreeMap<usize, usize>,
    pub intercept: bool,
    pub response: Option<Function>,
}

impl Design {
    pub(crate) fn new(formula: &Formula, schema: &Schema) -> Result<Self> {
        let mut design = Self {
            parts: Vec::new(),
            terms: Vec::new(),
            references: BTreeMap::new(),
            intercept: formula.intercept,
            response: formula.response(),
        };
        let columns =
            Vec::from_iter(usable(schema).map(|feature| schema.features[feature].column()));
        if let Some(Variable { column, .. }) =
            formula.used()?.iter().find(|used| !columns.contains(&spelt(&used.column, &columns)))
        {
            return Err(refusal(format!(
                "{column:?} is no feature: it is absent, constant, free text, left out, or used otherwise"
            )));
        }
        let expansion = Expansion::new(&formula.terms, &columns)?;
        let mut meanings = vec![IndexSet::new(); expansion.variables.len()];
        for (place, variable) in expansion.used() {
            meanings[place] = design.look_up(variable, schema)?;
        }
        let mut terms = IndexSet::new();
        for term in &expansion.terms {
            let times = |terms, &variable: &usize| products(&terms, &meanings[variable]);
            terms.extend(term.iter().try_fold(IndexSet::from([Term::new()]), times)?);
            require_few(terms.len())?;
        }
        design.terms = terms.into_iter().collect();
        design.terms.sort_by_key(Term::len);
        Ok(design)
    }

    /// That of `y ~ .`
    pub(crate) fn of_every_feature(layout: &Layout, intercept: bool) -> Self {
        let Layout::Table(schema) = layout else { unreachable!("images are not encoded") };
        let parts = Vec::from_iter(usable(schema).map(|feature| Part { feature, function: None }));
        let terms = (0..parts.len()).map(|part| Term::from([part])).collect();
        Self { parts, terms, references: BTreeMap::new(), intercept, response: None }
    }

    /// Each term's parts, and whether each loses its reference level if it `is_category`. It does if
    /// the rest of the term lies within an earlier one, whose columns its levels would add up to.
    pub(crate) fn coded_terms(
        &self,
        is_category: impl Fn(usize) -> bool,
    ) -> Vec<Vec<(usize, bool)>> {
        let mut has_constant = self.intercept;
        let mut coded = Vec::new();
        for (place, term) in self.terms.iter().enumerate() {
            let code = |&part: &usize| {
                let holds_rest = |earlier: &Term| {
                    term.iter().all(|other| *other == part || earlier.contains(other))
                };
                let is_redundant = term.len() == 1 || self.terms[..place].iter().any(holds_rest);
                (
                    part,
                    is_category(part) && std::mem::replace(&mut has_constant, true) && is_redundant,
                )
            };
            coded.push(term.iter().map(code).collect());
        }
        coded
    }

    /// A date stands for all its parts.
    fn look_up(&mut self, variable: &Variable, schema: &Schema) -> Result<IndexSet<Term>> {
        let Variable { column, function, reference, .. } = variable;
        let features = Vec::from_iter(
            usable(schema).filter(|&feature| schema.features[feature].column() == column),
        );
        for &feature in &features {
            let field = &schema.features[feature];
            if let Some(function) =
                function.filter(|_| field.levels.is_some() || field.is_date_part())
            {
                return Err(refusal(format!(
                    "{} needs a column of numbers",
                    function.name(column)
                )));
            }
            if let Some((reference, levels)) = reference.as_ref().zip(field.levels.as_ref()) {
                let Some(level) = levels.iter().position(|level| level == reference) else {
                    let first = &levels[..levels.len().min(10)];
                    return Err(refusal(format!(
                        "{column:?} has no level {reference:?}; its first are {first:?}"
                    )));
                };
                self.references.insert(feature, level);
            }
        }
        Ok(features.into_iter().map(|feature| self.term(feature, *function)).collect())
    }

    fn term(&mut self, feature: usize, function: Option<Function>) -> Term {
        let part = Part { feature, function };
        let place = self.parts.iter().position(|&other| other == part).unwrap_or_else(|| {
            self.parts.push(part);
            self.parts.len() - 1
        });
        Term::from([place])
    }
}

/// The features that can have a coefficient.
fn usable(schema: &Schema) -> impl Iterator<Item = usize> {
    let predictors = schema.features.len() - usize::from(schema.has_offset);
    (0..predictors).filter(|&feature| !schema.features[feature].trees_only())
}
