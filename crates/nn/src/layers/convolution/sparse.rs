//! The backward pass for a δ that is mostly zero, as it is below a max pool. Each δ that is not zero
//! adds its patch to its map's ∂loss/∂W, and its map's W to its patch's ∂loss/∂a′.

use std::ops::Range;

use fearless_simd::{f32x8, u32x16};

use crate::kernels::prelude::*;
use crate::kernels::tiles::for_each_tile;
use crate::layers::kind::Backward;
use crate::layers::layout::Layout;

/// Floats in a piece of a patch. What a piece holds past its row's end is never used.
const PIECE: usize = 8;
/// Positions at a time, so that their patches stay near in the cache.
const POSITIONS: usize = 32;

/// Whether over two thirds of a sample of the gradient is zero.
#[simd]
pub(super) fn pays<S: Simd>(simd: S, gradient: &[Block]) -> bool {
    let sample = gradient.iter().step_by(61);
    let all = sample.len() * LANES;
    let zeros =
        sample.map(|block| block.load(simd).simd_eq(0.0).to_bitmask().count_ones() as usize);
    3 * zeros.sum::<usize>() > 2 * all
}

#[simd]
pub(super) fn backward<S: Simd>(simd: S, layout: &Layout, pass: Backward) {
    let frames = Frames::new(layout);
    let pieces = frames.pieces();
    pass.scratch.clear();
    pass.scratch
        .resize(frames.pitch * (1 + usize::from(pass.needs_input_gradient)), Block::default());
    let (images, image_gradients) = floats_mut(pass.scratch).split_at_mut(frames.pitch * LANES);
    frames.fill(simd, pass.inputs, images);

    // Each map's W and its gradient, piece by piece.
    let mut weights = vec![[0.0; PIECE]; layout.units * pieces.len()];
    let mut sums = weights.clone();
    for (theirs, ours) in frames.weight_places() {
        weights.as_flattened_mut()[ours] = floats(pass.parameters)[theirs];
    }
    let mut bias_sums = zeros(layout.units);
    let mut deltas = Deltas::new();
    for first in (0..layout.positions).step_by(POSITIONS) {
        let positions = first..layout.positions.min(first + POSITIONS);
        let corners = Vec::from_iter(positions.clone().map(|position| frames.corner(position)));
        for (map, bias_sum) in bias_sums.iter_mut().enumerate() {
            let blocks = positions.clone().map(|position| position * layout.units + map);
            let factors = blocks.map(|block| (&pass.output_gradient[block], &pass.outputs[block]));
            deltas.list(simd, &frames, factors.zip(&corners), bias_sum);
            let own = map * pieces.len()..(map + 1) * pieces.len();
            deltas.add_patches(simd, images, &pieces, &mut sums[own.clone()]);
            if pass.needs_input_gradient {
                deltas.add_weights(simd, &frames, &weights[own], image_gradients);
            }
        }
    }

    pass.saved.fill(Block::default());
    for (theirs, ours) in frames.weight_places() {
        floats_mut(pass.saved)[theirs] = sums.as_flattened()[ours];
    }
    for (bias, sum) in floats_mut(&mut pass.saved[layout.biases_of(0)]).iter_mut().zip(bias_sums) {
        *bias = sum.total(simd);
    }
    if pass.needs_input_gradient {
        frames.empty(simd, image_gradients, pass.input_gradient);
    }
}

/// The sixteen examples' inputs one after another, each in its frame of padding. A row of a patch
/// is then a run of floats.
struct Frames<'a> {
    layout: &'a Layout,
    /// Floats in a framed row, and from one example to the next.
    row: usize,
    pitch: usize,
    /// Pieces in a row of a patch.
    span: usize,
}

impl<'a> Frames<'a> {
    fn new(layout: &'a Layout) -> Self {
        let Layout { input, padding, size, .. } = *layout;
        let row = (input.width + 2 * padding) * input.maps;
        // An odd number of blocks spreads the examples over the cache's sets.
        let blocks = ((input.height + 2 * padding) * row + PIECE).div_ceil(LANES) | 1;
        Self { layout, row, pitch: blocks * LANES, span: (size * input.maps).div_ceil(PIECE) }
    }

    /// Where a position's patch begins.
    fn corner(&self, position: usize) -> u32 {
        let Layout { input, output, stride, .. } = *self.layout;
        (stride * (position / output.width * self.row + position % output.width * input.maps))
            as u32
    }

    /// Where each piece of a patch begins, from its corner.
    fn pieces(&self) -> Vec<usize> {
        let piece = |index: usize| index / self.span * self.row + index % self.span * PIECE;
        (0..self.layout.size * self.span).map(piece).collect()
    }

    /// Each weight's place among the layer's parameters, and among the floats of all maps' pieces.
    fn weight_places(&self) -> impl Iterator<Item = (usize, usize)> {
        let Layout { taps, units, size, pitch, .. } = *self.layout;
        let run = self.span * PIECE;
        (0..taps).flat_map(move |tap| {
            let place = tap / (taps / size) * run + tap % (taps / size);
            (0..units).map(move |map| (tap * pitch * LANES + map, map * size * run + place))
        })
    }

