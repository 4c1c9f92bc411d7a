use anyhow::{Result, bail};
use clap::Args;
use sgd::table::{Options, Roles};
use sgd::{Layout, Model, Reading};

use crate::{Usage, console};

#[derive(Args)]
#[command(next_help_heading = "Reading the data")]
pub struct DataFlags {
    #[command(flatten)]
    roles: Roles,
    #[command(flatten)]
    options: Options,
    /// Swap the rows and columns of IDX images, which turns EMNIST upright
    #[arg(long)]
    transpose: bool,
    /// Stretch a folder's pictures to this size [default: their usual size, with at most 64 pixels a side]
    #[arg(long, value_name = "SIDE|HEIGHTxWIDTH", value_parser = size)]
    picture_size: Option<(usize, usize)>,
}

fn size(text: &str) -> Result<(usize, usize), &'static str> {
    let (height, width) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
    height
        .trim()
        .parse()
        .ok()
        .zip(width.trim().parse().ok())
        .ok_or("give pixels, as in 48 or 32x48")
}

impl DataFlags {
    pub fn reading(&self) -> Reading {
        Reading::default()
            .with_options(self.options.clone())
            .with_roles(self.roles.clone())
            .with_transpose(self.transpose)
            .with_picture_size(self.picture_size)
    }

    /// A model remembers what its columns are for, so only the way a file is written can change.
    pub fn options_for(&self, model: &Model) -> Result<Options> {
        if let (Some(given), Layout::Table(schema)) = (&self.roles.target, model.layout())
            && let Some(own) = &schema.target
            && given.to_lowercase() != own.name.to_lowercase()
            && given.parse::<usize>().is_err()
        {
            bail!(Usage(format!(
                "the model predicts {:?}, not {given:?}; leave --target out",
                own.name
            )));
        }
        let lists = [
            &self.roles.features,
            &self.roles.ignore,
            &self.roles.categorical,
            &self.roles.numeric,
            &self.roles.text,
        ];
        if lists.iter().any(|list| !list.is_empty())
            || self.roles.task.is_some()
            || self.transpose
            || self.picture_size.is_some()
        {
            console::warn(
                "the model remembers its columns and task, so --features, --ignore, --categorical, \
                 --numeric, --text, --task, --transpose and --picture-size have no effect",
            );
        }
        Ok(self.options.clone())
    }
}
