//! The backward pass below a max pool, where only each square's winner has a δ. Each δ that is not
//! zero adds its patch to its map's ∂loss/∂W, and its map's W to its patch's ∂loss/∂a′.
//!
//! Here the examples' frames lie one after another, so that a row of a patch fills a few vectors.

use fearless_simd::{f32x8, u32x16};

use super::frame::Frame;
use crate::kernels::prelude::*;
use crate::kernels::tiles::{for_each_tile, widest};
use crate::layers::Activation;
use crate::layers::kind::Backward;
use crate::layers::layout::Layout;

/// The most squares at a time.
const MOST_SQUARES: usize = 32;
/// Fewer are taken if they have more inputs than this, so that their patches stay near in the cache.
const NEAR_INPUTS: usize = 512;

#[simd]
#[inline(never)]
pub(super) fn backward<S: Simd>(simd: S, layout: &Layout, pass: Backward) {
    if Frame::new(layout).run <= 8 {
        in_pieces::<S, f32x8<S>>(simd, layout, pass);
    } else {
        in_pieces::<S, Vector<S>>(simd, layout, pass);
    }
}

/// A piece is one `V` of a patch's row. What it holds past that row's end is never used.
#[inline(always)]
fn in_pieces<S: Simd, V: SimdFloat<S, Element = f32>>(simd: S, layout: &Layout, pass: Backward) {
    let frame = Frame::new(layout);
    // An odd number of blocks spreads the examples over the cache's sets.
    let pitch = ((frame.len.div_ceil(LANES) + 1) | 1) * LANES;
    let run = frame.run.next_multiple_of(V::LEN);
    let patch = layout.size * run;
    let all_patches = (layout.units * patch).next_multiple_of(LANES);
    let copies = 1 + usize::from(pass.needs_input_gradient);
    pass.scratch.clear();
    pass.scratch.resize(2 * all_patches / LANES + copies * pitch, Block::default());
    let (weights, rest) = floats_mut(pass.scratch).split_at_mut(all_patches);
    let (sums, rest) = rest.split_at_mut(all_patches);
    let (images, image_gradients) = rest.split_at_mut(LANES * pitch);

    for (row, start) in frame.rows() {
        let inputs = (floats(&pass.inputs[row.clone()]), LANES);
        transpose(simd, (row.len(), LANES), inputs, (&mut images[start..], pitch));
    }
    for y in 0..layout.size {
        let rows = (floats(&pass.parameters[y * frame.run * layout.pitch..]), layout.pitch * LANES);
        transpose(simd, (frame.run, layout.units), rows, (&mut weights[y * run..], patch));
    }

    let pieces = Vec::from_iter((0..patch).step_by(V::LEN).map(|i| i / run * frame.row + i % run));
    let squares = (NEAR_INPUTS / layout.input.maps).clamp(4, MOST_SQUARES);
    let mut bias_sums = zeros(layout.units);
    let mut deltas = Deltas::new(layout.activation, pitch);
    for first in (0..pass.outputs.len()).step_by(squares * layout.units) {
        let end = pass.outputs.len().min(first + squares * layout.units);
        for (map, bias_sum) in bias_sums.iter_mut().enumerate() {
            let blocks = (first + map..end).step_by(layout.units);
            let factors =
                blocks.map(|i| [&pass.output_gradient[i], &pass.outputs[i], &pass.notes[i]]);
            deltas.list(simd, factors, bias_sum);
            deltas.add_patches::<S, V>(simd, images, &pieces, &mut sums[map * patch..]);
            if pass.needs_input_gradient {
                for (y, weights) in weights[map * patch..][..patch].chunks_exact(run).enumerate() {
                    deltas.add_weights::<S, V>(
                        simd,
                        weights,
                        &mut image_gradients[y * frame.row..],
                    );
                }
            }
        }
    }

    pass.saved.fill(Block::default());
    for y in 0..layout.size {
        let rows = floats_mut(&mut pass.saved[y * frame.run * layout.pitch..]);
        let sums = (&sums[y * run..], patch);
        transpose(simd, (layout.units, frame.run), sums, (rows, layout.pitch * LANES));
    }
    for (bias, sum) in floats_mut(&mut pass.saved[layout.biases_of(0)]).iter_mut().zip(bias_sums) {
        *bias = sum.total(simd);
    }
    for (row, start) in frame.rows().filter(|_| pass.needs_input_gradient) {
        let gradient = (floats_mut(&mut pass.input_gradient[row.clone()]), LANES);
        transpose(simd, (LANES, row.len()), (&image_gradients[start..], pitch), gradient);
    }
}

