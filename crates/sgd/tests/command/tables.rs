use crate::support::*;

#[test]
fn every_way_of_saving_gives_the_same_coefficients() {
    let clean = prices();
    let folder = Folder::with_table(&clean);
    let fit = || folder.json("train linear t.csv --target PRICE")["coefficients"].take();
    let expected = fit();
    let texts = [
        clean.replace(',', "\t"),
        clean.replace(',', "   "),
        clean.replace(',', " , "),
        clean.replace(',', ";").replace('.', ","),
        clean.replace('\n', ",\n"),
        clean.replace('\n', "\n\n"),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        format!("Prices, by place\n\n{clean}"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([gzip(clean.as_bytes())]) {
        folder.write("t.csv", &bytes);
        assert_eq!(fit(), expected, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn doubts_and_mistakes_name_the_place_and_the_flag() {
    let folder = Folder::with_table("a;price\n1,234;1\n5,678;2\n9,000;3\n");
    let train = "train linear t.csv --target price";
    folder.fails(train, 1, &["t.csv", "--decimal"]);
    folder.run(&format!("{train} --decimal ,"));

    folder.write("t.csv", b"a,b,price\n1,x,1\n2,M\xe9dia,2\n3,x,5\n4,x,3\n");
    folder.fails(train, 1, &["line 3", "--encoding"]);
    assert_says(&folder.run(&format!("{train} --encoding latin1")).notes, &["4 rows"]);

    folder.write("t.csv", prices().replacen("14.25", "l4.25", 1));
    folder.fails(train, 1, &["line 4, column 1", "l4.25"]);
}

#[test]
fn missing_cells_are_not_zero_and_rows_without_a_target_are_counted() {
    let folder = Folder::with_table("x,y\n10,1\n20,2\n30,3\n,2\nNA,2\nNaN,2\n?,2\n40,\n50,NA\n");
    let words = "train linear t.csv --target y";
    assert_says(&folder.run(words).notes, &["4 missing cells", "2 row(s) with no target"]);
    let trained = folder.json(words);
    assert_eq!(trained["rows"], 7);
    assert_near(&estimates(&trained), &[0.0, 0.1], 1e-12);
}

#[test]
fn no_row_is_lost_to_a_header() {
    let folder = Folder::with_table(prices().split_once('\n').unwrap().1);
    folder.fails("train boost t.csv --target 3", 1, &["--no-header"]);
    assert_eq!(folder.json("train boost t.csv --target 3 --no-header --out m")["rows"], 60);
    assert_eq!(folder.values("m t.csv").len(), 60);
}

#[test]
fn what_is_not_used_is_said() {
    let row = |i| format!("{i},{},remark {i},14.62,{},{}", 500 + i, i % 9, i % 9 * 2);
    let folder = Folder::with_table(table("\"\",id,note,k,x,y", 40, row));
    let words = "train linear t.csv --target y";
    let phrases = ["\"\" (identifiers)", "\"id\" (ident", "\"note\" (free", "\"k\" (constant)"];
    assert_says(&folder.run(words).notes, &phrases);
    assert_near(&estimates(&folder.json(words)), &[0.0, 2.0], 1e-12);
    assert_says(&folder.run("inspect t.csv --target y").out, &["left out: constant", "0.0 to 8.0"]);
}

#[test]
fn labels_are_predicted_as_spelt() {
    let sets: [(&[&str], &str); 3] =
        [(&["3", "4", "5"], "--task classification"), (&["-1", "1"], ""), (&["cat", "dog"], "")];
    for (labels, flags) in sets {
        let label = |i| labels[i as usize % labels.len()];
        let row = |i: i32| format!("{}.{},{}", 5 * (i % labels.len() as i32), i % 7, label(i));
        let folder = Folder::with_table(table("x,y", 60, row));
        for family in ["net --epochs 80", "linear", "boost"] {
            folder.train(&format!("{family} t.csv --target y {flags}"));
            assert_eq!(folder.labels("m t.csv"), Vec::from_iter((0..60).map(label)), "{family}");
        }
    }
}

#[test]
fn scaling_and_imputation_see_only_the_training_rows() {
    // Altering a row changes the model if it is trained on, so exactly the held-out ones change nothing.
    let folder = Folder::new();
    let fit = |altered: i32| {
        let row = |i| format!("{},{}", if i == altered { 1000 } else { i * i }, 3 * i + i % 2);
        folder.write("t.csv", table("x,y", 10, row));
        folder.write("new.csv", "x,note\nNA,a\n5,b\n");
        folder.train("net t.csv --target y --layers 4 --epochs 1 --validation 0.3");
        folder.values("m new.csv")
    };
    let unaltered = fit(-1);
    assert_eq!((0..10).filter(|&row| fit(row) == unaltered).count(), 3);
}
