//! Decimals with no exponent, as most cells are. A loop over a cell's bytes would mispredict its
//! length and its mark, so it is taken in words of eight with no branch, and four cells to a vector.

use fearless_simd::prelude::*;
use fearless_simd::{f64x4, mask64x4, u8x32, u16x16, u32x8, u64x4};

/// Cells at a time.
const BATCH: usize = 64;
const MOST_WORDS: usize = 3;
/// Times a byte, that byte eight times.
const EACH: u64 = 0x0101_0101_0101_0101;
/// For each byte of a word, how many come after it.
const BYTES_AFTER: u64 = 0x0001_0203_0405_0607;

/// The number in each of a text's `spans`, correctly rounded. NaN leaves a cell to slower means: it
/// is no such decimal, or has a leading zero or over 19 digits, or is at an end of the text.
#[inline(always)]
pub(crate) fn decimals<S: Simd>(simd: S, text: &[u8], spans: &[[u32; 2]], mark: u8) -> Vec<f64> {
    let mut numbers = vec![0.0; spans.len().next_multiple_of(BATCH)];
    let mut batch =
        Batch { words: [[0; BATCH]; MOST_WORDS], firsts: [0; BATCH], lengths: [0; BATCH] };
    for (spans, numbers) in spans.chunks(BATCH).zip(numbers.as_chunks_mut().0) {
        match spans.iter().fold(0, |longest, [start, end]| longest.max(end - start)) {
            ..=8 => batch.read::<S, 1>(simd, (text, spans), mark, numbers),
            9..=16 => batch.read::<S, 2>(simd, (text, spans), mark, numbers),
            _ => batch.read::<S, MOST_WORDS>(simd, (text, spans), mark, numbers),
        }
    }
    numbers.truncate(spans.len());
    numbers
}

struct Batch {
    /// The bytes up to each cell's end, with the last eight first.
    words: [[u64; BATCH]; MOST_WORDS],
    /// Each cell's first two bytes.
    firsts: [u64; BATCH],
    lengths: [u64; BATCH],
}

impl Batch {
    #[inline(always)]
    fn read<S: Simd, const WORDS: usize>(
        &mut self,
        simd: S,
        (text, spans): (&[u8], &[[u32; 2]]),
        mark: u8,
        numbers: &mut [f64; BATCH],
    ) {
        for (cell, &span) in spans[..spans.len().min(BATCH)].iter().enumerate() {
            self.lengths[cell] = self.gather::<WORDS>(text, span, cell).unwrap_or(0);
        }
        for first in (0..BATCH).step_by(4) {
            self.values::<S, WORDS>(simd, first..first + 4, mark)
                .store_slice(&mut numbers[first..first + 4]);
        }
    }

    /// Returns the cell's length.
    #[inline(always)]
    fn gather<const WORDS: usize>(
        &mut self,
        text: &[u8],
        span: [u32; 2],
        cell: usize,
    ) -> Option<u64> {
        let [start, end] = span.map(|place| place as usize);
        let last = text.get(end.checked_sub(8 * WORDS)?..end)?.as_chunks().0;
        for word in 0..WORDS {
            self.words[word][cell] = u64::from_le_bytes(last[WORDS - 1 - word]);
        }
        self.firsts[cell] = u16::from_le_bytes(text.get(start..start + 2)?.try_into().ok()?).into();
        Some((end - start) as u64)
    }

    #[inline(always)]
    fn values<S: Simd, const WORDS: usize>(
        &self,
        simd: S,
        cells: std::ops::Range<usize>,
        mark: u8,
    ) -> f64x4<S> {
        let zero = u64x4::splat(simd, 0);
        let firsts = u64x4::from_slice(simd, &self.firsts[cells.clone()]);
        let has_leading_zero = (firsts & 0xf0ff).simd_eq(0x3030);
        let minus = (firsts & 0xff).simd_eq(u64::from(b'-')).select(zero + 1, zero);
        let length = u64x4::from_slice(simd, &self.lengths[cells.clone()]) - minus;
        let each_length = spread(length);
        let mut fraction = Fraction::new(simd);
        for word in (0..WORDS).rev() {
            let after = bytes(zero + (BYTES_AFTER + EACH * 8 * word as u64));
            let values = bytes(u64x4::from_slice(simd, &self.words[word][cells.clone()])) ^ b'0';
            let inside = after.simd_lt(each_length).select(values, bytes(zero));
            fraction.append::<WORDS>(simd, inside, mark ^ b'0');
        }
        let is_valid =
            fraction.marks.simd_lt(length) & length.simd_le(8 * WORDS as u64) & fraction.is_exact();
        let signed = fraction.value::<WORDS>(simd).bitcast::<u64x4<S>>() | minus << 63;
        (is_valid & !has_leading_zero).select(signed.bitcast(), f64x4::splat(simd, f64::NAN))
    }
}

#[inline(always)]
fn bytes<S: Simd>(words: u64x4<S>) -> u8x32<S> {
    words.bitcast()
}

/// Each word's low byte, eight times.
#[inline(always)]
fn spread<S: Simd>(words: u64x4<S>) -> u8x32<S> {
    let lows = u8x32::from_fn(words.simd, |byte| byte as u8 & 8);
    bytes(words).swizzle_dyn_within_blocks(lows)
}

