//! Export to ONNX, with the preprocessing inside the graph.

mod chain;
mod network;
mod proto;

use prost::Message;
use sgd_core::Loss;
use sgd_linear::Term;
use sgd_table::Field;

use crate::encoder::Encoder;
use crate::{Error, Estimator, Layout, Model, Result};
use chain::Chain;
use proto::{Attribute, Entry, Graph, OperatorSet, Value};

const IR_VERSION: i64 = 8;
const OPERATOR_SET: i64 = 17;

impl Model {
    /// A network or linear model on numeric features, as an ONNX file.
    ///
    /// `input` is a float32 matrix of the features in the training order, with NaN for missing, or
    /// of pixels from 0 to 1. `output` has a column of values or a probability for each class. The
    /// metadata `features` and `classes` list their names in JSON.
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        let layout = &self.layout;
        let width = self.layout.width();
        let graph = Graph {
            name: "sgd".into(),
            input: Value::rows("input", width),
            output: Value::rows("output", self.baseline.len()),
            ..Graph::default()
        };
        let mut chain = Chain { graph, last: "input".into() };
        self.encoder.iter().for_each(|encoder| encode(&mut chain, encoder));
        let is_text = |field: &&Field| field.levels.is_some() || field.is_date_part();
        match (
            &self.estimator,
            (0..width).filter_map(|feature| layout.field(feature)).find(is_text),
        ) {
            (Estimator::Boost(_), _) => {
                return Err(Error::Unsupported(
                    "ONNX export covers networks and linear models, not boosted trees; use sgd \
                     predict"
                        .into(),
                ));
            }
            (_, Some(field)) => {
                return Err(Error::Unsupported(format!(
                    "ONNX export needs numeric inputs, but {:?} holds {}; train with `ignore` for \
                     such columns",
                    field.column(),
                    if field.is_date_part() { "dates" } else { "categories" }
                )));
            }
            _ if width == 0 => {
                return Err(Error::Unsupported("the model has no inputs to export".into()));
            }
            (Estimator::Net(network), _) => {
                chain.cast::<f32>();
                network::append(&mut chain, network)?;
            }
            (Estimator::Linear(linear), _) => append_linear(&mut chain, linear),
        }
        chain.cast::<f32>();
        chain.graph.node.last_mut().into_iter().for_each(|node| node.output = "output".into());

        let features = matches!(layout, Layout::Table(_))
            .then(|| (0..width).map(|feature| layout.feature_name(feature)).collect::<Vec<_>>());
        let lists = [("features", features.as_deref()), ("classes", layout.classes())].into_iter();
        let model = proto::Model {
            ir_version: IR_VERSION,
            producer_name: "sgd".into(),
            graph: chain.graph,
            opset_import: OperatorSet { domain: String::new(), version: OPERATOR_SET },
            metadata_props: lists
                .filter_map(|(key, names)| {
                    Some(Entry { key: key.into(), value: serde_json::json!(names?).to_string() })
                })
                .collect(),
        };
        Ok(model.encode_to_vec())
    }
}

/// Imputes and scales in double precision, as [`Encoder`] does.
fn encode(chain: &mut Chain, Encoder(inputs): &Encoder) {
    chain.cast::<f64>();
    let values = std::mem::replace(&mut chain.last, "input".into());
    let fills = chain.constant(&[inputs.len()], inputs.iter().map(|input| input.fill));
    chain.then("IsNaN", &[], Vec::new());
    chain.then("Where", &[fills, values], Vec::new());
    chain.then_with("Sub", inputs.iter().map(|input| input.centre));
    chain.then_with("Div", inputs.iter().map(|input| input.spread));
}

fn append_linear(chain: &mut Chain, linear: &sgd_linear::Model) {
    // The intercept is any column to the power 0.
    let parts = linear.terms().iter().map(|term| {
        if let Term::Power { column, power } = *term {
            (column as i64, f64::from(power))
        } else {
            (0, 0.0)
        }
    });
    chain.cast::<f64>();
    let columns = chain.constant(&[parts.len()], parts.clone().map(|(column, _)| column));
    chain.then("Gather", &[columns], vec![Attribute::int("axis", 1)]);
    chain.then_with("Pow", parts.clone().map(|(_, power)| power));
    // Logistic regression is softmax with a first score of 0.
    let coefficients = linear.coefficients();
    let first = usize::from(linear.loss() == Loss::Logistic);
    let values = std::iter::repeat_n(0.0, first * parts.len()).chain(coefficients.iter().copied());
    let matrix = chain.constant(&[first + coefficients.nrows(), parts.len()], values);
    chain.then("Gemm", &[matrix], vec![Attribute::int("transB", 1)]);
    if linear.loss().is_for_classes() {
        chain.then("Softmax", &[], Vec::new());
    }
}
