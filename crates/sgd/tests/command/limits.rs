//! What is past a limit is refused at once, and in a few words.

use crate::support::*;

#[test]
fn too_many_terms_are_refused_before_they_are_made() {
    let header = String::from_iter((0..30).map(|column| format!("c{column},"))) + "y";
    let row = |i: i32| format!("k{},", i % 250).repeat(30) + &(i % 11).to_string();
    let folder = Folder::with_table(table(&header, 750, row));
    folder.fails("train linear t.csv --formula y~.", 2, &["terms", "5000"]);
}

#[test]
fn thousands_of_classes_raise_the_question_of_the_task() {
    let folder = Folder::with_table(table("x,y", 6000, |i| format!("{i},k{}", i % 3000)));
    folder.fails("train boost t.csv --target y --trees 1", 1, &["3000 texts", "--task"]);
    folder.fails("train boost t.csv --target y --task classification", 1, &["3000 classes"]);
}

#[test]
fn a_number_that_no_model_can_carry_is_an_error_at_prediction() {
    let folder = Folder::with_table(prices());
    folder.train("net t.csv --target price --epochs 1");
    folder.write("new.csv", "size,place\n1e39,north\n");
    folder.fails("predict m new.csv", 1, &["new.csv, line 2", "\"size\" is 1e39"]);
    folder.write("new.csv", "size,place\n1e150,north\n");
    folder.fails("predict m new.csv", 1, &["line 2", "1e140"]);
}

#[test]
fn messages_are_short_and_name_the_true_cause() {
    let folder = Folder::with_table(prices());
    let train = |family: &str| format!("train {family} t.csv --target price");
    folder.fails(&train("boost --loss quantile --quantile 1e308"), 2, &["is 1e308,"]);
    folder.fails(&train("net --weight-decay 1e9"), 2, &["weight decay"]);

    let header = String::from_iter((0..60).map(|column| format!("c{column},"))) + "y";
    folder.write("t.csv", table(&header, 9, |i| format!("{i},").repeat(60) + &i.to_string()));
    assert_says(
        &folder.run("train linear t.csv --target y --l2 0").notes,
        &["\"c10\", and 49 more"],
    );
}
