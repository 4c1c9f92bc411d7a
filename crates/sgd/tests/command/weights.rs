//! Weights, class weights and counts, in every family.

use crate::support::*;

/// Networks take all their rows in each step, so that the order does not matter.
const FAMILIES: [&str; 3] =
    ["linear", "boost --trees 10 --min-leaf 4", "net --layers 8 --epochs 10 --batch-size 500"];

fn row(i: i32) -> String {
    let x = i * 7 % 23;
    format!("{x}.5,{},{},c{}", ["a", "b", "c"][i as usize % 3], x / 4 + i % 5, (x / 9 + i % 4) % 2)
}

#[test]
fn a_weight_of_2_is_the_row_twice_and_0_the_row_absent() {
    let weight = |i: i32| [1, 2, 0, 1, 3][i as usize / 2 % 5];
    let folder =
        Folder::with_table(table("x,g,y,k,w", 60, |i| format!("{},{}", row(i), weight(i))));
    let copies = (0..60).flat_map(|i| vec![row(i) + "\n"; weight(i)]);
    folder.write("copies.csv", String::from("x,g,y,k\n") + &String::from_iter(copies));
    let jobs = ["--target y", "--target y --loss poisson", "--target k"];
    for (family, job) in FAMILIES.into_iter().flat_map(|family| jobs.map(|job| (family, job))) {
        let predictions = |data: &str| {
            folder.train(&format!("{family} {data} {job} --features x,g --validation 0"));
            match job {
                "--target k" => sheet(&folder.run("predict m t.csv --probabilities").out)
                    .numbers("probability_c1"),
                _ => folder.values("m t.csv"),
            }
        };
        assert_near(&predictions("t.csv --weights w"), &predictions("copies.csv"), 1e-4);
    }
}

#[test]
fn a_negative_or_missing_weight_is_an_error_with_its_line() {
    for weight in ["-1", "", "heavy"] {
        let folder = Folder::with_table(format!("x,y,w\n1,2,1\n2,3,2\n3,5,{weight}\n4,4,1\n"));
        folder.fails("train linear t.csv --target y --weights w", 1, &["line 4", "\"w\""]);
    }
}

#[test]
fn balanced_classes_count_alike() {
    let folder = Folder::with_table(table("x,y", 50, |i| format!("1,{}", i32::from(i < 5))));
    for family in ["linear", "boost", "net"] {
        folder.train(&format!("{family} t.csv --target y --class-weight balanced"));
        let predicted = sheet(&folder.run("predict m t.csv --probabilities").out);
        assert_near(&predicted.numbers("probability_1")[..1], &[0.5], 0.02);
    }
}

#[test]
fn a_count_is_its_groups_rate_times_its_exposure() {
    let exposure = |i: i32| f64::from(1 + i % 5);
    let count = |i: i32| exposure(i) * f64::from(2 + 4 * (i % 2));
    let row = |i| format!("g{},{},{}", i % 2, exposure(i).ln(), count(i));
    let folder = Folder::with_table(table("g,o,n", 60, row));
    for family in ["linear", "boost", "net --weight-decay 0"] {
        folder.train(&format!("{family} t.csv --target n --loss poisson --offset o"));
        assert_near(&folder.values("m t.csv"), &Vec::from_iter((0..60).map(count)), 0.05);
    }
}

#[test]
fn an_exposure_given_for_its_logarithm_is_named_by_its_line() {
    // A report judges importance without the row that has no target, which must not shift the count.
    let row = |i| match i {
        3 => "3,0,".into(),
        20 => "0,365,6".into(),
        _ => format!("{},{},{}", i % 4, i % 3, i % 7),
    };
    let folder = Folder::with_table(table("x,o,n", 30, row));
    folder.write("clean.csv", table("x,o,n", 20, row));
    let roles = "--target n --loss poisson --offset o";
    let fragments = ["t.csv, line 22:", "logarithm"];
    folder.fails(&format!("train linear t.csv {roles}"), 1, &fragments);
    folder.fails(&format!("train boost t.csv {roles} --folds 3"), 1, &fragments);
    folder.train(&format!("linear clean.csv {roles}"));
    folder.fails("predict m t.csv", 1, &fragments);
    folder.fails("eval m t.csv", 1, &fragments);
    folder.fails("explain m t.csv", 1, &fragments);
    folder.fails("explain m t.csv --report r", 1, &fragments);
}
