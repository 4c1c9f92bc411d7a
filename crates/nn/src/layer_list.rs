//! Layers as text.

use std::fmt;

use sgd_core::{Error, Result};

use crate::{Activation, Layer, Window};

const FORMS: &str = "write 128, conv16@5, local4@3, pool2 or drop0.2, where /s2 adds a stride, \
                     /p1 padding, /tanh an activation and /unit-bias a bias for each unit";

impl Layer {
    /// Reads layers separated by commas; `none` is the empty list.
    ///
    /// | Text | Layer |
    /// |---|---|
    /// | `128` | 128 dense units |
    /// | `conv16@5`, `local16@5` | 16 maps over 5 × 5 patches; add `/s2` for a stride, `/p2` for padding, `/unit-bias` |
    /// | `pool2` | Max pooling over 2 × 2 |
    /// | `drop0.2` | Dropout of a fifth |
    ///
    /// A layer has `activation` unless it names its own, as in `128/tanh`.
    pub fn parse_list(text: &str, activation: Activation) -> Result<Vec<Self>> {
        let text = text.to_lowercase();
        let items = text.split(',').map(str::trim).filter(|item| !matches!(*item, "" | "none"));
        let read = |(index, item): (usize, &str)| {
            parse(item, activation).ok_or_else(|| Error::Layer {
                number: index + 1,
                layer: item.into(),
                cause: FORMS.into(),
            })
        };
        items.enumerate().map(read).collect()
    }
}

fn parse(item: &str, activation: Activation) -> Option<Layer> {
    let mut parts = item.split('/');
    let head = parts.next()?;
    let (kind, sizes) =
        head.split_at(head.find(|letter: char| !letter.is_alphabetic()).unwrap_or(head.len()));
    let window = || {
        sizes.split_once('@').and_then(|(maps, size)| {
            Some(Window::new(maps.parse().ok()?, size.parse().ok()?).with_activation(activation))
        })
    };
    let mut layer = match kind {
        "" => Layer::Dense(sizes.parse().ok()?, activation),
        "conv" => Layer::Convolution(window()?),
        "local" => Layer::Local(window()?),
        "pool" if sizes.is_empty() => Layer::MaxPool(2),
        "pool" => Layer::MaxPool(sizes.parse().ok()?),
        "drop" => Layer::Dropout(sizes.parse().ok().filter(|share: &f32| share.is_finite())?),
        _ => return None,
    };
    for option in parts {
        match (&mut layer, Activation::ALL.iter().find(|activation| activation.name() == option)) {
            (Layer::Dense(..) | Layer::Convolution(_) | Layer::Local(_), Some(&own)) => {
                layer = layer.with_activation(own)
            }
            (Layer::Convolution(window) | Layer::Local(window), None) => {
                match option.split_at_checked(1)? {
                    ("s", stride) => window.stride = stride.parse().ok()?,
                    ("p", padding) => window.padding = padding.parse().ok()?,
                    ("u", "nit-bias") => window.bias_per_unit = true,
                    _ => return None,
                }
            }
            _ => return None,
        }
    }
    Some(layer)
}

/// As [`Layer::parse_list`] reads it.
impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, window) = match self {
            Self::Dense(units, activation) => return write!(f, "{units}/{}", activation.name()),
            Self::MaxPool(size) => return write!(f, "pool{size}"),
            Self::Dropout(share) => return write!(f, "drop{share}"),
            Self::Convolution(window) => ("conv", window),
            Self::Local(window) => ("local", window),
        };
        write!(f, "{kind}{}@{}", window.maps, window.size)?;
        if window.stride != 1 {
            write!(f, "/s{}", window.stride)?;
        }
        if window.padding != 0 {
            write!(f, "/p{}", window.padding)?;
        }
        write!(
            f,
            "{}/{}",
            if window.bias_per_unit { "/unit-bias" } else { "" },
            window.activation.name()
        )
    }
}
