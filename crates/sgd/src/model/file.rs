//! The model file: safetensors, with one metadata entry that holds a version, a checksum and JSON.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use bytemuck::Pod;
use ndarray::ArrayD;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sgd_learn::{Parts, Persist, Tensor};
use sgd_support::atomic;
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};

/// The one that is written. Every earlier one is read too.
const FORMAT: u64 = 3;
/// One key, because safetensors writes several in a random order.
const KEY: &str = "sgd";
const MOST_BYTES: u64 = 4 << 30;
/// What stands in the checksum's place while it is computed.
const BLANK: [u8; 64] = [b'0'; 64];
const FOREIGN: &str = "this is not a model file; give one that sgd saved after training";
const CUT_OFF: &str = "the model file is cut off; copy it again, or train again";

#[derive(Serialize, Deserialize)]
struct Envelope {
    format: u64,
    sha256: String,
    model: Map<String, Value>,
}

/// All that a file of any format must have.
#[derive(Deserialize)]
struct Version {
    format: u64,
}

/// A form in which a model is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// A finished model, as safetensors.
    Model,
    /// A model with the state of its run.
    Checkpoint,
    /// A model for other programs.
    Onnx,
}

impl FileKind {
    /// What a model that is saved under this name becomes.
    pub fn named_by(path: &Path) -> Self {
        let is_onnx =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("onnx"));
        if is_onnx { Self::Onnx } else { Self::Model }
    }

    /// Fails if `path` holds anything but a file of this kind that sgd wrote.
    pub fn require_replaceable(self, path: &Path) -> io::Result<()> {
        let name = match self {
            Self::Model => "a finished model of sgd's",
            Self::Checkpoint => "a checkpoint",
            Self::Onnx => "an ONNX file that sgd wrote",
        };
        atomic::require_replaceable(path, name, |file| Ok(Self::of(file)? == Some(self)))
    }

    /// Judged by its start alone, so that a damaged model is still one.
    fn of(mut file: File) -> io::Result<Option<Self>> {
        let mut start = Vec::new();
        file.by_ref().take(9).read_to_end(&mut start)?;
        if !starts_like_safetensors(&start) {
            return Ok(crate::model::onnx::is_own(&start).then_some(Self::Onnx));
        }
        let length = u32::from_le_bytes([start[0], start[1], start[2], start[3]]);
        let mut header = Vec::new();
        file.take(length.into()).read_to_end(&mut header)?;
        let header = String::from_utf8_lossy(&header);
        let kind =
            if header.contains(r#"\"data_sha256\":"#) { Self::Checkpoint } else { Self::Model };
        Ok(header.starts_with(&format!(r#""__metadata__":{{"{KEY}":"#)).then_some(kind))
    }
}

pub(crate) fn save(value: &impl Persist, path: &Path) -> Result<()> {
    let bytes = to_bytes(value).map_err(|cause| Error::file(path, cause))?;
    atomic::write(path, &bytes).map_err(|error| unwritten(path, error))
}

pub(crate) fn unwritten(path: &Path, error: io::Error) -> Error {
    Error::file(path, format!("cannot write it: {error}"))
}

pub(crate) fn load<T: Persist>(path: &Path) -> Result<T> {
    read(path).and_then(|bytes| from_bytes(&bytes)).map_err(|cause| Error::file(path, cause))
}

pub(crate) fn to_bytes(value: &impl Persist) -> Result<Vec<u8>, String> {
    let mut parts = Parts::default();
    value.store(&mut parts);
    encode(parts).map_err(|error| format!("the model cannot be stored: {error}"))
}

pub(crate) fn from_bytes<T: Persist>(bytes: &[u8]) -> Result<T, String> {
    require_start(bytes)?;
    T::restore(&decode(bytes)?).map_err(|error| error.to_string())
}

pub(crate) fn is_model(path: &Path) -> bool {
    let mut start = [0; 9];
    path.extension().is_some_and(|extension| extension == "safetensors")
        || (path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && starts_like_safetensors(&start))
}

fn starts_like_safetensors(start: &[u8]) -> bool {
    matches!(start, [_, _, _, _, 0, 0, 0, 0, b'{'])
}

fn require_start(bytes: &[u8]) -> Result<(), String> {
    match bytes.get(..9) {
        None => Err(CUT_OFF.into()),
        Some(start) if starts_like_safetensors(start) => Ok(()),
        Some(_) => Err(FOREIGN.into()),
    }
}

pub(crate) fn hex(digest: Sha256) -> String {
    format!("{:x}", digest.finalize())
}

fn encode(parts: Parts) -> Result<Vec<u8>, SafeTensorError> {
    fn flat<T: Pod>(dtype: Dtype, array: &ArrayD<T>) -> (Dtype, Vec<usize>, Vec<u8>) {
        (
            dtype,
            array.shape().to_vec(),
            array.iter().flat_map(bytemuck::bytes_of).copied().collect(),
        )
    }
    let tensors = parts.tensors.into_iter().map(|(name, tensor)| match tensor {
        Tensor::F32(array) => (name, flat(Dtype::F32, &array)),
        Tensor::F64(array) => (name, flat(Dtype::F64, &array)),
        Tensor::U32(array) => (name, flat(Dtype::U32, &array)),
    });
    let tensors: Vec<_> = tensors.collect();
    let views = tensors.iter().map(|(name, (dtype, shape, bytes))| {
        Ok((name, TensorView::new(*dtype, shape.clone(), bytes)?))
    });
    let envelope =
        Envelope { format: FORMAT, sha256: "0".repeat(BLANK.len()), model: parts.fields };
    let metadata = HashMap::from([(KEY.to_owned(), serde_json::to_string(&envelope)?)]);
    let mut bytes = safetensors::serialize(
        views.collect::<Result<Vec<_>, SafeTensorError>>()?,
        Some(metadata),
    )?;
    let (place, checksum) = checksum(&bytes, &BLANK).expect("the blank was just written");
    bytes[place..][..BLANK.len()].copy_from_slice(checksum.as_bytes());
    Ok(bytes)
}

/// Where `stated` first stands, and the file's SHA-256 with zeros there.
fn checksum(bytes: &[u8], stated: &[u8]) -> Option<(usize, String)> {
    let place = bytes.windows(BLANK.len()).position(|window| window == stated)?;
    Some((
        place,
        hex(Sha256::new()
            .chain_update(&bytes[..place])
            .chain_update(BLANK)
            .chain_update(&bytes[place + BLANK.len()..])),
    ))
}

/// Looks at the start first, so that a large data file given by mistake is not read whole.
fn read(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let file = File::open(path).map_err(|error| error.to_string())?;
    (&file).take(9).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    require_start(&bytes)?;
    if file.metadata().is_ok_and(|about| about.len() > MOST_BYTES) {
        return Err("it is larger than the 4 GiB that a model may be".into());
    }
    file.take(MOST_BYTES).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    Ok(bytes)
}

fn decode(bytes: &[u8]) -> Result<Parts, String> {
    let altered = |why: &dyn ToString| {
        format!(
            "the model file was altered or damaged ({}); copy it again, or train again",
            why.to_string()
        )
    };
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(|error| match error {
        SafeTensorError::InvalidHeaderLength => CUT_OFF.into(),
        SafeTensorError::MetadataIncompleteBuffer => "the model file is cut off, or has bytes \
                                                      added at its end; copy it again, or train \
                                                      again"
            .into(),
        other => altered(&other),
    })?;
    let text = header.metadata().as_ref().and_then(|entries| entries.get(KEY)).ok_or(FOREIGN)?;
    let Version { format } = serde_json::from_str(text).map_err(|error| altered(&error))?;
    if format > FORMAT {
        return Err(format!(
            "the model has the newer format {format}, and this version of sgd reads up to \
             {FORMAT}; upgrade sgd"
        ));
    }
    let Envelope { sha256, model, .. } =
        serde_json::from_str(text).map_err(|error| altered(&error))?;
    if checksum(bytes, sha256.as_bytes()).is_none_or(|(_, computed)| computed != sha256) {
        return Err(altered(&"its checksum does not match"));
    }
    let mut parts = Parts::default();
    parts.fields = model;
    for (name, view) in SafeTensors::deserialize(bytes).map_err(|error| altered(&error))?.iter() {
        let tensor = match view.dtype() {
            Dtype::F32 => array(&view).map(Tensor::F32),
            Dtype::F64 => array(&view).map(Tensor::F64),
            Dtype::U32 => array(&view).map(Tensor::U32),
            _ => None,
        };
        parts.set_tensor(
            name,
            tensor.ok_or_else(|| altered(&"a tensor's type or shape is unknown"))?,
        );
    }
    super::migrations::upgrade(&mut parts, format);
    Ok(parts)
}

fn array<T: Pod>(view: &TensorView) -> Option<ArrayD<T>> {
    ArrayD::from_shape_vec(view.shape(), bytemuck::pod_collect_to_vec(view.data())).ok()
}

const _: () = assert!(cfg!(target_endian = "little"), "tensors are copied as they lie in memory");
