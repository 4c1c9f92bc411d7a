//! A function of two variables, as shaded bands.

use std::sync::{Arc, OnceLock};

use kuva::plot::{ColorMap, ContourPlot};
use kuva::render::plots::Plot;
use kuva::render::render::{Primitive, Scene};

use crate::canvas::literal;

const CELLS: u32 = 120;
const LEVELS: usize = 12;

/// Tracing the bands takes most of a chart's time, so the frames of an animation share them.
pub(crate) struct Contours {
    plot: ContourPlot,
    /// The bands, and the axes that they were traced for.
    traced: OnceLock<(Axes, Vec<Primitive>)>,
}

/// The plot area's left, top, width and height in pixels, and its limits in x and y.
type Axes = ([f64; 4], Limits);
pub(crate) type Limits = [Option<(f64, f64)>; 2];

impl Contours {
    pub(crate) fn new(plot: ContourPlot) -> Arc<Self> {
        Arc::new(Self { plot, traced: OnceLock::new() })
    }

    pub(crate) fn has_key(&self) -> bool {
        self.plot.legend_label.is_some()
    }

    /// What draws any key, but no bands.
    pub(crate) fn key(&self) -> Plot {
        Plot::Contour(self.plot.clone().with_levels(&[]).with_n_levels(0))
    }

    /// Lays the bands under the series of `scene`. `render` draws a plot on the same axes.
    pub(crate) fn lay_under(
        &self,
        scene: &mut Scene,
        limits: Limits,
        render: impl Fn(Plot) -> Scene,
    ) {
        let Some((first, area)) = plot_area(scene) else { return };
        let trace = || {
            let alone = render(Plot::Contour(self.plot.clone()));
            let shapes = alone.elements.into_iter().skip(first);
            let bands = shapes.take_while(|shape| !matches!(shape, Primitive::ClipEnd));
            Vec::from_iter(bands.map(join_cells))
        };
        let (axes, bands) = self.traced.get_or_init(|| ((area, limits), trace()));
        let bands = if *axes == (area, limits) { bands.clone() } else { trace() };
        scene.elements.splice(first..first, bands);
    }
}

/// The first shape within the axes, and where those lie.
fn plot_area(scene: &Scene) -> Option<(usize, [f64; 4])> {
    scene.elements.iter().enumerate().find_map(|(index, shape)| match *shape {
        Primitive::ClipStart { x, y, width, height, .. } => {
            Some((index + 1, [x, y, width, height]))
        }
        _ => None,
    })
}

/// Heights on a grid.
pub(crate) struct Grid {
    xs: Vec<f64>,
    ys: Vec<f64>,
    heights: Vec<Vec<f64>>,
}

impl Grid {
    pub(crate) fn new(x: (f64, f64), y: (f64, f64), height: impl Fn(f64, f64) -> f64) -> Self {
        let [xs, ys] = [x, y].map(|(low, high)| {
            Vec::from_iter(
                (0..=CELLS).map(|i| low + (high - low) * f64::from(i) / f64::from(CELLS)),
            )
        });
        let heights = ys.iter().map(|&y| xs.iter().map(|&x| height(x, y)).collect()).collect();
        Self { xs, ys, heights }
    }

    /// Bands of equal height, with a key.
    pub(crate) fn even_bands(self, label: &str) -> ContourPlot {
        self.plot(shade).with_n_levels(LEVELS).with_legend(literal(label))
    }

    /// Bands that crowd where the function is low, whatever its scale. Where it is undefined, it is
    /// drawn as the highest.
    pub(crate) fn ranked_bands(mut self) -> ContourPlot {
        let mut sorted = self.heights.concat();
        sorted.retain(|height| height.is_finite());
        sorted.sort_by(f64::total_cmp);
        let quantile = |share: f64| {
            sorted.get((share * sorted.len() as f64) as usize).copied().unwrap_or_default()
        };
        let low = quantile(0.0);
        let high = quantile(0.97);
        let mut levels = Vec::from_iter(
            (1..=LEVELS).map(|level| quantile((level as f64 / (LEVELS + 1) as f64).powi(2))),
        );
        levels.dedup();
        levels.retain(|&level| level > low);
        // The renderer's tolerances are absolute, so it is given shares of the range.
        let share = |height: f64| (height.min(high).max(low) - low) / (high - low).max(1e-300);
        self.heights.iter_mut().flatten().for_each(|height| *height = share(*height));
        let levels = Vec::from_iter(levels.into_iter().map(share));
        let ranked = levels.clone();
        let rank = move |share: f64| ranked.partition_point(|&level| level <= share * (1.0 + 1e-9));
        self.plot(move |share| shade(0.55 * rank(share) as f64 / LEVELS as f64))
            .with_levels(&levels)
    }

    fn plot(self, color: impl Fn(f64) -> String + Send + Sync + 'static) -> ContourPlot {
        ContourPlot::new()
            .with_grid(self.heights, self.xs, self.ys)
            .with_filled()
            .with_colormap(ColorMap::Custom(Arc::new(color)))
            .with_line_color("#9aa7b4")
            .with_line_width(0.6)
    }
}

/// From nearly white at 0 to slate at 1.
fn shade(depth: f64) -> String {
    let [r, g, b] = [(252.0, 120.0), (252.0, 100.0), (250.0, 70.0)]
        .map(|(palest, span)| (palest - span * depth) as u8);
    format!("#{r:02x}{g:02x}{b:02x}")
}

/// Joins the cells along each row of a band. The renderer fills every cell by itself, which makes
/// megabytes of SVG.
fn join_cells(shape: Primitive) -> Primitive {
    let mut path = match shape {
        Primitive::Path(path) if path.fill.is_some() && path.d.ends_with(" Z ") => path,
        other => return other,
    };
    let mut polygons: Vec<Vec<&str>> = Vec::new();
    for polygon in path.d.split_terminator(" Z ") {
        let corners = Vec::from_iter(polygon.trim_start_matches('M').split(" L"));
        match (polygons.last_mut().map(Vec::as_mut_slice), corners.as_slice()) {
            (Some([a, b, c, d]), &[left, right, other_right, other_left])
                if (*b, *c) == (left, other_left)
                    && is_level(a, right)
                    && is_level(d, other_right) =>
            {
                *b = right;
                *c = other_right;
            }
            _ => polygons.push(corners),
        }
    }
    path.d = polygons.iter().map(|corners| format!("M{} Z ", corners.join(" L"))).collect();
    Primitive::Path(path)
}

/// Whether two points, each written `x y`, have the same y.
fn is_level(a: &str, b: &str) -> bool {
    a.split(' ').nth(1) == b.split(' ').nth(1)
}
