//! Tells ink from paper.

use ndarray::Axis;

use super::plane::{Plane, highest, quantile, spread};

/// Marks fainter than this share of the paper's brightness are no ink.
const FAINTEST: f32 = 0.1;

/// How much ink each pixel holds, up to 1; `None` if there is none.
pub(super) fn ink(grey: &Plane) -> Option<Plane> {
    let (height, width) = grey.dim();
    let border = grey
        .indexed_iter()
        .filter(|&((y, x), _)| y.min(x) == 0 || y + 1 == height || x + 1 == width);
    let ground = quantile(border.map(|(_, &value)| value), 0.5);
    let is_negative = highest(grey) - ground > highest(&(ground - grey)) && ground < 0.6;
    let grey = if is_negative { 1.0 - grey } else { grey.clone() };

    // A closing wipes out strokes and keeps shadows, which leaves the bare paper.
    let reach = height.max(width) / 5;
    let passes = [
        (Axis(0), f32::max as fn(f32, f32) -> f32),
        (Axis(1), f32::max),
        (Axis(0), f32::min),
        (Axis(1), f32::min),
    ];
    let paper = passes
        .into_iter()
        .fold(grey.clone(), |plane, (axis, pick)| spread(plane, axis, reach, pick));
    let darkness = (&paper - &grey) / paper.mapv(|paper| paper.max(0.3));
    let [low, middle] = [0.05, 0.3].map(|share| quantile(darkness.iter().copied(), share));
    let ink = without_ruling(
        without_ruling(darkness.mapv(|value| (value - middle).max(0.0))).reversed_axes(),
    )
    .reversed_axes();
    let darkest = highest(&ink);
    (darkest > FAINTEST.max(7.0 * (middle - low))).then(|| ink / darkest)
}

/// Erases straight, nearly level lines that cross the whole picture.
fn without_ruling(mut ink: Plane) -> Plane {
    const SAMPLES: usize = 40;
    let ((height, width), darkest) = (ink.dim(), highest(&ink));
    // Ruled lines waver, so a line may borrow from the rows beside it.
    let near = spread(ink.clone(), Axis(0), 1 + height / 300, f32::max);
    let at = |row: isize, slope: f32, x: usize| {
        usize::try_from(row + (slope * (x as f32 - width as f32 / 2.0)).round() as isize)
            .ok()
            .filter(|&y| y < height)
    };
    let mut ruling = Plane::zeros(ink.dim());
    for slope in (-40..=40).map(|step| step as f32 / 250.0) {
        let level = |row: isize| {
            let samples: Vec<f32> = (0..SAMPLES)
                .map(|i| i * (width - 1) / (SAMPLES - 1))
                .filter_map(|x| Some(near[[at(row, slope, x)?, x]]))
                .collect();
            if 2 * samples.len() < SAMPLES || quantile(samples.clone(), 0.08) < 0.04 {
                0.0
            } else {
                quantile(samples, 0.5)
            }
        };
        let levels: Vec<f32> = (0..height as isize).map(level).collect();
        // A lone line as dark as the pen is a stroke of a closely cropped digit.
        let is_ruled = levels
            .windows(2)
            .filter(|pair| pair[0] < 0.5 * darkest && pair[1] >= 0.5 * darkest)
            .count()
            >= 3;
        for (row, &level) in (0..)
            .zip(&levels)
            .filter(|&(_, &level)| level > 0.0 && (is_ruled || level < 0.7 * darkest))
        {
            (0..width)
                .filter_map(|x| Some([at(row, slope, x)?, x]))
                .for_each(|place| ruling[place] = ruling[place].max(level));
        }
    }
    ink.zip_mut_with(&ruling, |ink, ruling| *ink *= f32::from(*ink > 1.3 * ruling));
    ink
}
