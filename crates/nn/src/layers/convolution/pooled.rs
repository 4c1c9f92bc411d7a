//! The forward pass of a convolution and the max pool above it.
//!
//! Every activation rises, so max h(z) = h(max z). Four of a square's sums are found together, for a
//! few maps: each input and each weight that is loaded then serves several multiply-adds.

use super::frame::Frame;
use crate::kernels::prelude::*;
use crate::kernels::tiles::{for_each_tile, widest};
use crate::layers::kind::Forward;
use crate::layers::layout::Layout;

/// Positions at a time.
const ABREAST: usize = 4;

/// a = h(max z) over each square of this `side`. For the backward pass it notes the corner of the
/// patch that gave each maximum, as the bits of a float.
#[simd]
#[inline(never)]
pub(super) fn forward<S: Simd>(simd: S, layout: &Layout, side: usize, pass: Forward) {
    let Forward { parameters, inputs, outputs, notes: winners, scratch: framed, .. } = pass;
    let frame = Frame::new(layout);
    framed.clear();
    framed.resize(frame.len, Block::default());
    for (row, start) in frame.rows() {
        framed[start..][..row.len()].copy_from_slice(&inputs[row]);
    }
    winners.resize(outputs.len(), Block::default());

    let patches = Patches { layout, frame: &frame, framed, parameters: floats(parameters) };
    let mut offsets = Vec::from_iter((0..side * side).map(|i| frame.corner(i / side, i % side)));
    offsets.resize(offsets.len().next_multiple_of(ABREAST), 0);
    let width = layout.output.width / side;
    let squares =
        outputs.chunks_exact_mut(layout.units).zip(winners.chunks_exact_mut(layout.units));
    for (square, (largest, winners)) in squares.enumerate() {
        let origin = frame.corner(square / width * side, square % width * side);
        largest.fill(Block([f32::NEG_INFINITY; LANES]));
        for offsets in offsets.as_chunks::<ABREAST>().0 {
            let corners = offsets.map(|offset| origin + offset);
            for_each_tile!(layout.units, widest::<S>(6, 3), |first, maps, MAPS| {
                let best = (&mut largest[first..][..maps], &mut winners[first..][..maps]);
                patches.keep_largest::<S, MAPS>(simd, corners, first, best);
            });
        }
        layout.activation.forward(simd, largest);
    }
}

struct Patches<'a> {
    layout: &'a Layout,
    frame: &'a Frame<'a>,
    framed: &'a [Block],
    parameters: &'a [f32],
}

impl Patches<'_> {
    /// Raises `largest` to the z at these `corners`, for the maps from the `first` on. Of equal ones
    /// the earliest wins.
    #[inline(always)]
    fn keep_largest<S: Simd, const MAPS: usize>(
        &self,
        simd: S,
        corners: [usize; ABREAST],
        first: usize,
        (largest, winners): (&mut [Block], &mut [Block]),
    ) {
        let width = S::f32s::LEN;
        for lane in (0..LANES).step_by(width) {
            let sums = self.sums::<S, MAPS>(simd, corners, (first, largest.len()), lane);
            for map in 0..largest.len() {
                let mut most = S::f32s::from_slice(simd, &largest[map].0[lane..lane + width]);
                let mut winner = S::f32s::from_slice(simd, &winners[map].0[lane..lane + width]);
                for place in 0..ABREAST {
                    let loses = sums[place][map].simd_le(most);
                    let corner = S::f32s::splat(simd, f32::from_bits(corners[place] as u32));
                    most = loses.select(most, sums[place][map]);
                    winner = loses.select(winner, corner);
                }
                most.store_slice(&mut largest[map].0[lane..lane + width]);
                winner.store_slice(&mut winners[map].0[lane..lane + width]);
            }
        }
    }

    /// z = W·patch + b at each corner, for the examples from this `lane` that fill a register.
    #[inline(always)]
    fn sums<S: Simd, const MAPS: usize>(
        &self,
        simd: S,
        corners: [usize; ABREAST],
        (first, maps): (usize, usize),
        lane: usize,
    ) -> [[S::f32s; MAPS]; ABREAST] {
        let Frame { row, run, .. } = *self.frame;
        let pitch = self.layout.pitch * LANES;
        let mut sums = [[S::f32s::splat(simd, 0.0); MAPS]; ABREAST];
        let biases = &self.parameters[self.layout.taps * pitch + first..][..maps];
        for map in 0..maps {
            let bias = S::f32s::splat(simd, biases[map]);
            sums.iter_mut().for_each(|sums| sums[map] = bias);
        }
        let mut next = first;
        for y in 0..self.layout.size {
            let mut runs = [self.framed; ABREAST];
            for place in 0..ABREAST {
                runs[place] = &self.framed[corners[place] + y * row..][..run];
            }
            #[expect(clippy::needless_range_loop, reason = "it indexes each of the runs")]
            for tap in 0..run {
                let weights = &self.parameters[next..][..maps];
                for place in 0..ABREAST {
                    let input = &runs[place][tap].0[lane..lane + S::f32s::LEN];
                    let input = S::f32s::from_slice(simd, input);
                    for map in 0..maps {
                        sums[place][map] = input.mul_add_precise(weights[map], sums[place][map]);
                    }
                }
                next += pitch;
            }
        }
        sums
    }
}
