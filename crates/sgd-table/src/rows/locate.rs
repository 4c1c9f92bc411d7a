//! Finds a model's columns in another file.

use std::collections::{HashMap, HashSet};

use crate::error::listed;
use crate::{Error, Field, Reader, Schema};

/// The column of each feature, and then of the target if it is wanted.
pub(super) fn columns(
    reader: &Reader,
    schema: &Schema,
    with_target: bool,
) -> Result<Vec<usize>, Error> {
    let fields =
        Vec::from_iter(schema.fields().take(schema.features.len() + usize::from(with_target)));
    let columns = match schema.headerless_width {
        Some(width) => by_position(reader, schema, &fields, width)?,
        None => by_name(reader, schema, &fields)?,
    };
    let absent = fields.iter().zip(&columns).filter(|(_, column)| column.is_none());
    let mut absent = Vec::from_iter(absent.map(|(field, _)| field.column().to_owned()));
    absent.dedup();
    if !absent.is_empty() {
        return Err(reader.error(format!(
            "it lacks {}, which the model needs; its columns are {}",
            listed(&absent),
            listed(reader.names())
        )));
    }
    columns
        .into_iter()
        .flatten()
        .map(|column| reader.require_flat(column).map(|()| column))
        .collect()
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
