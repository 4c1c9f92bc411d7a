//! A formula's terms among a table's features, and how R codes their categories.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use sgd_table::Schema;

use super::{Expression, Formula, Function, Variable, refusal};
use crate::{Layout, Result};

const MOST_TERMS: usize = 5000;

/// A feature, or a function of one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Part {
    pub feature: usize,
    pub function: Option<Function>,
}

/// A product of parts, by their places in [`Design::parts`].
type Term = BTreeSet<usize>;

/// A formula with its names looked up and its operators worked out.
#[derive(Clone, Debug)]
pub(crate) struct Design {
    /// In the order in which the formula first names them.
    pub parts: Vec<Part>,
    /// Single parts first, then pairs, and so on.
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
        design.terms = design.expand(&formula.terms, schema, true)?.into_iter().collect();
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

    /// A name that is only taken away need not be a feature.
    fn expand(
        &mut self,
        expression: &Expression,
        schema: &Schema,
        is_added: bool,
    ) -> Result<IndexSet<Term>> {
        let mut terms = IndexSet::new();
        match expression {
            Expression::Variable(variable) => terms = self.look_up(variable, schema, is_added)?,
            Expression::Rest => {
                terms = usable(schema).map(|feature| self.term(feature, None)).collect()
            }
            Expression::Sum(parts) => {
                for (is_plus, part) in parts {
                    let others = self.expand(part, schema, is_added && *is_plus)?;
                    if *is_plus {
                        terms.extend(others)
                    } else {
                        terms.retain(|term| !others.contains(term))
                    }
                    require_few(terms.len())?;
                }
            }
            Expression::Crossing(parts) => {
                for part in parts {
                    let others = self.expand(part, schema, is_added)?;
                    let products = products(&terms, &others)?;
                    terms.extend(others.into_iter().chain(products));
                }
            }
            Expression::Interaction(parts) => {
                terms.insert(Term::new());
                for part in parts {
                    terms = products(&terms, &self.expand(part, schema, is_added)?)?;
                }
            }
        }
        Ok(terms)
    }

    /// A date stands for all its parts.
    fn look_up(
        &mut self,
        variable: &Variable,
        schema: &Schema,
        is_added: bool,
    ) -> Result<IndexSet<Term>> {
        let Variable { column, function, reference, .. } = variable;
        let matching = |same: &dyn Fn(&str) -> bool| {
            Vec::from_iter(
                usable(schema).filter(|&feature| same(schema.features[feature].column())),
            )
        };
        let mut features = matching(&|name| name == column);
        if features.is_empty() {
            features = matching(&|name| name.to_lowercase() == column.to_lowercase());
        }
        if features.is_empty() && is_added {
            return Err(refusal(format!(
                "{column:?} is no feature: it is constant, free text, left out, or used otherwise"
            )));
        }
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
    (0..predictors).filter(|&feature| !schema.features[feature].is_fine())
}

fn products(left: &IndexSet<Term>, right: &IndexSet<Term>) -> Result<IndexSet<Term>> {
    let mut terms = IndexSet::new();
    for one in left {
        terms.extend(right.iter().map(|other| one | other));
        require_few(terms.len())?;
    }
    Ok(terms)
}

fn require_few(terms: usize) -> Result<()> {
    if terms <= MOST_TERMS {
        Ok(())
    } else {
        Err(refusal(format!("there are more than {MOST_TERMS} terms; cross fewer columns")))
    }
}
