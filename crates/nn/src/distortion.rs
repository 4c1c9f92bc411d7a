use derive_setters::Setters;
use rand::Rng;
use serde::{Deserialize, Serialize};
use sgd_core::{Error, Result, Seed};

use crate::Shape;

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

    pub(crate) fn validate(&self) -> Result<()> {
        Error::require(
            (0.0..=180.0).contains(&self.degrees),
            "the distortion's rotation",
            self.degrees,
            "from 0 to 180",
        )?;
        let check = |share: &f32| {
            Error::require(
                (0.0..1.0).contains(share),
                "a share in the distortion",
                share,
                "at least 0 and below 1",
            )
        };
        [self.scale, self.shear, self.shift].iter().try_for_each(check)
    }

    /// Resamples `image` bilinearly, with zeros outside it. `framed` is working space.
    #[inline(always)]
    pub(crate) fn apply(
        &self,
        seed: Seed,
        Shape { height, width, maps }: Shape,
        image: &mut [f32],
        framed: &mut Vec<f32>,
    ) {
        let mut rng = seed.rng();
        let mut within = |limit: f32| limit * (2.0 * rng.random::<f32>() - 1.0);
        let (sine, cosine) = libm::sincosf(within(self.degrees).to_radians());
        let (wide, tall, shear) =
            (1.0 + within(self.scale), 1.0 + within(self.scale), within(self.shear));
        let (across, down) = (
            (wide * cosine, tall * sine),
            (wide * (shear * cosine - sine), tall * (shear * sine + cosine)),
        );
        let centre = ((width - 1) as f32 / 2.0, (height - 1) as f32 / 2.0);
        let moved = (
            1.0 + centre.0 + within(self.shift) * width as f32,
            1.0 + centre.1 + within(self.shift) * height as f32,
        );

        // A frame of zeros, one wide before the image and two after it, spares a test per pixel.
        let pitch = width + 3;
        framed.resize(pitch * (height + 3), 0.0);
        for map in 0..maps {
            for (y, line) in image.chunks_exact(width * maps).take(height).enumerate() {
                framed[(y + 1) * pitch + 1..][..width]
                    .iter_mut()
                    .enumerate()
                    .for_each(|(x, value)| *value = line[x * maps + map]);
            }
            for (y, line) in image.chunks_exact_mut(width * maps).take(height).enumerate() {
                let dy = y as f32 - centre.1;
                let start = (
                    moved.0 + dy * down.0 - centre.0 * across.0,
                    moved.1 + dy * down.1 - centre.0 * across.1,
                );
                for (x, pixel) in (0_i32..).zip(line.chunks_exact_mut(maps)) {
                    let u = (start.0 + x as f32 * across.0).clamp(0.0, (width + 1) as f32);
                    let v = (start.1 + x as f32 * across.1).clamp(0.0, (height + 1) as f32);
                    let (left, top) = (u.floor(), v.floor());
                    let corner =
                        &framed[top as u32 as usize * pitch + left as u32 as usize..][..pitch + 2];
                    let mix = |a: f32, b: f32, share: f32| a + share * (b - a);
                    pixel[map] = mix(
                        mix(corner[0], corner[1], u - left),
                        mix(corner[pitch], corner[pitch + 1], u - left),
                        v - top,
                    );
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHAPE: Shape = Shape { height: 21, width: 31, maps: 2 };

    fn distorted(distortion: Distortion, seed: u64, image: &[f32]) -> Vec<f32> {
        let mut image = image.to_vec();
        distortion.apply(Seed::new(seed), SHAPE, &mut image, &mut Vec::new());
        image
    }

    #[test]
    fn no_distortion_changes_nothing() {
        let image: Vec<f32> = (0..SHAPE.size()).map(|i| (i % 17) as f32).collect();
        assert_eq!(distorted(Distortion::default(), 1, &image), image);
    }

    #[test]
    fn a_shift_keeps_the_ink_and_moves_it_within_the_limit() {
        let mut image = vec![0.0; SHAPE.size()];
        image[2 * (10 * 31 + 15) + 1] = 1.0;
        let moves = (0..200).map(|seed| {
            let moved = distorted(Distortion::default().with_shift(0.1), seed, &image);
            assert!((moved.iter().skip(1).step_by(2).sum::<f32>() - 1.0).abs() < 1e-4);
            moved
                .iter()
                .enumerate()
                .map(|(i, ink)| ink * ((i / 2 % 31) as f32 - 15.0))
                .sum::<f32>()
                .abs()
        });
        assert!((2.9..3.101).contains(&moves.fold(0.0, f32::max)));
    }

    #[test]
    fn a_rotation_leaves_a_disc_alone() {
        let radius_squared =
            |i: usize| ((i / 2 % 31) as f32 - 15.0).powi(2) + ((i / 62) as f32 - 10.0).powi(2);
        let disc: Vec<f32> = (0..SHAPE.size()).map(|i| (-radius_squared(i) / 30.0).exp()).collect();
        let turned = distorted(Distortion::default().with_degrees(180.0), 3, &disc);
        assert!(turned != disc && turned.iter().zip(&disc).all(|(a, b)| (a - b).abs() < 0.03));
    }
}
