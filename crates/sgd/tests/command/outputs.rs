//! An output replaces only a file of its own kind, unless it is forced.

use std::collections::BTreeSet;

use sgd::{Model, Report};

use crate::support::*;

const LINEAR: &str = "train linear t.csv --target price";
const NET: &str = "train net t.csv --target price --layers 4 --epochs 2";

fn names(folder: &Folder, inner: &str) -> BTreeSet<String> {
    let entries = std::fs::read_dir(folder.path(inner)).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn each_output_replaces_its_own_kind_and_no_other() {
    let folder = Folder::with_table(prices());
    folder.train("linear t.csv --target price");
    let writers = [
        format!("{LINEAR} --out"),
        "predict m t.csv --keep place --interval 0.9 --out".into(),
        "explain m t.csv --keep place --out".into(),
        "export m --onnx".into(),
        format!("{NET} --checkpoint"),
    ];
    let mut files = Vec::new();
    for (kind, writer) in writers.iter().enumerate() {
        folder.run(&format!("{writer} new{kind}"));
        files.push(folder.read(&format!("new{kind}")));
    }
    let header = br#"{"__metadata__":{"format":"pt"}}"#;
    files.push([&(header.len() as u64).to_le_bytes()[..], header].concat());
    files.extend(
        [prices(), "base,prediction,y\n1.5,2.5,3.5\n2.5,2.5,3.5\n".into()].map(String::into_bytes),
    );

    for (kind, writer) in writers.iter().enumerate() {
        for (other, bytes) in files.iter().enumerate() {
            folder.write("there", bytes);
            if kind != other || writer.ends_with("--checkpoint") {
                folder.fails(&format!("{writer} there"), 1, &["there", "--force"]);
                assert!(folder.read("there") == *bytes);
            } else {
                folder.run(&format!("{writer} there"));
            }
        }
        folder.run(&format!("{writer} there --force"));
        assert!(folder.read("there") == files[kind], "{writer}");
        folder.write("empty", "");
        folder.run(&format!("{writer} empty"));
    }
    folder.fails(&format!("{LINEAR} --out t.csv --force"), 1, &["is an input"]);
}

#[test]
fn a_checkpoint_is_replaced_only_by_the_run_that_resumes_it() {
    let folder = Folder::with_table(prices());
    folder.run(&format!("{NET} --stop-after 1 --checkpoint c"));
    folder.run(&format!("{NET} --seed 1 --checkpoint other"));
    folder.fails(&format!("{NET} --checkpoint c"), 1, &["--resume", "--force"]);
    folder.fails(&format!("{NET} --resume c --checkpoint other"), 1, &["other", "--force"]);
    folder.run(&format!("{NET} --resume c --checkpoint c"));
    assert_eq!(sgd::Predict::history(&sgd::Model::load(folder.path("c")).unwrap()).curve.len(), 2);
}

#[test]
fn no_report_replaces_a_strangers_page() {
    let folder = Folder::with_table(prices());
    folder.train("linear t.csv --target price");
    let commands = [
        LINEAR,
        "eval m t.csv",
        "explain m t.csv",
        "theory t.csv --target price --steps 5 --runs 2",
        "compare t.csv --target price --layers 4 --epochs 1 --seeds 1",
    ];
    for command in commands {
        let command = format!("{command} --report r");
        folder.write("r/index.html", "<!DOCTYPE html><p>My site");
        folder.fails(&command, 1, &["index.html", "--force"]);
        assert_eq!(folder.text("r/index.html"), "<!DOCTYPE html><p>My site");
        folder.run(&format!("{command} --force"));
        assert!(folder.text("r/index.html").contains("t.csv"));
    }
}

#[test]
fn a_report_leaves_none_of_the_last_ones_files_and_all_of_anyone_elses() {
    let folder = Folder::with_table(prices());
    let boost = "train boost t.csv --target price --trees 5 --report";
    folder.run(&format!("{boost} fresh"));
    folder.run(&format!("{LINEAR} --report r"));
    let others = ["notes.txt", "compare.csv", "coefficients.csv"];
    others.iter().for_each(|name| folder.write(&format!("r/{name}"), "mine"));
    folder.run(&format!("{boost} r"));
    assert_eq!(names(&folder, "r"), &names(&folder, "fresh") | &others.map(String::from).into());

    let page = folder.text("r/index.html");
    folder.fails(&format!("{LINEAR} --report r"), 1, &["coefficients.csv", "--force"]);
    assert_eq!(folder.text("r/index.html"), page);
    assert!(others.iter().all(|name| folder.text(&format!("r/{name}")) == "mine"));
}

#[test]
fn the_library_saves_by_the_same_rule_and_writes_onnx_by_its_name() {
    let folder = Folder::with_table(prices());
    let model = Model::from_bytes(&folder.train("boost t.csv --target price --trees 2")).unwrap();
    assert_says(&model.save(folder.path("t.csv")).unwrap_err().to_string(), &["`force = true`"]);
    assert_eq!(folder.text("t.csv"), prices());
    for _ in 0..2 {
        model.save(folder.path("m.onnx")).unwrap();
        assert!(folder.read("m.onnx") == model.to_onnx().unwrap());
    }
    folder.fails(&format!("{LINEAR} --out new.onnx"), 2, &["sgd export"]);

    folder.write("r/learning-curve.png", "mine");
    let report = Report::of_learning(&model);
    assert!(report.write(folder.path("r")).is_err());
    assert_eq!(names(&folder, "r").len(), 1);
    report.write_with(folder.path("r"), true).unwrap();
    assert!(folder.read("r/learning-curve.png").starts_with(b"\x89PNG"));
}

#[test]
fn export_refuses_what_single_precision_cannot_hold() {
    let share = |i: i32| f64::from(i * 7 % 23) / 23.0;
    let cases = [
        (0.0, 1.0, 1e9, 1.0, Some("the target")),
        (0.0, 1.0, 0.0, 1e-60, Some("the target")),
        (0.0, 1.0, 0.0, 1e60, Some("the target")),
        (1.7e9, 60.0, 0.0, 1.0, Some("\"x\"")),
        (0.0, 1e60, 0.0, 1.0, Some("\"x\"")),
        (1.7e9, 1e9, 1e9, 1e8, None),
        (2000.0, 20.0, 1000.0, 1.0, None),
    ];
    for (x, width, y, height, blurred) in cases {
        let row = |i| {
            format!("{:e},{:e}", x + width * share(i), y + height * (share(i) + share(i * i) / 9.0))
        };
        let folder = Folder::with_table(table("x,y", 90, row));
        for family in ["linear", "boost --trees 20", "net --layers 8 --epochs 20"] {
            folder.train(&format!("{family} t.csv --target y"));
            match blurred {
                Some(name) => folder.fails("export m --onnx m.onnx", 1, &["float32", name]),
                None => _ = folder.run("export m --onnx m.onnx"),
            }
        }
    }
}

#[test]
fn predictions_neither_lose_a_column_nor_pose_as_another_format() {
    let folder = Folder::with_table(prices());
    folder.train("linear t.csv --target price");
    folder.write("mine.csv", "notes,prediction\ncall back,recovers\n");
    folder.fails("predict m t.csv --out mine.csv", 1, &["--force"]);
    folder.fails("predict m t.csv --out p.xlsx", 2, &["writes CSV"]);
}

#[test]
fn predictions_do_not_replace_those_that_kept_another_column() {
    let folder = Folder::with_table(prices());
    folder.train("linear t.csv --target price");
    folder.run("predict m t.csv --keep place --out p.csv");
    folder.fails("predict m t.csv --keep size --out p.csv", 1, &["--force"]);
    folder.run("predict m t.csv --keep size,PLACE --out p.csv");
    assert!(folder.text("p.csv").starts_with("size,place,prediction"));
}
