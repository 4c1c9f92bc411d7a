//! LIBSVM files, the lasso, and columns of very many levels.

use crate::support::*;

/// Three features of 40 are in each row, and the label follows the first two indices.
pub fn libsvm(rows: u64, line: impl Fn(i32, [(u64, f64); 3]) -> String) -> String {
    let row = |row: u64| {
        let draw = |which: u64| sgd_core::Seed::new(row).nth(which).value();
        let entries = [0, 1, 2]
            .map(|part| (14 * part + draw(part) % 13, (1 + draw(part + 3) % 4) as f64 / 2.0));
        let score = (entries[0].0 % 2 + entries[1].0 % 2 + draw(7) % 2) as i32;
        line(if score > 1 { 1 } else { -1 }, entries)
    };
    (0..rows).map(row).collect()
}

pub fn plainly(label: i32, entries: [(u64, f64); 3]) -> String {
    format!("{label} {}\n", entries.map(|(index, value)| format!("{index}:{value}")).join(" "))
}

#[test]
fn a_file_as_people_write_it_gives_the_clean_files_model() {
    let folder = Folder::new();
    folder.write("clean", libsvm(200, plainly));
    let untidy = libsvm(200, |label, [a, b, c]| {
        format!(
            "{label:+}\tqid:7 {}:{:e}  {}:{} {}:{:.3} 99:0 # note: 1:2\r\n\r\n",
            c.0, c.1, a.0, a.1, b.0, b.1
        )
    });
    folder.write("untidy", gzip(format!("\u{feff}# made up\n{untidy}").as_bytes()));
    assert_eq!(folder.train("linear clean --l2 0.01"), folder.train("linear untidy --l2 0.01"));
}

#[test]
fn a_bad_line_is_named_with_its_cause() {
    let faults = [
        ("1 3:1 3:2", "repeated"),
        ("1 3:", "no value"),
        ("1 3", "no value"),
        ("1 3:nan", "not a finite number"),
        ("1 99999999999999999999999:1", "4,294,967,294"),
        ("1 -3:1", "index"),
        ("1,2 3:1", "the label \"1,2\""),
        ("3:1", "no label"),
    ];
    let folder = Folder::new();
    for (line, cause) in faults {
        folder.write("bad", format!("{}{line}\n", libsvm(5, plainly)));
        folder.fails("train linear bad", 1, &["bad, line 6", cause]);
        folder.fails("train linear bad --stream", 1, &["bad, line 6", cause]);
    }
    folder.fails("train linear bad --target 1", 2, &["LIBSVM", "--target"]);
}

#[test]
fn an_index_is_a_name_and_the_model_is_the_tables() {
    let folder = Folder::new();
    folder.write(
        "rows",
        libsvm(300, |label, entries| {
            plainly(label, entries.map(|(index, value)| (index * 100_000_000, value)))
        }),
    );
    let dense = libsvm(300, |label, entries| {
        let cell = |column| {
            entries.iter().find(|entry| entry.0 == column).map_or(0.0, |entry| entry.1).to_string()
        };
        format!("{label},{}\n", Vec::from_iter((0..41).map(cell)).join(","))
    });
    folder.write(
        "t.csv",
        format!(
            "y,{}\n{dense}",
            Vec::from_iter((0..41).map(|column| format!("c{column}"))).join(",")
        ),
    );
    for penalty in ["--l1 0.01", "--l2 0.01", "--l1 auto"] {
        let sparse = folder.json(&format!("train linear rows {penalty} --out m"));
        let table =
            folder.json(&format!("train linear t.csv --target y --no-standardize {penalty}"));
        assert_near(&estimates(&sparse), &estimates(&table), 1e-7);
        assert_eq!(sparse["coefficients"][2]["name"], "100000000");
        assert_eq!(estimates(&sparse).contains(&0.0), penalty.contains("l1"));
    }
    folder.write("new", "1 100000000:2 7:5\n100000000:2\n-1\n");
    let predicted = folder.run("predict m new --probabilities").out;
    let lines = Vec::from_iter(predicted.lines());
    assert!(lines.len() == 4 && lines[1] == lines[2] && lines[2] != lines[3], "{predicted}");
}

#[test]
fn every_family_trains_scores_and_explains_sparse_rows() {
    let folder = Folder::new();
    folder.write("rows", libsvm(600, plainly));
    for family in
        ["net --epochs 30", "boost --trees 60", "auto --folds 2", "linear --l1 auto --report r"]
    {
        folder.train(&format!("{family} rows"));
        assert!(number(&folder.json("eval m rows")["auc"]) > 0.75, "{family}");
        folder.run("explain m rows --report why");
    }
    assert_says(&folder.text("r/lasso-path.csv"), &["l1,held_out_loss,non_zeros,term,coefficient"]);
}

#[test]
fn very_many_features_are_explained_by_their_non_zeros() {
    let folder = Folder::new();
    folder.write(
        "rows",
        String::from_iter(
            (0..900).map(|i| format!("{}.5 {}:2 {}:1 {}:-1\n", i % 7, i % 7, 100 + i, 2000 + i)),
        ),
    );
    assert!(number(&folder.json("train linear rows --out m")["l2"]) > 0.0);
    let parts = folder.run("explain m rows --report why").out;
    let first = parts
        .lines()
        .filter_map(|line| line.strip_prefix("1,")?.split_once(',')?.1.parse::<f64>().ok());
    assert_eq!(parts.lines().count(), 1 + 4 * 900);
    assert_near(&[first.sum()], &folder.values("m rows")[..1], 1e-12);
}

#[test]
fn thirty_thousand_levels_all_count() {
    let shops = |rows| {
        table("shop,x,y", rows, |i| {
            format!("s{},{},{}", i % 30_000, i % 11, (i % 30_000 * 7919) % 13 + i % 11)
        })
    };
    let folder = Folder::with_table(shops(120_000));
    folder.write("new.csv", shops(3000));
    for family in ["linear", "boost --trees 60", "net --epochs 2", "linear --stream --epochs 5"] {
        let trained = folder.json(&format!("train {family} t.csv --target y --test new.csv"));
        assert!(number(&trained["test"]["r2"]) > 0.9, "{family}: {}", trained["test"]);
    }
}

#[test]
fn more_terms_than_rows_get_a_penalty_unless_one_is_given() {
    let header = Vec::from_iter((0..40).map(|column| format!("c{column}"))).join(",");
    let cell = |row: i32, column: u64| {
        (sgd_core::Seed::new(row as u64).nth(column).value() % 100).to_string()
    };
    let folder = Folder::with_table(table(&header, 25, |row| {
        Vec::from_iter((0..40).map(|column| cell(row, column))).join(",")
    }));
    assert!(number(&folder.json("train linear t.csv --target c0")["l2"]) > 0.0);
    assert_near(
        &[number(&folder.json("train linear t.csv --target c0 --l2 0")["training"]["r2"])],
        &[1.0],
        1e-9,
    );
    folder.fails("train linear t.csv --target c0 --l1 1 --loss absolute", 2, &["smooth"]);
}
