use kuva::plot::{BandPlot, LinePlot, LineStyle, MarkerShape, ScatterPlot};
use kuva::render::plots::Plot;

use crate::canvas::INK;
use crate::thin;

const MOST_DOTS: usize = 3000;

/// Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness, with
/// Tol's wine for their yellow, which is too faint on white. The rest are for crowded charts.
const PALETTE: [&str; 16] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#882255", "#777777",
    "#332288", "#999933", "#e8112d", "#00c8b4", "#aa44ee", "#7a4a10", "#66cc22", "#ff33cc",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mark {
    Solid,
    Dashed,
    Dotted,
    Dots,
    Marker,
    Star,
    Cross,
}

impl Mark {
    pub(crate) fn dashes(self) -> Option<&'static str> {
        match self {
            Self::Dashed => Some("9 6"),
            Self::Dotted => Some("1 6"),
            _ => None,
        }
    }
}

/// Points to draw. An empty label keeps them out of the legend; points that the axes cannot show,
/// such as NaN, are left out.
#[derive(Clone, Debug)]
pub struct Series {
    pub(crate) label: String,
    pub(crate) points: Vec<(f64, f64)>,
    /// x, low and high.
    pub(crate) band: Vec<[f64; 3]>,
    pub(crate) mark: Mark,
    pub(crate) color: Option<&'static str>,
    pub(crate) width: f64,
}

impl Series {
    /// How many colours there are before they repeat.
    pub const COLORS: usize = PALETTE.len();

    fn new(
        label: impl Into<String>,
        points: impl IntoIterator<Item = (f64, f64)>,
        mark: Mark,
    ) -> Self {
        Self {
            label: label.into(),
            points: points.into_iter().collect(),
            band: Vec::new(),
            mark,
            color: None,
            width: 2.2,
        }
    }

    /// A solid line.
    pub fn line(label: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(label, points, Mark::Solid)
    }

    /// A cloud of small dots. A large one is [thinned](thin::cloud) where it is dense.
    pub fn dots(label: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = Vec::from_iter(points);
        let kept = thin::cloud(&points, MOST_DOTS);
        Self::new(label, kept.into_iter().map(|index| points[index]), Mark::Dots)
    }

    /// A few large dots.
    pub fn markers(label: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(label, points, Mark::Marker)
    }

    /// One point of note, such as the minimum.
    pub fn star(label: impl Into<String>, point: (f64, f64)) -> Self {
        Self::new(label, [point], Mark::Star).black()
    }

    /// Where something ends badly.
    pub fn cross(label: impl Into<String>, point: (f64, f64)) -> Self {
        Self::new(label, [point], Mark::Cross)
    }

    /// Dashes the line.
    pub fn dashed(self) -> Self {
        Self { mark: Mark::Dashed, ..self }
    }

    /// Dots the line.
    pub fn dotted(self) -> Self {
        Self { mark: Mark::Dotted, ..self }
    }

    /// Thins the line, for noisy series.
    pub fn thin(self) -> Self {
        Self { width: 1.2, ..self }
    }

    /// Takes the palette's colour `index` instead of the next one.
    pub fn color(self, index: usize) -> Self {
        Self { color: Some(PALETTE[index % PALETTE.len()]), ..self }
    }

    /// Draws in black, for references.
    pub fn black(self) -> Self {
        Self { color: Some(INK), ..self }
    }

    /// Shades from y − spread to y + spread at each point.
    pub fn band(self, spreads: impl IntoIterator<Item = f64>) -> Self {
        let band =
            self.points.iter().zip(spreads).map(|(&(x, y), spread)| [x, y - spread, y + spread]);
        Self { band: band.collect(), ..self }
    }

    pub(crate) fn plots(&self) -> Vec<Plot> {
        let color = self.color.unwrap_or(INK);
        let scatter = |size| {
            ScatterPlot::new().with_data(self.points.clone()).with_color(color).with_size(size)
        };
        let main = match self.mark {
            Mark::Dots => Plot::Scatter(scatter(2.6).with_marker_opacity(0.5)),
            Mark::Star => Plot::Scatter(scatter(9.0).with_marker(MarkerShape::Star)),
            Mark::Cross => Plot::Scatter(scatter(9.0).with_marker(MarkerShape::Cross)),
            Mark::Marker => Plot::Scatter(scatter(5.0)),
            _ if self.points.len() == 1 => Plot::Scatter(scatter(5.0)),
            line => {
                let style = line
                    .dashes()
                    .map_or(LineStyle::Solid, |dashes| LineStyle::Custom(dashes.into()));
                let plot = LinePlot::new().with_data(self.points.clone()).with_color(color);
                Plot::Line(plot.with_stroke_width(self.width).with_line_style(style))
            }
        };
        let [x, low, high] = [0, 1, 2].map(|part| self.band.iter().map(move |point| point[part]));
        let band = (self.band.len() > 1)
            .then(|| Plot::Band(BandPlot::new(x, low, high).with_color(color).with_opacity(0.22)));
        band.into_iter().chain([main]).collect()
    }
}
