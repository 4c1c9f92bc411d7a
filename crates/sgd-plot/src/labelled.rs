//! Figures whose rows are named by a user's own labels.

use kuva::render::render::TextAnchor::{End, Middle, Start};

use crate::Figure;
use crate::canvas::{Canvas, INK, TITLE_HEIGHT, text_width};

const TEXT: u32 = 15;
const POSITIVE: &str = "#0072b2";
const NEGATIVE: &str = "#d55e00";

impl Figure {
    /// A named horizontal bar for each value, with its text at the end.
    pub fn bars(title: &str, bars: &[(String, f64, String)]) -> Self {
        let span = 560.0;
        let down = 28.0;
        let left = widest(bars.iter().map(|(name, ..)| shortened(name))) + 32.0;
        let low = bars.iter().map(|bar| bar.1).fold(0.0, f64::min);
        let high = bars.iter().map(|bar| bar.1).fold(0.0, f64::max);
        let place = |value: f64| left + span * (value - low) / (high - low).max(f64::MIN_POSITIVE);
        let bottom = TITLE_HEIGHT + 8.0 + down * bars.len() as f64;
        let mut canvas = Canvas::new(title, left + span + 110.0, bottom + 16.0);
        for (index, (name, value, text)) in bars.iter().enumerate() {
            let y = TITLE_HEIGHT + 12.0 + down * index as f64;
            let from = place(value.min(0.0));
            let to = place(value.max(0.0));
            canvas.text(&shortened(name), (left - 12.0, y + 15.0), TEXT, End, INK);
            let color = if *value < 0.0 { NEGATIVE } else { POSITIVE };
            canvas.rectangle((from, y), (to - from, 20.0), color);
            canvas.text(text, (to + 8.0, y + 15.0), TEXT, Start, INK);
        }
        canvas.line((place(0.0), TITLE_HEIGHT + 6.0), (place(0.0), bottom + 2.0), INK, 1.0, None);
        Self(canvas)
    }

    /// A named mark for each estimate, on a line from its lower end to its upper, with its text after.
    pub fn intervals(title: &str, estimates: &[(String, [f64; 3], String)]) -> Self {
        let span = 480.0;
        let down = 28.0;
        let left = widest(estimates.iter().map(|(name, ..)| shortened(name))) + 32.0;
        let right = widest(estimates.iter().map(|(.., text)| text.clone())) + 40.0;
        let low = estimates.iter().map(|one| one.1[0]).fold(0.0, f64::min);
        let high = estimates.iter().map(|one| one.1[2]).fold(0.0, f64::max);
        let place = |value: f64| left + span * (value - low) / (high - low).max(f64::MIN_POSITIVE);
        let bottom = TITLE_HEIGHT + 8.0 + down * estimates.len() as f64;
        let mut canvas = Canvas::new(title, left + span + right, bottom + 32.0);
        canvas.line((place(0.0), TITLE_HEIGHT + 6.0), (place(0.0), bottom + 2.0), INK, 1.0, None);
        canvas.text("0", (place(0.0), bottom + 20.0), TEXT, Middle, INK);
        for (index, (name, [lower, estimate, upper], text)) in estimates.iter().enumerate() {
            let y = TITLE_HEIGHT + 22.0 + down * index as f64;
            let color = if *estimate < 0.0 { NEGATIVE } else { POSITIVE };
            canvas.text(&shortened(name), (left - 12.0, y + 5.0), TEXT, End, INK);
            canvas.line((place(*lower), y), (place(*upper), y), color, 2.0, None);
            canvas.rectangle((place(*estimate) - 4.0, y - 4.0), (8.0, 8.0), color);
            canvas.text(text, (left + span + 20.0, y + 5.0), TEXT, Start, INK);
        }
        Self(canvas)
    }

    /// A confusion matrix. `count` takes the true class and then the predicted one.
    pub fn confusion(
        title: &str,
        classes: &[String],
        count: impl Fn(usize, usize) -> usize,
    ) -> Self {
        let size = classes.len();
        let cell = 2.0 * (300 / size.max(1)).clamp(16, 60) as f64;
        // Labels too wide for a column are numbered there, and spelt out beside the rows.
        let fits = widest(classes.iter().cloned()) < cell;
        let heading =
            |class: usize| if fits { classes[class].clone() } else { format!("({})", class + 1) };
        let name = |class: usize| {
            if fits {
                heading(class)
            } else {
                format!("{} {}", shortened(&classes[class]), heading(class))
            }
        };
        let left = widest((0..size).map(name)).max(60.0) + 32.0;
        let top = TITLE_HEIGHT + 56.0;
        let side = cell * size as f64;
        let mut canvas = Canvas::new(title, (left + side + 24.0).max(480.0), top + side + 24.0);
        canvas.text("Predicted", (left + side / 2.0, top - 36.0), 17, Middle, INK);
        canvas.text("True", (left - 12.0, top - 10.0), 17, End, INK);
        for class in 0..size {
            let offset = cell * class as f64;
            let total = (0..size).map(|other| count(class, other)).sum::<usize>();
            let middle = offset + cell / 2.0;
            canvas.text(&heading(class), (left + middle, top - 10.0), TEXT, Middle, INK);
            canvas.text(&name(class), (left - 12.0, top + middle + 5.0), TEXT, End, INK);
            for other in 0..size {
                let corner = (left + cell * other as f64, top + offset);
                draw_count(&mut canvas, corner, cell, count(class, other), total);
            }
        }
        Self(canvas)
    }
}

/// A square of a confusion matrix, the darker the larger its share of its row's `total`.
fn draw_count(canvas: &mut Canvas, (x, y): (f64, f64), cell: f64, count: usize, total: usize) {
    // The root keeps rare mistakes visible beside the diagonal.
    let depth = (count as f64 / total.max(1) as f64).sqrt();
    let [r, g, b] = [0.0, 90.0, 150.0].map(|full| (246.0 + depth * (full - 246.0)) as u8);
    canvas.rectangle((x, y), (cell - 2.0, cell - 2.0), &format!("#{r:02x}{g:02x}{b:02x}"));
    if count > 0 {
        let size = if cell < 50.0 { 11 } else { TEXT };
        let color = if depth > 0.6 { "white" } else { INK };
        let place = (x + cell / 2.0 - 1.0, y + cell / 2.0 + 4.0);
        canvas.text(&count.to_string(), place, size, Middle, color);
    }
}

fn widest(texts: impl Iterator<Item = String>) -> f64 {
    texts.map(|text| text_width(&text, TEXT)).fold(0.0, f64::max)
}

fn shortened(text: &str) -> String {
    text.char_indices().nth(44).map_or(text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
