//! `xtask reproduce`, through its real binary.

use std::fs;
use std::path::Path;
use std::process::Output;

use sgd_plot::Sheet;
use tempfile::{TempDir, tempdir};

fn reproduce(arguments: &str, out: &Path) -> Output {
    let mut command = assert_cmd::cargo::cargo_bin_cmd!("xtask");
    command
        .arg("reproduce")
        .args(arguments.split_whitespace())
        .arg("--out")
        .arg(out)
        .output()
        .unwrap()
}

fn saved(id: &str) -> Sheet {
    Sheet::from_csv(
        &fs::read(format!("{}/../results/{id}.csv", env!("CARGO_MANIFEST_DIR"))).unwrap(),
    )
    .unwrap()
}

/// Images of 6 × 6 in which the class, 1 to 3, picks the lit rows.
fn striped_images() -> TempDir {
    let dir = tempdir().unwrap();
    for (split, count) in [("train", 240_u8), ("t10k", 30)] {
        let pixels = (0..count).flat_map(|image| {
            (0..36).map(move |pixel| if pixel / 12 == image % 3 { 255 - image / 4 } else { 0 })
        });
        let images: Vec<u8> = [0, 0, 8, 3, 0, 0, 0, count, 0, 0, 0, 6, 0, 0, 0, 6]
            .into_iter()
            .chain(pixels)
            .collect();
        let labels: Vec<u8> = [0, 0, 8, 1, 0, 0, 0, count]
            .into_iter()
            .chain((0..count).map(|image| 1 + image % 3))
            .collect();
        fs::write(dir.path().join(format!("{split}-images-idx3-ubyte")), images).unwrap();
        fs::write(dir.path().join(format!("{split}-labels-idx1-ubyte")), labels).unwrap();
    }
    dir
}

#[test]
fn the_files_are_the_same_for_any_number_of_threads() {
    let data = striped_images();
    let [one, three] = [1, 3].map(|threads| {
        let out = tempdir().unwrap();
        let arguments = format!(
            "--only table1,fig15,fig16,fig18 --seeds 3 --threads {threads} --data {}",
            data.path().display()
        );
        let output = reproduce(&arguments, out.path());
        assert!(output.status.success(), "{output:?}");
        ["table1.csv", "fig15.png", "fig16.png", "fig18.csv", "README.md"]
            .map(|name| fs::read(out.path().join(name)).unwrap())
    });
    assert!(one == three);
    assert_eq!(Sheet::from_csv(&one[0]).unwrap().last("mean"), 100.0);
}

#[test]
fn check_finds_a_changed_or_missing_file_and_writes_nothing() {
    let out = tempdir().unwrap();
    assert!(reproduce("--only fig02", out.path()).status.success());
    assert!(reproduce("--only fig02 --check", out.path()).status.success());
    let csv = out.path().join("fig02.csv");
    let altered = fs::read_to_string(&csv).unwrap().replacen("\n3,", "\n3,1", 1);
    fs::write(&csv, &altered).unwrap();

    let output = reproduce("--only fig02,fig03 --check", out.path());
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1));
    assert!(message.contains("fig02.csv, line 5") && message.contains("fig03.csv"), "{message}");
    assert_eq!(fs::read_to_string(&csv).unwrap(), altered);
    assert!(!out.path().join("fig03.csv").exists());
}

#[test]
fn the_page_keeps_earlier_results_only_if_their_settings_were_the_same() {
    let out = tempdir().unwrap();
    let page_after = |arguments| {
        assert!(reproduce(arguments, out.path()).status.success());
        fs::read_to_string(out.path().join("README.md")).unwrap()
    };
    page_after("--only fig01");
    assert!(page_after("--only fig02").contains("fig01.png"));
    assert!(!page_after("--only fig02 --seed 1").contains("fig01.png"));
}

#[test]
fn wrong_usage_exits_with_two() {
    for arguments in ["--seed 1", "--seeds 2", "--data .", "--only fig99", "--threads 0"] {
        assert_cmd::cargo::cargo_bin_cmd!("xtask")
            .arg("reproduce")
            .args(arguments.split(' '))
            .assert()
            .code(2);
    }
}

#[test]
fn table_one_agrees_with_an_independent_implementation() {
    // Means and standard deviations over 20 seeds, in the table's order.
    let independent = [
        (92.92, 0.44),
        (95.22, 0.25),
        (92.39, 0.31),
        (96.00, 0.16),
        (93.89, 0.41),
        (96.32, 0.21),
        (93.62, 0.11),
        (97.35, 0.13),
    ];
    let table = saved("table1");
    let ours = table.points("mean", "sd");
    assert_eq!(ours.len(), independent.len());
    for ((mean, sd), (their_mean, their_sd)) in ours.into_iter().zip(independent) {
        let standard_error = (sd * sd / table.last("seeds") + their_sd * their_sd / 20.0).sqrt();
        assert!((mean - their_mean).abs() < 3.0 * standard_error, "{mean} against {their_mean}");
    }
}

#[test]
fn a_closed_pipe_changes_no_status() {
    let out = tempdir().unwrap();
    // The check fails until the files have been written.
    for (check, status) in [(Some("--check"), 1), (None, 0), (Some("--check"), 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_xtask"));
        command.args(["reproduce", "--only", "fig02", "--out"]).arg(out.path()).args(check);
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(status), "{check:?}");
    }
}

#[test]
fn nist_counts_the_digits_of_the_worst_coefficient() {
    let dir = tempdir().unwrap();
    let rows = String::from_iter((0..9).map(|x| format!("{} {x}\r\n", 1 + 2 * x + 3 * x * x)));
    let header = "Data: 1 Response\r\n B0 1.0 0\r\n B1 2.00002 0\r\n B2 0.3E+01 0\r\nData: y x\r\n";
    fs::write(dir.path().join("Square.dat"), format!("{header}{rows}")).unwrap();
    let nist = || assert_cmd::cargo::cargo_bin_cmd!("xtask").arg("nist").arg(dir.path()).assert();
    nist().success().stdout("Square        5.0 digits\n");
    fs::write(dir.path().join("Other.dat"), "1 2").unwrap();
    nist().code(1);
}
