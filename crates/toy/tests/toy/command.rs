//! The `toy` command, through its real binary.

use std::process::{Command, Output};

fn toy(arguments: &str) -> Output {
    assert_cmd::cargo::cargo_bin_cmd!("toy").args(arguments.split_whitespace()).output().unwrap()
}

#[test]
fn it_draws_a_chart_and_a_summary_unasked() {
    let text = String::from_utf8(toy("").stdout).unwrap();
    assert!(text.chars().filter(|c| ('⠁'..='⣿').contains(c)).count() > 50, "{text}");
    assert!(text.contains("Gradient descent") && text.contains("1.758e-2"), "{text}");
    assert!(!text.contains('\x1b'), "a pipe gets no colours");
}

#[test]
fn out_writes_the_numbers_and_the_picture() {
    let dir = tempfile::tempdir().unwrap();
    let output = toy(&format!(
        "--dim 2 --start -1,0.5 --schedule decreasing --steps 7 --out {}",
        dir.path().display()
    ));
    assert!(output.status.success());
    let csv = std::fs::read_to_string(dir.path().join("toy.csv")).unwrap();
    assert_eq!(csv.lines().count(), 9);
    assert!(csv.lines().nth(1).unwrap().starts_with("0,-1,0.5,1.25,"));
    assert!(std::fs::read(dir.path().join("toy.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn runs_shows_the_bound_or_the_hypothesis_that_fails() {
    for (arguments, phrase) in [
        ("--lr 0.1", "6.680e-2"),
        ("--lr 0.6", "larger than"),
        ("--sampling reshuffle", "without replacement"),
    ] {
        let text = String::from_utf8(toy(&format!("--runs 50 {arguments}")).stdout).unwrap();
        assert!(text.contains("mean of 50 runs") && text.contains(phrase), "{text}");
    }
}

#[test]
fn bad_settings_are_explained() {
    let cases = [
        ("--lr 5", 1, "step size 5"),
        ("--lr 0", 2, "positive"),
        ("--lr -1e308", 2, "--lr is -1e308,"),
        ("--lr inf", 2, "--lr"),
        ("--lr 2 --schedule decreasing", 2, "1 or less"),
        ("--start 1,2 --dim 1", 2, "--dim"),
        ("--start nan", 2, "--start"),
        ("--dim 3", 2, "--dim"),
        ("--runs 1000000 --steps 1000000", 2, "limit"),
    ];
    for (arguments, status, phrase) in cases {
        let output = toy(arguments);
        assert_eq!(output.status.code(), Some(status), "{arguments}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(phrase), "{output:?}");
    }
}

#[test]
fn a_closed_pipe_changes_no_status_and_loses_no_file() {
    let dir = tempfile::tempdir().unwrap();
    for (step_size, status) in [("0.1", 0), ("5", 1), ("0", 2)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_toy"));
        command.args(["--lr", step_size, "--out"]).arg(dir.path());
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(status), "--lr {step_size}");
    }
    assert!(dir.path().join("toy.png").exists());
}

#[test]
fn out_replaces_only_what_toy_wrote() {
    for (run, name) in [("", "toy.csv"), ("--runs 3", "toy.png"), ("--optimizer adam", "race.csv")]
    {
        let dir = tempfile::tempdir().unwrap();
        let run = format!("{run} --steps 3 --out {}", dir.path().display());
        std::fs::write(dir.path().join(name), "mine").unwrap();
        let refused = toy(&run);
        assert!(
            !refused.status.success()
                && String::from_utf8_lossy(&refused.stderr).contains("--force")
        );
        assert_eq!(std::fs::read_dir(&dir).unwrap().count(), 1);
        assert_eq!(std::fs::read(dir.path().join(name)).unwrap(), b"mine");
        assert!(toy(&format!("{run} --force")).status.success() && toy(&run).status.success());
    }
}

#[test]
fn every_setting_in_a_message_is_a_flag() {
    let help = String::from_utf8(toy("--help").stdout).unwrap();
    let mut paths = vec![std::path::PathBuf::from("src")];
    let mut count = 0;
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        let source = std::fs::read_to_string(&path).unwrap();
        let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
        let settings = code.flat_map(|line| line.split('`').skip(1).step_by(2));
        for setting in settings.filter(|setting| setting.starts_with(char::is_alphabetic)) {
            let flag = format!("--{} ", setting.replace('_', "-"));
            assert!(help.contains(&flag), "`{setting}` in {path:?}");
            count += 1;
        }
    }
    assert!(count > 10);
}
