//! A picture as a whole, in its own colours.

use std::path::Path;

use image::imageops::FilterType;
use image::{DynamicImage, Rgb, RgbImage};

use super::file;
use crate::{Cause, Error};

/// A PNG or JPEG file's pixels, upright. Whatever is transparent lies on white.
#[derive(Clone, Debug)]
pub struct Photo(DynamicImage);

impl Photo {
    /// Reads it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let image = file::decode(path.as_ref());
        let image = image.map_err(|cause| Cause::NotPicture(cause).at(path.as_ref()))?;
        Ok(Self(if image.color().has_alpha() { on_white(image) } else { image.into_rgb8() }.into()))
    }

    /// Its height and width.
    pub fn size(&self) -> (usize, usize) {
        (self.0.height() as usize, self.0.width() as usize)
    }

    /// Its bytes in reading order, stretched to a size, with 3 `colours` or else in grey.
    pub fn bytes(self, (height, width): (usize, usize), colours: usize) -> Vec<u8> {
        let (height, width) = (height as u32, width as u32);
        // Averaging blocks first is much quicker, and loses nothing that the small picture could show.
        let is_large = self.0.width() > 4 * width && self.0.height() > 4 * height;
        let image = if is_large { self.0.thumbnail_exact(4 * width, 4 * height) } else { self.0 };
        let image = image.resize_exact(width, height, FilterType::Triangle);
        if colours == 3 { image.into_rgb8().into_raw() } else { image.into_luma8().into_raw() }
    }
}

fn on_white(image: DynamicImage) -> RgbImage {
    let image = image.into_rgba8();
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, cover] = image[(x, y)].0.map(u32::from);
        Rgb([red, green, blue].map(|value| (255 - (255 - value) * cover / 255) as u8))
    })
}
