//! A linear model's inputs: those of its formula, or else of every feature.

use rayon::prelude::*;
use sgd_learn::Examples;
use sgd_linear::Settings;

use super::columns::{computed, indicators, number};
use super::{Input, polynomials, require_defined};
use crate::data::formula::{Design, Part};
use crate::data::{Data, Layout};
use crate::error::{Error, Result};

pub(super) fn inputs(data: &Data, examples: &Examples, settings: &Settings) -> Result<Vec<Input>> {
    let layout = data.layout();
    let design = match data.design() {
        Some(design) if design.intercept != settings.intercept || settings.degree > 1 => {
            return Err(Error::Usage(
                "a `formula` says the intercept and the powers itself; write - 1 or I(x^2) in it"
                    .into(),
            ));
        }
        Some(design) => design,
        None => &Design::of_every_feature(layout, settings.intercept),
    };
    let functions = Vec::from_iter(design.parts.iter().filter_map(|part| part.function.as_ref()));
    require_defined(&functions, examples.x()).map_err(|error| data.located(error))?;
    let parts = design.parts.par_iter().map(|part| inputs_of(part, layout, examples));
    let parts: Vec<Vec<Input>> = Vec::from_par_iter(parts).into_iter().collect::<Result<_>>()?;
    let is_category = |part: usize| {
        let Part { feature, function, .. } = &design.parts[part];
        function.is_none() && layout.levels(*feature).is_some()
    };
    let coded = |(part, loses_reference): (usize, bool)| {
        let mut inputs = Vec::from_iter(&parts[part]);
        if loses_reference && !inputs.is_empty() {
            let chosen = design.references.get(&design.parts[part].feature).copied();
            inputs.remove(inputs.iter().position(|input| input.level == chosen).unwrap_or(0));
        }
        inputs
    };
    let factors = |term: Vec<(usize, bool)>| Vec::from_iter(term.into_iter().map(coded));
    let terms = Vec::from_iter(design.coded_terms(is_category).into_iter().map(factors));
    let size = |factors: &Vec<Vec<_>>| factors.iter().map(Vec::len).fold(1, usize::saturating_mul);
    settings.require_few_terms(terms.iter().map(size).fold(0, usize::saturating_add))?;
    Ok(terms
        .iter()
        .filter(|factors| size(factors) > 0)
        .flat_map(|factors| products(factors))
        .collect())
}

fn inputs_of(part: &Part, layout: &Layout, examples: &Examples) -> Result<Vec<Input>> {
    let feature = part.feature;
    Ok(match (&part.function, part.poly, layout.levels(feature)) {
        (Some(function), Some(poly), _) => polynomials::inputs(examples, feature, function, poly)?,
        (Some(function), None, _) => vec![computed(examples, feature, function.clone())],
        (None, _, Some(levels)) => indicators(examples, feature, levels.len()),
        (None, _, None) => vec![number(examples, feature)],
    })
}

/// Each choice of one input from every factor. As in R, the first factor varies fastest.
fn products(factors: &[Vec<&Input>]) -> Vec<Input> {
    let mut products = Vec::from_iter(factors[0].iter().copied().cloned());
    for factor in &factors[1..] {
        let times = |product: &Input, other: &Input| {
            let mut product = product.clone();
            product.times.push(other.clone());
            product
        };
        let each = |&other| products.iter().map(move |product| times(product, other));
        products = factor.iter().flat_map(each).collect();
    }
    products
}
