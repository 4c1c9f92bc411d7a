//! Folders of a user's own pictures.

use image::{Rgb, RgbImage};

use crate::support::*;

/// A triangle that points left or right, somewhere on a speckled ground, in a picture of any size.
fn arrow(number: i32, colour: [u8; 3], points_left: bool) -> RgbImage {
    let (width, height) = (24 + number as u32 % 5 * 2, 24 + number as u32 % 3 * 2);
    let left = (f64::from(width - 13) * uniform(number, 0)) as i32 + 1;
    let top = (f64::from(height - 14) * uniform(number, 1)) as i32 + 1;
    RgbImage::from_fn(width, height, |x, y| {
        let (across, down) = (x as i32 - left, y as i32 - top);
        let from_tip = if points_left { across } else { 11 - across };
        let is_inside = (0..12).contains(&across) && 2 * (down - 6).abs() <= from_tip;
        Rgb(if is_inside {
            colour
        } else {
            [200 + (20.0 * uniform((x + 99 * y) as i32, number as u64)) as u8; 3]
        })
    })
}

fn save(folder: &Folder, name: &str, picture: &RgbImage) {
    folder.write(name, "");
    picture.save(folder.path(name)).unwrap();
}

/// Two classes that differ only in colour, and are equally bright.
fn with_colours() -> Folder {
    let folder = Folder::new();
    for (part, numbers) in [("train", 0..40), ("test", 40..50)] {
        for number in numbers {
            let (class, colour) =
                [("red ones", [200, 40, 40]), ("train", [40, 88, 40])][number as usize % 2];
            let ending = ["png", "JPG"][number as usize / 4 % 2];
            save(
                &folder,
                &format!("d/{part}/{class}/{number}.{ending}"),
                &arrow(number, colour, number / 2 % 2 == 0),
            );
        }
    }
    folder
}

fn mirrors(folder: &Folder) -> bool {
    folder.json("inspect m")["settings"]["net"]["distortion"]["mirror"].as_bool().unwrap()
}

#[test]
fn colour_pictures_of_mixed_sizes_are_learnt_scored_and_predicted() {
    let folder = with_colours();
    folder.write("d/train/train/.DS_Store", "");
    folder.write("d/train/train/._1.png", "");
    folder.write("d/train/train/notes.txt", "");
    let trained = folder.json("train net d --out m --report r");
    assert_eq!([&trained["rows"], &trained["test"]["rows"]], [40, 10]);
    assert_eq!(trained["test"]["accuracy"], 1.0);
    assert!(mirrors(&folder));
    let layout = &folder.json("inspect m")["layout"]["images"];
    assert_eq!([&layout["colours"], &layout["size"][0], &layout["size"][1]], [3, 26, 28]);
    for data in ["d", "d/test"] {
        let scored = folder.json(&format!("eval m {data}"));
        assert_eq!(scored["log_loss"], trained["test"]["log_loss"]);
        assert_eq!(scored["classes"], serde_json::json!(["red ones", "train"]));
    }
    let predicted = sheet(&folder.run("predict m d/test/train --probabilities").out);
    assert_eq!(predicted.texts("prediction"), ["train"; 5]);
    let loss: f64 = predicted.numbers("probability_train").iter().map(|p| -p.ln() / 5.0).sum();
    std::fs::remove_dir_all(folder.path("d/test/red ones")).unwrap();
    assert_near(&[loss], &[number(&folder.json("eval m d/test")["log_loss"])], 1e-4);
    folder.train("linear d/train --picture-size 4x6");
    assert_eq!(folder.json("inspect m")["coefficients"].as_array().unwrap().len(), 1 + 4 * 6 * 3);
}

#[test]
fn pictures_that_a_mirror_would_turn_into_another_class_are_not_mirrored() {
    let folder = Folder::new();
    for number in 0..60 {
        let class = ["left", "right"][number as usize % 2];
        let part = if number < 48 { "Seg_Train/inner" } else { "val" };
        save(
            &folder,
            &format!("d/wrapper/{part}/{class}/{number}.png"),
            &arrow(number, [30; 3], class == "left"),
        );
    }
    let trained = folder.json("train net d --out m");
    assert!(!mirrors(&folder));
    assert_eq!(trained["validation"]["rows"], 12);
    assert!(number(&trained["validation"]["accuracy"]) > 0.9);
    assert_eq!(folder.json("inspect m")["layout"]["images"]["colours"], 1);
}

#[test]
fn pictures_that_cannot_be_used_are_named() {
    let folder = with_colours();
    folder.fails("train net d/train/train", 1, &["a folder for each class"]);
    save(&folder, "d/train/stray.png", &arrow(0, [0; 3], true));
    assert_says(&folder.run("train net d --epochs 1").notes, &["1 picture(s)", "left out"]);
    folder.fails("train net d --picture-size 0", 2, &["size is 0 × 0"]);
    folder.write("d/train/train/cut.png", &folder.read("d/train/train/1.png")[..60]);
    folder.write("d/train/train/phone.heic", "not read");
    folder.fails("train net d", 1, &["cut.png", "phone.heic"]);
}
