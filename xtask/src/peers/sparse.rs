//! Our side of the cases on text, sparse files and streams: the `sgd` command.

use anyhow::Result;

use super::case::{Arguments, Case};
use super::python::Python;
use super::timing::Timing;

pub fn cases() -> [Case; 4] {
    [
        Case {
            id: "text",
            title: "Seven sets of texts, beside LinearSVC and then cross-validated logistic regression",
            threads: 1,
            ours: |python, arguments| ours(python, arguments, "text"),
            script: ("sparse", &["text"]),
            peers: &["svc", "logistic"],
        },
        Case {
            id: "text-tables",
            title: "Default boosting on tables with text or very many levels",
            threads: 1,
            ours: |python, arguments| ours(python, arguments, "tables"),
            script: ("sparse", &["tables"]),
            peers: &["catboost"],
        },
        Case {
            id: "sparse-solvers",
            title: "L1 and L2 logistic regression to 1e-6",
            threads: 1,
            ours: |python, arguments| ours(python, arguments, "solvers"),
            script: ("sparse", &["solvers"]),
            peers: &["liblinear"],
        },
        Case {
            id: "stream",
            title: "One pass over a stream of text",
            threads: 1,
            ours: |python, arguments| ours(python, arguments, "stream"),
            script: ("sparse", &["stream"]),
            peers: &["vw"],
        },
    ]
}

fn ours(python: &Python, arguments: &Arguments, case: &str) -> Result<Vec<Timing>> {
    let Some(folder) = &arguments.sparse else {
        anstream::eprintln!("{case}: skipped, since it needs --sparse DIR");
        return Ok(Vec::new());
    };
    python.share_folder("sparse", folder)?;
    python.install_command()?;
    Ok(vec![python.time(("sparse", &[case]), "sgd", 1)?])
}
