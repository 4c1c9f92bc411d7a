//! A tree as the list of its splits, in the order in which they were made.

/// Rows that pass through a tree together.
pub(crate) const BLOCK: usize = 128;

/// Which bins go left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Test {
    AtMost {
        bin: u8,
        missing_left: bool,
    },
    /// A bit for each bin.
    Among([u32; 8]),
}

impl Test {
    pub(crate) fn among(bins: &[u8]) -> Self {
        let mut set = [0; 8];
        bins.iter().for_each(|bin| set[usize::from(bin / 32)] |= 1 << (bin % 32));
        Self::Among(set)
    }

    #[inline(always)]
    pub(crate) fn goes_right(&self, bin: u8) -> bool {
        match *self {
            // Adding one wraps the missing bin round to the lowest.
            Self::AtMost { bin: last, missing_left } => {
                bin.wrapping_add(missing_left.into()) > last + u8::from(missing_left)
            }
            Self::Among(set) => set[usize::from(bin / 32)] >> (bin % 32) & 1 == 0,
        }
    }
}

/// Split number i moves the rows of `leaf` that go right into the new leaf i + 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Split {
    pub leaf: u16,
    pub feature: usize,
    pub test: Test,
    pub gain: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tree {
    pub splits: Vec<Split>,
    /// What each leaf adds to the score, with the step size in it.
    pub values: Vec<f64>,
    /// The rows that each leaf was fitted to. The oldest model files have none.
    pub rows: Vec<u32>,
}

/// A split or a leaf, by its number.
#[derive(Clone, Copy)]
pub(crate) enum Branch {
    Split(usize),
    Leaf(usize),
}

impl Tree {
    /// The root, and each split's left and right child. A child's number is above its parent's.
    pub(crate) fn branches(&self) -> (Branch, Vec<[Branch; 2]>) {
        // Undoing the splits from the last, this is what has grown from each leaf.
        let mut grown = Vec::from_iter((0..self.values.len()).map(Branch::Leaf));
        let mut children = vec![[Branch::Leaf(0); 2]; self.splits.len()];
        for (number, split) in self.splits.iter().enumerate().rev() {
            let leaf = usize::from(split.leaf);
            children[number] = [grown[leaf], grown[number + 1]];
            grown[leaf] = Branch::Split(number);
        }
        (grown[0], children)
    }

    /// Adds each row's leaf to its score.
    #[inline(always)]
    pub(crate) fn add_to(&self, columns: &[[u8; BLOCK]], scores: &mut [f64; BLOCK]) {
        for (score, leaf) in scores.iter_mut().zip(self.leaves_of(columns)) {
            *score += self.values[usize::from(leaf)];
        }
    }

    /// Trying every split on every row vectorises, and for the usual few dozen leaves that beats
    /// walking down the tree.
    #[inline(always)]
    pub(crate) fn leaves_of(&self, columns: &[[u8; BLOCK]]) -> [u16; BLOCK] {
        let mut leaves = [0_u16; BLOCK];
        for (new, split) in (1..).zip(&self.splits) {
            let mut apply = |test: Test| {
                for (leaf, &bin) in leaves.iter_mut().zip(&columns[split.feature]) {
                    *leaf =
                        (*leaf).max(new * u16::from((*leaf == split.leaf) & test.goes_right(bin)));
                }
            };
            // A copy of the loop for each kind of test.
            match split.test {
                Test::AtMost { bin, missing_left } => apply(Test::AtMost { bin, missing_left }),
                Test::Among(set) => apply(Test::Among(set)),
            }
        }
        leaves
    }
}
