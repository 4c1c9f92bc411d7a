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
fn thresholds_between_neighbouring_floats_or_at_infinity_survive_saving() {
    let low = 1.5777777777770001_f64;
    let sides =
        [[format!("{low:?}"), format!("{:?}", low.next_up())], ["1e300".into(), "NA".into()]];
    for side in sides {
        let text = table("x,y", 40, |i| format!("{},{}", side[i as usize % 2], i % 2));
        let text = text.replacen("1e300", "1e299", 1);
        assert_near(&fitted(&text, ""), &[0.0, 1.0].repeat(20), 1e-4);
    }
}

#[test]
fn the_bytes_depend_on_the_seed_and_not_on_the_threads() {
    let row = |i: i32| {
        format!("{},{},k{},{}", i % 1013, i * 7 % 257, i % 5, i % 1013 / 9 + i % 5 + i % 11)
    };
    let folder = Folder::with_table(table("a,b,c,y", 120_000, row));
    for family in
        ["boost --trees 5 --row-share 0.9", "net --layers 16 --epochs 1", "linear --validation 0.1"]
    {
        let train = |flags| folder.train(&format!("{family} t.csv --target y {flags}"));
        let one = train("--threads 1");
        assert!(one == train("--threads 2") && one == train("--threads 7"), "{family}");
        assert!(one != train("--seed 1"), "{family}");
    }
}
