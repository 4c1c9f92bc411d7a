//! Boosted trees as one `TreeEnsembleRegressor`.

use sgd_boost::Node;
use sgd_learn::Loss;

use super::chain::Chain;
use super::precision::blurred;
use super::proto::Attribute;
use crate::data::Layout;
use crate::error::Result;

pub(super) const DOMAIN: &str = "ai.onnx.ml";
pub(super) const VERSION: i64 = 3;

pub(super) fn append(chain: &mut Chain, model: &sgd_boost::Model, layout: &Layout) -> Result<()> {
    let features = layout.predictors();
    let thresholds = thresholds(model);
    require_single_precision(layout, &thresholds[..features])?;
    if !model.statistics().is_empty() {
        append_statistics(chain, model, layout, &thresholds[features..]);
    }
    // Logistic loss is softmax with a first score of 0.
    let first = usize::from(model.loss() == Loss::Logistic);
    let scores = model.constants().len();
    let mut ensemble = Ensemble::default();
    for (tree, mut nodes) in model.nodes().enumerate() {
        for node in &mut nodes {
            if let Node::AtMost { feature, threshold, .. } = node
                && *feature >= features
            {
                *threshold = place(&thresholds[*feature], *threshold) as f64;
            }
        }
        ensemble.add(tree, first + tree % scores, &nodes);
    }
    chain.then_from(DOMAIN, "TreeEnsembleRegressor", &[], ensemble.attributes(first + scores));
    chain.cast::<f64>();
    chain.then_with("Add", [&[0.0][..first], model.constants()].concat());
    chain.invert(model.loss().link());
    Ok(())
}

/// Puts each statistic beside the features, as its place among the thresholds that it is tested
/// against, which float32 holds exactly.
fn append_statistics(
    chain: &mut Chain,
    model: &sgd_boost::Model,
    layout: &Layout,
    thresholds: &[Vec<f64>],
) {
    let features = chain.last.clone();
    let mut columns = Vec::new();
    for (statistic, thresholds) in model.statistics().iter().zip(thresholds) {
        let levels = layout.levels(statistic.feature).map_or(0, <[_]>::len);
        let mut places = vec![f32::NAN; levels + 1];
        for (&category, &value) in statistic.categories.iter().zip(&statistic.values) {
            places[levels.min(category as usize)] = place(thresholds, value) as f32;
        }
        chain.last = features.clone();
        chain.gather(1, &[1], [statistic.feature]);
        let codes = chain.last.clone();
        let missing = chain.constant(&[1], [levels as f32]);
        chain.then("IsNaN", &[], Vec::new());
        chain.then("Where", &[missing, codes], Vec::new());
        chain.cast::<i64>();
        let indices = chain.last.clone();
        chain.last = chain.constant(&[places.len()], places);
        chain.then("Gather", &[indices], Vec::new());
        columns.push(chain.last.clone());
    }
    chain.last = features;
    chain.gather(1, &[layout.predictors()], 0..layout.predictors());
    chain.then("Concat", &columns, vec![Attribute::int("axis", 1)]);
}

fn place(thresholds: &[f64], value: f64) -> usize {
    thresholds.partition_point(|&threshold| threshold < value)
}

/// The thresholds of each feature and then of each statistic, rising.
pub(super) fn thresholds(model: &sgd_boost::Model) -> Vec<Vec<f64>> {
    let mut all = vec![Vec::new(); model.importances().len() + model.statistics().len()];
    for node in model.nodes().flatten() {
        if let Node::AtMost { feature, threshold, .. } = node {
            all[feature].push(threshold);
        }
    }
    for thresholds in &mut all {
        thresholds.sort_by(f64::total_cmp);
        thresholds.dedup();
    }
    all
}

/// The greatest float32 that goes left, where each stands for the shortest decimal that rounds to it.
fn single(threshold: f64) -> f32 {
    let nearest = threshold as f32;
    let is_left = nearest.to_string().parse().is_ok_and(|decimal: f64| decimal <= threshold);
    if is_left { nearest } else { nearest.next_down() }
}

