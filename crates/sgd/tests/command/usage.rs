use crate::support::*;

#[test]
fn each_help_has_an_example() {
    let commands = [
        "",
        "train",
        "train net",
        "train linear",
        "train boost",
        "eval",
        "predict",
        "inspect",
        "compare",
        "export",
        "completions",
    ];
    for command in commands {
        let help = Folder::new().run(&format!("{command} --help")).out;
        assert_says(help.split_once("Example").unwrap().1, &[&format!("sgd {command}")]);
    }
}

#[test]
fn wrong_usage_has_status_2() {
    let folder = Folder::with_table(prices());
    folder.fails("train boost t.csv", 2, &["--target", "\"price\""]);
    folder.fails("train boost t.csv --target price --leaves 1", 2, &["leaves", "is 1"]);
    folder.fails("train boost t.csv --target place --loss huber", 2, &["classes"]);
    folder.fails("train net t.csv --target price --lr -1", 2, &["step size"]);
    folder.fails("train net t.csv --target price --recipe cnn", 2, &["--recipe mlp"]);
    folder.fails("train linear t.csv --target price --validation 1", 2, &["validation"]);
    folder.fails("train linear t.csv --target price --lr 0", 2, &["step size"]);
    folder.fails("train linear t.csv --target price --batch-size 0", 2, &["batch size"]);
    folder.fails("train linear t.csv --target price -o -", 2, &["--out"]);
}

#[test]
fn validation_0_uses_every_row_and_never_stops_early() {
    let folder = Folder::with_table(table("x,y", 300, |i| format!("{i},{}", i * i % 47)));
    let train = |flags| folder.json(&format!("train boost t.csv --target y --trees 400 {flags}"));
    let usual = train("--validation 0.1");
    let whole = train("--validation 0");
    assert_eq!((&usual["rows"], &usual["stop_reason"]), (&270.into(), &"early_stopping".into()));
    assert_eq!((&whole["rows"], &whole["rounds"]), (&300.into(), &400.into()));
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert_says(&Folder::new().run(&format!("completions {shell}")).out, &["min-leaf", "onnx"]);
    }
}
