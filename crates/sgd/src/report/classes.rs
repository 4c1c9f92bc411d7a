//! Which classes a model confuses.

use sgd_plot::{Cell, Figure, Sheet, row};

use super::Section;
use crate::data::{Data, Framing, ImageLayout};
use crate::evaluate::Evaluation;
use crate::model::Model;

/// More would not be legible.
const MOST_DRAWN_CLASSES: usize = 64;
const MOST_LINES: usize = 8;
const MOST_MISTAKES: usize = 32;

/// The outputs to draw, with their labels. A class of interest is drawn alone.
pub(super) fn outputs(model: &Model) -> Vec<(usize, &str)> {
    match (model.layout.classes(), model.verdict.positive(model.baseline.len())) {
        (None, _) => vec![(0, "")],
        (Some(classes), Some(place)) => vec![(place, &classes[place])],
        (Some(classes), None) => {
            let mut commonest = Vec::from_iter(classes.iter().map(String::as_str).enumerate());
            commonest.sort_by(|a, b| model.baseline[b.0].total_cmp(&model.baseline[a.0]));
            commonest.truncate(MOST_LINES);
            commonest.sort_unstable();
            commonest
        }
    }
}

pub(super) fn confusion(model: &Model, part: &str, evaluation: &Evaluation) -> Option<Section> {
    let classes = model.layout.classes()?;
    let counts = evaluation.confusion()?;
    let mut sheet = Sheet::new(["true", "predicted", "count"]);
    let is_drawn = classes.len() <= MOST_DRAWN_CLASSES;
    let cells = counts.indexed_iter().filter(|&(_, &count)| is_drawn || count > 0);
    sheet.extend(cells.map(|((truth, guess), &count)| {
        row![classes[truth].as_str(), classes[guess].as_str(), count]
    }));
    let caption = format!("Confusion matrix of the {part} rows");
    let figure = is_drawn
        .then(|| Figure::confusion(&caption, classes, |truth, guess| counts[[truth, guess]]));
    Some(Section { name: "confusion", caption, sheet, figure })
}

pub(super) fn per_class(model: &Model, part: &str, evaluation: &Evaluation) -> Option<Section> {
    let classes = model.layout.classes()?.iter().zip(&evaluation.per_class);
    let mut sheet = Sheet::new(["class", "rows", "precision", "recall"]);
    sheet.extend(
        classes.map(|(name, class)| row![name.as_str(), class.rows, class.precision, class.recall]),
    );
    let caption = format!("Each class's precision and recall on the {part} rows");
    Some(Section { name: "classes", caption, sheet, figure: None })
}

/// The wrongly read images whose true class got the least probability.
pub(super) fn mistakes(
    layout: &ImageLayout,
    data: &Data,
    part: &str,
    evaluation: &Evaluation,
) -> Option<Section> {
    let Evaluation { places, predicted, y, chosen: guesses, .. } = evaluation;
    let x = data.features();
    let belief = |i: usize| predicted.get((i, y[i] as usize)).copied().unwrap_or(0.0);
    let mut wrong: Vec<usize> = (0..y.len()).filter(|&i| f64::from(guesses[i]) != y[i]).collect();
    wrong.sort_by(|&a, &b| belief(a).total_cmp(&belief(b)));
    wrong.truncate(MOST_MISTAKES);

    let name = |class: usize| layout.classes.get(class).map_or("unseen", String::as_str);
    let mut sheet = Sheet::new(["image", "true", "predicted", "probability_of_true"]);
    let pixels = layout.size.0 * layout.size.1;
    // IDX files hold ink, which is drawn dark.
    let light = |row, pixel: usize, colour: usize| {
        let value = x.value(row, pixel * layout.colours + colour % layout.colours);
        if layout.framing == Framing::Resized { value } else { 1.0 - value }
    };
    let mut images = Vec::new();
    for i in wrong {
        let truth = name(y[i] as usize);
        let guess = name(guesses[i] as usize);
        sheet.push(vec![
            Cell::from(data.row_name(places[i])),
            truth.into(),
            guess.into(),
            belief(i).into(),
        ]);
        images.push((
            format!("{truth} read as {guess}"),
            (0..pixels)
                .map(|pixel| [0, 1, 2].map(|colour| light(places[i], pixel, colour)))
                .collect(),
        ));
    }
    let caption = format!("The worst mistakes on the {part} images");
    let figure = (pixels <= 128 * 128).then(|| Figure::photos(&caption, &images, layout.size.1, 8));
    (!images.is_empty()).then_some(Section { name: "mistakes", caption, sheet, figure })
}