/// Fails where float32 cannot tell a feature's thresholds apart, or cannot hold a number.
fn require_single_precision(layout: &Layout, thresholds: &[Vec<f64>]) -> Result<()> {
    let is_held = |value: f64| value == 0.0 || value.is_infinite() || (value as f32).is_normal();
    let is_blurred = |thresholds: &Vec<f64>| {
        thresholds.windows(2).any(|pair| single(pair[0]) == single(pair[1]))
            || !thresholds.iter().copied().all(is_held)
    };
    match thresholds.iter().position(is_blurred) {
        Some(feature) => Err(blurred(&format!("{:?}", layout.feature_name(feature)))),
        None => Ok(()),
    }
}

/// One row of the operator's lists of nodes.
struct Test {
    tree: usize,
    place: usize,
    mode: &'static str,
    feature: usize,
    value: f32,
    takes_missing: bool,
    children: [usize; 2],
}

struct Leaf {
    tree: usize,
    place: usize,
    score: usize,
    value: f32,
}

#[derive(Default)]
struct Ensemble {
    tests: Vec<Test>,
    leaves: Vec<Leaf>,
}

impl Ensemble {
    fn add(&mut self, tree: usize, score: usize, nodes: &[Node]) {
        // The operator has no sets, so a set is a chain of tests for equality.
        let length = |node: &Node| match node {
            Node::Among { categories, .. } => categories.len().max(1),
            _ => 1,
        };
        let ends = nodes.iter().scan(0, |end, node| {
            *end += length(node);
            Some(*end)
        });
        let places = Vec::from_iter([0].into_iter().chain(ends));
        for (node, &place) in nodes.iter().zip(&places) {
            let leaf = Test {
                tree,
                place,
                mode: "LEAF",
                feature: 0,
                value: 0.0,
                takes_missing: false,
                children: [0; 2],
            };
            match *node {
                Node::Leaf(value) => {
                    self.leaves.push(Leaf { tree, place, score, value: value as f32 });
                    self.tests.push(leaf);
                }
                Node::AtMost { feature, threshold, takes_missing, children } => {
                    let children = children.map(|child| places[child]);
                    let value = single(threshold);
                    self.tests.push(Test {
                        mode: "BRANCH_LEQ",
                        feature,
                        value,
                        takes_missing,
                        children,
                        ..leaf
                    });
                }
                Node::Among { feature, ref categories, children: [among, other] } => {
                    let end = place + length(node);
                    self.tests.extend((place..end).map(|link| {
                        let value =
                            categories.get(link - place).map_or(f32::NAN, |&code| code as f32);
                        let children =
                            [places[among], if link + 1 < end { link + 1 } else { places[other] }];
                        Test { place: link, mode: "BRANCH_EQ", feature, value, children, ..leaf }
                    }));
                }
                _ => unreachable!("the trees of this version have no other nodes"),
            }
        }
    }

    fn attributes(&self, scores: usize) -> Vec<Attribute> {
        let Self { tests, leaves } = self;
        let of_tests = |name, part: fn(&Test) -> usize| {
            Attribute::ints(name, &Vec::from_iter(tests.iter().map(part)))
        };
        let of_leaves = |name, part: fn(&Leaf) -> usize| {
            Attribute::ints(name, &Vec::from_iter(leaves.iter().map(part)))
        };
        vec![
            Attribute::int("n_targets", scores as i64),
            of_tests("nodes_treeids", |test| test.tree),
            of_tests("nodes_nodeids", |test| test.place),
            of_tests("nodes_featureids", |test| test.feature),
            of_tests("nodes_missing_value_tracks_true", |test| test.takes_missing.into()),
            of_tests("nodes_truenodeids", |test| test.children[0]),
            of_tests("nodes_falsenodeids", |test| test.children[1]),
            Attribute::texts("nodes_modes", tests.iter().map(|test| test.mode.into()).collect()),
            Attribute::floats("nodes_values", tests.iter().map(|test| test.value).collect()),
            of_leaves("target_treeids", |leaf| leaf.tree),
            of_leaves("target_nodeids", |leaf| leaf.place),
            of_leaves("target_ids", |leaf| leaf.score),
            Attribute::floats("target_weights", leaves.iter().map(|leaf| leaf.value).collect()),
        ]
    }
}
