//! A graph built one operator after another.

use bytemuck::Pod;
use sgd_learn::Link;

use super::proto::{Attribute, DOUBLE, FLOAT, Graph, INT64, Node, Tensor};

pub(super) trait Element: Pod {
    const TYPE: i32;
}

impl Element for f32 {
    const TYPE: i32 = FLOAT;
}

impl Element for f64 {
    const TYPE: i32 = DOUBLE;
}

impl Element for i64 {
    const TYPE: i32 = INT64;
}

pub(super) struct Chain {
    pub graph: Graph,
    /// The name of the latest value.
    pub last: String,
}

impl Chain {
    /// Adds a constant, and names it.
    pub(super) fn constant<T: Element>(
        &mut self,
        shape: &[usize],
        values: impl IntoIterator<Item = T>,
    ) -> String {
        let name = format!("constant{}", self.graph.initializer.len());
        let values = Vec::from_iter(values);
        let dims = shape.iter().map(|&side| side as i64).collect();
        self.graph.initializer.push(Tensor {
            dims,
            data_type: T::TYPE,
            name: name.clone(),
            raw_data: bytemuck::cast_slice(&values).to_vec(),
        });
        name
    }

    /// Applies an operator to the latest value and any `others`.
    pub(super) fn then(&mut self, operator: &str, others: &[String], attribute: Vec<Attribute>) {
        self.then_from("", operator, others, attribute);
    }

    /// The same, for an operator of another `domain`.
    pub(super) fn then_from(
        &mut self,
        domain: &str,
        operator: &str,
        others: &[String],
        attribute: Vec<Attribute>,
    ) {
        let output = format!("value{}", self.graph.node.len());
        let input = [&[std::mem::replace(&mut self.last, output.clone())], others].concat();
        self.graph.node.push(Node {
            input,
            output,
            op_type: operator.into(),
            attribute,
            domain: domain.into(),
        });
    }

    /// Applies an operator to the latest value and a list.
    pub(super) fn then_with<T: Element>(
        &mut self,
        operator: &str,
        values: impl IntoIterator<Item = T>,
    ) {
        let values = Vec::from_iter(values);
        let constant = self.constant(&[values.len()], values);
        self.then(operator, &[constant], Vec::new());
    }

    /// Picks from one `axis` of the latest value, which takes the `shape` of the `indices`.
    pub(super) fn gather(
        &mut self,
        axis: i64,
        shape: &[usize],
        indices: impl IntoIterator<Item = usize>,
    ) {
        let indices = self.constant(shape, indices.into_iter().map(|index| index as i64));
        self.then("Gather", &[indices], vec![Attribute::int("axis", axis)]);
    }

    /// Turns scores into predictions, as [`Link::invert`] does.
    pub(super) fn invert(&mut self, link: Link) {
        match link {
            Link::Identity => {}
            Link::Log => self.then("Exp", &[], Vec::new()),
            Link::Logit => self.then("Sigmoid", &[], Vec::new()),
            Link::TwoClasses | Link::Softmax => self.then("Softmax", &[], Vec::new()),
        }
    }

    pub(super) fn cast<T: Element>(&mut self) {
        self.then("Cast", &[], vec![Attribute::int("to", T::TYPE)]);
    }
}
