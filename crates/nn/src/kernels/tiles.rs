//! A tile is a run of sums that stay in registers. Its width changes the speed, but no bit.

use fearless_simd::prelude::*;

/// The widest tile for an instruction set, where `other` is AVX2 or Neon. SSE has no fused
/// multiply-add, and its long stand-in makes wide tiles slow to compile and no faster to run.
pub(crate) const fn widest<S: Simd>(avx512: usize, other: usize, sse: usize) -> usize {
    match S::f32s::LEN {
        16 => avx512,
        4 if cfg!(any(target_arch = "x86", target_arch = "x86_64")) => sse,
        _ => other,
    }
}

/// Cuts `$count` things into nearly equal tiles of at most `$widest` ≤ 13, and runs `$body` on each
/// with its first thing as `$first` and its width as the constant `$width`.
macro_rules! for_each_tile {
    ($count:expr, $widest:expr, |$first:ident, $width:ident| $body:expr) => {{
        let count = $count;
        let mut $first = 0;
        let tiles = count.div_ceil($widest);
        let narrow = count / tiles.max(1);
        for tile in 0..tiles {
            let width = narrow + usize::from(tile < count - narrow * tiles);
            for_each_tile!(@widths width, $widest, $width, $body, 1 2 3 4 5 6 7 8 9 10 11 12 13);
            $first += width;
        }
    }};
    (@widths $value:ident, $widest:expr, $width:ident, $body:expr, $($n:literal)*) => {
        match $value {
            $($n if const { $n <= $widest } => {
                const $width: usize = $n;
                $body
            })*
            _ => unreachable!("no tile is wider than the widest"),
        }
    };
}
pub(crate) use for_each_tile;
