//! The trees in the data's own values, for other programs.

use crate::Model;
use crate::bins::MISSING;
use crate::tree::{Split, Test, Tree};

/// A tree's node. It names its children by their places in the tree's list, where the root is first.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Node {
    /// What it adds to the score.
    Leaf(f64),
    /// Values up to `threshold` go to the first of the `children`, and missing ones too if so marked.
    AtMost { feature: usize, threshold: f64, takes_missing: bool, children: [usize; 2] },
    /// These `categories` go to the first of the `children`; all others, and missing ones, to the second.
    Among { feature: usize, categories: Vec<f64>, children: [usize; 2] },
}

impl Model {
    /// The constant that each score starts from.
    pub fn constants(&self) -> &[f64] {
        &self.start
    }

    /// Each tree's nodes. With K scores, tree t adds to score t mod K, so a shared tree comes
    /// once for each. A `feature` past the last is one of the [`Model::statistics`].
    pub fn nodes(&self) -> impl Iterator<Item = Vec<Node>> {
        let places =
            move |tree| (0..self.leaf_width()).map(move |place| self.nodes_of(tree, place));
        self.trees.iter().flat_map(places)
    }

    fn nodes_of(&self, tree: &Tree, place: usize) -> Vec<Node> {
        let splits = tree.splits.iter().zip(&tree.forks);
        let splits = splits.map(|(split, fork)| self.node(split, fork.children.map(usize::from)));
        let values = tree.values[place..].iter().step_by(tree.width());
        splits.chain(values.map(|&value| Node::Leaf(value))).collect()
    }

    fn node(&self, &Split { feature, test, .. }: &Split, children: [usize; 2]) -> Node {
        let marks = &self.binnings[feature].marks;
        if let Test::AtMost { bin, missing_left } = test {
            let threshold = marks.get(usize::from(bin)).copied().unwrap_or(f64::INFINITY);
            return Node::AtMost { feature, threshold, takes_missing: missing_left, children };
        }
        let missing_side = usize::from(test.goes_right(MISSING));
        let others =
            (0..MISSING).zip(marks).filter(|&(bin, _)| test.goes_right(bin) != (missing_side == 1));
        let categories = others.map(|(_, &category)| category).collect();
        Node::Among {
            feature,
            categories,
            children: [children[1 - missing_side], children[missing_side]],
        }
    }
}
