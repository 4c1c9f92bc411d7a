//! A PNG or JPEG file's pixels.

use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

/// The picture, upright. The error says what is wrong with the file.
pub(super) fn decode(path: &Path) -> Result<DynamicImage, String> {
    let (format, image) = pixels(path).map_err(|error| match error {
        ImageError::Limits(_) => {
            "it passes the limit of 20,000 pixels a side or 512 MiB; shrink it".into()
        }
        other => other.to_string(),
    })?;
    // The decoder paints what is missing grey, and does not say so.
    if format == Some(ImageFormat::Jpeg) && !std::fs::read(path).is_ok_and(|bytes| has_end(&bytes))
    {
        return Err("it is cut off; copy it again".into());
    }
    Ok(image)
}

fn pixels(path: &Path) -> Result<(Option<ImageFormat>, DynamicImage), ImageError> {
    let mut limits = Limits::default();
    limits.max_image_width = Some(20_000);
    limits.max_image_height = Some(20_000);
    let mut reader = ImageReader::open(path)?.with_guessed_format()?;
    reader.limits(limits.clone());
    let format = reader.format();
    let mut decoder = reader.into_decoder()?;
    limits.reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok((format, image))
}

/// Whether a JPEG's end marker follows its first segments, which may hold a thumbnail with an end
/// of its own. In the coded pixels, 0xFF is never followed by that marker's byte (ITU-T T.81, B.1.1).
fn has_end(jpeg: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    let mut rest = jpeg.get(2..).unwrap_or_default();
    while let &[0xff, marker, high, low, ..] = rest
        && marker != START_OF_SCAN
    {
        let length =
            if marker == 0xff { 1 } else { 2 + usize::from(u16::from_be_bytes([high, low])) };
        rest = rest.get(length..).unwrap_or_default();
    }
    rest.windows(2).any(|pair| pair == [0xff, 0xd9])
}
