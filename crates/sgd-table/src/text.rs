//! A file's bytes as a stream of text.

use std::io::{self, Cursor, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::limits::ROW_BYTES;

/// Reads up to `count` bytes.
pub(crate) fn start_of(stream: &mut impl Read, count: u64) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    stream.take(count).read_to_end(&mut start).map(|_| start)
}

/// Unpacks and decodes. UTF-8 passes through as it is, so that an error in it can be placed.
pub(crate) fn decode<'a>(
    mut bytes: impl Read + Send + 'a,
    encoding: Option<&'static Encoding>,
) -> io::Result<impl Read + Send + 'a> {
    let magic = start_of(&mut bytes, 2)?;
    let is_gzip = magic == [0x1f, 0x8b];
    let bytes = Cursor::new(magic).chain(bytes);
    let bytes: Box<dyn Read + Send> =
        if is_gzip { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
    let encoding = encoding.filter(|&encoding| encoding != encoding_rs::UTF_8);
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .utf8_passthru(true)
        .bom_override(true)
        .strip_bom(true)
        .build(bytes))
}

/// The text as the CSV parser should see it, within a budget that each row renews.
pub(crate) struct Metered<R> {
    pub text: R,
    /// Bytes to replace, and their replacements.
    pub swaps: Vec<(u8, u8)>,
    pub used: usize,
    pub ended: bool,
}

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.used > ROW_BYTES {
            return Err(io::Error::other(format!(
                "a row is longer than the limit of {} MiB; is this a table, and is every quote \
                 closed?",
                ROW_BYTES >> 20
            )));
        }
        let count = self.text.read(buffer)?;
        for &(from, to) in &self.swaps {
            buffer[..count]
                .iter_mut()
                .for_each(|byte| *byte = if *byte == from { to } else { *byte });
        }
        self.used += count;
        self.ended = count == 0;
        Ok(count)
    }
}
