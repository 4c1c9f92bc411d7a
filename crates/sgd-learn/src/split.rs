use sgd_core::{Error, Name, Result, Seed};

use crate::Targets;

/// Row numbers for training, and others held out for validation; both in rising order.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Split {
    /// The rows to fit to.
    pub train: Vec<usize>,
    /// The rows held out.
    pub validation: Vec<usize>,
}

/// How rows depend on one another, which an honest split must respect.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub enum Dependence<'a> {
    /// They do not: rows are held out at random, and classes keep their proportions.
    #[default]
    None,
    /// Each row's group, by any number. No group lies on both sides.
    Groups(&'a [f64]),
    /// Each row's time. Held-out rows are later than all training rows.
    Times(&'a [f64]),
    /// Each row's group and time. Held-out rows are both later and of other groups, so some rows may
    /// be on neither side.
    GroupsAndTimes(&'a [f64], &'a [f64]),
}

impl<'a> Dependence<'a> {
    /// Each row's group, if there are groups.
    pub fn groups(self) -> Option<&'a [f64]> {
        if let Self::Groups(groups) | Self::GroupsAndTimes(groups, _) = self {
            Some(groups)
        } else {
            None
        }
    }

    /// Each row's time, if there are times.
    pub fn times(self) -> Option<&'a [f64]> {
        if let Self::Times(times) | Self::GroupsAndTimes(_, times) = self {
            Some(times)
        } else {
            None
        }
    }
}

impl Split {
    /// Holds out a random `share` of the rows, rounded down. Classes keep their proportions, and
    /// each keeps a row for training.
    pub fn new(targets: &Targets, share: f64, seed: u64) -> Result<Self> {
        let rows = Vec::from_iter(0..targets.rows());
        Splitter { rows: &rows, targets: *targets, dependence: Dependence::None, seed }.share(share)
    }

    /// Of these rising `rows`.
    pub(crate) fn of(rows: &[usize], is_held_out: impl Fn(usize) -> bool) -> Self {
        let (validation, train) = rows.iter().partition(|&&row| is_held_out(row));
        Self { train, validation }
    }
}

/// Draws splits of some rising `rows`.
pub(crate) struct Splitter<'a> {
    pub rows: &'a [usize],
    pub targets: Targets<'a>,
    pub dependence: Dependence<'a>,
    pub seed: u64,
}

