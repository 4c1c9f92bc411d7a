//! `train linear --stream`.

use std::fs::File;

use crate::sparse::{libsvm, plainly};
use crate::support::*;

fn sorted(text: &str) -> String {
    let mut lines = Vec::from_iter(text.split_inclusive('\n'));
    lines.sort_by_key(|line| line.starts_with('-'));
    lines.concat()
}

#[test]
fn sorted_rows_from_a_file_parts_or_a_pipe_give_nearly_the_best_model() {
    let folder = Folder::new();
    let rows = sorted(&libsvm(20_000, plainly));
    let (first, second) = rows.split_at(rows.find("\n-").unwrap() + 1);
    folder.write("rows", &rows);
    folder.write("parts/a.gz", gzip(first.as_bytes()));
    folder.write("parts/b", second);
    folder.write("parts/_SUCCESS", "done");
    let best = number(&folder.json("train linear rows")["training"]["log_loss"]);
    let streamed = folder.json("train linear rows --stream --test rows --out m --report r");
    assert!(number(&streamed["test"]["log_loss"]) < 1.005 * best);
    assert!((best..1.05 * best).contains(&number(&streamed["progressive"]["log_loss"])));
    assert_eq!([&streamed["rows"], &streamed["progressive"]["rows"]], [20_000; 2]);

    let model = folder.read("m");
    assert_eq!(folder.train("linear parts --stream --threads 1"), model);
    let piped = folder
        .command("train linear - --stream --out m")
        .stdin(File::open(folder.path("rows")).unwrap())
        .output();
    exited(piped.unwrap(), 0);
    assert_eq!(folder.read("m"), model);
}

#[test]
fn a_table_gets_coefficients_in_its_own_units() {
    let row = |i: i32| {
        let (year, place) = (2000 + i % 21, i % 3);
        format!(
            "{year},{},{},{}",
            ["a", "b", "c"][place as usize],
            1 + i % 2,
            500 * (year - 2000) + 900 * place + i % 5
        )
    };
    let folder = Folder::with_table(table("year,place,w,y", 9000, row));
    let streamed =
        folder.json("train linear t.csv --target y --weights w --stream --epochs 3 --out m");
    let beta = estimates(&streamed);
    assert_near(&[beta[1], beta[4] - beta[2]], &[500.0, 1800.0], 2e-3);
    assert_eq!([&streamed["rounds"], &streamed["rows"]], [3, 9000]);
    assert!(number(&folder.json("eval m t.csv")["r2"]) > 0.9999);
    let piped = folder
        .command("train linear - --target y --weights w --stream --epochs 3 --out piped")
        .stdin(File::open(folder.path("t.csv")).unwrap())
        .output();
    exited(piped.unwrap(), 0);
    assert_eq!(folder.read("piped"), folder.read("m"));
}

/// The padding makes the sample an eighth of the rows, so it misses many levels, and the last class.
#[test]
fn levels_and_classes_that_the_sample_missed_are_learnt() {
    let padding = "x".repeat(8000);
    let label = |i: i32| if i == 12_344 { "a" } else { ["b", "c"][(i / 4 % 2) as usize] };
    let folder = Folder::with_table(table("shop,pad,y", 16_000, |i| {
        format!("s{},{padding},{}", i / 4, label(i))
    }));
    let streamed =
        folder.json("train linear t.csv --target y --ignore pad --stream --epochs 5 --out m");
    assert_eq!(estimates(&streamed).len(), 3 * 4002);
    let scores = folder.json("eval m t.csv");
    assert_eq!(scores["classes"], serde_json::json!(["a", "b", "c"]));
    assert!(number(&scores["accuracy"]) > 0.999);
}

#[test]
fn bad_lines_and_settings_that_need_all_the_rows_are_refused() {
    let folder = Folder::with_table(table("x,y", 500, |i| {
        if i == 400 { "3,-1".into() } else { format!("{},{}", i % 9, i % 4) }
    }));
    folder.fails(
        "train linear t.csv --target y --stream --loss poisson",
        1,
        &["line 402", "counts"],
    );
    folder.fails("train linear t.csv --target y --stream --l1 auto", 2, &["a row at a time"]);
    folder.fails("train linear t.csv --stream", 2, &["--target"]);
    folder.write(
        "t.csv",
        table(
            "x,y",
            500,
            |i| if i == 400 { "3,1,1".into() } else { format!("{},{}", i % 9, i % 4) },
        ),
    );
    folder.fails("train linear t.csv --target y --stream", 1, &["line 402"]);
}

#[test]
fn a_table_too_large_for_memory_is_refused_before_it_is_read() {
    let folder = Folder::with_table(table("x,y", 20_000, |i| format!("{},{}", i % 9, i % 4)));
    File::options().write(true).open(folder.path("t.csv")).unwrap().set_len(20 << 30).unwrap();
    folder.fails("train boost t.csv --target y", 1, &["21.5 GB", "--stream"]);
}

#[test]
fn early_rows_count_no_more_in_the_progressive_auc_than_in_the_accuracy() {
    // Each feature gives its label away, so only its first rows can be wrong.
    let row = |feature: usize| format!("{} {feature}:1\n", feature % 2);
    let folder = Folder::new();
    folder.write("rows", String::from_iter((1..=16_000).map(row)).repeat(50));
    let scores = &folder.json("train linear rows --stream")["progressive"];
    assert!(number(&scores["accuracy"]) > 0.98);
    assert!(number(&scores["auc"]) > 0.98);
}

#[test]
fn skewed_outlying_and_distant_columns_get_their_coefficients() {
    let noise = |i| uniform(i, 2) - 0.5;
    let columns: [(&str, &dyn Fn(i32) -> f64); 3] = [
        ("skewed", &|i| uniform(i, 0).powf(-0.8)),
        ("outlying", &|i| if i == 9000 { 1e5 } else { uniform(i, 0) }),
        ("distant", &|i| 2000.0 + 20.0 * uniform(i, 0)),
    ];
    for (name, x) in columns {
        let y = |i| 2.0 * x(i) + 5.0 * uniform(i, 1) + noise(i);
        let folder = Folder::with_table(table("x,z,y", 20_000, |i| {
            format!("{},{},{}", x(i), uniform(i, 1), y(i))
        }));
        folder.write(
            "rows",
            String::from_iter(
                (0..20_000).map(|i| format!("{} 1:{} 2:{}\n", y(i), x(i), uniform(i, 1))),
            ),
        );
        for data in ["t.csv --target y", "rows"] {
            let found = estimates(&folder.json(&format!("train linear {data} --stream")));
            assert!(
                (found[1] - 2.0).abs() < 0.1 && (found[2] - 5.0).abs() < 0.25,
                "{name} {data}: {found:?}"
            );
        }
    }
}
