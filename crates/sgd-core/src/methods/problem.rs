//! The objective as a method sees it, with a count of the gradients that it has cost.

use std::cell::{Cell, RefCell};

use ndarray::{Array2, aview_mut1, aview1};
use rand::Rng;
use rand_pcg::Pcg64Mcg;

use super::Need;
use crate::algebra::add_scaled;
use crate::sampling::Sampler;
use crate::{Descent, FiniteSum, Real, Seed};

/// The objective of a [`Descent`], and the terms of its current step.
pub struct Problem<'a, T> {
    objective: &'a dyn FiniteSum<T>,
    pub(super) l1_weights: &'a [T],
    /// 1/(npᵢ) under importance sampling, and otherwise empty.
    importance: Vec<f64>,
    drawn_share: f64,
    /// Whether `draws` is kept up.
    keeps_draws: bool,
    /// Each distinct term of this step, with its weight in g.
    draws: Vec<(usize, T)>,
    /// Their gradients, one after another, unless the only one is g itself.
    gradients: Vec<T>,
    /// F and ∇F at the next iterate, if a line search has found them.
    pub(crate) found: RefCell<Option<(T, Vec<T>)>>,
    coin: RefCell<Pcg64Mcg>,
    cost: Cell<u64>,
}

/// A term that a step drew.
pub struct Draw<'a, T> {
    /// Its number, i.
    pub term: usize,
    /// Its share in g, which is 1 for a single uniform draw.
    pub weight: T,
    /// ∇fᵢ(x).
    pub gradient: &'a [T],
}

impl<'a, T: Real> Problem<'a, T> {
    pub(crate) fn new(
        objective: &'a dyn FiniteSum<T>,
        descent: &Descent,
        sampler: &Sampler,
    ) -> Self {
        let importance = sampler.weights().to_vec();
        Self {
            objective,
            l1_weights: objective.l1_weights(),
            keeps_draws: descent.rule.about().needs == Need::Terms || !importance.is_empty(),
            importance,
            drawn_share: 1.0 / descent.sampling.steps_per_epoch(objective.terms()) as f64,
            draws: Vec::new(),
            gradients: Vec::new(),
            found: RefCell::new(None),
            coin: Seed::new(descent.seed).named("coin").generator().into(),
            cost: Cell::new(0),
        }
    }

    /// Writes g(x, λ), the gradient of the terms `lambda` or else of all, and returns their loss.
    /// The `objective` is its own, given again so that the loop can inline it.
    #[inline(always)]
    pub(crate) fn stochastic_gradient(
        &mut self,
        objective: &impl FiniteSum<T>,
        x: &[T],
        lambda: Option<&[usize]>,
        g: &mut [T],
    ) -> T {
        let Some(terms) = lambda else { return self.gradient_of_all(objective, x, g) };
        *self.cost.get_mut() += terms.len() as u64;
        if self.keeps_draws {
            self.draws.clear();
            self.gradients.clear();
            match terms {
                &[term] if self.importance.is_empty() => self.draws.push((term, T::one())),
                _ => return self.keep_draws(objective, x, terms, g),
            }
        }
        objective.batch_gradient(terms, aview1(x), aview_mut1(g))
    }

    fn gradient_of_all(&mut self, objective: &impl FiniteSum<T>, x: &[T], g: &mut [T]) -> T {
        if let Some((loss, gradient)) = self.found.take() {
            g.copy_from_slice(&gradient);
            return loss;
        }
        self.spend(objective.terms());
        objective.gradient(aview1(x), aview_mut1(g))
    }

    fn keep_draws(
        &mut self,
        objective: &impl FiniteSum<T>,
        x: &[T],
        terms: &[usize],
        g: &mut [T],
    ) -> T {
        let weight = |i: usize| T::of(self.importance.get(i).unwrap_or(&1.0) / terms.len() as f64);
        self.draws.extend(terms.iter().map(|&i| (i, weight(i))));
        self.draws.sort_unstable_by_key(|&(i, _)| i);
        self.draws.dedup_by(|again, first| {
            let is_repeat = again.0 == first.0;
            first.1 += if is_repeat { again.1 } else { T::zero() };
            is_repeat
        });
        self.gradients.resize(self.draws.len() * x.len(), T::zero());
        g.fill(T::zero());
        let mut loss = T::zero();
        for (&(i, weight), gradient) in self.draws.iter().zip(self.gradients.chunks_mut(x.len())) {
            loss += weight * objective.add_term(i, aview1(x), aview_mut1(gradient));
            add_scaled(g, weight, gradient);
        }
        loss
    }

    /// The gradients of single terms so far. A full gradient counts as n, and a Hessian as d of those.
    pub(crate) fn cost(&self) -> u64 {
        self.cost.get()
    }

    fn spend(&self, gradients: usize) {
        self.cost.set(self.cost.get() + gradients as u64);
    }

    /// n.
    pub fn terms(&self) -> usize {
        self.objective.terms()
    }

    /// The terms in a step, over n.
    #[inline]
    pub fn drawn_share(&self) -> f64 {
        self.drawn_share
    }

    /// The distinct terms behind this step's gradient `g`.
    #[inline]
    pub fn draws(&'a self, g: &'a [T]) -> impl Iterator<Item = Draw<'a, T>> {
        let gradients = if self.gradients.is_empty() { g } else { &self.gradients };
        self.draws.iter().enumerate().map(move |(place, &(term, weight))| Draw {
            term,
            weight,
            gradient: &gradients[place * g.len()..][..g.len()],
        })
    }

    /// Writes what this step's g would be at another `point`.
    #[inline]
    pub fn gradient_of_draws(&self, point: &[T], gradient: &mut [T]) {
        self.spend(self.draws.len());
        gradient.fill(T::zero());
        // As in Horner's rule, the sum is kept in units of the weight of the term that comes next.
        for (place, &(i, weight)) in self.draws.iter().enumerate() {
            self.objective.add_term(i, aview1(point), aview_mut1(gradient));
            let next = self.draws.get(place + 1).map_or(T::one(), |&(_, weight)| weight);
            if weight != next {
                let ratio = weight / next;
                gradient.iter_mut().for_each(|sum| *sum *= ratio);
            }
        }
    }

    /// Adds ∇fᵢ(`point`) to `gradient`.
    pub fn add_term(&self, i: usize, point: &[T], gradient: &mut [T]) {
        self.spend(1);
        self.objective.add_term(i, aview1(point), aview_mut1(gradient));
    }

    /// Writes ∇F(`point`) to `gradient`, and returns F there.
    pub fn full_gradient(&self, point: &[T], gradient: &mut [T]) -> T {
        sgd_support::cancel::check();
        self.spend(self.terms());
        self.objective.gradient(aview1(point), aview_mut1(gradient))
    }

    /// ∇²F(`point`).
    pub fn hessian(&self, point: &[T]) -> Array2<T> {
        self.spend(point.len() * self.terms());
        self.objective.hessian(aview1(point))
    }

    /// True with this `chance`, from a stream that the run's seed fixes.
    #[inline]
    pub fn toss(&self, chance: f64) -> bool {
        self.coin.borrow_mut().random::<f64>() < chance
    }
}
