//! A whole file, as features and a target.

use ndarray::{Array1, Array2};

use crate::column::{Column, Content};
use crate::error::{listed, quoted};
use crate::gather::gather;
use crate::summary::{Summary, summarize};
use crate::{Error, Field, Reader, Roles, Schema, Task, limits};

/// A table whose columns' kinds were learnt from it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// What the columns of `x`, and `y`, hold.
    pub schema: Schema,
    /// A row for each row that has a target. NaN is missing.
    pub x: Array2<f64>,
    /// The targets or their class numbers; empty if no target was named.
    pub y: Array1<f64>,
    /// Every column of the file.
    pub columns: Vec<Summary>,
    /// What was read, used and left out, in a few sentences.
    pub notes: Vec<String>,
}

impl Table {
    /// Reads all the rows. Those without a target are left out.
    pub fn read(mut reader: Reader, roles: &Roles) -> Result<Self, Error> {
        let target = roles.target.as_ref().map(|name| reader.find("--target", name)).transpose()?;
        let find_all = |flag, names: &[String]| {
            names.iter().map(|name| reader.find(flag, name)).collect::<Result<Vec<_>, _>>()
        };
        let (ignored, as_spelt) =
            (find_all("--ignore", &roles.ignore)?, find_all("--categorical", &roles.categorical)?);
        let mut forced = as_spelt.clone();
        forced.extend(target.filter(|_| roles.task == Some(Task::Classification)));
        let column = |index| {
            (!ignored.contains(&index) || Some(index) == target)
                .then(|| Column::new(forced.contains(&index)))
        };
        let mut columns: Vec<Option<Column>> = (0..reader.names.len()).map(column).collect();
        // Inside the pool, the threads stay awake from one block of rows to the next.
        let (grid, untargeted) = rayon::scope(|_| gather(&mut reader, &mut columns, target))?;

        let mut table = Self {
            schema: empty_schema(&reader),
            x: Array2::zeros((0, 0)),
            y: Array1::zeros(0),
            columns: Vec::new(),
            notes: Vec::new(),
        };
        let (mut features, mut merges) = (Vec::new(), Vec::new());
        for (position, (name, column)) in reader.names.iter().zip(columns).enumerate() {
            let Some(mut column) = column else {
                table.columns.push(Summary::ignored(name));
                continue;
            };
            let is_target = Some(position) == target;
            if let Some((line, cell)) =
                column.stray(is_target && roles.task == Some(Task::Regression))
            {
                let otherwise = if is_target {
                    "for classes, give --task classification"
                } else {
                    "or else name the column in --categorical or --ignore"
                };
                return Err(reader
                    .error(format!("{}; {otherwise}", reader.notation.complaint(cell)))
                    .on_line(line)
                    .in_column(position, name));
            }
            let merge = if as_spelt.contains(&position) { None } else { column.merge_spellings() };
            let merge = merge.map(|(rare, usual)| {
                let [name, rare, usual] = [name, rare, usual].map(quoted);
                format!(
                    "In {name}, spellings such as {rare} count as {usual}; --categorical {name} \
                     keeps them apart."
                )
            });
            let present = column.present();
            let (content, mut code) = column.finish();
            let content = match content {
                Content::Numbers(_, spellings)
                    if is_target && roles.task.is_none() && spellings.len() == 2 =>
                {
                    code.categorize(spellings)
                }
                other => other,
            };
            let values = || grid.column(position, &code);
            let mut summary =
                summarize(name, &content, (present, grid.rows), forced.contains(&position), values);
            summary.left_out.take_if(|why| {
                roles.keep_constants && summary.kind == "number" && *why == "constant"
            });
            merges.extend(merge.filter(|_| is_target || summary.left_out.is_none()));
            let levels = match content {
                Content::Categories(levels) => Some(levels),
                Content::FreeText if is_target => {
                    return Err(reader
                        .error(format!(
                            "the target is free text, or has more than {} classes; choose another \
                             --target",
                            limits::CATEGORIES
                        ))
                        .in_column(position, name));
                }
                _ => None,
            };
            let field = Field { name: name.clone(), position, levels };
            if is_target {
                (table.y, table.schema.target, summary.left_out) =
                    (values().into(), Some(field), Some("the target"));
            } else if summary.left_out.is_none() {
                if reader.named(name).len() > 1 {
                    return Err(reader
                        .error("another column has this name too; rename one")
                        .in_column(position, name));
                }
                features.push((position, code));
                table.schema.features.push(field);
            }
            table.columns.push(summary);
        }
        table.x = grid.into_matrix(&features);
        table.notes = table.describe(&reader, untargeted);
        table.notes.extend(merges);
        Ok(table)
    }

    fn describe(&self, reader: &Reader, untargeted: usize) -> Vec<String> {
        let mut notes = vec![format!(
            "Read {} rows and {} columns from {}, {}.",
            self.x.nrows() + untargeted,
            self.columns.len(),
            reader.file,
            reader.describe()
        )];
        let used = |kind| {
            self.columns
                .iter()
                .filter(move |column| column.left_out.is_none() && column.kind == kind)
        };
        let missing: usize =
            used("number").chain(used("category")).map(|column| column.missing).sum();
        let categories = used("category").map(|column| &column.name);
        let named = if used("category").count() > 0 {
            format!(" ({})", listed(categories))
        } else {
            String::new()
        };
        notes.push(format!(
            "Features: {} of numbers and {} of categories{named}, with {missing} missing cells.",
            used("number").count(),
            used("category").count()
        ));
        let unused = self.columns.iter().filter_map(|column| {
            Some(format!(
                "{} ({})",
                quoted(&column.name),
                column.left_out.filter(|why| *why != "the target")?
            ))
        });
        let mut unused: Vec<String> = unused.collect();
        if unused.len() > 20 {
            unused.splice(20.., [format!("{} more columns", unused.len() - 20)]);
        }
        unused.extend((untargeted > 0).then(|| format!("{untargeted} row(s) with no target")));
        notes.extend((!unused.is_empty()).then(|| format!("Left out: {}.", unused.join(", "))));
        notes.extend(self.schema.target.as_ref().map(|target| match &target.levels {
            Some(levels) => format!(
                "Task: classification of {} into {} classes: {}.",
                quoted(&target.name),
                levels.len(),
                listed(levels)
            ),
            None if self.has_few_whole_targets() => format!(
                "Task: regression on {}. It holds a few whole numbers; if they are classes, give \
                 --task classification.",
                quoted(&target.name)
            ),
            None => format!("Task: regression on {}.", quoted(&target.name)),
        }));
        notes
    }

    fn has_few_whole_targets(&self) -> bool {
        let mut seen = std::collections::BTreeSet::new();
        self.y.iter().all(|&y| y.fract() == 0.0 && (!seen.insert(y as i64) || seen.len() <= 20))
            && 2 * seen.len() <= self.y.len()
    }
}

fn empty_schema(reader: &Reader) -> Schema {
    let headerless_width = (!reader.has_header).then_some(reader.names.len());
    Schema {
        features: Vec::new(),
        target: None,
        headerless_width,
        decimal: reader.notation.decimal,
        missing: reader.notation.missing.clone(),
    }
}
