//! Export to ONNX, with the preprocessing inside the graph.

mod chain;
mod levels;
mod network;
mod precision;
mod proto;
mod trees;

use prost::Message;
use serde_json::{Map, json};
use sgd_linear::Term;
use sgd_table::Schema;

use crate::data::Layout;
use crate::encoder::Encoder;
use crate::error::{Error, Result};
use crate::families::Estimator;
use crate::model::Model;
use chain::Chain;
use proto::{Attribute, Entry, Graph, OperatorSet, Value};

const IR_VERSION: i64 = 8;
const OPERATOR_SET: i64 = 17;
/// Protocol Buffers' limit.
const MOST_BYTES: usize = i32::MAX as usize;

impl Model {
    /// The model as an ONNX file, unless it uses dates, free text, or a formula's functions or interactions, or
    /// float32 cannot hold it.
    ///
    /// `input` is a float32 matrix of the features in the training order, or of pixels. A category
    /// is its place in its list. NaN is missing, as is any number that meant missing in training.
    /// `output` has a column of values or a probability for each class. The metadata hold, in JSON,
    /// the `features`, `categories`, `units`, `response`, `classes`, `positive` and `threshold`; or for images the `size`, `colours`, the pixels'
    /// `divisor`, their `framing`, and whether the files were `transposed`.
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        require_exportable(self)?;
        let graph = Graph {
            name: "sgd".into(),
            input: Value::rows("input", self.layout.width()),
            output: Value::rows("output", self.baseline.len()),
            ..Graph::default()
        };
        let mut chain = Chain { graph, last: "input".into() };
        if let Layout::Table(schema) = &self.layout {
            precision::require_held(self, schema)?;
            apply_missing_marks(&mut chain, schema);
        }
        let features = chain.last.clone();
        let mut opset_import = vec![OperatorSet { domain: String::new(), version: OPERATOR_SET }];
        self.encoder.iter().for_each(|encoder| encode(&mut chain, encoder));
        match &self.estimator {
            Estimator::Net(network) => {
                levels::append_scores(&mut chain, &features, self);
                chain.cast::<f32>();
                network::append(&mut chain, network)?;
            }
            Estimator::Linear(linear) => {
                append_linear(
                    &mut chain,
                    linear,
                    self.encoder.as_ref().filter(|encoder| !encoder.wide.is_empty()),
                );
                levels::add_coefficients(&mut chain, &features, self, linear);
                chain.invert(linear.loss().link());
            }
            Estimator::Boost(model) => {
                trees::append(&mut chain, model, &self.layout)?;
                opset_import
                    .push(OperatorSet { domain: trees::DOMAIN.into(), version: trees::VERSION });
            }
        }
        if self.layout.predictors() < self.layout.width() {
            multiply_by_exposure(&mut chain, features, &self.layout);
        }
        chain.cast::<f32>();
        if let Some(node) = chain.graph.node.last_mut() {
            node.output = "output".into();
        }
        let model = proto::Model {
            ir_version: IR_VERSION,
            producer_name: "sgd".into(),
            graph: chain.graph,
            opset_import,
            metadata_props: metadata(self),
        };
        if model.encoded_len() > MOST_BYTES {
            return Err(Error::Unsupported("the model passes ONNX's limit of 2 GB".into()));
        }
        Ok(model.encode_to_vec())
    }
}

/// Whether a file's `start` is that of one from [`Model::to_onnx`]: a version, and then the producer.
pub(crate) fn is_own(start: &[u8]) -> bool {
    matches!(start, [0x08, _, 0x12, 3, b's', b'g', b'd', ..])
}

fn require_exportable(model: &Model) -> Result<()> {
    let layout = &model.layout;
    if let Some(input) = model
        .encoder
        .iter()
        .flat_map(|encoder| &encoder.inputs)
        .find(|input| input.is_from_formula())
    {
        return Err(Error::Unsupported(format!(
            "ONNX export does not cover a formula's functions and interactions, such as {:?}; give them as columns",
            input.name(layout)
        )));
    }
    let mut fields = (0..layout.width()).filter_map(|feature| layout.field(feature));
    let cause = match fields.find(|field| field.is_date_part() || field.is_text()) {
        Some(field) => format!(
            "ONNX export does not cover {}, which {:?} holds; train with `ignore` for such columns",
            if field.is_text() { "free text" } else { "dates" },
            field.column()
        ),
        None if layout.predictors() == 0 => "the model has no inputs to export".into(),
        None => return Ok(()),
    };
    Err(Error::Unsupported(cause))
}

