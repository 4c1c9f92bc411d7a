//! The flags that settle how a table is read, and the errors that give them.

use crate::support::*;

const LINEAR: &str = "train linear t.csv --target y";

fn line(rows: i32) -> String {
    table("x,y", rows, |x| format!("{},{}", x + 1, 2 * x + 7))
}

#[test]
fn an_error_gives_the_lines_to_skip_as_a_flag_that_works() {
    let clean = line(24);
    let cases = [
        (clean.replacen('\n', "\nmm,kg\n", 1), "--skip-lines 2"),
        (format!("{clean}Source: our own survey\n"), "--skip-lines 26"),
        (format!("{clean}300,720\n"), "--skip-lines 26"),
    ];
    for (text, flag) in cases {
        let folder = Folder::with_table(text);
        folder.fails(LINEAR, 1, &["t.csv, line ", flag]);
        let trained = folder.json(&format!("{LINEAR} {flag}"));
        assert_eq!(trained["rows"], 24);
        assert_near(&estimates(&trained), &[5.0, 2.0], 1e-12);
    }
}

#[test]
fn a_point_with_two_readings_is_refused_with_its_flag() {
    let row = |i: i32| format!("{};{i}", ["313", "2.741", "98", "1.500"][i as usize % 4]);
    let folder = Folder::with_table(table("x;y", 12, row));
    folder.fails(LINEAR, 1, &["line 3", "--decimal comma"]);
    assert_says(&folder.run("inspect t.csv --decimal comma").out, &["98.0 to 2741.0"]);
}

#[test]
fn features_numeric_and_not_missing_choose_what_is_read() {
    let region = |i: i32| ["NA", "EU", "AS"][i as usize % 3];
    let row = |i: i32| format!("0{},{},#DIV/0!,{}", 10 + i, region(i), 3 * i);
    let folder = Folder::with_table(table("code,region,broken,y", 30, row));
    let trained = folder.json(&format!("{LINEAR} --features code --numeric code"));
    assert_near(&estimates(&trained), &[-30.0, 3.0], 1e-12);
    folder.train("boost t.csv --target region --features y --not-missing NA --min-leaf 1");
    assert_eq!(folder.json("eval m t.csv")["classes"], serde_json::json!(["AS", "EU", "NA"]));
}

#[test]
fn every_family_learns_from_a_date_and_needs_it() {
    // 1 March 2021 was a Monday.
    let row = |i: i32| {
        let day = i / 24;
        let y = 10 * i32::from(day % 7 >= 5) + 20 * i32::from(i % 24 == 8);
        format!("{:02}/03/2021 {:02}:00,{},{y}", day + 1, i % 24, i % 5)
    };
    let folder = Folder::with_table(table("when,x,y", 28 * 24, row));
    folder.write("new.csv", "when,x\n01/03/2021 08:00,0\n2021-03-06T12:00,0\n");
    folder.write("undated.csv", "x\n1\n2\n");
    for family in ["linear", "boost --min-leaf 2", "net --layers 16 --epochs 60 --lr 0.03"] {
        folder.train(&format!("{family} t.csv --target y"));
        assert_near(&folder.values("m new.csv"), &[20.0, 10.0], 0.1);
        folder.fails("predict m undated.csv", 1, &["lacks \"when\""]);
    }
    assert_says(&folder.run(LINEAR).out, &["when.weekday=Sat", "when.hour=08"]);
}

#[test]
fn an_undecided_order_is_refused_with_its_flag() {
    let row = |i: i32| format!("0{}/0{}/2021,{i},{}", 1 + i % 9, 1 + i % 7, i % 9);
    let folder = Folder::with_table(table("when,x,y", 40, row));
    folder.fails(LINEAR, 1, &["--date-order dmy"]);
    assert_says(&folder.run(&format!("{LINEAR} --date-order dmy")).out, &["when.elapsed_days"]);
}

#[test]
fn a_formula_leaves_a_total_out_and_takes_a_factor_by_value() {
    let row =
        |i: i32| format!("shop{i},{},{}", ["1", "2", "1.0", "2.0"][i as usize % 4], 10 + i % 2);
    let folder = Folder::with_table(table("shop,dose,y", 20, row) + "Total,1.5,210\n");
    let trained = folder.json("train linear t.csv --formula y~factor(dose) --task regression");
    assert_near(&estimates(&trained), &[10.0, 1.0], 1e-12);
    assert_says(&trained["warnings"].to_string(), &["line 22", "totals"]);
}

#[test]
fn no_model_names_a_rare_category_of_a_column_with_many() {
    let person = |i: i32| if i < 150 { format!("often{}", i % 30) } else { format!("once{i}") };
    let row = |i: i32| format!("{},{},{}", person(i), i % 7, 1000 + i * 37 % 101);
    let folder = Folder::with_table(table("email,age,y", 250, row));
    folder.write("new.csv", "email,age\nonce200,3\nonce201,3\nstranger,3\n");
    for family in ["linear", "boost --trees 20", "net --layers 4 --epochs 2"] {
        let model = folder.train(&format!("{family} t.csv --target y"));
        let model = String::from_utf8_lossy(&model);
        assert!(model.contains("often7") && !model.contains("once"), "{family}");
        let predicted = folder.values("m new.csv");
        assert_eq!(predicted, [predicted[2]; 3], "{family}");
    }
}
