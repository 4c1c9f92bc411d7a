use std::path::Path;

use kuva::RasterBackend;
use kuva::backend::svg::SvgBackend;
use kuva::render::render::TextAnchor;

use crate::canvas::{Canvas, INK, TITLE_HEIGHT, text_width};
use crate::series::Mark;
use crate::{Chart, Error, Series, save};

const LEGEND_TEXT: u32 = 16;
const LEGEND_LINE: f64 = 26.0;
const SWATCH: f64 = 42.0;

/// A finished picture.
pub struct Figure(pub(crate) Canvas);

impl Figure {
    /// Charts side by side, or in a grid, over one legend.
    pub fn charts(title: &str, charts: Vec<Chart>) -> Self {
        let columns = match charts.len() {
            4 => 2,
            count @ ..=6 => count.clamp(1, 3),
            count => count.div_ceil(2),
        };
        let (panel_width, panel_height) = match (columns, charts.as_slice()) {
            (1, [chart]) if chart.contours.is_some() => (720.0, 600.0),
            (1, _) => (880.0, 480.0),
            (2, _) => (580.0, 440.0),
            _ => (440.0, 380.0),
        };
        let width = panel_width * columns as f64;
        let legend_top = TITLE_HEIGHT + panel_height * charts.len().div_ceil(columns) as f64;
        let legend = legend_lines(&charts, width);
        let mut canvas =
            Canvas::new(title, width, legend_top + LEGEND_LINE * legend.len() as f64 + 12.0);
        for (index, chart) in charts.iter().enumerate() {
            let corner = (
                panel_width * (index % columns) as f64,
                TITLE_HEIGHT + panel_height * (index / columns) as f64,
            );
            canvas.place(chart.scene(panel_width - 14.0, panel_height), corner);
        }
        for (number, line) in legend.iter().enumerate() {
            let mut x = (width - line.iter().copied().map(entry_width).sum::<f64>()) / 2.0;
            for series in line {
                draw_entry(
                    &mut canvas,
                    series,
                    (x + 14.0, legend_top + LEGEND_LINE * (number as f64 + 0.5)),
                );
                x += entry_width(series);
            }
        }
        Self(canvas)
    }

    /// The figure as a PNG file.
    pub fn to_png(&self) -> Result<Vec<u8>, Error> {
        self.rasterize(1.5)
    }

    pub(crate) fn rasterize(&self, scale: f32) -> Result<Vec<u8>, Error> {
        sgd_support::cancel::check();
        RasterBackend::new().with_scale(scale).render_scene(&self.0.0).map_err(Error::Draw)
    }

    /// The figure as an SVG file, which scales to any size.
    pub fn to_svg(&self) -> String {
        let scene = &self.0.0;
        let scalable = format!(r#"<svg viewBox="0 0 {} {}""#, scene.width, scene.height);
        SvgBackend::new().render_scene(scene).replacen("<svg", &scalable, 1)
    }

    /// Writes `stem.png` and `stem.svg` to `folder`.
    pub fn save(&self, folder: &Path, stem: &str) -> Result<(), Error> {
        save(&folder.join(format!("{stem}.png")), &self.to_png()?)?;
        save(&folder.join(format!("{stem}.svg")), self.to_svg().as_bytes())
    }
}

fn entry_width(series: &Series) -> f64 {
    SWATCH + text_width(&series.label, LEGEND_TEXT) + 24.0
}

/// Each labelled series once, wrapped into lines.
fn legend_lines(charts: &[Chart], width: f64) -> Vec<Vec<&Series>> {
    let mut lines: Vec<Vec<&Series>> = Vec::new();
    let mut all: Vec<&Series> = charts.iter().flat_map(|chart| &chart.series).collect();
    // Broken lines are references, which follow what they are compared with.
    all.sort_by_key(|series| series.mark.dashes().is_some());
    for series in all {
        if series.label.is_empty()
            || lines.iter().flatten().any(|listed| listed.label == series.label)
        {
            continue;
        }
        match lines.last_mut() {
            Some(line)
                if line.iter().copied().chain([series]).map(entry_width).sum::<f64>() < width =>
            {
                line.push(series)
            }
            _ => lines.push(vec![series]),
        }
    }
    lines
}

fn draw_entry(canvas: &mut Canvas, series: &Series, (x, y): (f64, f64)) {
    let color = series.color.unwrap_or(INK);
    if !series.band.is_empty() {
        canvas.rectangle((x, y - 6.0), (SWATCH - 8.0, 12.0), "#e4e4e4");
    }
    match series.mark {
        Mark::Dots | Mark::Marker => canvas.circle((x + 24.0, y), 5.0, color),
        Mark::Star => canvas.text("★", (x + 24.0, y + 7.0), 20, TextAnchor::Middle, color),
        Mark::Cross => canvas.text("✕", (x + 24.0, y + 6.0), 18, TextAnchor::Middle, color),
        line => canvas.line((x, y), (x + SWATCH - 8.0, y), color, 2.6, line.dashes()),
    }
    canvas.text(&series.label, (x + SWATCH, y + 5.5), LEGEND_TEXT, TextAnchor::Start, INK);
}
