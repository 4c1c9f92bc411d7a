//! Our side of the table suite: the `sgd` command with its defaults.

use super::case::Case;

const SCRIPT: (&str, &[&str]) = ("tables", &[]);

pub fn case() -> Case {
    Case {
        id: "tables",
        title: "Defaults on 14 public tables, in CPU time",
        threads: 2,
        ours: |python, _| {
            python.install_command()?;
            ["boost", "auto", "net"]
                .into_iter()
                .map(|family| python.time(SCRIPT, family, 2))
                .collect()
        },
        script: SCRIPT,
        peers: &["catboost"],
    }
}
