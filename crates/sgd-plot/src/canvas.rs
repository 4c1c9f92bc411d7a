//! Shapes and text placed by pixel, for what the plotting library has no chart for.

use kuva::render::render::{Primitive, Scene, TextAnchor};

pub(crate) const INK: &str = "#111111";
pub(crate) const TITLE_HEIGHT: f64 = 48.0;

/// Keeps text as it is: the renderer reads `$…$` as mathematics.
pub(crate) fn literal(text: &str) -> String {
    let breaks_xml =
        |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    text.replace('$', "\\$").replace(breaks_xml, " ")
}

/// A generous estimate, for laying out legends and titles.
pub(crate) fn text_width(text: &str, size: u32) -> f64 {
    let share = |letter: char| match letter {
        'm' | 'w' | 'M' | 'W' => 0.93,
        _ if " .,:;'()/|fijlrtI‖".contains(letter) => 0.35,
        _ => 0.63,
    };
    f64::from(size) * text.chars().map(share).sum::<f64>()
}

pub(crate) struct Canvas(pub Scene);

impl Canvas {
    /// A white canvas with `title` across its top [`TITLE_HEIGHT`] pixels.
    pub(crate) fn new(title: &str, width: f64, height: f64) -> Self {
        let mut canvas = Self(Scene::new(width, height));
        canvas.0.background_color = Some("white".into());
        canvas.0.font_family = Some("DejaVu Sans, Verdana, sans-serif".into());
        let size = ((width - 20.0) / text_width(title, 1).max(1.0)).clamp(8.0, 21.0) as u32;
        canvas.text(title, (width / 2.0, 33.0), size, TextAnchor::Middle, INK);
        canvas
    }

    pub(crate) fn text(
        &mut self,
        text: &str,
        (x, y): (f64, f64),
        size: u32,
        anchor: TextAnchor,
        color: &str,
    ) {
        let content = literal(text);
        let color = Some(color.into());
        self.0.add(Primitive::Text {
            x,
            y,
            content,
            size,
            anchor,
            rotate: None,
            bold: false,
            color,
        });
    }

    pub(crate) fn rectangle(
        &mut self,
        (x, y): (f64, f64),
        (width, height): (f64, f64),
        fill: &str,
    ) {
        self.0.add(Primitive::Rect {
            x,
            y,
            width,
            height,
            fill: fill.into(),
            stroke: None,
            stroke_width: None,
            opacity: None,
        });
    }

    pub(crate) fn circle(&mut self, (cx, cy): (f64, f64), r: f64, fill: &str) {
        self.0.add(Primitive::Circle {
            cx,
            cy,
            r,
            fill: fill.into(),
            fill_opacity: None,
            stroke: None,
            stroke_width: None,
        });
    }

    pub(crate) fn line(
        &mut self,
        (x1, y1): (f64, f64),
        (x2, y2): (f64, f64),
        color: &str,
        width: f64,
        dashes: Option<&str>,
    ) {
        let stroke_dasharray = dashes.map(str::to_owned);
        self.0.add(Primitive::Line {
            x1,
            y1,
            x2,
            y2,
            stroke: color.into(),
            stroke_width: width,
            stroke_dasharray,
        });
    }

    pub(crate) fn place(&mut self, mut scene: Scene, (x, y): (f64, f64)) {
        scene.elements.iter_mut().for_each(|shape| self.define_clip(shape));
        self.0.add(Primitive::GroupStart {
            transform: Some(format!("translate({x},{y})")),
            title: None,
            extra_attrs: None,
        });
        self.0.elements.extend(scene.elements.into_iter().flat_map(cut_into_dashes));
        self.0.add(Primitive::GroupEnd);
    }

    /// The renderer numbers its clips across the whole process, so an SVG would differ from run to run.
    fn define_clip(&mut self, shape: &mut Primitive) {
        let Primitive::ClipStart { x, y, width, height, id } = shape else { return };
        *id = format!("clip-{}", self.0.defs.len());
        self.0.defs.push(format!(
            r#"<clipPath id="{id}"><rect x="{x}" y="{y}" width="{width}" height="{height}"/></clipPath>"#
        ));
    }
}

/// Replaces a dashed line by its dashes. The renderer restarts the pattern at every point, which
/// draws a dense series solid.
fn cut_into_dashes(shape: Primitive) -> Vec<Primitive> {
    let Primitive::PolyLine { points, stroke, stroke_width, stroke_dasharray: Some(pattern) } =
        shape
    else {
        return vec![shape];
    };
    let mut lengths = pattern.split(' ').filter_map(|length| length.parse::<f64>().ok()).cycle();
    let mut next_length = || lengths.next().unwrap_or(f64::INFINITY);
    let mut pieces = Vec::new();
    let mut piece = points[..1].to_vec();
    let mut left = next_length();
    for pair in points.windows(2) {
        let dx = pair[1].0 - pair[0].0;
        let dy = pair[1].1 - pair[0].1;
        let length = (dx * dx + dy * dy).sqrt();
        while left < length {
            let cut = (pair[0].0 + dx * left / length, pair[0].1 + dy * left / length);
            piece.push(cut);
            pieces.push(std::mem::replace(&mut piece, vec![cut]));
            left += next_length();
        }
        left -= length;
        piece.push(pair[1]);
    }
    let dashes = pieces.into_iter().chain([piece]).step_by(2);
    dashes
        .map(|points| Primitive::PolyLine {
            points,
            stroke: stroke.clone(),
            stroke_width,
            stroke_dasharray: None,
        })
        .collect()
}
