use crate::support::*;

fn fitted(text: &str, flags: &str) -> Vec<f64> {
    let folder = Folder::with_table(text);
    folder.train(&format!("boost t.csv --target y --task regression {flags}"));
    folder.values("m t.csv")
}

#[test]
fn constant_features_give_the_losss_best_constant() {
    let found = fitted("x,y\n1,100\n1,300\n1,1000\n", "--loss huber --huber-delta 1");
    assert_near(&found, &[300.0; 3], 1e-9);
}

#[test]
fn hubers_default_delta_scales_with_the_target() {
    let fit = |power: &str| {
        let row = |i| format!("{i},{}{power}", i * i % 31 + i + 500 * i32::from(i % 17 == 0));
        fitted(&table("x,y", 150, row), "--loss huber")
    };
    assert_near(&fit("e6"), &Vec::from_iter(fit("").iter().map(|y| 1e6 * y)), 1e-6);
}

#[test]
fn twenty_rows_are_learnt() {
    let folder = Folder::with_table(table("x,y", 20, |x| format!("{x},{x}")));
    assert!(number(&folder.json("train boost t.csv --target y")["training"]["r2"]) > 0.97);
}

#[test]
fn a_threshold_between_neighbouring_floats_survives_saving() {
    let low = 1.5777777777770001_f64;
    let row = |i| format!("{:?},{}", if i % 2 == 0 { low } else { low.next_up() }, i % 2);
    assert_near(&fitted(&table("x,y", 40, row), "--validation 0"), &[0.0, 1.0].repeat(20), 1e-4);
}

/// Only a threshold above every number parts the numbers from the missing cells.
#[test]
fn a_threshold_at_infinity_survives_saving() {
    let row = |i| if i % 2 == 0 { format!("{i}.5,0") } else { "NA,1".into() };
    let folder = Folder::with_table(table("x,y", 40, row));
    folder.train("boost t.csv --target y --task regression --validation 0");
    folder.write("new.csv", "x\n-1e140\n1e140\nNA\n");
    assert_near(&folder.values("m new.csv"), &[0.0, 0.0, 1.0], 1e-4);
}

#[test]
fn a_rare_class_gets_its_true_rate() {
    let row = |i| format!("{},{}", i32::from(i < 25), i32::from(i < 6));
    let folder = Folder::with_table(table("x,y", 8000, row));
    for step in [0.1, 1.0] {
        folder.train(&format!("boost t.csv --target y --validation 0 --lr {step}"));
        let predicted = sheet(&folder.run("predict m t.csv --probabilities").out);
        assert_near(&predicted.numbers("probability_1")[..1], &[0.24], 1e-3);
    }
}

#[test]
fn a_thousand_categories_all_count() {
    let level = |i: i32| i % 1000 * 37 % 101;
    let folder =
        Folder::with_table(table("town,y", 10_000, |i| format!("t{},{}", i % 1000, level(i))));
    folder.write("new.csv", table("town,y", 1000, |i| format!("t{i},{}", level(i))));
    for flags in ["--trees 150", "--trees 50 --validation 0"] {
        folder.train(&format!("boost t.csv --target y {flags}"));
        assert!(number(&folder.json("eval m new.csv")["r2"]) > 0.97, "{flags}");
    }
}

#[test]
fn an_ensemble_loses_no_row_and_given_settings_fit_one_plain_model() {
    let folder = Folder::with_table(table("x,y", 300, |i| format!("{}.5,{}", i % 50, i % 50 / 7)));
    let trained = folder.json("train boost t.csv --target y --trees 20");
    assert_eq!([&trained["rows"], &trained["validation"]["rows"]], [300, 300]);

    folder.train("boost t.csv --target y --trees 5 --lr 0.2 --leaves 4 --min-leaf 9 --bins 30 --validation 0");
    let plain = sgd::boost::Settings::default().with_trees(5).with_step_size(0.2).with_leaves(4);
    let plain = plain.with_min_leaf(9).with_bins(30);
    assert_eq!(*sgd::Model::load(folder.path("m")).unwrap().method(), plain.into());
}

#[test]
fn a_quantile_is_scored_by_its_own_loss() {
    // The 0.75 quantile of 0 to 9 is 7, which 8 rows reach: (0.25 × 28 + 0.75 × 3)/10.
    let folder = Folder::with_table(table("x,y", 10, |i| format!("1,{i}")));
    let words = "train boost t.csv --target y --loss quantile --quantile 0.75";
    let scores = &folder.json(words)["training"];
    let found = [&scores["pinball"], &scores["coverage"], &scores["baseline"]["pinball"]];
    assert_near(&found.map(|score| score.as_f64().unwrap()), &[0.925, 0.8, 0.925], 1e-12);
    assert!(!folder.run(words).out.contains("r2"));
}

#[test]
fn export_names_a_column_that_single_precision_would_blur() {
    let folder = Folder::with_table(table("serial,y", 60, |i| {
        format!("{}.5,{}", 1_700_000_000 + i % 20, i % 20)
    }));
    for family in ["boost", "linear", "net --epochs 1"] {
        folder.train(&format!("{family} t.csv --target y"));
        folder.fails("export m --onnx m.onnx", 1, &["float32", "\"serial\""]);
    }
}

#[test]
fn no_default_leaf_holds_a_single_row() {
    for (rows, flags) in [(8, ""), (25, ""), (25, "--validation 0"), (60, ""), (60, "--time x")] {
        let row = |i| format!("{i}.5,{}", i * i + 5000 * i32::from(i == 0));
        let folder = Folder::with_table(table("x,y", rows, row));
        let bytes = folder.train(&format!("boost t.csv --target y {flags}"));
        let file = safetensors::SafeTensors::deserialize(&bytes).unwrap();
        let counts = file.tensor("leaf_rows").unwrap().data().as_chunks().0;
        assert!(counts.iter().all(|&count| u32::from_le_bytes(count) > 1), "{rows} {flags}");
    }
}
