//! What is refused before any work is done or any memory is taken.

use sgd_learn::{Link, Loss};
use sgd_table::LeftOut;

use crate::data::{Data, Layout};
use crate::error::{Error, Result};
use crate::families::Method;

/// safetensors reads a header of 100 MB, which also holds the settings and the tensors' names.
const MOST_LAYOUT_BYTES: usize = 90_000_000;

pub(crate) fn require_trainable(data: &Data, method: &Method) -> Result<()> {
    require_something_to_learn(data)?;
    if data.rows() < 20 * data.layout().classes().map_or(1, <[_]>::len) {
        data.require_few_classes()?;
    }
    require_storable(data)?;
    require_suitable_loss(data, method.settings().loss())?;
    method.settings().require_suitable(data)
}

fn require_something_to_learn(data: &Data) -> Result<()> {
    let refusal = |cause| Err(Error::file(&data.path, cause));
    if matches!(data.layout(), Layout::Table(schema) if schema.target.is_none()) {
        return refusal("name the column to predict with `target`");
    }
    if data.layout().width() == 0
        && data.design().is_none()
        && data.columns().iter().all(|column| column.left_out != Some(LeftOut::Constant))
    {
        return refusal(
            "no column is left to predict from; check `ignore`, `categorical` and `delimiter`",
        );
    }
    data.targets().require_fit_for(&data.features()).map_err(|error| Error::file(&data.path, error))
}

pub(super) fn require_suitable_offset(data: &Data, loss: Option<Loss>) -> Result<()> {
    let has_offset = data.layout().predictors() < data.layout().width();
    if has_offset && loss.is_none_or(|loss| loss.link() != Link::Log) {
        let name = if data.layout().has_exposure() { "`exposure`" } else { "`offset`" };
        return Err(Error::Usage(format!(
            "{name} needs `loss = poisson`, `loss = gamma` or `loss = tweedie`"
        )));
    }
    Ok(())
}

fn require_suitable_loss(data: &Data, loss: Option<Loss>) -> Result<()> {
    require_suitable_offset(data, loss)?;
    match loss.map_or(Ok(()), |loss| loss.require_domain(&data.targets())) {
        Err(error @ sgd_core::Error::Row { .. }) => Err(data.located(error)),
        other => other.map_err(|error| Error::file(&data.path, error)),
    }
}

fn require_storable(data: &Data) -> Result<()> {
    let Layout::Table(schema) = data.layout() else { return Ok(()) };
    // The header holds its JSON as a JSON string.
    let stored = |field| {
        serde_json::to_string(field)
            .and_then(|json| serde_json::to_string(&json))
            .map_or(0, |json| json.len())
    };
    let sizes = Vec::from_iter(
        schema.features.iter().chain(&schema.target).map(|field| (stored(field), &field.name)),
    );
    match sizes.iter().max() {
        Some((_, largest))
            if sizes.iter().map(|(size, _)| size).sum::<usize>() > MOST_LAYOUT_BYTES =>
        {
            Err(Error::file(
                &data.path,
                format!(
                    "the names of its categories pass the limit of {} MB that a model file holds; \
                 shorten them, or leave columns out, as in `ignore = {largest:?}`",
                    MOST_LAYOUT_BYTES / 1_000_000
                ),
            ))
        }
        _ => Ok(()),
    }
}
