//! Linear models against statsmodels and scikit-learn, whose values `references.py` wrote.

use serde_json::Value;

use crate::support::*;

const INTERACTION: &str = "linear t.csv --formula y~a*g+log(c)";

fn references() -> (Folder, Value) {
    let references: Value = serde_json::from_str(include_str!("references.json")).unwrap();
    (Folder::with_table(references["table"].as_str().unwrap()), references)
}

fn numbers(list: &Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

/// Relative, so that it means something for a tiny p value.
#[track_caller]
fn assert_agrees(found: &Value, expected: &Value, what: &str) {
    let ratio = found.as_f64().expect(what) / expected.as_f64().unwrap();
    assert!((ratio - 1.0).abs() < 1e-6 || found == expected, "{what}: {found} is not {expected}");
}

#[test]
fn coefficients_and_tests_are_those_of_statsmodels() {
    let (folder, references) = references();
    for (flags, expected) in references["fits"].as_object().unwrap() {
        let found = folder.json(&format!("train linear t.csv --formula {flags}"));
        let mut terms = found["coefficients"].as_array().unwrap().clone();
        terms.sort_by(|a, b| number(&a["estimate"]).total_cmp(&number(&b["estimate"])));
        assert_eq!(terms.len(), expected["terms"].as_array().unwrap().len(), "{flags}");
        for (place, term) in terms.iter().enumerate() {
            let keys = ["estimate", "std_error", "p_value", "lower", "upper"];
            for (column, key) in keys.into_iter().enumerate() {
                let what = format!("{flags}: {key}");
                assert_agrees(&term[key], &expected["terms"][place][column], &what);
            }
        }
        for (key, value) in expected["inference"].as_object().unwrap() {
            assert_agrees(&found["inference"][key], value, &format!("{flags}: {key}"));
        }
    }
}

#[test]
fn scores_of_classes_are_those_of_scikit_learn() {
    let (folder, references) = references();
    for (flags, expected) in references["scores"].as_object().unwrap() {
        let found = folder.json(&format!("train linear t.csv --formula {flags}"));
        for (key, value) in expected.as_object().unwrap() {
            let found = found.pointer(&format!("/training/{key}")).unwrap();
            assert_agrees(found, value, &format!("{flags}: {key}"));
        }
    }
}

#[test]
fn a_saved_formula_gives_the_prediction_intervals_of_statsmodels() {
    let (folder, references) = references();
    folder.train(INTERACTION);
    let predicted = sheet(&folder.run("predict m t.csv --interval 0.9").out);
    for end in ["lower", "upper"] {
        assert_near(&predicted.numbers(end), &numbers(&references[end]), 1e-6);
    }
}

#[test]
fn the_report_has_the_influences_of_statsmodels() {
    let (folder, references) = references();
    folder.train(&format!("{INTERACTION} --report r"));
    let influences = sheet(&folder.text("r/diagnostics.csv"));
    for name in ["leverage", "cooks_distance"] {
        assert_near(&influences.numbers(name), &numbers(&references[name]), 1e-5);
    }
}

#[test]
fn what_a_formula_cannot_say_is_refused_by_name() {
    let (folder, _) = references();
    let refused = [
        ("y~bs(a,2)", "bs"),
        ("y~a/g", "I(a/g)"),
        ("y~a+(1|g)", "not supported"),
        ("y~I(0<a<1)", "0 < a & a < 1"),
        ("y~a%in%g", "%in%"),
        ("y~a*offset(o)", "offset()"),
    ];
    for (formula, name) in refused {
        folder.fails(&format!("train linear t.csv --formula {formula}"), 2, &[name]);
    }
    folder.fails("train linear t.csv --formula y~log(a)", 1, &["log(a)"]);
    folder.fails("train linear t.csv --formula y~height", 1, &["formula's \"height\""]);
}

#[test]
fn a_row_that_the_model_cannot_take_is_named_by_its_line() {
    // The row without a target is left out, and must not shift the count.
    let row = |i| match i {
        3 => "4,".into(),
        20 => "0,-1".into(),
        _ => format!("{},{}", i + 1, i % 7 + 1),
    };
    let folder = Folder::with_table(table("x,y", 30, row));
    folder.write("clean.csv", table("x,y", 20, row));
    folder.train("linear clean.csv --formula y~log(x)");
    for (words, cause) in [
        ("train linear t.csv --formula y~log(x)", "log(x)"),
        ("train linear t.csv --formula y~log(x) --folds 3", "log(x)"),
        ("train linear t.csv --formula log(y)~x", "log(y)"),
        ("train boost t.csv --target y --loss poisson", "negative"),
        ("train linear clean.csv --formula y~log(x) --test t.csv", "log(x)"),
        ("eval m t.csv", "log(x)"),
        ("predict m t.csv", "log(x)"),
        ("explain m t.csv", "log(x)"),
        ("explain m t.csv --report r", "log(x)"),
    ] {
        folder.fails(words, 1, &["t.csv, line 22:", cause]);
    }
}

#[test]
fn of_dependent_columns_the_later_is_dropped() {
    let row = |i| format!("{},{},{}", 2000 + i % 9, 24 - i % 9, 3 * (i % 9));
    let trained = Folder::with_table(table("year,age,y", 27, row)).json(TRAIN);
    assert_near(&estimates(&trained), &[-6000.0, 3.0, 0.0], 1e-9);
    assert_says(&trained["warnings"].to_string(), &["dependent", "age"]);
}

const TRAIN: &str = "train linear t.csv --target y";

#[test]
fn nearly_dependent_columns_are_named() {
    let row = |i: i32| format!("{}.5,{:.8},{},{}", i, (f64::from(i) + 0.5) / 3.0, i % 3, i % 7);
    let notes = Folder::with_table(table("c,k,other,y", 30, row)).run(TRAIN).notes;
    assert_says(&notes, &["nearly dependent", "\"c\", \"k\";"]);
}

#[test]
fn a_formula_leaves_incomplete_rows_out_and_imputing_gives_no_tests() {
    let row = |i| format!("{},{}", if i < 5 { "NA".into() } else { format!("{i}.5") }, i * i % 13);
    let text = table("x,y", 20, row);
    let folder = Folder::with_table(&text);
    let imputed = folder.json(&format!("{TRAIN} --out m"));
    assert_says(&imputed["warnings"].to_string(), &["5 row(s)", "no tests", "--complete-rows"]);
    for fit in [imputed, folder.json("inspect m")] {
        assert!(fit["coefficients"][1]["estimate"].is_number());
        assert!(fit["coefficients"][1]["p_value"].is_null() && fit["inference"].is_null());
    }
    assert_says(&folder.run("predict m t.csv --interval 0.9").out, &["lower"]);
    let by_formula = folder.json("train linear t.csv --formula y~x");
    let complete = folder.json(&format!("{TRAIN} --complete-rows"));
    assert_eq!(by_formula["coefficients"], complete["coefficients"]);
    let whole = text.lines().filter(|line| !line.starts_with("NA"));
    folder.write("t.csv", Vec::from_iter(whole).join("\n"));
    assert_eq!(complete["coefficients"], folder.json(TRAIN)["coefficients"]);
}

#[test]
fn a_separated_level_leaves_the_other_terms_their_tests() {
    // In the limit, the level's rows have no say in the other terms.
    for level in ["a", "z"] {
        let row = |i: i32| match i {
            0..80 => format!(
                "{}.5,{},{}",
                i * 7 % 11,
                ["b", "c"][i as usize % 2],
                (i * 7 % 11 + i % 9) / 10
            ),
            _ => format!("{}.5,{level},0", i % 5),
        };
        let folder = Folder::with_table(table("x,g,y", 80, row));
        let expected = &folder.json(TRAIN)["coefficients"][1];
        folder.write("t.csv", table("x,g,y", 84, row));
        let trained = folder.json(TRAIN);
        for key in ["estimate", "std_error"] {
            assert_agrees(&trained["coefficients"][1][key], &expected[key], key);
        }
        assert!(trained["coefficients"][3]["std_error"].is_null());
        assert_eq!(trained["stop_reason"], "separable");
        assert_says(&trained["warnings"].to_string(), &["quasi-complete separation", "--l2 auto"]);
        let descended = folder.json(&format!("{TRAIN} --solver gd"));
        assert_eq!(descended["stop_reason"], "separable");
    }
}

#[test]
fn wholly_separable_classes_get_a_penalty_unless_one_is_given() {
    let folder = Folder::with_table(table("x,y", 30, |x| format!("{x}.5,{}", x > 12)));
    let trained = folder.json(TRAIN);
    assert_says(&trained["warnings"].to_string(), &["(complete separation)", "--l2 auto"]);
    assert!(number(&trained["l2"]) > 0.0);
    assert_eq!(folder.json(&format!("{TRAIN} --l2 0"))["l2"], 0.0);
}

#[test]
fn proportions_get_the_binomial_fit_of_r() {
    let shares = [0.1, 0.2, 0.4, 0.4, 0.35, 0.65, 0.7, 0.95, 1.0, 0.9];
    let row = |i: i32| format!("{},20,{}", i + 1, shares[i as usize]);
    let folder = Folder::with_table(table("dose,n,y", 10, row));
    let trained = folder.json(&format!("{TRAIN} --weights n --loss logistic --out m"));
    // glm(y ~ dose, binomial, weights = n)
    assert_near(&estimates(&trained), &[-2.6031655, 0.5470513], 1e-6);
    let fit = &trained["inference"];
    let found = [
        &trained["coefficients"][1]["std_error"],
        &fit["deviance"],
        &fit["null_deviance"],
        &fit["aic"],
    ];
    assert_near(&found.map(number), &[0.0762512, 11.1011248, 89.8347058, 42.0460906], 1e-6);
    assert_eq!(fit["degrees_of_freedom"], 8);
    assert_near(&folder.values("m t.csv")[..1], &[0.1134360], 1e-6);
    folder.fails("train boost t.csv --target y --loss logistic", 2, &["only linear models"]);
}

#[test]
fn proportions_that_vary_too_much_are_warned_of() {
    let row = |i: i32| format!("{i},100,{}", [0.1, 0.8, 0.5][i as usize % 3]);
    let folder = Folder::with_table(table("x,n,y", 30, row));
    let notes = folder.run(&format!("{TRAIN} --weights n --loss logistic")).notes;
    assert_says(&notes, &["the proportions vary", "too small"]);
}

#[test]
fn class_weights_give_no_tests() {
    let (folder, _) = references();
    let trained = folder.json("train linear t.csv --formula b~a --class-weight balanced");
    assert!(trained["coefficients"][1]["p_value"].is_null() && trained["inference"].is_null());
    assert_says(&trained["warnings"].to_string(), &["no tests", "--class-weight"]);
}

#[test]
fn r2_says_what_it_is_measured_from_and_an_intercept_alone_has_no_f() {
    let (folder, _) = references();
    let alone = folder.run("train linear t.csv --formula y~1").out;
    assert!(!alone.contains("NaN") && !alone.contains("\nF "), "{alone}");
    let through_zero = folder.run("train linear t.csv --formula y~a-1").out;
    assert_says(&through_zero, &["Measured from 0", "r2 is measured from the scored rows' own"]);
}

#[test]
fn a_formula_keeps_every_level_of_a_factor() {
    let row = |i: i32| format!("{},{},{}", i / 2, i / 2 + i % 2, 2 * i % 4 + i / 2 * 37 % 11);
    let folder = Folder::with_table(table("id,x,y", 600, row));
    let found = estimates(&folder.json("train linear t.csv --formula y~x+factor(id)"));
    assert_eq!(found.len(), 301);
    assert_near(&found[1..2], &[2.0], 1e-9);
}

#[test]
fn a_level_that_only_incomplete_rows_have_is_unknown() {
    let folder = Folder::with_table("x,g,y\nNA,p,1\n1,q,2\n2,q,4\n3,r,3\n5,r,8\n4,q,1\n");
    folder.train("linear t.csv --formula y~x+g");
    assert_says(&folder.run("predict m t.csv").notes, &["\"p\", were not seen"]);
    folder.fails(
        "train linear t.csv --formula y~x+relevel(g,'p') --complete-rows",
        2,
        &["no level \"p\""],
    );
}

#[test]
fn it_is_said_what_weights_and_predictions_stand_for() {
    let (folder, _) = references();
    let weighted = |flags: &str| format!("train linear t.csv --formula y~a --weights {flags}");
    assert_says(&folder.run(&weighted("w")).notes, &["as precisions", "--frequency-weights"]);
    assert_says(&folder.run(&weighted("w --frequency-weights")).notes, &["as counts"]);
    folder.fails(&weighted("v --frequency-weights"), 2, &["whole", "--frequency-weights"]);
    let notes = folder.run("train linear t.csv --formula log(y)~a --weights v --out m").notes;
    assert_says(&notes, &["as precisions"]);
    assert_says(&folder.run("predict m t.csv --interval 0.9").notes, &["weight 1", "log(y)"]);
}

#[test]
fn a_penalty_at_which_descent_diverges_is_not_chosen() {
    // The target is unrelated, so every larger penalty does better until the step is too long.
    let row = |i| format!("{}.5,{}.5,{}.5", i * 7 % 11, i * 5 % 13, i * i % 17);
    let folder = Folder::with_table(table("x,z,y", 60, row));
    let solved = folder.json(&format!("{TRAIN} --l2 auto"));
    assert!(number(&solved["l2"]) > 3.0);
    // A step of 0.5 is stable only while the curvature, about 1 + λ, is below 4.
    let descended = folder.json(&format!("{TRAIN} --l2 auto --solver gd --lr 0.5"));
    assert_eq!(descended["l2"], 1.0);
}

#[test]
fn the_coefficient_table_is_typeset_with_its_names_as_text() {
    let row = |i: i32| {
        format!(
            "{},{},{}",
            1000 * (i % 17),
            ["a|b_", "c&<d>%"][i as usize % 2],
            (i * 7 % 11 + i % 17) / 14
        )
    };
    let folder = Folder::with_table(table("income,g,y", 400, row));
    let printed = folder.run(&format!("{TRAIN} --errors robust --report r"));
    assert_says(&printed.out, &["robust standard errors (HC0)", " 1.000"]);
    assert_says(
        &folder.text("r/coefficients.md"),
        &["| g=c\\&\\<d\\>% |", "| :-- | --: |", "log-odds of 1", "from 400 rows"],
    );
    assert_says(
        &folder.text("r/coefficients.tex"),
        &[r"g=c\&\textless{}d\textgreater{}\% &", r"\times 10^{-", r"95\% intervals"],
    );
    assert_says(&folder.text("r/coefficients.svg"), &["95% intervals"]);
}

#[test]
fn a_p_value_that_underflows_is_not_printed_as_0() {
    let folder = Folder::with_table(table("x,y", 400, |i| format!("{i}.5,{}.5", 100 * i + i % 3)));
    assert_says(&folder.run(TRAIN).out, &["<1e-300"]);
}

#[test]
fn many_separated_classes_get_a_penalty() {
    let row = |i: i32| {
        let level = (50.0 * uniform(i, 0)) as i32;
        let class = if uniform(i, 1) < 0.5 { level % 10 } else { (10.0 * uniform(i, 2)) as i32 };
        format!("l{level},{},k{class}", uniform(i, 3))
    };
    let trained = Folder::with_table(table("g,x,y", 700, row)).json(TRAIN);
    assert!(number(&trained["l2"]) > 0.0 && trained["stop_reason"] == "converged");
}
