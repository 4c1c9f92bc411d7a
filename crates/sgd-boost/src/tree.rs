//! A tree as the list of its splits, in the order in which they were made.

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x16, u8x64};

/// Rows that pass through a tree together.
pub(crate) const BLOCK: usize = 256;
/// A row's walk costs as much as trying so many splits on a whole block.
const WALK_COST: usize = 4;
/// The splits that are tried so: as many as leave a leaf's number in a byte.
const SCANNED: usize = u8::MAX as usize;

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

    /// [`Test::goes_right`], for many bins at once.
    #[inline(always)]
    fn which_go_right<S: Simd>(&self, simd: S, bins: &[u8; 64]) -> mask8x64<S> {
        let bins = u8x64::load_array_ref(simd, bins);
        match *self {
            Self::AtMost { bin, missing_left } => {
                (bins + u8::from(missing_left)).simd_gt(bin + u8::from(missing_left))
            }
            Self::Among(set) => {
                let [low, high]: [[u8; 16]; 2] = bytemuck::cast(set.map(u32::to_le));
                let places = (bins >> 3) & 15;
                let bytes = bins.simd_lt(128).select(look_up(low, places), look_up(high, places));
                let bits = [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0];
                (bytes & look_up(bits, bins & 7)).simd_eq(0)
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

#[inline(always)]
fn look_up<S: Simd>(table: [u8; 16], places: u8x64<S>) -> u8x64<S> {
    u8x64::block_splat(u8x16::load_array(places.simd, table)).swizzle_dyn_within_blocks(places)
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
    /// What each leaf adds to its score, or to each score, with the step size in it.
    pub values: Vec<f64>,
    /// The rows that each leaf was fitted to. The oldest model files have none.
    pub rows: Vec<u32>,
    /// The splits again, for walking down. Node 0 is the root, a child's number is above its
    /// parent's, and the leaves' numbers follow the splits'.
    pub forks: Vec<Fork>,
    /// The node that grows from each leaf of the [`SCANNED`] splits, if there are more splits.
    entries: Vec<u16>,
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
        let mut grown = Vec::from_iter((0..=splits.len()).map(|leaf| (splits.len() + leaf) as u16));
        let mut forks = Vec::with_capacity(splits.len());
        let mut entries = Vec::new();
        for (number, split) in splits.iter().enumerate().rev() {
            let left = std::mem::replace(&mut grown[usize::from(split.leaf)], number as u16);
            let children = [left, grown[number + 1]];
            let goes_left = split.test.left_bins();
            forks.push(Fork { goes_left, feature: split.feature as u32, children });
            if number == SCANNED {
                entries = grown[..=SCANNED].to_vec();
            }
        }
        forks.reverse();
        Self { splits, values, rows, forks, entries }
    }

    /// The values in a leaf.
    pub(crate) fn width(&self) -> usize {
        self.values.len() / (self.splits.len() + 1)
    }

    /// The leaves of the first `rows` rows of a block.
    #[inline(always)]
    pub(crate) fn leaves_of<S: Simd>(
        &self,
        simd: S,
        columns: &[[u8; BLOCK]],
        rows: usize,
    ) -> [u16; BLOCK] {
        if self.splits.len().min(SCANNED) > WALK_COST * rows {
            return self.walk(columns, rows, [0; BLOCK]);
        }
        let leaves = self.scan(simd, columns);
        if self.entries.is_empty() {
            return leaves.map(u16::from);
        }
        self.walk(columns, rows, leaves.map(|leaf| self.entries[usize::from(leaf)]))
    }

    /// All the rows go down from their `nodes` a level at a time, so that none waits for another's loads.
    #[inline(always)]
    fn walk(&self, columns: &[[u8; BLOCK]], rows: usize, mut nodes: [u16; BLOCK]) -> [u16; BLOCK] {
        let first_leaf = self.forks.len() as u16;
        let mut walking = [0_u8; BLOCK];
        let mut count = 0;
        for (row, &node) in nodes[..rows].iter().enumerate() {
            walking[count % BLOCK] = row as u8;
            count += usize::from(node < first_leaf);
        }
        while count > 0 {
            let mut kept = 0;
            for place in 0..count.min(BLOCK) {
                let row = usize::from(walking[place]);
                let fork = &self.forks[usize::from(nodes[row])];
                let child = fork.children[fork.side(columns[fork.feature as usize][row])];
                nodes[row] = child;
                walking[kept % BLOCK] = row as u8;
                kept += usize::from(child < first_leaf);
            }
            count = kept;
        }
        nodes.map(|node| node.saturating_sub(first_leaf))
    }

    /// What the tree adds to the scores of one row of `bins`.
    pub(crate) fn values_for(&self, bins: &[u8], width: usize) -> &[f64] {
        let mut node = 0;
        while let Some(fork) = self.forks.get(node) {
            node = fork.children[fork.side(bins[fork.feature as usize])].into();
        }
        &self.values[(node - self.forks.len()) * width..][..width]
    }

    /// Trying every split on every row vectorises, and for the first splits that beats walking.
    #[inline(always)]
    fn scan<S: Simd>(&self, simd: S, columns: &[[u8; BLOCK]]) -> [u8; BLOCK] {
        let mut leaves = [u8x64::splat(simd, 0); BLOCK / 64];
        for (number, split) in self.splits.iter().take(SCANNED).enumerate() {
            let new = u8x64::splat(simd, number as u8 + 1);
            for (leaves, bins) in leaves.iter_mut().zip(columns[split.feature].as_chunks().0) {
                let moves =
                    leaves.simd_eq(split.leaf as u8) & split.test.which_go_right(simd, bins);
                *leaves = moves.select(new, *leaves);
            }
        }
        bytemuck::cast(leaves.map(<[u8; 64]>::from))
    }
}
