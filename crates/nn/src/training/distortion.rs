use derive_setters::Setters;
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
}

impl Distortion {
    /// Suits handwriting.
    pub const HANDWRITING: Self = Self { degrees: 10.0, scale: 0.12, shear: 0.15, shift: 0.07 };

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
        // A frame of zeros, one wide before the image and two after it, spares a test per pixel.
        framed.resize((shape.width + 3) * (shape.height + 3), 0.0);
        vectorized!(resample(Warp { across, down, shift }, shape, image, framed));
    }
}

/// Where to read, as (x, y): the moves for a step across and a step down, and that of the centre.
struct Warp {
    across: (f32, f32),
    down: (f32, f32),
    shift: [f32; 2],
}

/// Resamples each map of `image` bilinearly, with zeros outside it.
#[simd]
fn resample<S: Simd>(_: S, warp: Warp, shape: Shape, image: &mut [f32], framed: &mut [f32]) {
    let Warp { across, down, shift } = warp;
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
            for (x, pixel) in (0_i32..).zip(line.chunks_exact_mut(maps)) {
                let u = (start_u + x as f32 * across.0).clamp(0.0, (width + 1) as f32);
                let v = (start_v + x as f32 * across.1).clamp(0.0, (height + 1) as f32);
                pixel[map] = bilinear(framed, pitch, u, v);
            }
        }
    }
}

#[inline(always)]
fn bilinear(image: &[f32], pitch: usize, x: f32, y: f32) -> f32 {
    let left = x.floor();
    let top = y.floor();
    let corner = &image[top as u32 as usize * pitch + left as u32 as usize..][..pitch + 2];
    let mix = |a: f32, b: f32, share: f32| a + share * (b - a);
    let upper = mix(corner[0], corner[1], x - left);
    let lower = mix(corner[pitch], corner[pitch + 1], x - left);
    mix(upper, lower, y - top)
}
