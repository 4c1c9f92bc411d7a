//! Finds out before any work whether its results can be written.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use same_file::Handle;
use sgd::Report;
use sgd_support::atomic;

use crate::flags::in_flags;
use crate::{Usage, console};

#[derive(Args, Clone, Copy)]
pub struct Force {
    /// Let an output replace a file of another kind; an input is never replaced
    #[arg(long)]
    force: bool,
}

pub struct Outputs {
    inputs: Vec<Handle>,
    claimed: Vec<PathBuf>,
    force: bool,
}

impl Outputs {
    /// For a command that reads `inputs`.
    pub fn beside<'a>(
        inputs: impl IntoIterator<Item = &'a PathBuf>,
        Force { force }: Force,
    ) -> Self {
        let mut outputs = Self { inputs: Vec::new(), claimed: Vec::new(), force };
        inputs.into_iter().for_each(|input| outputs.protect(input));
        outputs
    }

    /// Later outputs must not be this file.
    pub fn protect(&mut self, input: &Path) {
        if input == Path::new("-") {
            self.inputs.extend(Handle::stdin());
        } else if input.is_file() {
            self.inputs.extend(Handle::from_path(input));
        }
    }

    pub fn is_forced(&self) -> bool {
        self.force
    }

    /// `require_kind` fails if the file that is there is of another kind.
    pub fn file(
        &mut self,
        flag: &str,
        path: Option<&PathBuf>,
        require_kind: impl Fn(&Path) -> io::Result<()>,
    ) -> Result<()> {
        let Some(path) = path else { return Ok(()) };
        refuse_dash(flag, path)?;
        let context = || format!("cannot write {flag} {}", path.display());
        self.claim(path).with_context(context)?;
        if self.force { Ok(()) } else { require_kind(path).with_context(context) }
    }

    pub fn report(&mut self, folder: Option<&PathBuf>) -> Result<()> {
        let Some(folder) = folder else { return Ok(()) };
        refuse_dash("--report", folder)?;
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot make the folder --report {}", folder.display()))?;
        // Which of them it will write is not known yet, so only its page is judged by its kind.
        for name in Report::file_names() {
            self.file("--report", Some(&folder.join(name)), |_| Ok(()))?;
        }
        if self.force { Ok(()) } else { Ok(Report::require_replaceable(folder)?) }
    }

    pub fn write_report(&self, report: Report, folder: &Path) -> Result<()> {
        report.with_wording(in_flags).write_with(folder, self.force)?;
        console::note(format!("Wrote the report {}.", folder.join("index.html").display()));
        Ok(())
    }

    fn claim(&mut self, path: &Path) -> Result<()> {
        if let Ok(about) = fs::metadata(path) {
            ensure!(about.is_file(), "it is a folder or a device; give a file's name");
            let is_input =
                Handle::from_path(path).is_ok_and(|handle| self.inputs.contains(&handle));
            ensure!(
                !is_input && !mnist_io::Dataset::is_member(path),
                "it is an input, which would be overwritten; give another name"
            );
            ensure!(!about.permissions().readonly(), "it is read-only; give another name");
        }
        let whole = std::path::absolute(atomic::target(path)?)?;
        let is_folder_name = path.to_string_lossy().ends_with(std::path::is_separator);
        let (folder, name) = whole
            .parent()
            .zip(whole.file_name())
            .filter(|_| !is_folder_name)
            .context("give a file's name")?;
        ensure!(folder.is_dir(), "there is no folder {}; make it first", folder.display());
        let place = folder.canonicalize()?.join(name);
        ensure!(
            !self.claimed.contains(&place),
            "another flag writes this file too; give another name"
        );
        self.claimed.push(place);
        Ok(atomic::open(path)?.discard()?)
    }
}

/// Elsewhere `-` is a standard stream, so nobody means a file by it.
fn refuse_dash(flag: &str, path: &Path) -> Result<()> {
    if path == Path::new("-") {
        bail!(Usage(format!(
            "{flag} takes a file's name, and - is none; for a file named so, give ./-"
        )));
    }
    Ok(())
}
