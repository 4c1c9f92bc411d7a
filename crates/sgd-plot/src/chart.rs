use std::sync::Arc;

use kuva::plot::ContourPlot;
use kuva::render::layout::{Layout, TickFormat};
use kuva::render::plots::Plot;
use kuva::render::render::{PathData, Primitive, Scene, render_multiple};
use kuva::{TerminalBackend, Theme};
use sgd_support::wording::significant;

use crate::Series;
use crate::canvas::literal;
use crate::contours::{Contours, Grid};

/// Series on one pair of axes.
#[derive(Clone)]
pub struct Chart {
    title: String,
    x: Axis,
    y: Axis,
    pub(crate) series: Vec<Series>,
    pub(crate) contours: Option<Arc<Contours>>,
}

#[derive(Clone, Default)]
struct Axis {
    label: String,
    log: bool,
    limits: Option<(f64, f64)>,
}

impl Axis {
    /// The renderer's tick and pixel arithmetic overflows well before `f64` does.
    fn can_show(&self, value: f64) -> bool {
        value.abs() < 1e100 && (!self.log || value > 1e-100)
    }

    /// The limits, or else the range of `values`, widened if it is a single point.
    fn range(&self, values: impl Iterator<Item = f64>) -> (f64, f64) {
        let extremes = values.fold(None, |range, v| {
            Some(range.map_or((v, v), |(low, high)| (v.min(low), v.max(high))))
        });
        match self.limits.or(extremes).unwrap_or((1.0, 1.0)) {
            (low, high) if high - low > 1e-9 * high.abs().max(low.abs()) => (low, high),
            (0.0, _) => (0.0, 1.0),
            (middle, _) => (middle - middle.abs() / 2.0, middle + middle.abs() / 2.0),
        }
    }

    /// The ends to draw, where they are not the renderer's to choose: it would pad a logarithmic
    /// axis to whole decades.
    fn ends(&self, (low, high): (f64, f64)) -> Option<(f64, f64)> {
        let margin = (high / low).powf(0.02);
        self.limits.or(self.log.then_some((low / margin, high * margin)))
    }

    /// Holds a value near the limits, so that a line to a far point stays cheap to draw.
    fn rein_in(&self, value: f64) -> f64 {
        match self.limits {
            Some((low, high)) if !self.log => {
                value.clamp(low - 50.0 * (high - low), high + 50.0 * (high - low))
            }
            _ => value,
        }
    }
}

impl Chart {
    /// Empty linear axes.
    pub fn new(x_label: &str, y_label: &str) -> Self {
        let axis = |label| Axis { label: literal(label), ..Axis::default() };
        Self {
            title: String::new(),
            x: axis(x_label),
            y: axis(y_label),
            series: Vec::new(),
            contours: None,
        }
    }

    /// Names this panel.
    pub fn title(mut self, title: &str) -> Self {
        self.title = literal(title);
        self
    }

    /// Makes the x axis logarithmic.
    pub fn log_x(mut self) -> Self {
        self.x.log = true;
        self
    }

    /// Makes the y axis logarithmic.
    pub fn log_y(mut self) -> Self {
        self.y.log = true;
        self
    }

    /// Fixes the x axis's ends.
    pub fn x_range(mut self, low: f64, high: f64) -> Self {
        self.x.limits = Some((low, high));
        self
    }

    /// Fixes the y axis's ends.
    pub fn y_range(mut self, low: f64, high: f64) -> Self {
        self.y.limits = Some((low, high));
        self
    }

    /// Adds a series, in the palette's next colour unless it has its own.
    pub fn with(mut self, series: Series) -> Self {
        let next =
            self.series.iter().filter(|earlier| earlier.color != Some(crate::canvas::INK)).count();
        self.series.push(if series.color.is_some() { series } else { series.color(next) });
        self
    }

    /// Adds several series.
    pub fn with_all(self, series: impl IntoIterator<Item = Series>) -> Self {
        series.into_iter().fold(self, Self::with)
    }

    /// Fills the axes with the contours of `height` over these ranges, palest where it is lowest.
    pub fn contours(
        self,
        label: &str,
        x: (f64, f64),
        y: (f64, f64),
        height: impl Fn(f64, f64) -> f64,
    ) -> Self {
        self.over(Grid::new(x, y, height).even_bands(label), x, y)
    }

    /// Like [`Chart::contours`], for a function of unknown scale: the lines crowd where it is low,
    /// and there is no key.
    pub fn relief(self, x: (f64, f64), y: (f64, f64), height: impl Fn(f64, f64) -> f64) -> Self {
        self.over(Grid::new(x, y, height).ranked_bands(), x, y)
    }

    fn over(self, contours: ContourPlot, x: (f64, f64), y: (f64, f64)) -> Self {
        Self { contours: Some(Contours::new(contours)), ..self.x_range(x.0, x.1).y_range(y.0, y.1) }
    }

    /// The chart in braille dots and ANSI colours, with its legend below.
    pub fn to_terminal(&self, columns: usize, rows: usize) -> String {
        // A terminal has no pale ink, so a band would hide its line.
        let (mut plots, mut layout) = self.prepare();
        plots.retain(|plot| !matches!(plot, Plot::Band(_)));
        // A terminal cannot turn text on its side, so the y axis is named above it.
        let heading = layout.y_label.take().unwrap_or_default().replace("\\$", "$");
        // Mid grey can be read on dark and light terminals.
        let grey = || "#888888".to_owned();
        let theme = Theme {
            text_color: grey(),
            axis_color: grey(),
            tick_color: grey(),
            show_grid: false,
            ..Theme::dark()
        };
        let layout = layout.with_theme(theme).with_show_grid(false).with_term_rows(rows as u32);
        let layout = layout.with_width(9.0 * columns as f64).with_height(18.0 * rows as f64);
        let mut scene = render_multiple(plots, layout);
        scene.elements.iter_mut().for_each(as_path);
        let mut text = TerminalBackend::new(columns, rows).render_scene(&scene);
        let mut room = columns;
        for series in self.series.iter().filter(|series| !series.label.is_empty()) {
            let needed = series.label.chars().count() + 6;
            if needed > room {
                text.push('\n');
                room = columns;
            }
            room = room.saturating_sub(needed);
            let rgb =
                u32::from_str_radix(&series.color.unwrap_or_default()[1..], 16).unwrap_or_default();
            let [_, r, g, b] = rgb.to_be_bytes();
            text += &format!("   \x1b[38;2;{r};{g};{b}m⣿⣿\x1b[0m {}", series.label);
        }
        format!("{heading}\n{text}\n")
    }

