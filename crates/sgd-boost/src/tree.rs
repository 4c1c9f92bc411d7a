//! A tree as the list of its splits, in the order in which they were made.

/// Rows that pass through a tree together.
pub(crate) const BLOCK: usize = 128;
/// A split on a set does not vectorise, so it costs as much as so many on numbers; and so does a walk.
const SET_COST: usize = 12;
const WALK_COST: usize = 128;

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

    /// A bit for each bin that goes left.
    pub(crate) fn left_bins(self) -> [u32; 8] {
        match self {
            Self::Among(set) => set,
            Self::AtMost { bin, missing_left } => {
                let ones = |word: usize| (usize::from(bin) + 1).saturating_sub(32 * word).min(32);
                let mut set = std::array::from_fn(|word| ((1_u64 << ones(word)) - 1) as u32);
                set[7] |= u32::from(missing_left) << 31;
                set
            }
        }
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
    /// The splits again, for walking down. Node 0 is the root, a child's number is above its
    /// parent's, and the leaves' numbers follow the splits'.
    pub forks: Vec<Fork>,
    /// What [`Tree::scan`] costs a row, in splits on a number.
    scan_cost: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fork {
    /// A bit for each bin.
    goes_left: [u32; 8],
    pub feature: u32,
    pub children: [u16; 2],
}

impl Fork {
    /// 0 for the left, and 1 for the right.
    #[inline(always)]
    pub(crate) fn side(&self, bin: u8) -> usize {
        usize::from(Test::Among(self.goes_left).goes_right(bin))
    }
}

impl Tree {
    pub(crate) fn new(splits: Vec<Split>, values: Vec<f64>, rows: Vec<u32>) -> Self {
        // Undoing the splits from the last, this is the node that has grown from each leaf.
        let mut grown = Vec::from_iter((0..values.len()).map(|leaf| (splits.len() + leaf) as u16));
        let fork = |(number, split): (usize, &Split)| {
            let left = std::mem::replace(&mut grown[usize::from(split.leaf)], number as u16);
            let children = [left, grown[number + 1]];
            Fork { goes_left: split.test.left_bins(), feature: split.feature as u32, children }
        };
        let mut forks = Vec::from_iter(splits.iter().enumerate().rev().map(fork));
        forks.reverse();
        let cost = |split: &Split| if let Test::Among(_) = split.test { SET_COST } else { 1 };
        Self { scan_cost: splits.iter().map(cost).sum(), splits, values, rows, forks }
    }

    /// The leaves of the first `rows` rows of a block.
    #[inline(always)]
    pub(crate) fn leaves_of(&self, columns: &[[u8; BLOCK]], rows: usize) -> [u16; BLOCK] {
        if self.scan_cost * BLOCK <= WALK_COST * rows {
            self.scan(columns)
        } else {
            self.walk(columns, rows)
        }
    }

    /// All the rows go down a level at a time, so that no row waits for another's loads.
    #[inline(always)]
    fn walk(&self, columns: &[[u8; BLOCK]], rows: usize) -> [u16; BLOCK] {
        let first_leaf = self.forks.len() as u16;
        let mut nodes = [0_u16; BLOCK];
        let mut walking: [u8; BLOCK] = std::array::from_fn(|row| row as u8);
        let mut count = rows;
        while count > 0 {
            let mut kept = 0;
            for place in 0..count.min(BLOCK) {
                let row = usize::from(walking[place]) % BLOCK;
                let fork = &self.forks[usize::from(nodes[row])];
                nodes[row] = fork.children[fork.side(columns[fork.feature as usize][row])];
                walking[kept % BLOCK] = row as u8;
                kept += usize::from(nodes[row] < first_leaf);
            }
            count = kept;
        }
        nodes.map(|node| node.saturating_sub(first_leaf))
    }

    /// What the tree adds to the score of one row of `bins`.
    pub(crate) fn value(&self, bins: &[u8]) -> f64 {
        let mut node = 0;
        while let Some(fork) = self.forks.get(node) {
            node = fork.children[fork.side(bins[fork.feature as usize])].into();
        }
        self.values[node - self.forks.len()]
    }

    /// Trying every split on every row vectorises, and for the usual few dozen leaves that beats
    /// walking down the tree.
    #[inline(always)]
    fn scan(&self, columns: &[[u8; BLOCK]]) -> [u16; BLOCK] {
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
