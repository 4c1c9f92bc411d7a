//! Finds a model's columns in another file.

use std::collections::{HashMap, HashSet};

use crate::error::listed;
use crate::{Error, Field, Reader, Schema};

pub(super) struct Located {
    /// For each feature, and then for the target if it is wanted.
    pub columns: Vec<Option<usize>>,
    pub absent_dates: Vec<String>,
}

pub(super) fn columns(
    reader: &Reader,
    schema: &Schema,
    with_target: bool,
) -> Result<Located, Error> {
    let fields =
        Vec::from_iter(schema.fields().take(schema.features.len() + usize::from(with_target)));
    let columns = match schema.headerless_width {
        Some(width) => by_position(reader, schema, &fields, width)?,
        None => by_name(reader, schema, &fields)?,
    };
    let absent = |is_date: bool| {
        let absent = fields
            .iter()
            .zip(&columns)
            .filter(|(field, column)| column.is_none() && field.is_date_part() == is_date);
        let mut names = Vec::from_iter(absent.map(|(field, _)| field.column().to_owned()));
        names.dedup();
        names
    };
    match &absent(false)[..] {
        [] => Ok(Located { absent_dates: absent(true), columns }),
        names => Err(reader.error(format!(
            "it lacks {}, which the model needs; its columns are {}",
            listed(names),
            listed(reader.names())
        ))),
    }
}

fn by_position(
    reader: &Reader,
    schema: &Schema,
    fields: &[&Field],
    width: usize,
) -> Result<Vec<Option<usize>>, Error> {
    let found = reader.names().len();
    if found != width && (found + 1 != width || schema.target.is_none()) {
        return Err(reader.error(format!(
            "it has {found} columns, but the model learnt from {width} without names; give those \
             in order, with or without the target"
        )));
    }
    Ok(fields.iter().map(|field| schema.place_without_names(field, found)).collect())
}

/// A name that only resembles a field's is its column if no other field has as good a claim.
fn by_name(
    reader: &Reader,
    schema: &Schema,
    fields: &[&Field],
) -> Result<Vec<Option<usize>>, Error> {
    let own_names: HashSet<&str> = schema.fields().map(Field::column).collect();
    let mut claimants: HashMap<usize, HashSet<&str>> = HashMap::new();
    let mut columns = Vec::new();
    for field in fields {
        let name = |column: usize| reader.names()[column].as_str();
        let mut found = reader.named(field.column());
        found.retain(|&column| name(column) == field.column() || !own_names.contains(name(column)));
        let column = match (&found[..], field.occurrence) {
            ([] | [_], _) => found.first().copied(),
            (_, Some(occurrence)) if occurrence < found.len() => Some(found[occurrence]),
            _ => {
                return Err(
                    reader.error_in(found[1], "another column has this name too; rename one")
                );
            }
        };
        column
            .into_iter()
            .for_each(|column| _ = claimants.entry(column).or_default().insert(field.column()));
        columns.push(column);
    }
    Ok(columns
        .into_iter()
        .map(|column| column.filter(|column| claimants[column].len() == 1))
        .collect())
}
