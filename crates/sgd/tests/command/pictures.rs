use std::fs::File;

use image::codecs::jpeg::JpegEncoder;
use image::imageops::{FilterType, overlay, resize, rotate270};
use image::{GrayImage, ImageEncoder, Luma, Rgb, RgbImage, Rgba, RgbaImage};
use sgd::{Data, Reading};

use crate::support::*;

/// A big-endian TIFF header with one tag, orientation 6: turn clockwise to view.
const TURNED: &[u8] = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";

fn placed(digit: &GrayImage, side: u32, (width, height): (u32, u32), at: i64) -> GrayImage {
    let mut page = GrayImage::new(width, height);
    overlay(&mut page, &resize(digit, side, side, FilterType::Triangle), at, at);
    page
}

/// Blue ink on ruled paper that darkens to one side.
fn photographed(digit: &GrayImage) -> RgbImage {
    let ink = placed(digit, 240, (400, 520), 90);
    RgbImage::from_fn(400, 520, |x, y| {
        let paper = if y % 60 < 2 { [170.0, 190.0, 220.0] } else { [240.0, 235.0, 220.0] };
        let share = f32::from(ink[(x, y)][0]) / 255.0;
        let light = 1.0 - x as f32 / 1200.0;
        Rgb([0, 1, 2]
            .map(|c| (light * (paper[c] * (1.0 - share) + [30.0, 40.0, 110.0][c] * share)) as u8))
    })
}

#[test]
fn a_digit_is_read_however_it_was_pictured() {
    let folder = Folder::new();
    let mnist = Data::open("mnist", &Reading::default()).unwrap();
    folder.train("net mnist --epochs 2");
    for (image, label) in ["7", "2", "1", "0", "4"].into_iter().enumerate() {
        let mut pixels = [0.0_f32; 784];
        mnist.test().unwrap().features().copy_row(image, &mut pixels);
        let digit =
            GrayImage::from_vec(28, 28, pixels.map(|ink| (255.0 * ink) as u8).into()).unwrap();

        digit.save(folder.path("plain.png")).unwrap();
        let negative = GrayImage::from_fn(28, 28, |x, y| Luma([255 - digit[(x, y)][0]]));
        negative.save(folder.path("negative.png")).unwrap();
        let clear = RgbaImage::from_fn(28, 28, |x, y| Rgba([0, 0, 0, digit[(x, y)][0]]));
        clear.save(folder.path("clear.png")).unwrap();
        placed(&digit, 56, (400, 300), 4).save(folder.path("corner.png")).unwrap();
        let photo = rotate270(&photographed(&digit));
        let mut jpeg = JpegEncoder::new(File::create(folder.path("photo.jpg")).unwrap());
        jpeg.set_exif_metadata(TURNED.into()).unwrap();
        jpeg.write_image(&photo, 520, 400, image::ExtendedColorType::Rgb8).unwrap();

        assert_eq!(
            folder.labels("m plain.png negative.png clear.png corner.png photo.jpg"),
            [label; 5]
        );
    }
    let shown = folder.run("predict m photo.jpg --show").notes;
    let inked = shown.lines().filter(|line| line.contains(['░', '▒', '▓', '█'])).count();
    assert!((19..=21).contains(&inked), "{shown}");

    let photo = folder.read("photo.jpg");
    folder.write("cut.jpg", &photo[..photo.len() / 3]);
    folder.fails("predict m cut.jpg", 1, &["cut.jpg", "cut off"]);
    GrayImage::from_pixel(50, 50, Luma([230])).save(folder.path("blank.png")).unwrap();
    folder.fails("predict m blank.png", 1, &["blank.png", "blank"]);
    folder.write("text.png", "not a picture");
    folder.fails("predict m text.png", 1, &["text.png", "PNG or JPEG"]);
}

/// A grey square in one of four corners, which centring would make all alike.
fn corner(image: u32, ground: u8, ink: u8) -> GrayImage {
    let [left, top] = [image % 2, image / 2 % 2].map(|half| 2 + 8 * half + image / 4 % 2);
    let is_inked = |x, y| (left..left + 4).contains(&x) && (top..top + 4).contains(&y);
    GrayImage::from_fn(16, 16, |x, y| Luma([if is_inked(x, y) { ink } else { ground }]))
}

#[test]
fn a_picture_is_framed_as_the_models_training_images_were() {
    for (ground, ink) in [(0, 255), (230, 40), (0, 16)] {
        let folder = Folder::new();
        let pixels = (0..80).flat_map(|image| corner(image, ground, ink).into_raw());
        folder.write(IMAGES, idx(8, &[80, 16, 16], pixels));
        folder.write(LABELS, idx(8, &[80], (0..80).map(|image| image % 4)));
        folder.train("linear d --l2 0.001");
        for image in 0..4 {
            let own = corner(image, ground, ink);
            own.save(folder.path("own.png")).unwrap();
            resize(&own, 64, 64, FilterType::Nearest).save(folder.path("large.png")).unwrap();
            let bright = if ink == 16 { 255 } else { ink };
            corner(image, ground, bright).save(folder.path("stretched.png")).unwrap();
            corner(image, 255 - ground, 255 - bright).save(folder.path("negative.png")).unwrap();
            let printed = folder
                .run("predict m own.png large.png stretched.png negative.png --probabilities");
            let predicted = sheet(&printed.out);
            assert_eq!(predicted.texts("prediction"), [image.to_string().as_str(); 4]);
            let shares = predicted.points(&format!("probability_{image}"), "prediction");
            let shares = Vec::from_iter(shares.iter().map(|point| point.0));
            assert_near(&shares, &[shares[0]; 4], 0.1);
        }
        corner(0, 128, 0).save(folder.path("grey.png")).unwrap();
        folder.fails("predict m grey.png", 1, &["background", "--frame", "--as-is"]);
        for flag in ["--frame", "--as-is"] {
            assert_eq!(folder.labels(&format!("m grey.png {flag}")).len(), 1);
        }
    }
}
