//! An example's non-zero features. Four fifths of an MNIST image are zeros, and a zero adds nothing
//! to a sum or an update, so skipping them gives the result of the dense product.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8, u32x16};
use sgd_core::Features;

use crate::lanes::{LANES, Vector};

/// Room for the non-zero features of one example.
pub(crate) struct SparseRow {
    places: Vec<u32>,
    values: Vec<f32>,
    count: usize,
}

impl SparseRow {
    pub(crate) fn new(columns: usize) -> Self {
        let room = columns.next_multiple_of(LANES);
        Self { places: vec![0; room], values: vec![0.0; room], count: 0 }
    }

    /// Each non-zero feature's index and value.
    #[inline(always)]
    pub(crate) fn entries(&self) -> impl DoubleEndedIterator<Item = (usize, f32)> + Clone {
        self.places[..self.count]
            .iter()
            .zip(&self.values)
            .map(|(&place, &value)| (place as usize, value))
    }

    /// Takes the non-zero values of `dense`, whose length is a multiple of 8.
    #[inline(always)]
    pub(crate) fn compact<S: Simd>(&mut self, simd: S, dense: &[f32]) {
        let (mut count, mut places) = (0, u32x8::from_fn(simd, |lane| lane as u32));
        for line in dense.as_chunks::<8>().0 {
            let lit = !f32x8::load_array_ref(simd, line).simd_eq(0.0);
            places.compress(lit).store_slice(&mut self.places[count..count + 8]);
            count += lit.to_bitmask().count_ones() as usize;
            places += 8;
        }
        for (value, &place) in self.values.iter_mut().zip(&self.places[..count]) {
            *value = dense[place as usize];
        }
        self.count = count;
    }

    #[inline(always)]
    pub(crate) fn read<S: Simd>(&mut self, simd: S, features: &Features, row: usize) {
        let (places, values) = (self.places.as_mut_slice(), self.values.as_mut_slice());
        let mut count = 0;
        if let Some(pixels) = pixel_row(features, row).filter(|pixels| pixels.len() < 1 << 24) {
            count = compress(simd, pixels, places, values);
        } else {
            features.copy_row(row, values);
            for place in 0..features.columns() {
                let value = values[place];
                (places[count], values[count]) = (place as u32, value);
                count += usize::from(value != 0.0);
            }
        }
        self.count = count;
    }
}

/// Whether so few features are non-zero that skipping the others beats the dense product.
pub(crate) fn is_sparse(x: &Features) -> bool {
    let (mut values, rows) = (vec![0.0_f32; x.columns()], (0..x.rows()).step_by(x.rows() / 64 + 1));
    let all = rows.len() * x.columns();
    let lit = rows.map(|row| {
        x.copy_row(row, &mut values);
        values.iter().filter(|&&value| value != 0.0).count()
    });
    3 * lit.sum::<usize>() < all
}

/// Lists the non-zero pixels and their values, and counts them. Unaligned stores are the cost, so
/// each place travels in the 24 bits above its pixel.
#[inline(always)]
fn compress<S: Simd>(simd: S, pixels: &[u8], places: &mut [u32], values: &mut [f32]) -> usize {
    let lanes = S::u32s::LEN;
    let (mut count, mut shifted) = (0, S::u32s::from_fn(simd, |lane| (lane as u32) << 8));
    let (lines, rest) = pixels.as_chunks::<LANES>();
    for line in lines {
        for part in line.chunks_exact(lanes) {
            let pixels = S::u32s::from_fn(simd, |lane| part[lane].into());
            let lit = pixels.simd_gt(0);
            (shifted | pixels).compress(lit).store_slice(&mut places[count..count + lanes]);
            count += lit.to_bitmask().count_ones() as usize;
            shifted += (lanes as u32) << 8;
        }
    }
    for (&pixel, place) in rest.iter().zip((LANES * lines.len()) as u32..) {
        places[count] = place << 8 | u32::from(pixel);
        count += usize::from(pixel != 0);
    }
    let lines = places.as_chunks_mut::<LANES>().0.iter_mut().zip(values.as_chunks_mut().0);
    for (places, values) in lines.take(count.div_ceil(LANES)) {
        let both = u32x16::load_array_ref(simd, places);
        ((both & 255).to_float::<Vector<S>>() / 255.0).store_array(values);
        (both >> 8).store_array(places);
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
