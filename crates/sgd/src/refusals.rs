//! What is refused before any work is done or any memory is taken.

use crate::{Data, Error, Layout, Loss, Method, Result};

/// safetensors reads a header of 100 MB, which also holds the settings and the tensors' names.
const MOST_LAYOUT_BYTES: usize = 90_000_000;
/// From so many classes, in so many rows × classes, the target is more likely a number or a name.
const MANY_CLASSES: usize = 1000;
const MANY_SCORES: usize = 1 << 24;

pub(crate) fn require_trainable(data: &Data, method: &Method) -> Result<()> {
    require_something_to_learn(data)?;
    require_few_classes(data, method)?;
    require_storable(data)?;
    require_suitable_roles(data, method)?;
    require_suitable_targets(data, method)?;
    require_images_for_convolutions(data, method)
}

fn require_something_to_learn(data: &Data) -> Result<()> {
    let refusal = |cause| Err(Error::file(&data.path, cause));
    if matches!(data.layout(), Layout::Table(schema) if schema.target.is_none()) {
        return refusal("name the column to predict with `target`");
    }
    if data.layout().width() == 0
        && data.design().is_none()
        && data.columns().iter().all(|column| column.left_out != Some("constant"))
    {
        return refusal(
            "no column is left to predict from; check `ignore`, `categorical` and `delimiter`",
        );
    }
    data.targets().require_fit_for(&data.features()).map_err(|error| Error::file(&data.path, error))
}

fn require_suitable_roles(data: &Data, method: &Method) -> Result<()> {
    let has_offset = data.layout().predictors() < data.layout().width();
    if has_offset && method.chosen_loss() != Some(Loss::Poisson) {
        return Err(Error::Usage("`offset` needs `loss = poisson`".into()));
    }
    if data.design().is_some() && !matches!(method, Method::Linear(_)) {
        return Err(Error::Usage("`formula` is for linear models".into()));
    }
    Ok(())
}

fn require_suitable_targets(data: &Data, method: &Method) -> Result<()> {
    let (range, cause) = match method.chosen_loss() {
        Some(Loss::Poisson) => {
            (0.0..=f64::INFINITY, "the target is negative, but `loss = poisson` is for counts")
        }
        Some(Loss::Binomial) => (
            0.0..=1.0,
            "the target is not from 0 to 1, but `loss = logistic` is for proportions or two classes",
        ),
        _ => return Ok(()),
    };
    let y = data.targets();
    if let Some(row) = (0..y.rows()).find(|&row| !range.contains(&y.value(row))) {
        return Err(data.located(sgd_core::Error::Row { row, cause: cause.into() }));
    }
    if (0..y.rows()).all(|row| y.value(row) == 0.0) {
        return Err(Error::file(&data.path, "every target is 0, so there is no rate to learn"));
    }
    Ok(())
}

fn require_few_classes(data: &Data, method: &Method) -> Result<()> {
    let classes = data.layout().classes().map_or(1, <[_]>::len);
    let rows = data.rows();
    // Boosting grows a tree for each class in each round.
    let is_hopeless = matches!(method, Method::Boost(_)) || rows < 20 * classes;
    if classes < MANY_CLASSES || rows.saturating_mul(classes) <= MANY_SCORES || !is_hopeless {
        return Ok(());
    }
    Err(Error::file(
        &data.path,
        format!(
            "its {rows} rows fall into {classes} classes, which is too many to learn; is the target \
             a number? Then give `task = regression`; or else choose another `target`"
        ),
    ))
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

fn require_images_for_convolutions(data: &Data, method: &Method) -> Result<()> {
    let (Method::Net(settings), Layout::Table(_)) = (method, data.layout()) else { return Ok(()) };
    let needs_images =
        settings.distortion.is_some() || settings.layers.iter().any(nn::Layer::needs_images);
    let expected = "of dense layers for a table; try `recipe = mlp`";
    Ok(sgd_core::Error::require(
        !needs_images || settings.image.is_some(),
        "the network",
        "one for images",
        expected,
    )?)
}
