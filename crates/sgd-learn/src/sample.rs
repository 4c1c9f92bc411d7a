//! The centres of some values, which may have weights.

/// Finding a quantile reorders the values, unless they have weights.
pub(crate) struct Sample<'a> {
    pub values: &'a mut [f64],
    pub weights: Option<&'a [f64]>,
}

impl Sample<'_> {
    /// Each value with its weight.
    fn pairs(&self) -> impl Iterator<Item = (f64, f64)> {
        let weight = |index: usize| self.weights.map_or(1.0, |weights| weights[index]);
        self.values.iter().enumerate().map(move |(index, &value)| (value, weight(index)))
    }

    pub(crate) fn mean(&self) -> f64 {
        let total: f64 = self.pairs().map(|(value, weight)| weight * value).sum();
        total / self.pairs().map(|(_, weight)| weight).sum::<f64>()
    }

    /// A minimiser of the quantile loss: the midpoint where there are many. 0 for no values.
    pub(crate) fn quantile(&mut self, q: f64) -> f64 {
        if self.weights.is_some() {
            return weighted_quantile(self.pairs().collect(), q);
        }
        let Some(last) = self.values.len().checked_sub(1) else { return 0.0 };
        let rank = q * self.values.len() as f64;
        let (lower, &mut upper, _) =
            self.values.select_nth_unstable_by((rank as usize).min(last), f64::total_cmp);
        match lower.iter().copied().max_by(f64::total_cmp) {
            Some(below) if rank.fract() == 0.0 => below.midpoint(upper),
            _ => upper,
        }
    }

    pub(crate) fn median_of_positive(&self) -> f64 {
        weighted_quantile(self.pairs().filter(|&(value, _)| value > 0.0).collect(), 0.5)
    }

    /// The root of Σ clip(y − c, ±δ), by reweighted means from the median. Its first step from
    /// there is close to Friedman's approximation, and each lowers the loss.
    pub(crate) fn huber_centre(&mut self, delta: f64) -> f64 {
        let mut centre = self.quantile(0.5);
        for _ in 0..100 {
            let mut pull = 0.0;
            let mut stiffness = 0.0;
            for (y, weight) in self.pairs() {
                pull += weight * (y - centre).clamp(-delta, delta);
                stiffness += weight * (delta / (y - centre).abs()).min(1.0);
            }
            if pull.abs() <= 1e-9 * delta * stiffness {
                break;
            }
            centre += pull / stiffness;
        }
        centre
    }
}

fn weighted_quantile(mut pairs: Vec<(f64, f64)>, q: f64) -> f64 {
    pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut rank = q * pairs.iter().map(|(_, weight)| weight).sum::<f64>();
    for pair in pairs.windows(2) {
        let [(value, weight), (next, _)] = [pair[0], pair[1]];
        rank -= weight;
        if rank <= 0.0 {
            return if rank == 0.0 { value.midpoint(next) } else { value };
        }
    }
    pairs.last().map_or(0.0, |&(value, _)| value)
}
