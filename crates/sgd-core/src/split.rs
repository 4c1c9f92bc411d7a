use crate::{Error, Result, Seed, Targets};

/// Row numbers for training, and others held out for validation; both in rising order.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Split {
    /// The rows to fit to.
    pub train: Vec<usize>,
    /// The rows held out.
    pub validation: Vec<usize>,
}

impl Split {
    /// Holds out a random `share` of the rows, rounded down. Classes keep their proportions, and
    /// each keeps a row for training.
    pub fn new(targets: &Targets, share: f64, seed: u64) -> Result<Self> {
        Error::require(
            (0.0..1.0).contains(&share),
            "the validation share",
            share,
            "at least 0 and below 1",
        )?;
        let rows = targets.rows();
        let mut held_out = vec![false; rows];
        if share > 0.0 {
            let class = |row: usize| match targets {
                Targets::Classes { labels, .. } => labels[row],
                Targets::Values(_) => 0,
            };
            let mut order = Seed::new(seed).named("split").permutation(rows);
            order.sort_by_key(|&row| class(row));
            let mut taken = 0;
            for (place, pair) in order.windows(2).enumerate() {
                if class(pair[0]) == class(pair[1]) && taken < (share * (place + 2) as f64) as usize
                {
                    held_out[pair[1]] = true;
                    taken += 1;
                }
            }
        }
        Ok(Self::of(&held_out))
    }

    pub(crate) fn of(held_out: &[bool]) -> Self {
        let (validation, train) = (0..held_out.len()).partition(|&row| held_out[row]);
        Self { train, validation }
    }
}
