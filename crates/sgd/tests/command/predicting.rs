use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::*;

#[test]
fn columns_are_matched_by_name() {
    let folder = Folder::with_table(prices());
    for family in ["net --epochs 3", "linear", "boost"] {
        folder.train(&format!("{family} t.csv --target price"));
        let expected = &folder.values("m t.csv")[..2];
        for text in [
            "size,place\n0.25,north\n7.25,south\n",
            "Place;extra;SIZE\nnorth;a;0,25\nsouth;b;7,25\n",
        ] {
            folder.write("new.csv", text);
            assert_eq!(folder.values("m new.csv"), expected, "{family}");
        }
        folder.write("new.csv", "place,price\nnorth,3\n");
        folder.fails("predict m new.csv", 1, &["new.csv", "\"size\""]);
    }
}

#[test]
fn an_unseen_category_counts_as_missing_and_an_unseen_label_as_wrong() {
    let folder = Folder::with_table(prices());
    folder.train("boost t.csv --target price");
    folder.write("new.csv", "size,place\n3,west\n3,NA\n");
    let found = folder.values("m new.csv");
    assert_eq!(found[0], found[1]);
    assert_says(&folder.run("predict m new.csv").notes, &["\"west\""]);

    folder.write(
        "t.csv",
        table("x,y", 20, |x| format!("{x},{}", if x < 10 { "cat" } else { "dog" })),
    );
    folder.write("new.csv", "x,y\n0,cat\n19,dog\n19,cat\n0,owl\n");
    folder.train("boost t.csv --target y");
    let scores = folder.json("eval m new.csv");
    assert_eq!(scores["accuracy"], 0.5);
    assert_eq!(scores["confusion"], serde_json::json!([[1, 1], [0, 1]]));
    assert_says(&folder.run("eval m new.csv").notes, &["\"owl\""]);
}

#[test]
fn probabilities_give_the_log_loss_that_eval_reports() {
    let folder = Folder::with_table(prices());
    let test =
        &folder.json("train linear t.csv --target place --l2 1 --test t.csv --out m")["test"];
    let out = folder.run("predict m t.csv --probabilities").out;
    let mut lines = out.lines();
    assert_eq!(
        lines.next(),
        Some("prediction,probability_east,probability_north,probability_south")
    );
    let surprise = |(row, line): (usize, &str)| {
        -line.split(',').nth([2, 3, 1][row % 3]).unwrap().parse::<f64>().unwrap().ln()
    };
    let mean = lines.enumerate().map(surprise).sum::<f64>() / 60.0;
    let reported =
        [test, &folder.json("eval m t.csv")].map(|scores| scores["log_loss"].as_f64().unwrap());
    assert_near(&reported, &[mean; 2], 1e-12);
}

#[test]
fn endless_standard_input_is_streamed_until_the_reader_leaves() {
    let folder = Folder::with_table(prices());
    folder.train("linear t.csv --target price");
    let mut command = folder.command("predict m");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let output = child.stdout.take().unwrap();
    std::thread::spawn(move || {
        let rows = "0.25,north\n".repeat(1000);
        writeln!(input, "size,place").unwrap();
        while input.write_all(rows.as_bytes()).is_ok() {}
    });
    let first = BufReader::new(output).lines().nth(1).unwrap().unwrap();
    assert_eq!(first, folder.labels("m t.csv")[0]);
    assert_eq!(exited(child.wait_with_output().unwrap(), 0).notes, "");
}

#[test]
fn each_record_gets_a_prediction_beside_its_kept_columns() {
    let folder = Folder::with_table(prices());
    folder.train("boost t.csv --target price");
    let first = &folder.labels("m t.csv")[0];
    folder.write("new.csv", "id,size,place\n007,0.250,north\n,,\n\n\"a,b\",0.25,north\n");
    let out = folder.run("predict m new.csv --keep ID,size").out;
    let lines = Vec::from_iter(out.lines());
    assert_eq!(lines.len(), 4);
    assert_eq!(lines[..2], ["id,size,prediction", &format!("007,0.250,{first}")]);
    assert!(lines[2].starts_with(",,"));
    assert_eq!(lines[3], format!("\"a,b\",0.25,{first}"));
    folder.fails("predict m new.csv --keep name", 1, &["--keep \"name\"", "\"id\""]);
}
