use crate::support::*;

#[test]
fn a_cut_off_altered_or_newer_model_is_told_apart() {
    let folder = Folder::with_table(prices());
    let whole = folder.train("linear t.csv --target price");
    let edited = |place: usize, byte| [&whole[..place], &[byte], &whole[place + 1..]].concat();
    let key = br#"format\":3"#;
    let version =
        whole.windows(key.len()).position(|window| window == key).unwrap() + key.len() - 1;
    let last = whole.len() - 1;
    let cases = [
        (whole[..last].to_vec(), "cut off"),
        (whole[..100].to_vec(), "cut off"),
        (edited(last, !whole[last]), "altered"),
        (edited(version, b'9'), "newer format 9"),
        (prices().into_bytes(), "not a model file"),
    ];
    for (bytes, cause) in cases {
        folder.write("bad", bytes);
        folder.fails("predict bad t.csv", 1, &["bad: ", cause]);
    }
}

#[test]
fn outputs_are_checked_before_training_and_never_replace_an_input() {
    let folder = Folder::with_table(prices());
    folder.train("linear t.csv --target price");
    // Were it trained first, this run would diverge.
    let doomed = "train linear t.csv --target price --lr 1000";
    folder.fails(&format!("{doomed} --out nowhere/m"), 1, &["--out", "no folder"]);
    folder.fails(&format!("{doomed} --out ."), 1, &["--out", "a folder"]);
    for words in
        [&format!("{doomed} --out ./t.csv"), "predict m t.csv --out t.csv", "export m --onnx m"]
    {
        folder.fails(words, 1, &["is an input"]);
    }
    assert_eq!(folder.text("t.csv"), prices());
    with_images().fails(&format!("train net d --out {LABELS}"), 1, &["is an input"]);
}

/// A limit on a file's size stops the write midway: by a signal that kills, or else by an error.
#[cfg(unix)]
#[test]
fn a_kill_or_a_full_disk_during_saving_leaves_the_earlier_file_whole() {
    let folder = Folder::with_table(prices());
    let earlier = folder.train("linear t.csv --target price");
    for (trap, status) in [("", None), ("trap '' XFSZ;", Some(1))] {
        let script = format!(
            "{trap} ulimit -c 0; ulimit -f 8; exec \"$0\" train net t.csv --target price --epochs \
             1 --out m"
        );
        let mut shell = std::process::Command::new("sh");
        let output =
            shell.args(["-c", &script, SGD]).current_dir(folder.path("")).output().unwrap();
        assert_eq!(output.status.code(), status);
        assert!(folder.read("m") == earlier);
    }
}

#[test]
fn a_network_that_cannot_be_built_names_its_layer() {
    let folder = with_images();
    folder.fails("train net d --layers 8,conv4@3", 2, &["layer 2"]);
    folder.fails("train net d --layers 900000,900000", 2, &["layer 2"]);
    folder.fails("train net d --layers 8,x", 2, &["layer 2", "conv16@5"]);
}

#[cfg(unix)]
#[test]
fn a_link_stays_and_its_target_is_replaced_with_its_mode() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::with_table(prices());
    folder.write("models/latest", "");
    fs::set_permissions(folder.path("models/latest"), Permissions::from_mode(0o600)).unwrap();
    symlink("models/latest", folder.path("m")).unwrap();
    let model = folder.train("linear t.csv --target price");
    assert!(folder.path("m").is_symlink() && folder.read("models/latest") == model);
    assert_eq!(fs::metadata(folder.path("m")).unwrap().permissions().mode() & 0o777, 0o600);
}
