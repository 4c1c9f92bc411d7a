//! `sgd export`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use sgd::{FileKind, Model};

use crate::console;
use crate::outputs::{Force, Outputs};

/// Write a model for other programs
#[derive(Args)]
#[command(after_help = "Example:\n  sgd export digits.safetensors --onnx digits.onnx")]
pub struct Export {
    /// A file that `sgd train --out` wrote
    model: PathBuf,
    /// The ONNX file to write
    #[arg(long, value_name = "FILE")]
    onnx: PathBuf,
    #[command(flatten)]
    force: Force,
}

impl Export {
    pub fn run(self) -> Result<()> {
        let mut outputs = Outputs::beside([&self.model], self.force);
        outputs
            .file("--onnx", Some(&self.onnx), |path| FileKind::Onnx.require_replaceable(path))?;
        let model = Model::load(&self.model)?;
        sgd_plot::save(
            &self.onnx,
            &model.to_onnx().with_context(|| self.model.display().to_string())?,
        )?;
        console::note(format!(
            "Wrote {}. Its input is float32, with {} values a row; its metadata describe them.",
            self.onnx.display(),
            model.layout().width()
        ));
        Ok(())
    }
}
