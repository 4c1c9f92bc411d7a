use derive_setters::Setters;
use fearless_simd::i32x16;
use rand::Rng;
use serde::{Deserialize, Serialize};
use sgd_core::{Error, Result, Seed};

use crate::kernels::prelude::*;
use crate::layers::Shape;

/// A fresh random affine map for each training image in each epoch. Each part is uniform up to its
/// limit, in either direction; the default changes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Setters, Serialize, Deserialize)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Distortion {
    /// Rotation, in degrees.
    pub degrees: f32,
    /// Change of each side's length, as a share of it.
    pub scale: f32,
    /// Sideways slant: columns moved for each row.
    pub shear: f32,
    /// Movement along each side, as a share of it.
    pub shift: f32,
    /// Whether half the images are mirrored, left to right.
    #[serde(default)]
    pub mirror: bool,
    /// Whether what comes in from outside an image is its nearest pixel, and not black.
    #[serde(default)]
    pub extends_edges: bool,
}

impl Distortion {
    /// Suits handwriting.
    pub const HANDWRITING: Self = Self {
        degrees: 10.0,
        scale: 0.12,
        shear: 0.15,
        shift: 0.07,
        mirror: false,
        extends_edges: false,
    };
    /// Suits photographs, which are mostly upright and as likely to face either way.
    pub const PHOTOGRAPHS: Self = Self {
        degrees: 0.0,
        scale: 0.1,
        shear: 0.0,
        shift: 0.1,
        mirror: true,
        extends_edges: true,
    };

    pub(super) fn validate(&self) -> Result<()> {
        let is_angle = (0.0..=180.0).contains(&self.degrees);
        Error::require(is_angle, "the distortion's rotation", self.degrees, "from 0 to 180")?;
        for share in [self.scale, self.shear, self.shift] {
            let is_share = (0.0..1.0).contains(&share);
            Error::require(is_share, "a share in the distortion", share, "at least 0 and below 1")?;
        }
        Ok(())
    }

    /// Distorts `image` as `seed` says. `framed` is working space.
    pub(super) fn apply(&self, seed: Seed, shape: Shape, image: &mut [f32], framed: &mut Vec<f32>) {
        let mut rng = seed.rng();
        let mut within = |limit: f32| limit * (2.0 * rng.random::<f32>() - 1.0);
        let (sine, cosine) = libm::sincosf(within(self.degrees).to_radians());
        let wide = 1.0 + within(self.scale);
        let tall = 1.0 + within(self.scale);
        let shear = within(self.shear);
        let across = (wide * cosine, tall * sine);
        let down = (wide * (shear * cosine - sine), tall * (shear * sine + cosine));
        let shift = [shape.width, shape.height].map(|side| within(self.shift) * side as f32);
        let facing = if self.mirror && within(1.0) < 0.0 { -1.0 } else { 1.0 };
        let across = (facing * across.0, facing * across.1);
        let margin = if self.extends_edges { 0.0 } else { 1.0 };
        // A frame of zeros, one wide before the image and two after it, spares a test per pixel.
        framed.resize((shape.width + 3) * (shape.height + 3), 0.0);
        vectorized!(resample(Warp { across, down, shift, margin }, shape, image, framed));
    }
}

/// Where to read, as (x, y): the moves for a step across and a step down, and that of the centre.
struct Warp {
    across: (f32, f32),
    down: (f32, f32),
    shift: [f32; 2],
    /// How far outside the image it may read.
    margin: f32,
}

/// Resamples each map of `image` bilinearly.
#[simd]
fn resample<S: Simd>(simd: S, warp: Warp, shape: Shape, image: &mut [f32], framed: &mut [f32]) {
    let Warp { across, down, shift, margin } = warp;
    let Shape { height, width, maps } = shape;
    let centre = ((width - 1) as f32 / 2.0, (height - 1) as f32 / 2.0);
    let moved = (1.0 + centre.0 + shift[0], 1.0 + centre.1 + shift[1]);
    let pitch = width + 3;
    for map in 0..maps {
        for (y, line) in image.chunks_exact(width * maps).take(height).enumerate() {
            for (x, value) in framed[(y + 1) * pitch + 1..][..width].iter_mut().enumerate() {
                *value = line[x * maps + map];
            }
        }
        for (y, line) in image.chunks_exact_mut(width * maps).take(height).enumerate() {
            let dy = y as f32 - centre.1;
            let start_u = moved.0 + dy * down.0 - centre.0 * across.0;
            let start_v = moved.1 + dy * down.1 - centre.0 * across.1;
            let mut x = Vector::from_fn(simd, |lane| lane as f32);
            for pixels in line.chunks_mut(LANES * maps) {
                let u = (x * across.0 + start_u).max(1.0 - margin).min(width as f32 + margin);
                let v = (x * across.1 + start_v).max(1.0 - margin).min(height as f32 + margin);
                let values = bilinear(simd, (framed, pitch), u, v);
                pixels.chunks_exact_mut(maps).zip(values).for_each(|(to, value)| to[map] = value);
                x += LANES as f32;
            }
        }
    }
}

#[inline(always)]
fn bilinear<S: Simd>(
    simd: S,
    (image, pitch): (&[f32], usize),
    x: Vector<S>,
    y: Vector<S>,
) -> [f32; LANES] {
    let left = x.floor();
    let top = y.floor();
    let corners = top.to_int::<i32x16<S>>() * pitch as i32 + left.to_int::<i32x16<S>>();
    let mut lines = [[[0.0; 2]; LANES]; 2];
    for (lane, corner) in corners.to_array().into_iter().enumerate() {
        let square = &image[corner as u32 as usize..][..pitch + 2];
        lines[0][lane].copy_from_slice(&square[..2]);
        lines[1][lane].copy_from_slice(&square[pitch..]);
    }
    let upper = between(simd, &lines[0], x - left);
    let lower = between(simd, &lines[1], x - left);
    (upper + (y - top) * (lower - upper)).into()
}

/// A `share` of the way from the first of each pair to the second.
#[inline(always)]
fn between<S: Simd>(simd: S, pairs: &[[f32; 2]; LANES], share: Vector<S>) -> Vector<S> {
    let (low, high) = pairs.as_flattened().split_at(LANES);
    let (from, to) = Vector::from_slice(simd, low).deinterleave(Vector::from_slice(simd, high));
    from + share * (to - from)
}
