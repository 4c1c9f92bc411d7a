//! Figures without axes.

use kuva::render::render::TextAnchor;

use crate::Figure;
use crate::canvas::{Canvas, INK, TITLE_HEIGHT, text_width};

const MARGIN: f64 = 24.0;
/// The two differ in lightness as well as hue.
const RIGHT: &str = "#a6e3c4";
const WRONG: &str = "#a50f15";

impl Figure {
    /// Captioned grey images, `columns` to a row. Each has `width` pixels to a row, from 0 (drawn
    /// white) to 1 (black).
    pub fn images(
        title: &str,
        images: &[(String, Vec<f64>)],
        width: usize,
        columns: usize,
    ) -> Self {
        let shades = |pixels: &[f64]| pixels.iter().map(|ink| [1.0 - ink; 3]).collect();
        let images = images.iter().map(|(caption, pixels)| (caption.clone(), shades(pixels)));
        Self::photos(title, &Vec::from_iter(images), width, columns)
    }

    /// The same, where a pixel is its red, green and blue light, each from 0 to 1.
    pub fn photos(
        title: &str,
        images: &[(String, Vec<[f64; 3]>)],
        width: usize,
        columns: usize,
    ) -> Self {
        let width = width.max(1);
        let columns = columns.max(1);
        let height =
            images.iter().map(|(_, pixels)| pixels.len().div_ceil(width)).max().unwrap_or(0);
        // Even sizes land on whole pixels of the PNG, which leaves no seams.
        let dot = 2.0 * (64 / width.max(height)).max(1) as f64;
        let size = (dot * width as f64, dot * height as f64);
        let captions = images.iter().map(|(caption, _)| text_width(caption, 15));
        let widest_caption = 2.0 * (captions.fold(0.0, f64::max).min(400.0) / 2.0).ceil();
        let cell = (size.0.max(112.0).max(widest_caption) + MARGIN, size.1 + 40.0);
        let rows = images.len().div_ceil(columns);
        let mut canvas = Canvas::new(
            title,
            cell.0 * columns as f64 + MARGIN,
            TITLE_HEIGHT + cell.1 * rows as f64 + 8.0,
        );
        // An SVG has seams too, unless its viewer keeps the edges sharp.
        canvas.0.defs.push("<style>rect{shape-rendering:crispEdges}</style>".into());
        for (index, (caption, pixels)) in images.iter().enumerate() {
            let inset = 2.0 * ((MARGIN + cell.0 - size.0) / 4.0).round();
            let left = inset + cell.0 * (index % columns) as f64;
            let top = TITLE_HEIGHT + 4.0 + cell.1 * (index / columns) as f64;
            canvas.rectangle((left - 2.0, top - 2.0), (size.0 + 4.0, size.1 + 4.0), "#cccccc");
            for (place, value) in pixels.iter().enumerate() {
                let [red, green, blue] = value.map(|light| (255.0 * light).round() as u8);
                let colour = format!("#{red:02x}{green:02x}{blue:02x}");
                let x = left + dot * (place % width) as f64;
                let y = top + dot * (place / width) as f64;
                canvas.rectangle((x, y), (dot, dot), &colour);
            }
            let below = (left + size.0 / 2.0, top + size.1 + 22.0);
            canvas.text(caption, below, 15, TextAnchor::Middle, INK);
        }
        Self(canvas)
    }

    /// A square per outcome in reading order: light green if right, dark red if wrong, with its
    /// text where the squares are large enough.
    pub fn outcomes(title: &str, outcomes: &[(bool, String)]) -> Self {
        let columns = ((outcomes.len() as f64).sqrt().ceil() as usize).max(1);
        let cell = 2.0 * (400 / columns).clamp(1, 34) as f64;
        let side = cell - if cell > 20.0 { 4.0 } else { 2.0 / 3.0 };
        let width = (cell * columns as f64).max(640.0) + 2.0 * MARGIN;
        let bottom = TITLE_HEIGHT + cell * outcomes.len().div_ceil(columns) as f64;
        let mut canvas = Canvas::new(title, width, bottom + 52.0);
        for (index, (right, text)) in outcomes.iter().enumerate() {
            let x = MARGIN + cell * (index % columns) as f64;
            let y = TITLE_HEIGHT + cell * (index / columns) as f64;
            canvas.rectangle((x, y), (side, side), if *right { RIGHT } else { WRONG });
            if cell > 50.0 {
                let middle = (x + side / 2.0, y + side / 2.0 + 7.0);
                let color = if *right { INK } else { "white" };
                canvas.text(text, middle, 19, TextAnchor::Middle, color);
            }
        }
        let wrong = outcomes.iter().filter(|(right, _)| !right).count();
        for (x, color, text) in [
            (-190.0, RIGHT, format!("Right: {}", outcomes.len() - wrong)),
            (40.0, WRONG, format!("Wrong: {wrong}")),
        ] {
            canvas.rectangle((width / 2.0 + x, bottom + 14.0), (22.0, 22.0), color);
            canvas.text(&text, (width / 2.0 + x + 32.0, bottom + 31.0), 17, TextAnchor::Start, INK);
        }
        Self(canvas)
    }

    /// Columns of named nodes, each under a heading, and `edges` between nodes by name.
    pub fn graph(title: &str, columns: &[(&str, Vec<&str>)], edges: &[(&str, &str)]) -> Self {
        let across = 290.0;
        let down = 78.0;
        let tallest = columns.iter().map(|(_, nodes)| nodes.len()).max().unwrap_or(0) as f64;
        let top = TITLE_HEIGHT + 50.0;
        let mut canvas =
            Canvas::new(title, across * columns.len() as f64, top + down * tallest + 8.0);
        let mut places = Vec::new();
        for (index, (heading, nodes)) in columns.iter().enumerate() {
            let x = across * (index as f64 + 0.5);
            let first = top + down * (tallest - nodes.len() as f64 + 1.0) / 2.0;
            canvas.text(heading, (x, top - 14.0), 18, TextAnchor::Middle, INK);
            places.extend(
                nodes.iter().enumerate().map(|(row, node)| (*node, (x, first + down * row as f64))),
            );
        }
        let place =
            |name: &str| places.iter().find(|(node, _)| *node == name).map(|(_, place)| *place);
        for (from, to) in edges.iter().filter_map(|(from, to)| place(from).zip(place(to))) {
            canvas.line(from, to, "#9aa7b4", 1.3, None);
        }
        for &(node, (x, y)) in &places {
            canvas.circle((x, y), 27.0, "#0072b2");
            canvas.text(node, (x, y + 7.0), 20, TextAnchor::Middle, "white");
        }
        Self(canvas)
    }
}
