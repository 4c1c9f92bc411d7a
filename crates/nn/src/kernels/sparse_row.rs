//! One example's non-zero features, as a list.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8, u32x16};
use fearless_simd_macros::simd;
use sgd_learn::Features;

use super::vector::{LANES, Vector};

/// The non-zero values of a row, and their indices.
#[derive(Default)]
pub(crate) struct SparseRow {
    indices: Vec<u32>,
    values: Vec<f32>,
    count: usize,
}

impl SparseRow {
    #[inline(always)]
    fn make_room(&mut self, len: usize) {
        if self.values.len() < len {
            self.indices = vec![0; len.next_multiple_of(LANES)];
            self.values = vec![0.0; len.next_multiple_of(LANES)];
        }
    }

    /// The non-zero features' indices and values.
    #[inline(always)]
    pub(crate) fn entries(&self) -> (&[u32], &[f32]) {
        (&self.indices[..self.count], &self.values[..self.count])
    }

    /// Takes the non-zero features of a `row`.
    #[simd]
    #[inline(never)]
    pub(crate) fn read<S: Simd>(&mut self, simd: S, features: &Features, row: usize) {
        self.make_room(features.columns());
        let indices = self.indices.as_mut_slice();
        let values = self.values.as_mut_slice();
        self.count = match pixel_row(features, row).filter(|pixels| pixels.len() < 1 << 24) {
            Some(pixels) => compress(simd, pixels, indices, values),
            None => {
                features.copy_row(row, values);
                values[features.columns()..].fill(0.0);
                compress_in_place(simd, indices, values)
            }
        };
    }
}

/// Moves the non-zero `values` to the front, lists their indices, and counts them.
#[inline(always)]
fn compress_in_place<S: Simd>(simd: S, indices: &mut [u32], values: &mut [f32]) -> usize {
    let mut count = 0;
    let mut next = u32x8::from_fn(simd, |lane| lane as u32);
    for first in (0..values.len()).step_by(8) {
        let line = f32x8::from_slice(simd, &values[first..first + 8]);
        let non_zero = !line.simd_eq(0.0);
        line.compress(non_zero).store_slice(&mut values[count..count + 8]);
        next.compress(non_zero).store_slice(&mut indices[count..count + 8]);
        count += non_zero.to_bitmask().count_ones() as usize;
        next += 8;
    }
    count
}

/// Lists the non-zero pixels and their values, and counts them. Unaligned stores are the cost, so
/// each index travels in the 24 bits above its pixel.
#[inline(always)]
fn compress<S: Simd>(simd: S, pixels: &[u8], indices: &mut [u32], values: &mut [f32]) -> usize {
    let lanes = S::u32s::LEN;
    let mut count = 0;
    let mut shifted = S::u32s::from_fn(simd, |lane| (lane as u32) << 8);
    let (lines, rest) = pixels.as_chunks::<LANES>();
    for line in lines {
        for part in line.chunks_exact(lanes) {
            let pixels = S::u32s::from_fn(simd, |lane| part[lane].into());
            let non_zero = pixels.simd_gt(0);
            (shifted | pixels).compress(non_zero).store_slice(&mut indices[count..count + lanes]);
            count += non_zero.to_bitmask().count_ones() as usize;
            shifted += (lanes as u32) << 8;
        }
    }
    for (&pixel, index) in rest.iter().zip((LANES * lines.len()) as u32..) {
        indices[count] = index << 8 | u32::from(pixel);
        count += usize::from(pixel != 0);
    }
    let lines = indices.as_chunks_mut::<LANES>().0.iter_mut().zip(values.as_chunks_mut().0);
    for (indices, values) in lines.take(count.div_ceil(LANES)) {
        let both = u32x16::load_array_ref(simd, indices);
        ((both & 255).to_float::<Vector<S>>() / 255.0).store_array(values);
        (both >> 8).store_array(indices);
    }
    count
}

#[inline(always)]
fn pixel_row<'a>(features: &Features<'a>, row: usize) -> Option<&'a [u8]> {
    match *features {
        Features::Pixels(pixels) => pixels.index_axis_move(ndarray::Axis(0), row).to_slice(),
        _ => None,
    }
}
