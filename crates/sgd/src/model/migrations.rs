//! All that is needed only to read the files of earlier formats. Keys that were merely added later
//! need nothing here, since an absent key takes a default that has no effect.

use std::path::Path;

use serde_json::Value;
use sgd_core::Rule;
use sgd_expression::{Expression, Operator};
use sgd_learn::Parts;
use sgd_table::Schema;

use crate::data::formula::Function;
use crate::data::{Data, Layout, Reading};
use crate::error::Result;

/// Brings the parts of a file of this `format` up to the present one.
pub(super) fn upgrade(parts: &mut Parts, format: u64) {
    if format <= 2 {
        rename_field_keys(parts);
        spell_rule_as_text(parts);
        spell_functions_as_steps(parts);
    }
}

fn rename_field_keys(parts: &mut Parts) {
    let table = parts.fields.get_mut("layout").and_then(|layout| layout.get_mut("table"));
    for entry in
        table.and_then(Value::as_object_mut).into_iter().flat_map(|table| table.values_mut())
    {
        // The features are a list of fields; the target and the weights are one each.
        let fields = match entry {
            Value::Array(fields) => &mut fields[..],
            field => std::slice::from_mut(field),
        };
        for field in fields {
            rename(field, "currency", "unit");
            if let Some(date) = field.get_mut("date") {
                rename(date, "is_fine", "trees_only");
            }
        }
    }
}

fn rename(object: &mut Value, old: &str, new: &str) {
    if let Some(object) = object.as_object_mut()
        && let Some(value) = object.remove(old)
    {
        object.insert(new.into(), value);
    }
}

/// A rule was an object with every rule's constants, and a kind such as `adam_w`. Its vectors were
/// saved as `m` and `v` in turn, whatever they held.
fn spell_rule_as_text(parts: &mut Parts) -> Option<()> {
    let saved = parts.fields.get_mut("settings")?.pointer_mut("/net/rule")?;
    let mut rule: Rule = saved["kind"].as_str()?.replace('_', "").parse().ok()?;
    for constant in rule.about().constants {
        let key = match constant.name {
            "beta" | "beta1" => "momentum",
            "beta2" => "square_decay",
            same => same,
        };
        rule = rule.with(constant.name, saved[key].as_f64()?).ok()?;
    }
    *saved = rule.to_string().into();
    for (old, new) in ["m", "v"].into_iter().zip(rule.about().memory) {
        let renamed = |name: String| {
            name.replacen(&format!("state.{old}."), &format!("state.memory.{new}."), 1)
        };
        let tensors = std::mem::take(&mut parts.tensors).into_iter();
        parts.tensors = tensors.map(|(name, tensor)| (renamed(name), tensor)).collect();
    }
    Some(())
}

/// A formula's function was `"log"`, `"sqrt"` or `{"power": p}`, of one column.
fn spell_functions_as_steps(parts: &mut Parts) -> Option<()> {
    let table = parts.fields.get("layout")?.get("table")?.clone();
    if let Some(response) = parts.fields.get_mut("response") {
        spell_function(response, &table["target"], 0);
    }
    let mut inputs = Vec::from_iter(parts.fields.get_mut("inputs")?.as_array_mut()?);
    while let Some(input) = inputs.pop() {
        let feature = input["feature"].as_u64()? as usize;
        for (key, value) in input.as_object_mut()? {
            match key.as_str() {
                "function" => _ = spell_function(value, &table["features"][feature], feature),
                "times" => inputs.extend(value.as_array_mut()?),
                _ => {}
            }
        }
    }
    Some(())
}

fn spell_function(old: &mut Value, field: &Value, place: usize) -> Option<()> {
    let (column, x) = (field["name"].as_str()?, Expression::variable(place));
    let (name, expression) = match old.as_str() {
        Some(call) => (format!("{call}({column})"), x.then(call.parse().ok()?)),
        None => {
            let power = old["power"].as_f64()?;
            (format!("I({column}^{power})"), x.with(Operator::Power, Expression::number(power)))
        }
    };
    *old = serde_json::to_value(Function { name, expression }).ok()?;
    Some(())
}

/// Reads the data on which to resume a run. If this release types a table otherwise than the one
/// that saved the run's `layout`, the columns are read as they were then.
pub(crate) fn open_as_then(layout: &Layout, path: &Path, reading: &Reading) -> Result<Data> {
    let data = Data::open(path, reading)?;
    let (Layout::Table(then), Layout::Table(now)) = (layout, data.layout()) else {
        return Ok(data);
    };
    let target = |schema: &Schema| schema.target.as_ref().map(|target| target.position);
    let is_read = |position: usize| {
        data.columns().get(position).is_some_and(|column| column.kind != sgd_table::Kind::Ignored)
    };
    let has_same_roles = target(then) == target(now)
        && then.weights == now.weights
        && then.features.iter().all(|field| is_read(field.position));
    if then == now || !has_same_roles || !path.is_file() {
        return Ok(data);
    }
    Ok(data.typed_as(Data::open_like(path, layout, &reading.options)?))
}
