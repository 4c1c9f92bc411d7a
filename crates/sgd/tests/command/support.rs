//! A folder to run the command in, and files to give it.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub const SGD: &str = env!("CARGO_BIN_EXE_sgd");

pub struct Folder(TempDir);

pub struct Printed {
    pub out: String,
    pub notes: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With one file, `t.csv`.
    pub fn with_table(text: impl AsRef<[u8]>) -> Self {
        let folder = Self::new();
        folder.write("t.csv", text);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(SGD);
        command.current_dir(&self.0).args(words.split_whitespace());
        command
    }

    #[track_caller]
    pub fn run(&self, words: &str) -> Printed {
        exited(self.command(words).output().unwrap(), 0)
    }

    #[track_caller]
    pub fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{words} --json")).out).unwrap()
    }

    /// The bytes of the model that `train` writes; it is also left in the file `m`.
    #[track_caller]
    pub fn train(&self, words: &str) -> Vec<u8> {
        self.run(&format!("train {words} --out m"));
        self.read("m")
    }

    /// The column `prediction`.
    #[track_caller]
    pub fn labels(&self, words: &str) -> Vec<String> {
        let out = self.run(&format!("predict {words}")).out;
        let mut csv = csv::Reader::from_reader(out.as_bytes());
        assert_eq!(&csv.headers().unwrap()[0], "prediction");
        csv.records().map(|record| record.unwrap()[0].to_owned()).collect()
    }

    #[track_caller]
    pub fn values(&self, words: &str) -> Vec<f64> {
        self.labels(words).iter().map(|text| text.parse().unwrap()).collect()
    }

    #[track_caller]
    pub fn fails(&self, words: &str, status: i32, phrases: &[&str]) {
        let printed = exited(self.command(words).output().unwrap(), status);
        assert_eq!(printed.out, "");
        assert_says(&printed.notes[printed.notes.find("error").unwrap()..], phrases);
    }
}

#[track_caller]
pub fn exited(output: Output, status: i32) -> Printed {
    let [out, notes] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{notes}");
    Printed { out, notes }
}

#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in {text}");
    }
}

#[track_caller]
pub fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let near = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * b.abs().max(1.0);
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(near),
        "{found:?} is not {expected:?}"
    );
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

pub fn sheet(csv: &str) -> sgd_plot::Sheet {
    sgd_plot::Sheet::from_csv(csv.as_bytes()).unwrap()
}

pub fn estimates(trained: &Value) -> Vec<f64> {
    let coefficients = trained["coefficients"].as_array().unwrap();
    coefficients.iter().map(|term| term["estimate"].as_f64().unwrap()).collect()
}

pub fn table(header: &str, rows: i32, row: impl Fn(i32) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |text, index| text + &row(index) + "\n")
}

/// A number from 0 to 1 that is fixed by a row and a `column`, and looks random.
pub fn uniform(row: i32, column: u64) -> f64 {
    let bits = sgd_core::Seed::new(column).nth(row as u64).value();
    ((bits >> 40) as f64 + 0.5) / f64::from(1 << 24)
}

/// Prices that depend on a number and a category, with some scatter.
pub fn prices() -> String {
    table("size,place,price", 60, |i| {
        let size = f64::from(i * 7 % 23) + 0.25;
        let place = ["north", "south", "east"][i as usize % 3];
        format!("{size},{place},{}", 2.0 * size + f64::from(10 * (i % 3) + i % 4))
    })
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

pub fn idx(element: u8, shape: &[u32], body: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let sizes = shape.iter().flat_map(|size| size.to_be_bytes());
    [0, 0, element, shape.len() as u8].into_iter().chain(sizes).chain(body).collect()
}

pub const IMAGES: &str = "d/train-images-idx3-ubyte";
pub const LABELS: &str = "d/train-labels-idx1-ubyte";

/// 104 labels from 1 to 26.
pub fn letters() -> impl Iterator<Item = u8> {
    (0..104).map(|image| 1 + image % 26)
}

/// Images of 5 × 6, lit at the pixel that their label names.
pub fn dots() -> impl Iterator<Item = u8> {
    letters().flat_map(|label| (0..30).map(move |pixel| 255 * u8::from(pixel == label)))
}

/// With the IDX data set `d`.
pub fn with_images() -> Folder {
    let folder = Folder::new();
    folder.write(IMAGES, idx(8, &[104, 5, 6], dots()));
    folder.write(LABELS, idx(8, &[104], letters()));
    folder
}
