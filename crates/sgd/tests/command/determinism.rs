//! A model's bytes depend on the data, the settings and the seed, and on nothing else.

use crate::support::*;

fn numbers(rows: i32) -> Folder {
    let row = |i: i32| {
        format!("{},{},k{},{}", i % 1013, i * 7 % 257, i % 5, i % 1013 / 9 + i % 5 + i % 11)
    };
    Folder::with_table(table("a,b,c,y", rows, row))
}

#[test]
fn the_bytes_depend_on_the_seed_and_not_on_the_threads() {
    let folder = numbers(120_000);
    folder.write("few.csv", "a,b,c\n5,7,k1\n900,200,k3\n");
    for family in
        ["boost --trees 5 --row-share 0.9", "net --layers 16 --epochs 1", "linear --validation 0.1"]
    {
        let train = |flags| folder.train(&format!("{family} t.csv --target y {flags}"));
        let one = train("--threads 1");
        assert!(one == train("--threads 2") && one == train("--threads 7"), "{family}");
        // The file holds the seed, so only its predictions can show that the seed was used.
        let predicted = folder.values("m few.csv");
        train("--seed 1");
        assert_ne!(predicted, folder.values("m few.csv"), "{family}");
    }
}

#[test]
fn an_ensemble_is_the_same_on_any_threads() {
    let folder = numbers(700);
    let train =
        |threads| folder.train(&format!("boost t.csv --target y --trees 30 --threads {threads}"));
    assert!(train(1) == train(3));
}

#[test]
fn models_and_predictions_are_the_same_for_every_instruction_set() {
    let folder = numbers(700);
    let families = [
        "boost --target y --trees 20",
        "boost --target c --trees 5",
        "net --target y --layers 40,9 --epochs 2",
        "net --target c --recipe thesis --layers 20 --epochs 1",
        "linear --target y --degree 2",
        "linear --target y --solver sgd --epochs 3",
        "linear --target y --loss huber --epochs 20",
        "linear --target c --l2 0.1",
    ];
    for family in families {
        let best = folder.train(&format!("{family} t.csv"));
        let predicted = folder.run("predict m t.csv").out;
        for instructions in ["baseline", "sse4.2", "avx2"] {
            let run = |words: &str| {
                let mut command = folder.command(words);
                exited(command.env("SGD_INSTRUCTIONS", instructions).output().unwrap(), 0).out
            };
            run(&format!("train {family} t.csv --out m"));
            assert!(folder.read("m") == best, "{family} with {instructions}");
            assert!(run("predict m t.csv") == predicted, "{family} with {instructions}");
        }
    }
}
