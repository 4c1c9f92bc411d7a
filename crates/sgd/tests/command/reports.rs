use crate::support::*;

/// The page's figures, each of which must be a picture with a CSV beside it.
fn figures(folder: &Folder) -> Vec<String> {
    let page = folder.text("r/index.html");
    let stems = page.split("src=\"").skip(1).map(|rest| rest.split_once(".png").unwrap().0);
    let check = |stem: &str| {
        assert!(image::open(folder.path(&format!("r/{stem}.png"))).unwrap().width() > 300);
        assert!(folder.text(&format!("r/{stem}.csv")).lines().count() > 1);
        assert!(folder.text(&format!("r/{stem}.svg")).starts_with("<svg"));
        stem.to_owned()
    };
    stems.map(check).collect()
}

#[test]
fn each_kind_of_model_gets_its_figures() {
    let folder = Folder::with_table(prices());
    folder.run("train boost t.csv --target price --report r");
    assert_eq!(figures(&folder), ["learning-curve", "residuals", "importances"]);
    folder.run("train linear t.csv --target price --report r");
    assert_eq!(figures(&folder), ["residuals", "coefficients", "diagnostics"]);
    let folder = with_images();
    folder.run("train net d --epochs 2 --layers 4 --report r");
    assert_eq!(
        figures(&folder),
        [
            "learning-curve",
            "within-epochs",
            "gradient-norms",
            "confusion",
            "roc",
            "precision-recall",
            "calibration",
            "mistakes"
        ]
    );
}

#[test]
fn residuals_carry_the_files_own_rows() {
    let folder = Folder::with_table("x,y\n1,10\n2,\n3,31\n4,39\n");
    folder.run("train linear t.csv --target y --report r");
    let residuals = folder.text("r/residuals.csv");
    let rows = residuals.lines().map(|line| line.split_once(',').unwrap().0);
    assert_eq!(Vec::from_iter(rows), ["row", "1", "3", "4"]);
}

#[test]
fn a_users_text_stays_text() {
    let row = |x| format!("{x},{}", if x < 10 { "=1+1" } else { "<b>" });
    let folder = Folder::with_table(table("@x<i>,y", 20, row));
    folder.train("boost t.csv --target y --report r");
    let labels = folder.labels("m t.csv");
    let page = folder.text("r/index.html");
    assert_eq!([&labels[0], &labels[19]], ["'=1+1", "<b>"]);
    assert!(page.contains("&lt;b&gt;") && !page.contains("<b>") && !page.contains("<i>"));
    for stem in figures(&folder) {
        let text = folder.text(&format!("r/{stem}.csv"));
        assert!(!text.split([',', '\n']).any(|cell| cell.starts_with(['=', '@'])), "{text}");
    }
}

#[test]
fn a_run_that_diverges_is_a_row_of_the_comparison() {
    let folder = Folder::with_table(prices());
    let flags = "t.csv --target price --layers 8 --epochs 20 --optimizer sgd --test t.csv";
    let rows =
        &folder.json(&format!("compare {flags} --lr 0.05,1e6 --seeds 2 --report r"))["comparison"];
    assert_eq!([&rows[0]["diverged"], &rows[1]["diverged"]], [0, 2]);
    let alone = |seed| {
        folder.json(&format!("train net {flags} --lr 0.05 --seed {seed}"))["test"]["rmse"]
            .as_f64()
            .unwrap()
    };
    assert_near(&[rows[0]["test_rmse"].as_f64().unwrap()], &[(alone(0) + alone(1)) / 2.0], 1e-5);
    assert_eq!(figures(&folder), ["compare-curves"]);
}

#[test]
fn compare_takes_a_list_of_schedules() {
    let folder = Folder::with_table(prices());
    let flags = "t.csv --target price --layers 8 --epochs 5";
    let compared = folder.json(&format!("compare {flags} --schedule fixed,step --seeds 1"));
    assert_eq!(compared["comparison"].as_array().unwrap().len(), 2);
    for (index, schedule) in ["fixed", "step"].into_iter().enumerate() {
        let row = &compared["comparison"][index];
        let alone = folder.json(&format!("train net {flags} --schedule {schedule}"));
        let [found, expected] = [&row["training_rmse"], &alone["training"]["rmse"]];
        assert_eq!(row["schedule"], schedule);
        assert_near(&[found.as_f64().unwrap()], &[expected.as_f64().unwrap()], 1e-9);
    }
}
