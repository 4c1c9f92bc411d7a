//! Our side of the case on a folder of pictures: the `sgd` command.

use anyhow::Result;

use super::case::{Arguments, Case};
use super::python::Python;
use super::timing::Timing;

pub fn case() -> Case {
    Case {
        id: "pictures",
        title: "The default network on a folder of pictures",
        threads: 2,
        ours,
        script: ("pictures", &[]),
        peers: &["torch"],
    }
}

fn ours(python: &Python, arguments: &Arguments) -> Result<Vec<Timing>> {
    let Some(folder) = &arguments.pictures else {
        anstream::eprintln!("pictures: skipped, since it needs --pictures DIR");
        return Ok(Vec::new());
    };
    python.share_folder("pictures", folder)?;
    python.install_command()?;
    Ok(vec![python.time(("pictures", &[]), "sgd", 2)?])
}
