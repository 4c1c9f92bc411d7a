//! Columns of free text.

use crate::support::*;

const FILLERS: [&str; 9] =
    ["the", "film", "was", "and", "plot", "really", "quite", "acting", "very"];

/// One word of eight tells the label, in nine rows of ten. Each row also has a word of its own.
pub fn reviews(rows: std::ops::Range<u64>, words: [&str; 2], joint: &str) -> String {
    let row = |row: u64| {
        let draw = |which: u64| sgd_core::Seed::new(row).nth(which).value() as usize;
        let label = draw(0) % 2;
        let mut text = Vec::from_iter((1..8).map(|place| FILLERS[draw(place) % FILLERS.len()]));
        let own = format!("secret{row}x");
        text.insert(draw(8) % 7, words[label ^ usize::from(draw(9) % 10 == 0)]);
        text.push(&own);
        format!("u{:x},\"{}\",{}\n", draw(10), text.join(joint), ["bad", "good"][label])
    };
    "user,review,label\n".to_owned() + &String::from_iter(rows.map(row))
}

fn with_reviews(words: [&str; 2], joint: &str) -> Folder {
    let folder = Folder::with_table(reviews(0..600, words, joint));
    folder.write("new.csv", reviews(1000..1600, words, joint));
    folder
}

#[test]
fn every_family_reads_text_names_its_words_and_keeps_no_secret() {
    let folder = with_reviews(["Awful", "superb"], ", ");
    for family in [
        "linear",
        "boost",
        "net --epochs 30",
        "auto --folds 2",
        "linear --l1 auto",
        "linear --stream --epochs 3",
    ] {
        let trained =
            folder.json(&format!("train {family} t.csv --target label --test new.csv --out m"));
        // The best that can be done is 0.325.
        assert!(number(&trained["test"]["log_loss"]) < 0.43, "{family}: {}", trained["test"]);
        assert_eq!(trained["words"][1]["words"][0][0], "superb");
        // Either word tells of the other, so a lasso may keep only one.
        assert!(trained["words"][0]["words"][0][0] == "awful" || family.contains("l1"));
        assert_eq!(folder.json("eval m new.csv")["log_loss"], trained["test"]["log_loss"]);
        let model = String::from_utf8_lossy(&folder.read("m")).into_owned();
        assert!(!model.contains("secret") && !model.contains("user"), "{family}");
        folder.fails("export m --onnx m.onnx", 1, &["free text", "\"review\""]);
    }
}

#[test]
fn any_script_is_text_with_or_without_spaces() {
    for (words, joint) in [
        (["很难吃啊啊", "味道非常好"], ""),
        (["Ужасно", "ОТЛИЧНО"], " "),
        (["बेकार", "शानदार"], " "),
    ] {
        let trained =
            with_reviews(words, joint).json("train linear t.csv --target label --test new.csv");
        assert!(number(&trained["test"]["accuracy"]) > 0.85, "{words:?}");
    }
}

#[test]
fn scores_of_text_that_says_nothing_leak_no_label() {
    let folder = with_reviews(["fine", "fine"], " ");
    for family in ["linear", "boost"] {
        let trained = folder.json(&format!("train {family} t.csv --target label --test new.csv"));
        assert!(number(&trained["test"]["log_loss"]) < 0.71, "{family}: {}", trained["test"]);
    }
}

#[test]
fn a_row_is_explained_by_its_words_and_its_parts_add_up() {
    let folder = with_reviews(["awful", "superb"], " ");
    folder.write("one.csv", "review\nthe plot was AWFUL\n\"\"\n");
    for family in ["linear", "boost"] {
        assert_eq!(
            folder.train(&format!("{family} t.csv --target label --threads 1")),
            folder.train(&format!("{family} t.csv --target label --threads 3 --report r"))
        );
        let explained = folder.run("explain m one.csv --report why").out;
        assert!(explained.starts_with("review.words,base,review\nawful (-)"), "{explained}");
        let score: f64 = explained
            .lines()
            .nth(1)
            .unwrap()
            .split(',')
            .skip(1)
            .map(|cell| cell.parse::<f64>().unwrap())
            .sum();
        let predicted = folder.run("predict m one.csv --probabilities").out;
        let good: f64 =
            predicted.lines().nth(1).unwrap().rsplit(',').next().unwrap().parse().unwrap();
        assert_near(&[score], &[(good / (1.0 - good)).ln()], 1e-9);
        assert_says(
            &(folder.text("why/words.csv") + &folder.text("r/index.html")),
            &["good,superb,1", "words"],
        );
    }
}

#[test]
fn names_are_no_text_unless_they_are_named_so() {
    let name = |i: i32| {
        format!(
            "{} {} Q{}",
            ["Ab", "Cd", "Ef"][i as usize % 3],
            ["Gh", "Ij"][i as usize % 2],
            String::from_iter(i.to_string().bytes().map(|digit| char::from(digit + 49)))
        )
    };
    let folder =
        Folder::with_table(table("name,x,y", 90, |i| format!("{},{},{}", name(i), i % 7, i % 3)));
    assert!(folder.json("train linear t.csv --target y")["words"].is_null());
    let named = folder.json("train linear t.csv --target y --text name");
    assert_eq!(named["words"][1]["words"][0][0], "ef");
}

#[test]
fn a_cell_of_several_lines_with_a_decimal_comma_is_no_stray_quote() {
    let folder = Folder::with_table(table("y,text", 40, |i| {
        format!("{},\"this one costs r$8,00\nand is number {i} of them all\"", i % 2)
    }));
    assert_eq!(folder.json("inspect t.csv --target y")["rows"], 40);
}
