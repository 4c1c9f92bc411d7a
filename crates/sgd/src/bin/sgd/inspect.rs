//! `sgd inspect`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;
use sgd::table::{Field, Summary};
use sgd::{Data, Layout, Model, Predict};

use crate::console::{harmless, say, say_json, table, warn};
use crate::flags::{DataFlags, in_flags};
use crate::summary;

/// Show what a model holds, or how data is understood
#[derive(Args)]
#[command(after_help = "Examples:\n  sgd inspect penguins.csv --target species\n  sgd inspect \
                        penguins.safetensors")]
pub struct Inspect {
    /// A model file, a table, a folder of pictures or of IDX files, or mnist
    #[arg(value_name = "MODEL|DATA")]
    path: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: DataFlags,
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        if Model::is_model_file(&self.path) {
            self.model(&Model::load(&self.path)?)
        } else {
            self.data(&Data::open(&self.path, &self.reading.reading())?)
        }
    }

    fn model(&self, model: &Model) -> Result<()> {
        let history = model.history();
        let layout = model.layout();
        if self.json {
            let mut object = summary::model_json(model);
            object["layout"] = json!(layout);
            object["settings"] = json!(model.method());
            return say_json(&object);
        }
        let mut parts = vec![format!(
            "{}\nFitted to {} rows. {}",
            summary::estimator(model),
            history.rows,
            summary::ending(model)
        )];
        match layout {
            Layout::Table(schema) => {
                let row = |field: &Field, role: &str| {
                    vec![
                        field.name.clone(),
                        role.into(),
                        field.levels.as_deref().map_or(
                            if field.is_text() { "free text" } else { "numbers" }.into(),
                            first_few,
                        ),
                    ]
                };
                let rows = schema
                    .target
                    .iter()
                    .map(|field| row(field, "target"))
                    .chain(schema.features.iter().map(|field| row(field, "feature")));
                parts.push(table(["column", "role", "holds"], 3, rows));
            }
            Layout::Images(images) => parts.push(format!(
                "It takes {}images of {} × {}. Its classes are {}.",
                if images.colours == 3 { "colour " } else { "" },
                images.size.0,
                images.size.1,
                harmless(&first_few(&images.classes))
            )),
            _ => parts.push(format!(
                "It takes sparse rows, and knows {} of their features.",
                layout.width()
            )),
        }
        parts.extend(model.threshold_note().as_deref().map(harmless));
        parts.extend(summary::explanation(model));
        let method = json!(model.method());
        let settings = method
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(_, settings)| settings.as_object())
            .flatten();
        let shown = settings.filter(|(name, value)| !value.is_null() && *name != "layers");
        parts.push(table(
            ["setting", "value"],
            2,
            shown.map(|(name, value)| vec![name.clone(), value.to_string().replace('"', "")]),
        ));
        say(parts.join("\n\n"))
    }

    fn data(&self, data: &Data) -> Result<()> {
        if self.json {
            return say_json(&json!({
                "rows": data.rows(),
                "columns": data.columns(),
                "classes": data.layout().classes(),
                "notes": Vec::from_iter(data.notes().iter().map(|note| in_flags(note))),
                "warnings": Vec::from_iter(data.warnings().iter().map(|warning| in_flags(warning))),
            }));
        }
        data.notes().iter().try_for_each(|note| say(harmless(&in_flags(note))))?;
        data.warnings().iter().for_each(warn);
        if let Layout::Sparse(_) = data.layout() {
            return Ok(());
        }
        let listing = if let Layout::Images(images) = data.layout() {
            let targets = data.targets();
            let mut counts = vec![0_usize; images.classes.len()];
            (0..data.rows()).for_each(|row| counts[targets.value(row) as usize] += 1);
            table(
                ["class", "training images"],
                1,
                images
                    .classes
                    .iter()
                    .zip(counts)
                    .map(|(class, count)| vec![class.clone(), count.to_string()]),
            )
        } else {
            let row = |(position, Summary { name, kind, missing, values, left_out, .. }): (
                usize,
                &Summary,
            )| {
                let role = match left_out {
                    None => "feature".into(),
                    Some(sgd::table::LeftOut::Target) => "target".into(),
                    Some(why) => format!("left out: {why}"),
                };
                vec![
                    position.to_string(),
                    name.clone(),
                    kind.to_string(),
                    role,
                    missing.to_string(),
                    values.clone(),
                ]
            };
            table(
                ["", "column", "kind", "role", "missing", "values"],
                6,
                (1..).zip(data.columns()).map(row),
            )
        };
        say(format!("\n{listing}"))
    }
}

fn first_few(levels: &[String]) -> String {
    let more =
        if levels.len() > 10 { format!(" and {} more", levels.len() - 10) } else { String::new() };
    levels[..levels.len().min(10)].join(", ") + &more
}