    /// Each row's blocks among the inputs, and where it begins in a frame.
    fn rows(&self) -> impl Iterator<Item = (Range<usize>, usize)> {
        let Layout { input, padding, .. } = *self.layout;
        let length = input.width * input.maps;
        (0..input.height).map(move |y| {
            (y * length..(y + 1) * length, (y + padding) * self.row + padding * input.maps)
        })
    }

    #[inline(always)]
    fn fill<S: Simd>(&self, simd: S, inputs: &[Block], frames: &mut [f32]) {
        for (blocks, start) in self.rows() {
            transpose(
                simd,
                (blocks.len(), LANES),
                (floats(&inputs[blocks]), LANES),
                (&mut frames[start..], self.pitch),
            );
        }
    }

    #[inline(always)]
    fn empty<S: Simd>(&self, simd: S, frames: &[f32], inputs: &mut [Block]) {
        for (blocks, start) in self.rows() {
            transpose(
                simd,
                (LANES, blocks.len()),
                (&frames[start..], self.pitch),
                (floats_mut(&mut inputs[blocks]), LANES),
            );
        }
    }
}

/// One map's δ at some positions, without the zeros.
struct Deltas {
    /// Of each one's patch, among the frames.
    corners: [u32; POSITIONS * LANES],
    values: [f32; POSITIONS * LANES],
    count: usize,
}

impl Deltas {
    fn new() -> Self {
        Self { corners: [0; _], values: [0.0; _], count: 0 }
    }

    /// Takes δ = ∂loss/∂a ⊙ h′ from each position's ∂loss/∂a, a and corner, and adds it to `total`.
    #[inline(always)]
    fn list<'a, S: Simd>(
        &mut self,
        simd: S,
        frames: &Frames,
        positions: impl Iterator<Item = ((&'a Block, &'a Block), &'a u32)>,
        total: &mut Block,
    ) {
        let examples = u32x16::from_fn(simd, |lane| (lane * frames.pitch) as u32);
        let mut sum = total.load(simd);
        let mut count = 0;
        for ((gradient, a), &corner) in positions {
            let delta =
                gradient.load(simd) * frames.layout.activation.derivative(simd, a.load(simd));
            sum += delta;
            let deltas = delta.split();
            let corners = (examples + corner).split();
            for (delta, corners) in [(deltas.0, corners.0), (deltas.1, corners.1)] {
                let non_zero = !delta.simd_eq(0.0);
                delta.compress(non_zero).store_slice(&mut self.values[count..count + 8]);
                corners.compress(non_zero).store_slice(&mut self.corners[count..count + 8]);
                count += non_zero.to_bitmask().count_ones() as usize;
            }
        }
        total.store(sum);
        self.count = count;
    }

    #[inline(always)]
    fn entries(&self) -> impl Iterator<Item = (usize, f32)> {
        self.corners[..self.count]
            .iter()
            .zip(&self.values)
            .map(|(&corner, &delta)| (corner as usize, delta))
    }

    /// `sums` += Σ δ × patch.
    #[inline(always)]
    fn add_patches<S: Simd>(
        &self,
        simd: S,
        images: &[f32],
        pieces: &[usize],
        sums: &mut [[f32; PIECE]],
    ) {
        // Slices of one length need one check between them.
        let length = images.len() - pieces[pieces.len() - 1];
        for_each_tile!(pieces.len(), 9, |first, width, WIDTH| {
            let mut registers = [f32x8::splat(simd, 0.0); WIDTH];
            let mut sources = [images; WIDTH];
            for piece in 0..width {
                registers[piece] = f32x8::load_array_ref(simd, &sums[first + piece]);
                sources[piece] = &images[pieces[first + piece]..][..length];
            }
            for (corner, delta) in self.entries() {
                for piece in 0..width {
                    let inputs = f32x8::from_slice(simd, &sources[piece][corner..corner + PIECE]);
                    registers[piece] = inputs.mul_add_precise(delta, registers[piece]);
                }
            }
            for piece in 0..width {
                registers[piece].store_array(&mut sums[first + piece]);
            }
        });
    }

    /// Each patch of `gradients` += δ × `weights`.
    #[inline(always)]
    fn add_weights<S: Simd>(
        &self,
        simd: S,
        frames: &Frames,
        weights: &[[f32; PIECE]],
        gradients: &mut [f32],
    ) {
        for (row, weights) in weights.chunks_exact(frames.span).enumerate() {
            for_each_tile!(frames.span, 8, |first, width, WIDTH| {
                let mut registers = [f32x8::splat(simd, 0.0); WIDTH];
                for (register, weights) in registers.iter_mut().zip(&weights[first..first + width])
                {
                    *register = f32x8::load_array_ref(simd, weights);
                }
                let gradients = &mut gradients[row * frames.row + first * PIECE..];
                for (corner, delta) in self.entries() {
                    let run = gradients[corner..corner + width * PIECE].as_chunks_mut().0;
                    for (sums, weights) in run.iter_mut().zip(registers) {
                        weights
                            .mul_add_precise(delta, f32x8::load_array_ref(simd, sums))
                            .store_array(sums);
                    }
                }
            });
        }
    }
}
