//! Models as plain data, for whoever writes them to files.

use std::collections::BTreeMap;

use ndarray::{Array, ArrayD, Dimension};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use sgd_core::{Error, Result};

/// A value that can be taken apart and put together again.
pub trait Persist: Sized {
    /// Adds this value to `parts`.
    fn store(&self, parts: &mut Parts);

    /// The value that was stored. Parts may come from anywhere, so no size or index is trusted.
    fn restore(parts: &Parts) -> Result<Self>;
}

/// An array of numbers.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant is named for its element")]
pub enum Tensor {
    F32(ArrayD<f32>),
    F64(ArrayD<f64>),
    U32(ArrayD<u32>),
}

macro_rules! tensors_of {
    ($($variant:ident $element:ty),*) => {$(
        impl<D: Dimension> From<Array<$element, D>> for Tensor {
            fn from(array: Array<$element, D>) -> Self {
                Self::$variant(array.into_dyn())
            }
        }

        impl<D: Dimension> TryFrom<&Tensor> for Array<$element, D> {
            type Error = ();

            fn try_from(tensor: &Tensor) -> Result<Self, ()> {
                let Tensor::$variant(array) = tensor else { return Err(()) };
                array.clone().into_dimensionality().map_err(drop)
            }
        }
    )*};
}
tensors_of!(F32 f32, F64 f64, U32 u32);

/// Named JSON fields for what is small, and named tensors for what is large or may be infinite.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Parts {
    /// The fields.
    pub fields: Map<String, Value>,
    /// The tensors.
    pub tensors: BTreeMap<String, Tensor>,
}

impl Parts {
    /// Sets a field.
    ///
    /// # Panics
    /// If `value` is a map whose keys are not text.
    pub fn set_field(&mut self, name: &str, value: impl Serialize) {
        self.fields.insert(name.into(), serde_json::to_value(value).expect("JSON can hold it"));
    }

    /// A field. One that is absent reads as null, so that optional fields can be added later.
    pub fn field<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        T::deserialize(self.fields.get(name).unwrap_or(&Value::Null))
            .map_err(|error| Error::Damaged(format!("field {name}: {error}")))
    }

    /// Sets a tensor.
    pub fn set_tensor(&mut self, name: &str, array: impl Into<Tensor>) {
        self.tensors.insert(name.into(), array.into());
    }

    /// A copy of a tensor.
    pub fn tensor<A: for<'a> TryFrom<&'a Tensor>>(&self, name: &str) -> Result<A> {
        let found = self.tensors.get(name).and_then(|tensor| tensor.try_into().ok());
        found.ok_or_else(|| {
            Error::Damaged(format!("tensor {name} is missing, or of the wrong type or rank"))
        })
    }

    /// Fails with [`Error::Damaged`] unless `valid`.
    pub fn require(valid: bool, what: &str) -> Result<()> {
        if valid { Ok(()) } else { Err(Error::Damaged(format!("{what} do not fit the rest"))) }
    }
}