    pub(crate) fn scene(&self, width: f64, height: f64) -> Scene {
        let render = |only: Option<Plot>| {
            let (plots, layout) = self.prepare();
            let layout = layout
                .with_title_size(18)
                .with_label_size(17)
                .with_tick_size(15)
                .with_body_size(15);
            // Long numbers would run into each other under a narrow panel.
            let layout = if width < 450.0 { layout.with_ticks(4) } else { layout };
            let plots = only.map_or(plots, |plot| vec![plot]);
            render_multiple(plots, layout.with_width(width).with_height(height))
        };
        let mut scene = render(None);
        if let Some(contours) = &self.contours {
            contours
                .lay_under(&mut scene, [self.x.limits, self.y.limits], |plot| render(Some(plot)));
        }
        scene
    }

    fn prepare(&self) -> (Vec<Plot>, Layout) {
        let mut all = self.series.clone();
        for series in &mut all {
            series.points.retain(|&(x, y)| self.x.can_show(x) && self.y.can_show(y));
            series
                .points
                .iter_mut()
                .for_each(|(x, y)| (*x, *y) = (self.x.rein_in(*x), self.y.rein_in(*y)));
            series.band.retain(|&[x, low, high]| {
                self.x.can_show(x) && self.y.can_show(low) && self.y.can_show(high)
            });
        }
        let points = || all.iter().flat_map(|series| &series.points);
        let band_edges =
            all.iter().flat_map(|series| &series.band).flat_map(|&[_, low, high]| [low, high]);
        let x = self.x.range(points().map(|point| point.0));
        let y = self.y.range(points().map(|point| point.1).chain(band_edges));

        // The renderer draws nothing below 10⁻¹⁰ on a logarithmic axis, so such an axis is scaled up.
        let lift = if self.y.log { 10_f64.powi((-6.0 - y.0.log10()).max(0.0) as i32) } else { 1.0 };
        let lifted = |(low, high): (f64, f64)| (low * lift, high * lift);
        let y_ends = self.y.ends(y).map(lifted);
        let y = lifted(y);
        for series in &mut all {
            series.points.iter_mut().for_each(|point| point.1 *= lift);
            series.band.iter_mut().for_each(|[_, low, high]| (*low, *high) = lifted((*low, *high)));
        }

        let mut layout =
            Layout::new(x, y).with_x_label(&self.x.label).with_y_label(&self.y.label).with_ticks(6);
        layout.title = (!self.title.is_empty()).then(|| self.title.clone());
        (layout.log_x, layout.log_y) = (self.x.log, self.y.log);
        (layout.data_x_range, layout.data_y_range) = (Some(x), Some(y));
        (layout.x_axis_min, layout.x_axis_max) = self.x.ends(x).unzip();
        (layout.y_axis_min, layout.y_axis_max) = y_ends.unzip();
        // There is no epoch 2.5.
        let is_whole = |series: &Series| series.points.iter().all(|point| point.0.fract() == 0.0);
        let counts = self.contours.is_none() && all.iter().all(is_whole);
        let x_tick = move |x: f64| if counts && x.fract() != 0.0 { String::new() } else { tick(x) };
        layout.x_tick_format = TickFormat::Custom(Arc::new(x_tick));
        // More than about ten labels crowd the axis.
        let every = if self.y.log { ((y.1 / y.0).log10() / 10.0).ceil().max(1.0) } else { 1.0 };
        let is_labelled = move |y: f64| every == 1.0 || y.log10().round() % every == 0.0;
        let y_tick =
            move |y: f64| if is_labelled(y / lift) { tick(y / lift) } else { String::new() };
        layout.y_tick_format = TickFormat::Custom(Arc::new(y_tick));
        layout.show_colorbar = self.contours.as_ref().is_some_and(|contours| contours.has_key());
        layout.show_grid = self.contours.is_none();
        let drawn = all.iter().filter(|series| !series.points.is_empty()).flat_map(Series::plots);
        (self.contours.iter().map(|contours| contours.key()).chain(drawn).collect(), layout)
    }
}

/// A terminal draws a line's level stretches with the axes' coarse characters, and a path's with dots.
fn as_path(shape: &mut Primitive) {
    let Primitive::PolyLine { points, stroke, stroke_width, .. } = shape else { return };
    let points = Vec::from_iter(points.iter().map(|(x, y)| format!("{x} {y}")));
    *shape = Primitive::Path(Box::new(PathData {
        d: format!("M {}", points.join(" L ")),
        fill: None,
        stroke: stroke.clone(),
        stroke_width: *stroke_width,
        opacity: None,
        stroke_dasharray: None,
    }));
}

fn tick(value: f64) -> String {
    let rounded = significant(value, 7);
    if rounded == 0.0 || (1e-3..1e6).contains(&rounded.abs()) {
        format!("{}", rounded + 0.0)
    } else {
        format!("{rounded:e}")
    }
}
