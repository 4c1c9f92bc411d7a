//! From a formula's operators to its terms, by R's rules.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::{Expression, Variable, refusal};
use crate::error::Result;

const MOST_TERMS: usize = 5000;

/// A product, as the places of its factors in some list.
pub(super) type Term = BTreeSet<usize>;

/// The terms that are left once all the operators are worked out.
pub(super) struct Expansion {
    /// In the order in which the formula first names them, even to take them away.
    pub variables: Vec<Variable>,
    pub terms: IndexSet<Term>,
}

impl Expansion {
    /// `.` stands for the columns in `rest`, and a name for the one that it spells, if any does.
    pub(super) fn new(expression: &Expression, rest: &[&str]) -> Result<Self> {
        let mut expansion = Self { variables: Vec::new(), terms: IndexSet::new() };
        expansion.terms = expansion.expand(expression, rest)?;
        Ok(expansion)
    }

    /// The variables that some term holds, with their places.
    pub(super) fn used(&self) -> impl Iterator<Item = (usize, &Variable)> {
        let places = BTreeSet::from_iter(self.terms.iter().flatten().copied());
        places.into_iter().map(|place| (place, &self.variables[place]))
    }

    fn expand(&mut self, expression: &Expression, rest: &[&str]) -> Result<IndexSet<Term>> {
        let mut terms = IndexSet::new();
        match expression {
            Expression::Variable(variable) => {
                let column = spelt(&variable.column, rest).into();
                terms.insert(self.term(Variable { column, ..variable.clone() }));
            }
            Expression::Rest => {
                let plain =
                    |&column: &&str| Variable { column: column.into(), ..Default::default() };
                terms.extend(rest.iter().map(|column| self.term(plain(column))));
            }
            Expression::Sum(parts) => {
                for (is_added, part) in parts {
                    let others = self.expand(part, rest)?;
                    if *is_added {
                        terms.extend(others)
                    } else {
                        terms.retain(|term| !others.contains(term))
                    }
                    require_few(terms.len())?;
                }
            }
            Expression::Crossing(parts) => {
                for part in parts {
                    let others = self.expand(part, rest)?;
                    let products = products(&terms, &others)?;
                    terms.extend(others.into_iter().chain(products));
                }
            }
            Expression::Power(base, order) => {
                let base = self.expand(base, rest)?;
                terms.clone_from(&base);
                for _ in 1..*order {
                    terms.extend(products(&terms, &base)?);
                }
            }
            Expression::Interaction(parts) => {
                terms.insert(Term::new());
                for part in parts {
                    terms = products(&terms, &self.expand(part, rest)?)?;
                }
            }
        }
        Ok(terms)
    }

    fn term(&mut self, variable: Variable) -> Term {
        let known = self.variables.iter().position(|other| *other == variable);
        Term::from([known.unwrap_or_else(|| {
            self.variables.push(variable);
            self.variables.len() - 1
        })])
    }
}

/// The one of the `columns` that `name` is, at least but for its letter case; or else itself.
pub(super) fn spelt<'a>(name: &'a str, columns: &[&'a str]) -> &'a str {
    let alike = || columns.iter().find(|column| column.to_lowercase() == name.to_lowercase());
    columns.iter().find(|column| **column == name).or_else(alike).unwrap_or(&name)
}

pub(super) fn products(left: &IndexSet<Term>, right: &IndexSet<Term>) -> Result<IndexSet<Term>> {
    let mut terms = IndexSet::new();
    for one in left {
        terms.extend(right.iter().map(|other| one | other));
        require_few(terms.len())?;
    }
    Ok(terms)
}

pub(super) fn require_few(terms: usize) -> Result<()> {
    if terms <= MOST_TERMS {
        Ok(())
    } else {
        Err(refusal(format!("there are more than {MOST_TERMS} terms; use or cross fewer columns")))
    }
}
