use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use byteorder::{BigEndian, ByteOrder};
use flate2::bufread::MultiGzDecoder;
use ndarray::ArrayD;

use crate::{Cause, Error};

const LARGEST_FILE: u64 = 8 << 30;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The contents of an IDX file, in its own element type.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Idx {
    /// Type 0x08.
    U8(ArrayD<u8>),
    /// Type 0x09.
    I8(ArrayD<i8>),
    /// Type 0x0B.
    I16(ArrayD<i16>),
    /// Type 0x0C.
    I32(ArrayD<i32>),
    /// Type 0x0D.
    F32(ArrayD<f32>),
    /// Type 0x0E.
    F64(ArrayD<f64>),
}

/// Evaluates `$body` with `$array` bound to the array inside an [`Idx`] of any type.
macro_rules! with_array {
    ($idx:expr, $array:ident => $body:expr) => {
        match $idx {
            Idx::U8($array) => $body,
            Idx::I8($array) => $body,
            Idx::I16($array) => $body,
            Idx::I32($array) => $body,
            Idx::F32($array) => $body,
            Idx::F64($array) => $body,
        }
    };
}

impl Idx {
    /// Reads a file, plain or gzipped, whatever its name says. The limit is 8 GiB unpacked.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let read =
            File::open(path).map_err(Cause::Io).and_then(|file| Self::read(BufReader::new(file)));
        read.map_err(|cause| cause.at(path))
    }

    /// Reads a stream, plain or gzipped. Memory follows the bytes that arrive, not the header.
    pub fn read(mut reader: impl BufRead) -> Result<Self, Cause> {
        if !reader.fill_buf()?.starts_with(&GZIP_MAGIC) {
            return parse(reader);
        }
        parse(MultiGzDecoder::new(reader)).map_err(|cause| match cause {
            Cause::Io(error) if error.kind() != io::ErrorKind::OutOfMemory => Cause::Gzip(error),
            other => other,
        })
    }

    /// The size of each dimension.
    pub fn shape(&self) -> &[usize] {
        with_array!(self, array => array.shape())
    }

    /// Every element, converted through `f64`, which holds each type exactly.
    pub(crate) fn map<T>(&self, convert: impl Fn(f64) -> T) -> ArrayD<T> {
        fn through_f64<X: Copy + Into<f64>, T>(
            array: &ArrayD<X>,
            convert: impl Fn(f64) -> T,
        ) -> ArrayD<T> {
            array.mapv(|element| convert(element.into()))
        }
        with_array!(self, array => through_f64(array, convert))
    }
}

fn parse(reader: impl Read) -> Result<Idx, Cause> {
    let mut source = Source { reader, position: 0 };
    let magic = source.take(4)?;
    let magic = [magic[0], magic[1], magic[2], magic[3]];
    let element_size = match magic {
        [0, 0, 0x08 | 0x09, 1..=255] => 1,
        [0, 0, 0x0B, 1..=255] => 2,
        [0, 0, 0x0C | 0x0D, 1..=255] => 4,
        [0, 0, 0x0E, 1..=255] => 8,
        _ if String::from_utf8_lossy(&magic)
            .trim_start_matches(['\u{feff}', ' ', '\r', '\n'])
            .starts_with('<') =>
        {
            return Err(Cause::WebPage);
        }
        _ => return Err(Cause::NotIdx(magic)),
    };
    let sizes = source.take(4 * u64::from(magic[3]))?;
    let shape: Vec<usize> =
        sizes.chunks(4).map(|size| BigEndian::read_u32(size) as usize).collect();
    // An empty dimension must not hide how large the others are.
    let extent = shape
        .iter()
        .fold(element_size, |bytes: u64, &size| bytes.saturating_mul(size.max(1) as u64));
    if extent > LARGEST_FILE {
        return Err(Cause::TooLarge(shape));
    }
    let bytes = source.take(if shape.contains(&0) { 0 } else { extent })?;
    // Reading to the end also makes the gzip decoder verify its checksum.
    if source.reader.read(&mut [0])? > 0 {
        return Err(Cause::TrailingBytes { expected: source.position });
    }
    Ok(match magic[2] {
        0x08 => Idx::U8(shaped(shape, bytes)),
        0x09 => Idx::I8(shaped(shape, bytes.into_iter().map(u8::cast_signed).collect())),
        0x0B => Idx::I16(shaped(shape, bytes.chunks(2).map(BigEndian::read_i16).collect())),
        0x0C => Idx::I32(shaped(shape, bytes.chunks(4).map(BigEndian::read_i32).collect())),
        0x0D => Idx::F32(shaped(shape, bytes.chunks(4).map(BigEndian::read_f32).collect())),
        _ => Idx::F64(shaped(shape, bytes.chunks(8).map(BigEndian::read_f64).collect())),
    })
}

fn shaped<T>(shape: Vec<usize>, elements: Vec<T>) -> ArrayD<T> {
    ArrayD::from_shape_vec(shape, elements).expect("exactly this many elements were read")
}

/// A reader that can say where it ran out.
struct Source<R> {
    reader: R,
    position: u64,
}

impl<R: Read> Source<R> {
    fn take(&mut self, count: u64) -> Result<Vec<u8>, Cause> {
        // A header may claim any size, so no more than this is taken on trust.
        const TRUSTED_BYTES: u64 = 64 << 20;
        let mut bytes = Vec::with_capacity(count.min(TRUSTED_BYTES) as usize);
        // Shuffled images then seldom wait for their page to be looked up.
        sgd_support::pages::prefer_huge(&bytes);
        match self.reader.by_ref().take(count).read_to_end(&mut bytes) {
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error.into()),
            _ => {}
        }
        let expected = self.position + count;
        let found = self.position + bytes.len() as u64;
        if found < expected {
            return Err(Cause::CutOff { expected, found });
        }
        self.position = found;
        bytes.shrink_to_fit();
        Ok(bytes)
    }
}
