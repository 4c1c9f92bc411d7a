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
    let found = fitted(&table("x,y", 20, |x| format!("{x},{x}")), "");
    assert_near(&found, &Vec::from_iter((0..20).map(f64::from)), 0.01);
}

#[test]
fn a_threshold_between_neighbouring_floats_survives_saving() {
    let low = 1.5777777777770001_f64;
    let row = |i| format!("{:?},{}", if i % 2 == 0 { low } else { low.next_up() }, i % 2);
    assert_near(&fitted(&table("x,y", 40, row), ""), &[0.0, 1.0].repeat(20), 1e-4);
}

/// Only a threshold above every number parts the numbers from the missing cells.
#[test]
fn a_threshold_at_infinity_survives_saving() {
    let row = |i| if i % 2 == 0 { format!("{i}.5,0") } else { "NA,1".into() };
    let folder = Folder::with_table(table("x,y", 40, row));
    folder.train("boost t.csv --target y --task regression");
    folder.write("new.csv", "x\n-1e140\n1e140\nNA\n");
    assert_near(&folder.values("m new.csv"), &[0.0, 0.0, 1.0], 1e-4);
}
