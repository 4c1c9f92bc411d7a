//! The weak learner: a tree, fitted to the gradients of a sample of the rows and features.

use rand::Rng;
use sgd_core::Seed;

use crate::bins::Binned;
use crate::grower::{Grower, Limits, Workspace};
use crate::histogram::Source;
use crate::partition::Partition;
use crate::scores::Scores;
use crate::shared::{Classes, SharedGrower};
use crate::split::Search;
use crate::sums::Derivatives;
use crate::tree::Tree;
use crate::{Settings, monotone};

pub(crate) struct Learner<'a> {
    settings: &'a Settings,
    data: &'a Binned,
    seed: Seed,
    least_leaf: usize,
    /// The rows that this round fits to.
    fitted: Vec<u32>,
    others: Vec<u32>,
    derivatives: Derivatives,
    of_all_classes: Vec<Classes>,
    workspace: Workspace,
}

impl<'a> Learner<'a> {
    pub(crate) fn new(settings: &'a Settings, data: &'a Binned, h: &Scores, seed: Seed) -> Self {
        Self {
            settings,
            data,
            seed,
            least_leaf: settings.least_leaf(h.copies),
            fitted: Vec::new(),
            others: Vec::new(),
            derivatives: h.room_for_derivatives(),
            of_all_classes: Vec::new(),
            workspace: Workspace::default(),
        }
    }

    pub(crate) fn draw_rows(&mut self, h: &Scores, round: usize) {
        let share = self.settings.row_share;
        if round > 1 && share == 1.0 {
            return;
        }
        let mut rng = self.seed.named("rows").nth(round as u64).rng();
        self.fitted.clear();
        self.others.clear();
        for &row in &h.split.train {
            let side = if rng.random_bool(share) { &mut self.fitted } else { &mut self.others };
            side.push(row as u32);
        }
        self.others.extend(h.split.validation.iter().map(|&row| row as u32));
        // Two rising runs, which a stable sort only merges.
        self.others.sort();
    }

    /// The member's tree of this `number`, for the gradient in one `score` of `h`, or in all
    /// if they share their trees.
    pub(crate) fn fit(&mut self, h: &Scores, score: usize, number: usize) -> Tree {
        let Self { settings, data, least_leaf, .. } = *self;
        let units = h.write_derivatives(score, &mut self.derivatives);
        let features = self.draw_features(number);
        let source = Source { data, features: &features, derivatives: &self.derivatives, units };
        let search = Search {
            binnings: &data.binnings,
            features: &features,
            units,
            l2: settings.l2,
            least_leaf,
            least_gain: settings.least_gain.map_or(0.0, |gain| gain * h.dispersion(score)),
            thresholds: settings.thresholds,
            monotone: &settings.monotone,
            few_categories: settings.few_categories,
            seed: self.seed.named("thresholds").nth(number as u64),
        };
        self.workspace.fitted.reset(&self.fitted);
        self.workspace.others.reset(&self.others);
        let leaves = settings.leaves_in(number / h.width());
        let limits = Limits { leaves, depth: settings.depth };
        if settings.leaf_width(h.width()) > 1 {
            let grower = SharedGrower::new(data, search, h, &mut self.of_all_classes);
            return grower.grow(limits, &mut self.workspace, h.width());
        }
        // Inside the pool, the other threads stay awake from one split to the next.
        let workspace = &mut self.workspace;
        let mut tree = rayon::scope(|_| Grower::new(limits, source, search, workspace).grow());
        h.refit_leaves(&mut tree, &self.workspace.fitted);
        monotone::enforce(&settings.monotone, &mut tree);
        tree
    }

    /// Between them, every row's leaf in the last tree.
    pub(crate) fn partitions(&self) -> [&Partition; 2] {
        [&self.workspace.fitted, &self.workspace.others]
    }

    fn draw_features(&self, tree: usize) -> Vec<usize> {
        let all = self.data.binnings.len();
        let mut features = self.seed.named("columns").nth(tree as u64).permutation(all);
        features.truncate((self.settings.column_share * all as f64).round().max(1.0) as usize);
        features.sort_unstable();
        features
    }
}
