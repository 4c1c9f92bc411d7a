//! How training went: the learning curve, and for a network what happened within it.

use nn::{Layer, Network};
use sgd_learn::Predict;
use sgd_linear::Solver;
use sgd_plot::{Chart, Figure, Series, Sheet, row, thin};

use super::Section;
use crate::families::{Estimator, Method};
use crate::model::Model;

pub(super) fn sections(model: &Model) -> Vec<Section> {
    let mut sections = Vec::from_iter(learning_curve(model));
    if let Estimator::Net(network) = &model.estimator {
        sections.extend(within_epochs(network));
        sections.extend(gradient_norms(network));
    }
    sections
}

fn learning_curve(model: &Model) -> Option<Section> {
    let history = model.history();
    let mut sheet = Sheet::new(["round", "loss", "validation_loss"]);
    sheet.extend(history.curve.iter().map(|at| row![at.round, at.loss, at.validation_loss]));
    let shown = thin::both_ways(history.curve.last()?.round, 1000);
    let line = |label, column| {
        let points = sheet.points("round", column);
        let kept = thin::with_peaks(&shown, |index| points[index].1);
        let points = kept.into_iter().map(|index| points[index]);
        if shown.len() > 1 { Series::line(label, points) } else { Series::markers(label, points) }
    };
    let unit = if let Estimator::Boost(_) = model.estimator { "Round" } else { "Epoch" };
    let training = match model.method() {
        Method::Linear(settings)
            if settings.solver == Some(Solver::Stochastic)
                && settings.average.unwrap_or(settings.rule.is_none()) =>
        {
            "Training rows: the last iterate, until Polyak's average takes over"
        }
        _ => "Training rows",
    };
    let mut chart = Chart::new(unit, "Mean loss").with(line(training, "loss"));
    if let Some(best) = history.best() {
        chart = chart
            .with(line("Validation rows", "validation_loss"))
            .with(Series::star("Kept", (best.round as f64, best.validation_loss?)));
    }
    let first = history.curve[0].loss;
    let last = sheet.last("loss");
    let chart = if last > 0.0 && first > 20.0 * last { chart.log_y() } else { chart };
    Some(Section {
        name: "learning-curve",
        caption: "Learning curve".into(),
        figure: Some(Figure::charts("Learning curve", vec![chart])),
        sheet,
    })
}

fn within_epochs(network: &Network) -> Option<Section> {
    let losses = &network.trace().losses;
    let (first, last) = (losses.first()?, losses.last()?);
    let mut sheet = Sheet::new(["epoch", "loss"]);
    sheet.extend(losses.iter().map(|&(epoch, loss)| row![epoch, loss]));
    let chart = |title: &str, epochs: f64| {
        let points = losses.iter().copied().take_while(|&(epoch, _)| epoch <= epochs);
        let axes = Chart::new("Epochs", "Mean loss").title(title).x_range(0.0, epochs);
        let axes = if last.1 > 0.0 && first.1 > 20.0 * last.1 { axes.log_y() } else { axes };
        axes.with(Series::line("", points))
    };
    let mut charts = vec![chart("The first epoch", 1.0)];
    charts.extend((last.0 > 1.0).then(|| chart(&format!("The first {} epochs", last.0), last.0)));
    let caption = "The loss within an epoch, just before each step";
    let figure = Some(Figure::charts(caption, charts));
    Some(Section { name: "within-epochs", caption: caption.into(), sheet, figure })
}

fn gradient_norms(network: &Network) -> Option<Section> {
    let norms = &network.trace().gradient_norms;
    let (last, _) = norms.last()?;
    let layers = network.architecture().layers.iter();
    let layers = layers.filter(|layer| !matches!(layer, Layer::MaxPool(_) | Layer::Dropout(_)));
    let mut sheet = Sheet::new(["layer", "kind", "epoch", "gradient_norm"]);
    let mut chart =
        Chart::new("Epochs", "Norm of the gradient").log_y().x_range(0.0, last.max(1.0));
    for (place, layer) in layers.enumerate() {
        let points = norms.iter().filter_map(|(epoch, norms)| Some((*epoch, *norms.get(place)?)));
        sheet.extend(
            points.clone().map(|(epoch, norm)| row![place + 1, layer.to_string(), epoch, norm]),
        );
        chart = chart.with(Series::line(format!("Layer {}: {layer}", place + 1), points));
    }
    Some(Section {
        name: "gradient-norms",
        caption: "Each layer's gradient, on the same 64 training rows or fewer. Gradients vanish \
                  if the first layers' lie far below the last's"
            .into(),
        figure: Some(Figure::charts("The gradient's norm in each layer", vec![chart])),
        sheet,
    })
}