fn metadata(model: &Model) -> Vec<Entry> {
    let layout = &model.layout;
    let mut entries = match layout {
        Layout::Table(schema) => {
            let fields = schema.features.iter();
            let levels = fields
                .clone()
                .filter_map(|field| Some((field.name.clone(), json!(field.levels.as_ref()?))));
            let units = schema.features.iter().chain(&schema.target);
            let units = units.filter_map(|field| Some((field.name.clone(), json!(field.unit()?))));
            vec![
                ("features", fields.map(|field| field.name.as_str()).collect()),
                ("categories", Map::from_iter(levels).into()),
                ("units", Map::from_iter(units).into()),
            ]
        }
        Layout::Sparse(sparse) => vec![("features", json!(sparse.indices))],
        Layout::Images(images) => vec![
            ("size", json!(images.size)),
            ("colours", json!(images.colours)),
            ("divisor", json!(images.divisor)),
            ("transposed", json!(images.transposed)),
            ("framing", json!(images.framing)),
        ],
    };
    entries.extend(layout.classes().map(|classes| ("classes", json!(classes))));
    entries.extend(model.response().map(|name| ("response", json!(name))));
    entries.extend(model.positive().map(|class| ("positive", json!(class))));
    entries.extend(model.threshold().map(|threshold| ("threshold", json!(threshold))));
    entries
        .into_iter()
        .map(|(key, value)| Entry { key: key.into(), value: value.to_string() })
        .collect()
}

/// Makes NaN of the numbers that meant missing in the training file.
fn apply_missing_marks(chain: &mut Chain, schema: &Schema) {
    let marks = schema.features.iter().map(|field| match field.levels {
        Some(_) => Vec::new(),
        None => schema.missing_numbers(field),
    });
    let marks = Vec::from_iter(marks);
    for place in 0..marks.iter().map(Vec::len).max().unwrap_or(0) {
        let values = chain.last.clone();
        // Nothing equals NaN, so it stands in where a column has fewer marks.
        let mark = |own: &Vec<f64>| own.get(place).map_or(f32::NAN, |&mark| mark as f32);
        chain.then_with("Equal", marks.iter().map(mark));
        let missing = chain.constant(&[1], [f32::NAN]);
        chain.then("Where", &[missing, values], Vec::new());
    }
}

/// Codes, imputes and scales in double precision, as [`Encoder`] does.
fn encode(chain: &mut Chain, Encoder { inputs, .. }: &Encoder) {
    // A lone category can leave a linear model nothing but its intercept.
    if inputs.is_empty() {
        return;
    }
    let shape = [inputs.len()];
    chain.gather(1, &shape, inputs.iter().map(|input| input.feature));
    let raw = chain.last.clone();
    chain.cast::<f64>();
    let mut values = chain.last.clone();
    if inputs.iter().any(|input| input.level.is_some()) {
        chain.last = raw.clone();
        chain.then_with("Equal", inputs.iter().map(|input| input.level.unwrap_or(0) as f32));
        chain.cast::<f64>();
        let indicators = chain.last.clone();
        chain.last =
            chain.constant(&shape, inputs.iter().map(|input| f32::from(input.level.is_some())));
        chain.then_with("Equal", [1.0_f32]);
        chain.then("Where", &[indicators, values], Vec::new());
        values = chain.last.clone();
    }
    let fills = chain.constant(&shape, inputs.iter().map(|input| input.fill));
    chain.last = raw;
    chain.then("IsNaN", &[], Vec::new());
    chain.then("Where", &[fills, values], Vec::new());
    chain.then_with("Sub", inputs.iter().map(|input| input.centre));
    chain.then_with("Div", inputs.iter().map(|input| input.spread));
    if inputs.iter().any(|input| input.clip.is_some()) {
        let z = chain.last.clone();
        chain.then_with("Mul", inputs.iter().map(|input| input.clip.map_or(0.0, f64::recip)));
        chain.then_with("Pow", [2.0_f64]);
        chain.then_with("Add", [1.0_f64]);
        chain.then_with("Pow", [-0.5_f64]);
        chain.then("Mul", &[z], Vec::new());
    }
}

fn multiply_by_exposure(chain: &mut Chain, features: String, layout: &Layout) {
    let rate = std::mem::replace(&mut chain.last, features);
    chain.gather(1, &[1], [layout.predictors()]);
    chain.cast::<f64>();
    if !layout.has_exposure() {
        chain.then("Exp", &[], Vec::new());
    }
    chain.then("Mul", &[rate], Vec::new());
}

/// Its scores, without the terms of any wide columns of its `encoder`.
fn append_linear(chain: &mut Chain, linear: &sgd_linear::Model, encoder: Option<&Encoder>) {
    let wide_terms = encoder.map_or(0, |encoder| encoder.width() - encoder.inputs.len());
    let count = linear.terms().len() - wide_terms;
    // The intercept is any column to the power 0. One more such term leaves no list empty.
    let part = |term: &Term| {
        if let Term::Power { column, power } = *term {
            (column, f64::from(power))
        } else {
            (0, 0.0)
        }
    };
    let parts = Vec::from_iter(
        linear.terms()[..count].iter().map(part).chain((count == 0).then_some((0, 0.0))),
    );
    chain.cast::<f64>();
    chain.gather(1, &[parts.len()], parts.iter().map(|(column, _)| *column));
    chain.then_with("Pow", parts.iter().map(|(_, power)| *power));
    let weights = levels::by_output(linear, 0..count);
    let values = weights
        .t()
        .into_iter()
        .copied()
        .chain(std::iter::repeat(0.0))
        .take(weights.ncols() * parts.len());
    let matrix = chain.constant(&[weights.ncols(), parts.len()], values);
    chain.then("Gemm", &[matrix], vec![Attribute::int("transB", 1)]);
}
