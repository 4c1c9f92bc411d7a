//! Grey images as arrays.

use image::imageops::{self, FilterType};
use image::{ImageBuffer, Luma};
use ndarray::{Array2, Axis, Slice, s};

pub(super) type Plane = Array2<f32>;

pub(super) fn resize(plane: &Plane, (height, width): (usize, usize)) -> Plane {
    let image = ImageBuffer::from_fn(plane.ncols() as u32, plane.nrows() as u32, |x, y| {
        Luma([plane[[y as usize, x as usize]]])
    });
    let resized = imageops::resize(&image, width as u32, height as u32, FilterType::Triangle);
    Array2::from_shape_vec((height, width), resized.into_raw()).expect("it has the size asked for")
}

pub(super) fn highest(plane: &Plane) -> f32 {
    plane.fold(0.0, |most, &value| value.max(most))
}

pub(super) fn quantile(values: impl IntoIterator<Item = f32>, share: f32) -> f32 {
    let mut values: Vec<f32> = values.into_iter().collect();
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by((share * last as f32) as usize, f32::total_cmp).1
}

/// Each value becomes the `pick` of those within `reach` of it along `axis`.
pub(super) fn spread(
    mut plane: Plane,
    axis: Axis,
    reach: usize,
    pick: fn(f32, f32) -> f32,
) -> Plane {
    let mut reached = 0;
    let length = plane.len_of(axis);
    while reached < reach.min(length - 1) {
        let step = (reached + 1).min(reach.min(length - 1) - reached);
        let before = plane.clone();
        for (to, from) in [(step..length, 0..length - step), (0..length - step, step..length)] {
            plane
                .slice_axis_mut(axis, Slice::from(to))
                .zip_mut_with(&before.slice_axis(axis, Slice::from(from)), |value, &other| {
                    *value = pick(*value, other)
                });
        }
        reached += step;
    }
    plane
}

/// Widens the ink by a round pen of this radius, on a plane that grows to hold it.
pub(super) fn thicken(plane: &Plane, radius: usize) -> Plane {
    let mut padded = Plane::zeros((plane.nrows(), plane.ncols() + 2 * radius));
    padded.slice_mut(s![.., radius..radius + plane.ncols()]).assign(plane);
    let mut thick = Plane::zeros((plane.nrows() + 2 * radius, padded.ncols()));
    for top in 0..=2 * radius {
        let across = spread(
            padded.clone(),
            Axis(1),
            (radius * radius - top.abs_diff(radius).pow(2)).isqrt(),
            f32::max,
        );
        thick
            .slice_mut(s![top..top + plane.nrows(), ..])
            .zip_mut_with(&across, |ink, &other| *ink = ink.max(other));
    }
    thick
}