/// From eight digits' values, of which the last is the top byte.
#[inline(always)]
fn whole_number<S: Simd>(digits: u64x4<S>) -> f64x4<S> {
    const TWO_TO_52: f64 = (1_u64 << 52) as f64;
    let pairs = (digits.bitcast::<u16x16<S>>() * (10 << 8 | 1)) >> 8;
    let fours = (pairs.bitcast::<u32x8<S>>() * (100 << 16 | 1)) >> 16;
    let whole = (fours * u32x8::from_fn(digits.simd, |half| [10_000, 0][half % 2]))
        .bitcast::<u64x4<S>>()
        + (fours.bitcast::<u64x4<S>>() >> 32);
    // Unlike a cast, this has an instruction in every set of vectors.
    (whole | TWO_TO_52.to_bits()).bitcast::<f64x4<S>>() - TWO_TO_52
}

/// (digits + excess)/scale, where the excess is what `digits` is too short to hold.
struct Fraction<S: Simd> {
    digits: f64x4<S>,
    excess: f64x4<S>,
    /// 0 until there is a mark.
    scale: f64x4<S>,
    marks: u64x4<S>,
    /// Not 0 once there is a byte that does not belong.
    strays: u64x4<S>,
}

impl<S: Simd> Fraction<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let zero = f64x4::splat(simd, 0.0);
        Self {
            digits: zero,
            excess: zero,
            scale: zero,
            marks: zero.bitcast(),
            strays: zero.bitcast(),
        }
    }

    /// Takes the `values` of the next eight bytes, among which the mark's is `mark`.
    #[inline(always)]
    fn append<const WORDS: usize>(&mut self, simd: S, values: u8x32<S>, mark: u8) {
        let zero = u64x4::splat(simd, 0);
        let marks: u64x4<S> =
            values.simd_eq(mark).select(u8x32::splat(simd, 0x80), bytes(zero)).bitcast();
        let has_no_mark = marks.simd_eq(0);
        // The bytes before the first mark move up, over it.
        let through_mark = has_no_mark.select(zero, marks ^ (marks - 1));
        let values: u64x4<S> = values.bitcast();
        let values = values & !through_mark | (values << 8) & through_mark;
        self.strays |= (bytes(values).max(9) ^ 9).bitcast::<u64x4<S>>();
        self.marks += has_no_mark.select(zero, zero + 1);
        // A 1 in the mark's place is ten to the number of digits after it.
        self.scale = self.scale * 1e8 + whole_number(marks >> 7);

        let shift = has_no_mark.select(f64x4::splat(simd, 1e8), f64x4::splat(simd, 1e7));
        let shifted = self.digits * shift;
        let more = whole_number(values);
        let sum = shifted + more;
        if WORDS == MOST_WORDS {
            self.excess = self.digits.mul_add_precise(shift, -shifted) + (shifted - sum + more);
        }
        self.digits = sum;
    }

    #[inline(always)]
    fn is_exact(&self) -> mask64x4<S> {
        (self.strays | self.marks >> 1).simd_eq(0)
            & self.digits.simd_lt(1e19)
            & self.scale.simd_le(1e20)
    }

    /// A division of exact numbers rounds correctly. With an excess, the remainder is exact, and the
    /// error in dividing it is less than any such fraction's distance from a tie.
    #[inline(always)]
    fn value<const WORDS: usize>(&self, simd: S) -> f64x4<S> {
        let scale = self.scale.max(f64x4::splat(simd, 1.0));
        let quotient = self.digits / scale;
        if WORDS < MOST_WORDS {
            return quotient;
        }
        quotient + ((-quotient).mul_add_precise(scale, self.digits) + self.excess) / scale
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Beside a cell of each length, which decides how many words are taken.
    fn assert_read(cell: &str, is_quick: bool) {
        let expected = cell.parse::<f64>().ok().map(f64::to_bits);
        for other in ["1", "1.23456789", "1.23456789012345678"] {
            let text = format!("{other:>30};{cell};\n");
            let spans = [[30 - other.len() as u32, 30], [31, 31 + cell.len() as u32]];
            let found = fearless_simd::dispatch!(sgd_support::simd::level(), simd => decimals(simd, text.as_bytes(), &spans, b'.'))
                [1];
            assert!(
                if found.is_nan() { !is_quick } else { Some(found.to_bits()) == expected },
                "{cell}"
            );
        }
    }

    #[test]
    fn every_length_and_place_of_the_mark_rounds_as_the_standard_library_does() {
        let seed = sgd_core::Seed::new(0);
        for draw in 0..15 {
            let digits = format!("{}", u128::from(seed.nth(draw).value()) * 1_000_003);
            for length in 1..=digits.len() {
                assert_read(&digits[..length], length < 19);
                for mark in 0..=length {
                    assert_read(
                        &format!("-{}.{}", &digits[..mark], &digits[mark..length]),
                        length < 19,
                    );
                }
            }
        }
    }

    #[test]
    fn ties_and_their_neighbours_round_to_the_nearest_or_the_even() {
        for (bits, places) in [(53, 0), (52, 1), (51, 2), (50, 3)] {
            for odd in (1..200).step_by(2) {
                let tie = ((1_u64 << 53) + odd) * 5_u64.pow(53 - bits);
                for digits in [tie - 1, tie, tie + 1].map(|digits| digits.to_string()) {
                    let (whole, fraction) = digits.split_at(digits.len() - places);
                    assert_read(&format!("{whole}.{fraction}"), true);
                }
            }
        }
    }

    #[test]
    fn what_is_no_decimal_is_left_alone() {
        let cells = [
            "",
            "-",
            ".",
            "-.",
            "1..2",
            "1.2345678.9",
            "1-2",
            "--1",
            "1/2",
            "1./",
            "1:2",
            "é",
            "1 2",
        ];
        cells.into_iter().for_each(|cell| assert_read(cell, false));
        assert_read(&"1".repeat(259), false);
    }
}
