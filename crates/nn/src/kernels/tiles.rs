//! A tile is a run of sums that stay in registers. Its width changes the speed, but no bit.

use fearless_simd::prelude::*;

/// The widest tile for an instruction set.
pub(crate) const fn widest<S: Simd>(avx512: usize, other: usize) -> usize {
    if S::f32s::LEN == 16 { avx512 } else { other }
}

/// Cuts `$count` things into nearly equal tiles of at most `$widest` ≤ 16, and runs `$body` on each
/// with its `$first` thing, its `$width`, and a constant `$room` for arrays of that many sums.
///
/// Each width gets unrolled code of its own, except on SSE: its long stand-in for a fused
/// multiply-add is slow to compile, and leaves no registers for the sums anyway.
macro_rules! for_each_tile {
    ($count:expr, $widest:expr, |$first:ident, $width:ident, $room:ident| $body:expr) => {{
        let count = $count;
        let mut $first = 0;
        let tiles = count.div_ceil($widest);
        // On some processors a division takes longer than a small tile.
        let narrow = if tiles > 1 { count / tiles } else { count };
        for tile in 0..tiles {
            let $width = narrow + usize::from(tile < count - narrow * tiles);
            for_each_tile!(
                @widths $widest, $width, $room, $body, 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16
            );
            $first += $width;
        }
    }};
    (@widths $widest:expr, $width:ident, $room:ident, $body:expr, $($n:literal)*) => {
        if const { cfg!(target_feature = "sse2") && S::f32s::LEN == 4 } {
            const $room: usize = 13;
            $body
        } $(else if const { $n <= $widest } && $width == $n {
            const $room: usize = $n;
            let $width = $room;
            $body
        })*
    };
}
pub(crate) use for_each_tile;
