//! The weak learner: a tree, fitted to the gradients of a sample of the rows and features.

use rand::Rng;
use sgd_core::{Examples, Seed};

use crate::Settings;
use crate::bins::Binned;
use crate::grower::{Grower, Workspace};
use crate::histogram::{LEAST_SHARED_WORK, Source};
use crate::partition::Partition;
use crate::scores::Scores;
use crate::split::Search;
use crate::sums::Units;
use crate::tree::Tree;

pub(crate) struct Learner<'a> {
    settings: &'a Settings,
    data: &'a Binned,
    examples: &'a Examples<'a>,
    /// The rows that this round fits to.
    fitted: Vec<u32>,
    others: Vec<u32>,
    gradients: Vec<i32>,
    workspace: Workspace,
}

impl<'a> Learner<'a> {
    pub(crate) fn new(settings: &'a Settings, data: &'a Binned, examples: &'a Examples) -> Self {
        let gradients = vec![0; examples.y().rows()];
        let workspace = Workspace::default();
        Self { settings, data, examples, fitted: vec![], others: vec![], gradients, workspace }
    }

    pub(crate) fn draw_rows(&mut self, round: usize) {
        let Settings { seed, row_share, .. } = *self.settings;
        if round > 1 && row_share == 1.0 {
            return;
        }
        let mut rng = Seed::new(seed).named("rows").nth(round as u64).rng();
        let train = self.examples.split().train.iter().map(|&row| row as u32);
        (self.fitted, self.others) = train.partition(|_| rng.random_bool(row_share));
        self.others.extend(self.examples.split().validation.iter().map(|&row| row as u32));
        // Two rising runs, which a stable sort only merges.
        self.others.sort();
    }

    /// The model's tree of this `number`, for the gradient in one `score` of `h`.
    pub(crate) fn fit(&mut self, h: &Scores, score: usize, number: usize) -> Tree {
        let units = h.write_gradients(score, &mut self.gradients);
        let features = self.draw_features(number);
        let mut tree = if self.gradients.len() * self.data.binnings.len() >= LEAST_SHARED_WORK {
            // Inside the pool, the other threads stay awake from one split to the next.
            rayon::scope(|_| self.grow(&features, units))
        } else {
            self.grow(&features, units)
        };
        h.refit_leaves(&mut tree, &self.workspace.fitted);
        tree
    }

    /// Between them, every row's leaf in the last tree.
    pub(crate) fn partitions(&self) -> [&Partition; 2] {
        [&self.workspace.fitted, &self.workspace.others]
    }

    fn draw_features(&self, tree: usize) -> Vec<usize> {
        let Settings { seed, column_share, .. } = *self.settings;
        let all = self.data.binnings.len();
        let mut features = Seed::new(seed).named("columns").nth(tree as u64).permutation(all);
        features.truncate((column_share * all as f64).round().max(1.0) as usize);
        features.sort_unstable();
        features
    }

    fn grow(&mut self, features: &[usize], units: Units) -> Tree {
        let Binned { binnings, by_rows, by_columns } = self.data;
        let subset = (features.len() < binnings.len()).then(|| by_rows.select(features));
        let data = subset.as_ref().unwrap_or(by_rows);
        let columns: Vec<_> = features.iter().map(|&feature| &by_columns[feature][..]).collect();
        let source = Source { data, columns: &columns, gradients: &self.gradients, units };
        let least_leaf = self.settings.least_leaf(self.examples.split().train.len());
        let search = Search { binnings, features, units, l2: self.settings.l2, least_leaf };
        self.workspace.fitted.reset(&self.fitted);
        self.workspace.others.reset(&self.others);
        Grower::new(self.settings, self.data, source, search, &mut self.workspace).grow()
    }
}
