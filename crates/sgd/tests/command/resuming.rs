use crate::support::*;

const RUN: &str = "net d --layers conv2@3,12 --optimizer adam --dropout 0.2 --distort \
                   --batch-size 16 --validation 0.25 --epochs 4";

#[test]
fn a_resumed_run_gives_the_same_bytes_as_an_unbroken_one() {
    let folder = with_images();
    for schedule in ["cosine", "decreasing", "step"] {
        let run = format!("{RUN} --schedule {schedule}");
        let whole = folder.train(&run);
        assert!(folder.train(&format!("{run} --stop-after 2 --checkpoint c --force")) != whole);
        assert!(folder.train("net d --resume c --threads 1") == whole, "{schedule}");
        assert!(folder.train(&format!("{run} --resume c --checkpoint c")) == whole, "{schedule}");
    }
}

#[test]
fn a_checkpoint_refuses_other_settings_and_other_data() {
    let folder = with_images();
    folder.train(&format!("{RUN} --stop-after 1 --checkpoint c"));
    folder.fails("train net d --resume c --batch-size 8", 1, &["batch_size is 16, not 8"]);
    folder.fails("train net d --resume m", 1, &["finished model"]);
    folder.write(LABELS, idx(8, &[104], letters().map(|label| 27 - label)));
    folder.fails("train net d --resume c", 1, &["other data"]);
}

#[test]
fn data_that_differs_only_past_single_precision_is_other_data() {
    let folder = Folder::with_table(prices());
    folder.train("net t.csv --target price --epochs 2 --stop-after 1 --checkpoint c");
    folder.train("net t.csv --target price --resume c");
    folder.write("t.csv", prices().replacen("14.25,", "14.250000000001,", 1));
    folder.fails("train net t.csv --target price --resume c", 1, &["other data"]);
}

#[cfg(unix)]
#[test]
fn an_interrupt_saves_and_a_kill_leaves_a_whole_checkpoint() {
    use std::process::{Command, Stdio};

    let endless = "net d --layers 64 --epochs 100000";
    for signal in ["-INT", "-KILL"] {
        let folder = with_images();
        let mut command = folder.command(&format!("train {endless} --checkpoint c"));
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        while !folder.path("c").exists() {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        Command::new("sh").args(["-c", &format!("kill {signal} {}", child.id())]).status().unwrap();
        let output = child.wait_with_output().unwrap();
        if signal == "-INT" {
            assert_says(&exited(output, 1).notes, &["--resume c"]);
        }
        let last =
            sgd::Predict::history(&sgd::Model::load(folder.path("c")).unwrap()).curve.len() + 2;
        let [resumed, unbroken] = ["net d --resume c", endless]
            .map(|run| folder.train(&format!("{run} --stop-after {last}")));
        assert!(resumed == unbroken, "{signal}");
    }
}
