//! What there is to show of text, of the lasso, and of very many sparse features.

use sgd_learn::Features;
use sgd_plot::{Chart, Figure, Series, Sheet, row, thin};

use super::features::{bars, importances};
use super::{MOST_SHOWN, Section};
use crate::error::Result;
use crate::evaluate::Explainer;
use crate::model::Model;

const WORDS_LISTED: usize = 20;
/// Rows × features, in which the trees' contributions are computed.
const MOST_CELLS: usize = 10_000_000;

pub(super) fn words(model: &Model) -> Option<Section> {
    let lists = model.words(WORDS_LISTED);
    let shown = (MOST_SHOWN / lists.len().max(1)).max(1);
    let has_several_columns = lists.iter().any(|list| list.column != lists[0].column);
    let mut sheet = Sheet::new(["column", "towards", "word", "strength"]);
    let mut leading = Vec::new();
    for list in &lists {
        sheet.extend(list.words.iter().map(|(word, strength)| {
            row![list.column.as_str(), list.towards.as_str(), word.as_str(), *strength]
        }));
        let column = if has_several_columns { format!("{}: ", list.column) } else { String::new() };
        leading.extend(
            list.words
                .iter()
                .take(shown)
                .map(|(word, strength)| (format!("{column}{word} → {}", list.towards), *strength)),
        );
    }
    let caption = "The words that matter most, each as a share of its list's first";
    (!leading.is_empty()).then(|| Section {
        name: "words",
        caption: caption.into(),
        sheet,
        figure: Some(bars(caption, leading)),
    })
}

/// The lasso's coefficients and its held-out loss, as its penalty changes.
pub(super) fn path(model: &Model) -> Option<Section> {
    let linear = model.linear()?;
    let path = linear.path()?;
    let classes = model.layout.classes().filter(|_| linear.coefficients().nrows() > 1);
    let name = |&(term, score, _): &(usize, usize, _)| {
        model.term_name(linear.terms()[term])
            + &classes.map_or(String::new(), |classes| format!(" → {}", classes[score]))
    };
    let sign = model.sign(linear.coefficients().nrows());
    let mut sheet = Sheet::new(["l1", "held_out_loss", "non_zeros", "term", "coefficient"]);
    for (step, &l1) in path.penalties.iter().enumerate() {
        sheet.extend(path.tracks.iter().map(|track| {
            row![
                l1,
                path.losses[step],
                path.non_zeros[step],
                name(track),
                sign * track.2[step] + 0.0
            ]
        }));
    }
    let along =
        |values: &[f64]| Vec::from_iter(path.penalties.iter().copied().zip(values.iter().copied()));
    let chosen = (path.penalties[path.chosen], path.losses[path.chosen]);
    let label = format!("Chosen: {} coefficients are not 0", path.non_zeros[path.chosen]);
    let charts = vec![
        Chart::new("L1 penalty", "Coefficient, as it is penalised").log_x().with_all(
            path.tracks.iter().map(|track| {
                Series::line(
                    name(track),
                    along(&track.2).into_iter().map(|(l1, size)| (l1, sign * size)),
                )
            }),
        ),
        Chart::new("L1 penalty", "Held-out loss")
            .log_x()
            .with(Series::line("", along(&path.losses)).black())
            .with(Series::star(label, chosen)),
    ];
    let caption =
        "The lasso path: the first coefficients to leave 0, and the loss in cross-validation";
    Some(Section {
        name: "lasso-path",
        caption: caption.into(),
        sheet,
        figure: Some(Figure::charts(caption, charts)),
    })
}

/// The mean size of each feature's contributions, where shuffling each would take too long.
pub(super) fn sparse_sizes(model: &Model, x: Features) -> Result<Section> {
    let sample = match x {
        Features::Sparse(all) if model.linear().is_none() => {
            Some(all.select(&thin::evenly(all.rows(), (MOST_CELLS / all.width()).max(2))))
        }
        _ => None,
    };
    let x = sample.as_ref().map_or(x, Into::into);
    let (_, parts) = Explainer::new(model, x)?.sparse_contributions(x)?;
    let mut sizes = vec![0.0; x.columns()];
    parts
        .entries()
        .iter()
        .for_each(|(feature, part)| sizes[feature] += part.abs() / parts.rows() as f64);
    Ok(importances(
        "contributions",
        "Mean size of each feature's contribution".into(),
        model.ranked(sizes),
    ))
}