/// One map's δ in some squares, without the zeros.
struct Deltas {
    activation: Activation,
    /// From one example's frame to the next.
    pitch: usize,
    /// Of each one's patch, among the frames.
    corners: [u32; MOST_SQUARES * LANES],
    values: [f32; MOST_SQUARES * LANES],
    count: usize,
}

impl Deltas {
    fn new(activation: Activation, pitch: usize) -> Self {
        Self { activation, pitch, corners: [0; _], values: [0.0; _], count: 0 }
    }

    /// Takes δ = ∂loss/∂a ⊙ h′ from each square's ∂loss/∂a, a and winner, and adds it to `total`.
    #[inline(always)]
    fn list<'a, S: Simd>(
        &mut self,
        simd: S,
        squares: impl Iterator<Item = [&'a Block; 3]>,
        total: &mut Block,
    ) {
        let examples = u32x16::from_fn(simd, |lane| (lane * self.pitch) as u32);
        let mut sum = total.load(simd);
        let mut count = 0;
        for [gradient, a, winner] in squares {
            let delta = gradient.load(simd) * self.activation.derivative(simd, a.load(simd));
            sum += delta;
            let deltas = delta.split();
            let corners = (examples + winner.load(simd).bitcast::<u32x16<S>>()).split();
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

    /// `sums` += Σ δ × patch, whose `pieces` begin so far from its corner.
    #[inline(always)]
    fn add_patches<S: Simd, V: SimdFloat<S, Element = f32>>(
        &self,
        simd: S,
        images: &[f32],
        pieces: &[usize],
        sums: &mut [f32],
    ) {
        // Slices of one length need one check between them.
        let length = images.len() - pieces[pieces.len() - 1];
        for_each_tile!(pieces.len(), widest::<S>(10, 6), |first, width, WIDTH| {
            let sums = &mut sums[first * V::LEN..][..width * V::LEN];
            let mut registers = [V::splat(simd, 0.0); WIDTH];
            let mut sources = [images; WIDTH];
            for piece in 0..width {
                registers[piece] = V::from_slice(simd, &sums[piece * V::LEN..][..V::LEN]);
                sources[piece] = &images[pieces[first + piece]..][..length];
            }
            for (corner, delta) in self.entries() {
                for piece in 0..width {
                    let inputs = V::from_slice(simd, &sources[piece][corner..corner + V::LEN]);
                    registers[piece] = inputs.mul_add_precise(delta, registers[piece]);
                }
            }
            for piece in 0..width {
                registers[piece].store_slice(&mut sums[piece * V::LEN..][..V::LEN]);
            }
        });
    }

    /// The row of `gradients` at each corner += δ × `weights`. Patches overlap, so the tiles set the
    /// order of these sums, and are the same on every CPU.
    #[inline(always)]
    fn add_weights<S: Simd, V: SimdFloat<S, Element = f32>>(
        &self,
        simd: S,
        weights: &[f32],
        gradients: &mut [f32],
    ) {
        for_each_tile!(weights.len() / V::LEN, 6, |first, width, WIDTH| {
            let mut registers = [V::splat(simd, 0.0); WIDTH];
            for (piece, register) in registers[..width].iter_mut().enumerate() {
                *register = V::from_slice(simd, &weights[(first + piece) * V::LEN..][..V::LEN]);
            }
            let gradients = &mut gradients[first * V::LEN..];
            for (corner, delta) in self.entries() {
                let row = gradients[corner..corner + width * V::LEN].chunks_exact_mut(V::LEN);
                for (sums, weights) in row.zip(registers) {
                    weights.mul_add_precise(delta, V::from_slice(simd, sums)).store_slice(sums);
                }
            }
        });
    }
}
