use crate::support::*;

const NET: &str = "--layers 8 --epochs 2";

#[test]
fn names_places_and_packing_make_no_difference() {
    let folder = with_images();
    let clean = folder.train(&format!("net d {NET}"));
    let images = folder.read(IMAGES);
    let labels = folder.read(LABELS);
    let sets = [
        ("dot", "train-images.idx3-ubyte", &images, "train-labels.idx1-ubyte"),
        ("prefix", "k-train-images-idx3-ubyte", &images, "k-train-labels-idx1-ubyte"),
        ("mixed", "train-images-idx3-ubyte.gz", &gzip(&images), "train-labels-idx1-ubyte"),
        ("lying", "train-images-idx3-ubyte", &gzip(&images), "train-labels-idx1-ubyte.gz"),
        (
            "torch",
            "MNIST/raw/train-images-idx3-ubyte",
            &images,
            "MNIST/raw/train-labels-idx1-ubyte",
        ),
    ];
    for (set, images_name, images, labels_name) in sets {
        folder.write(&format!("{set}/{images_name}"), images);
        folder.write(&format!("{set}/{labels_name}"), &labels);
        assert!(folder.train(&format!("net {set} {NET}")) == clean, "{set}");
    }
}

#[test]
fn an_empty_or_crowded_folder_is_explained() {
    let folder = with_images();
    folder.write("empty/notes.txt", "");
    folder.fails("train net empty", 1, &["empty", "train-images-idx3-ubyte"]);
    folder.write("d/k-train-images-idx3-ubyte", folder.read(IMAGES));
    folder.write("d/k-train-labels-idx1-ubyte", folder.read(LABELS));
    folder.fails("train net d", 1, &["several data sets", "choose", "d/k"]);
    assert_eq!(folder.json("train linear d/k")["rows"], 104);
    folder.fails("train net nowhere", 1, &["nowhere", "no such file"]);
}

#[test]
fn damaged_files_are_named_with_their_cause() {
    let whole = idx(8, &[104, 5, 6], dots());
    let cases: [(&[u8], &[&str]); 4] = [
        (b"<!DOCTYPE html><p>Not found", &["web page"]),
        (&whole[..1000], &["cut off", "3136", "1000"]),
        (&idx(8, &[1, 5, 6], [0; 30]), &["1 images", "104 labels"]),
        (&idx(8, &[4_000_000_000, 28, 28], []), &["4000000000", "limit"]),
    ];
    let folder = with_images();
    for (bytes, phrases) in cases {
        folder.write(IMAGES, bytes);
        folder.fails("train net d", 1, &[phrases, &["train-images"]].concat());
    }
    folder.write(IMAGES, folder.read(LABELS));
    folder.write(LABELS, whole);
    folder.fails("train net d", 1, &["train-", "swapped"]);
}

#[test]
fn every_element_type_and_qmnist_labels_give_the_same_predictions() {
    let folder = with_images();
    let fit = || {
        folder.train("linear d");
        folder.labels("m d")
    };
    let expected: Vec<String> = letters().map(|label| label.to_string()).collect();
    assert_eq!(fit(), expected);
    let ones: [(u8, &[u8]); 5] = [
        (0x09, &[1]),
        (0x0B, &[0, 1]),
        (0x0C, &[0, 0, 0, 1]),
        (0x0D, &[0x3F, 0x80, 0, 0]),
        (0x0E, &[0x3F, 0xF0, 0, 0, 0, 0, 0, 0]),
    ];
    for (element, one) in ones {
        let body = dots().flat_map(|pixel| one.iter().map(move |byte| byte & pixel));
        folder.write(IMAGES, idx(element, &[104, 5, 6], body));
        assert_eq!(fit(), expected, "type {element}");
    }
    let rows = letters().flat_map(|label| [i32::from(label), 9, 9, 9, 9, 9, 9, 9]);
    folder.write(LABELS, idx(0x0C, &[104, 8], rows.flat_map(i32::to_be_bytes)));
    assert_eq!(fit(), expected);
}

#[test]
fn the_model_remembers_26_classes_and_that_its_images_were_transposed() {
    let folder = with_images();
    folder.train("linear d --transpose");
    let layout = &folder.json("inspect m")["layout"]["images"];
    assert_eq!(layout["size"], serde_json::json!([6, 5]));
    assert_eq!(layout["classes"].as_array().unwrap().len(), 26);
    assert_eq!(folder.json("eval m d")["accuracy"], 1.0);
}

#[test]
fn every_family_learns_images_and_scores_the_folders_test_files() {
    let folder = with_images();
    folder.write("d/t10k-images-idx3-ubyte", idx(8, &[26, 5, 6], dots().take(26 * 30)));
    folder.write("d/t10k-labels-idx1-ubyte", idx(8, &[26], letters().take(26)));
    for family in ["net d --epochs 60", "linear d", "boost d --min-leaf 1"] {
        let trained = folder.json(&format!("train {family}"));
        assert_eq!((&trained["rows"], &trained["test"]["rows"]), (&104.into(), &26.into()));
        assert_eq!(trained["test"]["accuracy"], 1.0, "{family}");
    }
}
