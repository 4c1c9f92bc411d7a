//! The peers' virtual environment.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use bytemuck::NoUninit;
use ndarray::{ArrayRef, Dimension};
use sgd_plot::save;

use super::timing::Timing;

/// Where the sources were when this was built.
const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Compiled in, so that an installed `xtask` has them.
const FILES: &[(&str, &str)] = &[
    ("batches.py", include_str!("../../peers/batches.py")),
    ("boosting.py", include_str!("../../peers/boosting.py")),
    ("linear.py", include_str!("../../peers/linear.py")),
    ("one_sample.py", include_str!("../../peers/one_sample.py")),
    ("pictures.py", include_str!("../../peers/pictures.py")),
    ("reading.py", include_str!("../../peers/reading.py")),
    ("requirements.txt", include_str!("../../peers/requirements.txt")),
    ("sparse.py", include_str!("../../peers/sparse.py")),
    ("tables.py", include_str!("../../peers/tables.py")),
    ("timing.py", include_str!("../../peers/timing.py")),
];

pub struct Python {
    folder: PathBuf,
    interpreter: PathBuf,
}

impl Python {
    pub fn set_up(folder: &Path) -> Result<Self> {
        let folder = std::path::absolute(folder)?;
        FILES.iter().try_for_each(|(name, text)| save(&folder.join(name), text.as_bytes()))?;
        let interpreter =
            folder.join(if cfg!(windows) { "venv/Scripts/python.exe" } else { "venv/bin/python" });
        if !interpreter.exists() {
            anstream::eprintln!(
                "Installing the peers in {}; this takes some minutes",
                folder.display()
            );
            output_of(Command::new("python3").args(["-m", "venv", "venv"]).current_dir(&folder))
                .context("the peers need Python 3.11 or later, with venv")?;
        }
        output_of(
            Command::new(&interpreter)
                .args(["-m", "pip", "install", "--quiet", "-r", "requirements.txt"])
                .current_dir(&folder),
        )?;
        Ok(Self { folder, interpreter })
    }

    /// Builds our Python package into the environment.
    pub fn install_package(&self) -> Result<()> {
        let install = ["-m", "pip", "install", "--quiet", CHECKOUT];
        output_of(Command::new(&self.interpreter).args(install)).map(drop)
    }

    /// Builds the `sgd` command, where the scripts find it as `bin/sgd`.
    pub fn install_command(&self) -> Result<()> {
        let install =
            ["install", "--quiet", "--locked", "--force", "--path", "crates/sgd", "--root"];
        output_of(Command::new("cargo").args(install).arg(&self.folder).current_dir(CHECKOUT))
            .map(drop)
    }

    /// Where the scripts find a file of this name.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Tells the `script` of this name which folder holds its data.
    pub fn share_folder(&self, script: &str, folder: &Path) -> Result<()> {
        let folder = std::path::absolute(folder)?;
        let file = self.path(&format!("{script}-folder.txt"));
        Ok(save(&file, folder.as_os_str().as_encoded_bytes())?)
    }

    /// Saves an array of numbers where the scripts' `load(name)` finds it.
    pub fn share<T: NoUninit>(
        &self,
        name: &str,
        array: &ArrayRef<T, impl Dimension>,
    ) -> Result<()> {
        let layout = serde_json::json!([std::any::type_name::<T>(), array.shape()]);
        let values: Vec<T> = array.iter().copied().collect();
        save(&self.path(&format!("{name}.json")), layout.to_string().as_bytes())?;
        Ok(save(&self.path(&format!("{name}.bin")), bytemuck::cast_slice(&values))?)
    }

    /// Runs one peer in a process of its own, so that no two share a thread pool.
    pub fn time(&self, script: (&str, &[&str]), peer: &str, threads: usize) -> Result<Timing> {
        let (module, arguments) = script;
        let mut command = Command::new(&self.interpreter);
        command.args(["-m", module, peer]).args(arguments).current_dir(&self.folder);
        command.envs(
            ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"]
                .map(|name| (name, threads.to_string())),
        );
        serde_json::from_slice(&output_of(&mut command)?)
            .with_context(|| format!("{peer} printed no timing"))
    }
}

fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed with {}", output.status);
    Ok(output.stdout)
}
