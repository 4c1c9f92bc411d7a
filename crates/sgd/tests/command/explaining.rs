use sgd_plot::Sheet;

use crate::support::*;

/// y = 5 + 2a + 3a² + 10·[kind = v], and `size` says whether that is large.
fn folder() -> Folder {
    Folder::with_table(table("id,a,kind,noise,y,size", 120, |i| {
        let a = i % 7;
        let y = 5 + 2 * a + 3 * a * a + 10 * (i % 2);
        format!(
            "r{i},{a},{},{},{y},{}",
            ["u", "v"][i as usize % 2],
            i * i % 11,
            ["s", "m", "l"][y as usize / 50]
        )
    }))
}

fn explained(folder: &Folder, words: &str) -> Sheet {
    Sheet::from_csv(folder.run(&format!("explain {words}")).out.as_bytes()).unwrap()
}

fn totals(sheet: &Sheet) -> Vec<f64> {
    let columns = sheet.header().skip_while(|&name| name != "base").map(|name| sheet.numbers(name));
    columns.reduce(|sums, more| sums.iter().zip(more).map(|(a, b)| a + b).collect()).unwrap()
}

#[test]
fn a_linear_models_terms_are_summed_by_feature() {
    let folder = folder();
    folder.train("linear t.csv --target y --features a,kind --degree 2");
    let sheet = explained(&folder, "m t.csv --keep id,a --report r");
    assert_eq!(Vec::from_iter(sheet.header()), ["id", "input_a", "base", "a", "kind"]);
    assert_near(
        &["base", "a", "kind"].map(|name| sheet.numbers(name)[3]),
        &[5.0, 33.0, 10.0],
        1e-9,
    );

    // Half of the rows are of kind v.
    let dependence = Sheet::from_csv(&folder.read("r/dependence.csv")).unwrap();
    assert_near(&dependence.only("value", "2").numbers("mean_prediction"), &[26.0], 1e-9);
    assert_says(&folder.text("r/index.html"), &["Rise in the RMSE", "contributions.png"]);
}

#[test]
fn the_trees_contributions_add_up_to_each_score() {
    let folder = folder();
    folder.train("boost t.csv --target y --features a,kind,noise --trees 20");
    assert_near(&totals(&explained(&folder, "m t.csv")), &folder.values("m t.csv"), 1e-9);

    folder.train("boost t.csv --target size --features a,kind,noise --trees 5");
    let sheet = explained(&folder, "m t.csv");
    let predicted =
        Sheet::from_csv(folder.run("predict m t.csv --probabilities").out.as_bytes()).unwrap();
    let odds = Vec::from_iter(totals(&sheet)[..3].iter().map(|score| score.exp()));
    for (class, own) in sheet.texts("class").into_iter().zip(&odds) {
        let probability = predicted.numbers(&format!("probability_{class}"))[0];
        assert_near(&[own / odds.iter().sum::<f64>()], &[probability], 1e-9);
    }
}

#[test]
fn trees_without_row_counts_take_them_from_the_data() {
    let folder = Folder::with_table(include_str!("../fixtures/penguins.csv"));
    folder.write("m", include_bytes!("../fixtures/format-1/boost.safetensors"));
    assert_says(&folder.run("explain m t.csv").notes, &["no row counts"]);
    // The base is then the mean score of these very rows.
    let all = explained(&folder, "m t.csv");
    let sheet = all.only("class", all.texts("class")[0]);
    let scores = totals(&sheet);
    assert_near(&[scores.iter().sum::<f64>() / scores.len() as f64], &[sheet.last("base")], 1e-9);
}

#[test]
fn a_network_gets_only_a_report_which_needs_no_target() {
    let folder = folder();
    folder.train("net t.csv --target y --features a,kind,noise --layers 16 --epochs 200");
    folder.fails("explain m t.csv", 2, &["--report"]);
    folder.write("new.csv", table("a,kind,noise", 30, |i| format!("{},u,{}", i % 7, i % 11)));
    folder.run("explain m new.csv --report r");
    let importances = Sheet::from_csv(&folder.read("r/importances.csv")).unwrap();
    assert_eq!(importances.texts("column"), ["a", "noise", "kind"]);
    assert_says(&folder.text("r/index.html"), &["Change in the predictions"]);
}
