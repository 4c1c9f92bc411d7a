//! A formula's terms among a table's features, and how R codes their categories.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use sgd_table::Schema;

use super::algebra::{Expansion, Term, products, require_few, spelt};
use super::function::code_of;
use super::{Formula, Function, Variable, refusal};
use crate::data::Layout;
use crate::error::Result;

/// A feature, or a function of it and perhaps of others.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Part {
    pub feature: usize,
    pub function: Option<Function>,
    /// Of polynomials in that function: the degree, and whether they are its raw powers.
    pub poly: Option<(usize, bool)>,
}

impl Part {
    fn plain(feature: usize) -> Self {
        Self { feature, function: None, poly: None }
    }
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
            response: formula.response.clone(),
        };
        let columns =
            Vec::from_iter(usable(schema).map(|feature| schema.features[feature].column()));
        let used = formula.used()?;
        let mut named = used.iter().flat_map(Variable::columns);
        if let Some(column) = named.find(|name| !columns.contains(&spelt(name, &columns))) {
            return Err(refusal(format!(
                "{column:?} is no feature: it is absent, constant, free text, left out, or the groups, which a formula takes as factor({column})"
            )));
        }
        let expansion = Expansion::new(&formula.terms, &columns)?;
        let mut meanings = vec![IndexSet::new(); expansion.variables.len()];
        for (place, variable) in expansion.used() {
            meanings[place] = design.look_up(variable, schema, &columns)?;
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
        let parts = Vec::from_iter(usable(schema).map(Part::plain));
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
    fn look_up(
        &mut self,
        variable: &Variable,
        schema: &Schema,
        columns: &[&str],
    ) -> Result<IndexSet<Term>> {
        let Variable { column, transform, reference, .. } = variable;
        let is_of = |feature: usize, name: &str| schema.features[feature].column() == name;
        let features = Vec::from_iter(usable(schema).filter(|&feature| is_of(feature, column)));
        if let Some(transform) = transform {
            let find = |name: &str| {
                let feature =
                    usable(schema).find(|&feature| is_of(feature, spelt(name, columns)))?;
                let field = &schema.features[feature];
                (!field.is_date_part()).then_some((feature, field.levels.as_deref()))
            };
            let function = transform.function(find).map_err(|fault| refusal(fault.to_string()))?;
            let part =
                Part { feature: features[0], function: Some(function), poly: transform.poly };
            return Ok(IndexSet::from([self.term(part)]));
        }
        for &feature in &features {
            if let Some((level, levels)) =
                reference.as_ref().zip(schema.features[feature].levels.as_ref())
            {
                self.references.insert(feature, code_of(column, levels, level).map_err(refusal)?);
            }
        }
        Ok(features.into_iter().map(|feature| self.term(Part::plain(feature))).collect())
    }

    fn term(&mut self, part: Part) -> Term {
        let place = self.parts.iter().position(|other| *other == part).unwrap_or_else(|| {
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
