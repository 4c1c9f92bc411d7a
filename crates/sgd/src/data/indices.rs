//! A number for each feature's index, in memory that follows the indices that occur.

use foldhash::HashMap;

/// Below this, a list is small enough, and quicker than a map.
const LISTED: u32 = 1 << 22;

/// The number is 0 for an index that has none.
#[derive(Default)]
pub(crate) struct Indices {
    low: Vec<u32>,
    high: HashMap<u32, u32>,
}

impl Indices {
    /// For [`Indices::place`]: each index with its place.
    pub(crate) fn placed(places: impl IntoIterator<Item = (u32, usize)>) -> Self {
        let mut indices = Self::default();
        places.into_iter().for_each(|(index, place)| *indices.entry(index) = place as u32 + 1);
        indices
    }

    #[inline]
    pub(crate) fn place(&self, index: u32) -> Option<u32> {
        self.get(index).checked_sub(1)
    }

    #[inline]
    pub(crate) fn count(&mut self, index: u32) {
        let count = self.entry(index);
        *count = count.saturating_add(1);
    }

    #[inline]
    pub(crate) fn get(&self, index: u32) -> u32 {
        let found =
            if index < LISTED { self.low.get(index as usize) } else { self.high.get(&index) };
        found.copied().unwrap_or(0)
    }

    /// Those that have a number, rising.
    pub(crate) fn present(&self) -> Vec<u32> {
        let low = (0..).zip(&self.low).filter(|(_, number)| **number > 0).map(|(index, _)| index);
        let mut all = Vec::from_iter(low.chain(self.high.keys().copied()));
        all.sort_unstable();
        all
    }

    #[inline(always)]
    fn entry(&mut self, index: u32) -> &mut u32 {
        if index >= LISTED {
            return self.high.entry(index).or_default();
        }
        if index as usize >= self.low.len() {
            self.low.resize(index as usize + 1, 0);
        }
        &mut self.low[index as usize]
    }
}
