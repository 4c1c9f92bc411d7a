//! Finds the digit among the marks of ink.

use ndarray::s;

use super::plane::{Plane, highest, thicken};

/// Ink from this level on is part of a stroke.
const SOLID: f32 = 0.4;

/// Touching pixels of solid ink.
struct Mark {
    pixels: Vec<[usize; 2]>,
    mass: f32,
    /// The first and last row, and the first and last column.
    bounds: [[usize; 2]; 2],
}

impl Mark {
    fn size(&self) -> usize {
        self.bounds.iter().map(|[first, last]| last - first + 1).max().unwrap_or(0)
    }

    fn gap_to(&self, other: &Self) -> usize {
        self.bounds
            .iter()
            .zip(other.bounds)
            .map(|(a, b)| a[0].saturating_sub(b[1]).max(b[0].saturating_sub(a[1])))
            .max()
            .unwrap_or(0)
    }

    fn add(&mut self, pixel: [usize; 2]) {
        self.pixels.push(pixel);
        self.bounds
            .iter_mut()
            .zip(pixel)
            .for_each(|(bounds, at)| *bounds = [bounds[0].min(at), bounds[1].max(at)]);
    }
}

fn marks(ink: &Plane) -> Vec<Mark> {
    let mut unvisited = ink.mapv(|ink| ink >= SOLID);
    let mut marks = Vec::new();
    for ((y, x), _) in ink.indexed_iter() {
        if !std::mem::take(&mut unvisited[[y, x]]) {
            continue;
        }
        let mut mark = Mark { pixels: vec![[y, x]], mass: 0.0, bounds: [[y, y], [x, x]] };
        let mut next = 0;
        while let Some(&[y, x]) = mark.pixels.get(next) {
            mark.mass += ink[[y, x]] * ink[[y, x]];
            for pixel in (0..9).map(|i| [(y + i / 3).wrapping_sub(1), (x + i % 3).wrapping_sub(1)])
            {
                if unvisited.get_mut(pixel).is_some_and(std::mem::take) {
                    mark.add(pixel);
                }
            }
            next += 1;
        }
        marks.push(mark);
    }
    marks
}

/// The heaviest mark with the sizeable ones near it, cropped; `None` if it is only a speck.
pub(super) fn digit(ink: &Plane) -> Option<Plane> {
    let mut marks = marks(ink);
    marks.sort_by(|a, b| a.mass.total_cmp(&b.mass));
    let mut digit = marks.pop()?;
    marks.retain(|mark| mark.mass > 0.03 * digit.mass);
    let belongs = |digit: &Mark, mark: &Mark| {
        (digit.gap_to(mark) as f32)
            < digit.size() as f32 * if mark.mass > 0.2 * digit.mass { 0.6 } else { 0.15 }
    };
    while let Some(index) = marks.iter().rposition(|mark| belongs(&digit, mark)) {
        marks.remove(index).pixels.into_iter().for_each(|pixel| digit.add(pixel));
    }
    let [[top, bottom], [left, right]] = digit.bounds;
    let mut kept = Plane::zeros((bottom - top + 1, right - left + 1));
    digit.pixels.iter().for_each(|&[y, x]| kept[[y - top, x - left]] = 1.0);
    // A pixel's margin keeps the soft edges.
    let inside = s![1..=kept.nrows(), 1..=kept.ncols()];
    let kept = &thicken(&kept, 1).slice(inside) * &ink.slice(s![top..=bottom, left..=right]);
    (digit.size() >= 6).then(|| (&kept / (0.75 * highest(&kept))).mapv(|ink| ink.min(1.0)))
}

/// The strokes' width: twice their area over their outline.
pub(super) fn width(digit: &Plane) -> f32 {
    let solid = |y: usize, x: usize| digit.get([y, x]).is_some_and(|&ink| ink >= 0.5);
    let pixels = || digit.indexed_iter().map(|(place, _)| place).filter(|&(y, x)| solid(y, x));
    let outline = pixels()
        .filter(|&(y, x)| {
            !(solid(y + 1, x)
                && solid(y, x + 1)
                && solid(y.wrapping_sub(1), x)
                && solid(y, x.wrapping_sub(1)))
        })
        .count();
    2.0 * pixels().count() as f32 / outline.max(1) as f32
}
