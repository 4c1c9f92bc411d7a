//! Figures, one after another, as a GIF.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Cursor;

use gif::{DisposalMethod, Encoder, Frame, Repeat};
use rayon::prelude::*;

use crate::{Error, Figure};

const MOST_BYTES: usize = 2_000_000;
/// In hundredths of a second: all the frames but the last, and then the last.
const PLAY: usize = 500;
const HOLD: u16 = 250;
/// The palette's last index marks a pixel that has not changed.
const UNCHANGED: u8 = u8::MAX;

type Rgb = [u8; 3];

/// A looping GIF of the figures `draw(0)` to `draw(frames - 1)`, which must be of one size. Frames
/// are left out if it would pass 2 MB.
pub fn animation<F: Borrow<Figure>>(
    frames: usize,
    draw: impl Fn(usize) -> F + Sync,
) -> Result<Vec<u8>, Error> {
    let last = frames.saturating_sub(1);
    let (size, pixels) = rasterize(draw(last).borrow())?;
    let palette = commonest_colors(&pixels);
    let indexed = |frame| Ok(nearest_colors(&rasterize(draw(frame).borrow())?.1, &palette));
    let mut pictures: Vec<_> = (0..last).into_par_iter().map(indexed).collect::<Result<_, _>>()?;
    pictures.push(nearest_colors(&pixels, &palette));
    loop {
        let gif = encode(size, &palette, &pictures).map_err(failure)?;
        if gif.len() < MOST_BYTES || pictures.len() == 1 {
            return Ok(gif);
        }
        pictures = pictures.into_iter().rev().step_by(2).rev().collect();
    }
}

fn failure(error: impl ToString) -> Error {
    Error::Draw(error.to_string())
}

/// The width and height, and the pixels. The renderer gives them only as a PNG file.
fn rasterize(figure: &Figure) -> Result<((u16, u16), Vec<Rgb>), Error> {
    let file = Cursor::new(figure.rasterize(1.0)?);
    let mut reader = png::Decoder::new(file).read_info().map_err(failure)?;
    let mut bytes = vec![0; reader.output_buffer_size().unwrap_or_default()];
    let about = reader.next_frame(&mut bytes).map_err(failure)?;
    let pixels = bytes.chunks(about.color_type.samples()).map(|rgb| [rgb[0], rgb[1], rgb[2]]);
    let width = about.width.try_into().map_err(failure)?;
    let height = about.height.try_into().map_err(failure)?;
    Ok(((width, height), pixels.collect()))
}

fn commonest_colors(pixels: &[Rgb]) -> Vec<Rgb> {
    let mut counts = BTreeMap::new();
    for run in pixels.chunk_by(Rgb::eq) {
        *counts.entry(run[0]).or_insert(0) += run.len();
    }
    let mut colors = Vec::from_iter(counts.keys().copied());
    colors.sort_by_key(|color| Reverse(counts[color]));
    // Near twins would crowd out the colours of thin lines.
    let mut palette: Vec<Rgb> = Vec::new();
    for color in colors {
        if palette.len() < UNCHANGED.into()
            && palette.iter().all(|&kept| distance(kept, color) > 50)
        {
            palette.push(color);
        }
    }
    palette
}

fn nearest_colors(pixels: &[Rgb], palette: &[Rgb]) -> Vec<u8> {
    let nearest = |color| (0..palette.len()).min_by_key(|&index| distance(palette[index], color));
    let mut known = BTreeMap::new();
    let mut indices = Vec::with_capacity(pixels.len());
    for run in pixels.chunk_by(Rgb::eq) {
        let index = *known.entry(run[0]).or_insert_with(|| nearest(run[0]).unwrap_or(0) as u8);
        indices.resize(indices.len() + run.len(), index);
    }
    indices
}

fn distance(a: Rgb, b: Rgb) -> u32 {
    (0..3).map(|channel| u32::from(a[channel].abs_diff(b[channel])).pow(2)).sum()
}

fn encode(
    (width, height): (u16, u16),
    palette: &[Rgb],
    pictures: &[Vec<u8>],
) -> Result<Vec<u8>, gif::EncodingError> {
    let mut colors = palette.concat();
    colors.resize(3 * 256, 0);
    let mut encoder = Encoder::new(Vec::new(), width, height, &colors)?;
    encoder.set_repeat(Repeat::Infinite)?;
    let mut shown = &vec![UNCHANGED; pictures[0].len()];
    for (number, picture) in (1..).zip(pictures) {
        sgd_support::cancel::check();
        let changes =
            picture.iter().zip(shown).map(|(new, old)| if new == old { UNCHANGED } else { *new });
        let mut frame =
            Frame::from_indexed_pixels(width, height, Vec::from_iter(changes), Some(UNCHANGED));
        frame.dispose = DisposalMethod::Keep;
        frame.delay = if number == pictures.len() { HOLD } else { (PLAY / pictures.len()) as u16 };
        encoder.write_frame(&frame)?;
        shown = picture;
    }
    encoder.into_inner()
}
