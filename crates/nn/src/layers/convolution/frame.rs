use std::ops::Range;

use crate::layers::layout::Layout;

/// An input in its frame of padding. A row of any patch is then a run of values.
pub(super) struct Frame<'a> {
    layout: &'a Layout,
    /// Values in a framed row, in the whole frame, and in a row of a patch.
    pub row: usize,
    pub len: usize,
    pub run: usize,
}

impl<'a> Frame<'a> {
    pub(super) fn new(layout: &'a Layout) -> Self {
        let Layout { input, padding, size, .. } = *layout;
        let row = (input.width + 2 * padding) * input.maps;
        Self { layout, row, len: (input.height + 2 * padding) * row, run: size * input.maps }
    }

    /// Where the patch of the unit in row `y` and column `x` begins.
    #[inline(always)]
    pub(super) fn corner(&self, y: usize, x: usize) -> usize {
        self.layout.stride * (y * self.row + x * self.layout.input.maps)
    }

    /// Each row's places among the inputs, and where it begins in the frame.
    pub(super) fn rows(&self) -> impl Iterator<Item = (Range<usize>, usize)> {
        let Layout { input, padding, .. } = *self.layout;
        let length = input.width * input.maps;
        (0..input.height).map(move |y| {
            (y * length..(y + 1) * length, (y + padding) * self.row + padding * input.maps)
        })
    }
}