impl Splitter<'_> {
    /// Holds out about this `share` of the rows.
    pub(crate) fn share(&self, share: f64) -> Result<Split> {
        let valid = (0.0..1.0).contains(&share);
        Error::require(
            valid,
            Name::option("the validation share", "validation"),
            share,
            "at least 0 and below 1",
        )?;
        let wanted = (share * self.rows.len() as f64) as usize;
        let held_out = match self.dependence {
            _ if share == 0.0 => Vec::new(),
            Dependence::None => self.stratified_share(share),
            Dependence::Groups(groups) => whole_runs(self.shuffled_groups(groups), wanted)?,
            Dependence::Times(times) | Dependence::GroupsAndTimes(_, times) => {
                whole_runs(self.runs_of(times).into_iter().rev().collect(), wanted)?
            }
        };
        let mut is_held_out = vec![false; self.targets.rows()];
        held_out.into_iter().for_each(|row| is_held_out[row] = true);
        self.with_groups_apart(Split::of(self.rows, |row| is_held_out[row]))
    }

    /// Each row is held out in one of the `count` splits. With times, the rows fall into one more
    /// period, and each split trains on those before its own.
    pub(crate) fn folds(&self, count: usize) -> Result<Vec<Split>> {
        Error::require(
            count >= 2,
            Name::option("the number of folds", "folds"),
            count,
            "at least 2",
        )?;
        let require_enough = |most: usize, what: &str| {
            let expected = format_args!("at most {most}, for so few {what}");
            Error::require(
                count <= most,
                Name::option("the number of folds", "folds"),
                count,
                expected,
            )
        };
        let mut fold_of = vec![0; self.targets.rows()];
        match self.dependence {
            Dependence::None => {
                require_enough(self.rows.len(), "rows")?;
                let dealt = self.shuffled_by_class().into_iter().zip((0..count).cycle());
                dealt.for_each(|(row, fold)| fold_of[row] = fold);
            }
            Dependence::Groups(groups) => {
                let groups = self.shuffled_groups(groups);
                require_enough(groups.len(), "groups")?;
                self.deal_groups(groups, count, &mut fold_of);
            }
            Dependence::Times(times) | Dependence::GroupsAndTimes(_, times) => {
                let moments = self.runs_of(times);
                require_enough(moments.len().saturating_sub(1), "distinct times")?;
                let folds = forward_folds(&moments, count).into_iter();
                return folds.map(|fold| self.with_groups_apart(fold)).collect();
            }
        }
        Ok((0..count).map(|fold| Split::of(self.rows, |row| fold_of[row] == fold)).collect())
    }

    /// Gives each group to one side of a split in time, and drops its rows on the other. A group is held
    /// out if most of its rows are late; and so are the next latest, until a third of those rows are.
    fn with_groups_apart(&self, split: Split) -> Result<Split> {
        let Dependence::GroupsAndTimes(groups, _) = self.dependence else { return Ok(split) };
        if split.validation.is_empty() {
            return Ok(split);
        }
        let rows = [&split.train[..], &split.validation].concat();
        let late = |group: &[usize]| {
            group.iter().filter(|row| split.validation.binary_search(row).is_ok()).count()
        };
        let groups = Splitter { rows: &rows, ..*self }.shuffled_groups(groups).into_iter();
        let mut groups = Vec::from_iter(groups.map(|group| (late(&group), group)));
        groups.sort_by(|a, b| (b.0 * a.1.len()).cmp(&(a.0 * b.1.len())));
        Error::require(
            groups.len() >= 2,
            "the number of groups",
            1,
            "at least 2, for some to be held out",
        )?;
        // The earliest group always trains.
        groups.pop();
        let mut is_held_out = vec![false; self.targets.rows()];
        let mut count = 0;
        for (late, group) in groups {
            if 2 * late > group.len() || (late > 0 && 3 * count < split.validation.len()) {
                group.into_iter().for_each(|row| is_held_out[row] = true);
                count += late;
            }
        }
        let Split { mut train, mut validation } = split;
        train.retain(|&row| !is_held_out[row]);
        validation.retain(|&row| is_held_out[row]);
        Ok(Split { train, validation })
    }

    fn class(&self, row: usize) -> usize {
        match self.targets {
            Targets::Classes { labels, .. } => labels[row] as usize,
            Targets::Values(_) => 0,
        }
    }

    fn shuffled_by_class(&self) -> Vec<usize> {
        let mut order = Seed::new(self.seed).named("split").permutation(self.rows.len());
        order.iter_mut().for_each(|place| *place = self.rows[*place]);
        order.sort_by_key(|&row| self.class(row));
        order
    }

    /// The first row of each class is never held out.
    fn stratified_share(&self, share: f64) -> Vec<usize> {
        let mut held_out = Vec::new();
        for (place, pair) in self.shuffled_by_class().windows(2).enumerate() {
            let is_due = held_out.len() < (share * (place + 2) as f64) as usize;
            if is_due && self.class(pair[0]) == self.class(pair[1]) {
                held_out.push(pair[1]);
            }
        }
        held_out
    }

    /// The rows of each distinct key, in the keys' order.
    fn runs_of(&self, keys: &[f64]) -> Vec<Vec<usize>> {
        let mut order = self.rows.to_vec();
        order.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
        order.chunk_by(|&a, &b| keys[a] == keys[b]).map(<[usize]>::to_vec).collect()
    }

    /// The order depends on where the groups first stand, and not on their numbers.
    fn shuffled_groups(&self, groups: &[f64]) -> Vec<Vec<usize>> {
        let mut groups = self.runs_of(groups);
        groups.sort_by_key(|rows| rows[0]);
        let order = Seed::new(self.seed).named("split").permutation(groups.len());
        order.into_iter().map(|place| std::mem::take(&mut groups[place])).collect()
    }

    /// From the largest, each group joins the fold that has least of its classes so far.
    fn deal_groups(&self, mut groups: Vec<Vec<usize>>, count: usize, fold_of: &mut [usize]) {
        let mut totals = vec![0.0; self.targets.outputs()];
        self.rows.iter().for_each(|&row| totals[self.class(row)] += 1.0);
        let mut shares = vec![vec![0.0; totals.len()]; count];
        let mut sizes = vec![0; count];
        groups.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
        for rows in groups {
            let classes = || rows.iter().map(|&row| self.class(row));
            let crowding = |fold: usize| classes().map(|k| shares[fold][k] / totals[k]).sum();
            let emptiest = (0..count)
                .map(|fold| (crowding(fold), fold))
                .min_by(|a: &(f64, _), b| a.0.total_cmp(&b.0).then(sizes[a.1].cmp(&sizes[b.1])));
            let (_, fold) = emptiest.expect("there are folds");
            classes().for_each(|class| shares[fold][class] += 1.0 / totals[class]);
            sizes[fold] += rows.len();
            rows.iter().for_each(|&row| fold_of[row] = fold);
        }
    }
}

/// The rows of the first runs, until there are as many as `wanted`. The last run is never taken.
fn whole_runs(mut runs: Vec<Vec<usize>>, wanted: usize) -> Result<Vec<usize>> {
    let name = "the number of groups or distinct times";
    Error::require(runs.len() >= 2, name, runs.len(), "at least 2, for some to be held out")?;
    runs.pop();
    let mut taken = Vec::new();
    for rows in runs {
        if taken.len() >= wanted {
            break;
        }
        taken.extend(rows);
    }
    Ok(taken)
}

/// Cuts the `moments` into periods of about equal rows, each of at least one moment.
fn forward_folds(moments: &[Vec<usize>], count: usize) -> Vec<Split> {
    let total: usize = moments.iter().map(Vec::len).sum();
    let mut ends = Vec::new();
    let mut rows = 0;
    for (done, moment) in (1..).zip(moments) {
        rows += moment.len();
        let is_full = rows * (count + 1) >= total * (ends.len() + 1);
        if is_full || moments.len() - done + ends.len() == count {
            ends.push(done);
        }
    }
    let rising = |moments: &[Vec<usize>]| {
        let mut rows = moments.concat();
        rows.sort_unstable();
        rows
    };
    let split = |ends: &[usize]| Split {
        train: rising(&moments[..ends[0]]),
        validation: rising(&moments[ends[0]..ends[1]]),
    };
    ends.windows(2).map(split).collect()
}
