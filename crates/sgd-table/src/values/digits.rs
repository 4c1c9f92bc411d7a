//! Short decimals, eight bytes at a time. A loop over bytes mispredicts each cell's length and mark.

static POWERS: [f64; 15] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
/// Times a byte, that byte eight times.
const EACH: u64 = 0x0101_0101_0101_0101;

/// Up to 15 digits with no exponent, as most cells are. The digits and the power of ten are both
/// exact in f64, so one division rounds correctly.
#[inline(always)]
pub(crate) fn short_decimal(cell: &[u8], mark: u8) -> Option<f64> {
    let negative = *cell.first()? == b'-';
    let bytes = &cell[usize::from(negative)..];
    if !(1..=POWERS.len()).contains(&bytes.len()) || bytes == [mark] {
        return None;
    }
    let (head, tail) = bytes.split_at(bytes.len().saturating_sub(8));
    let (mut digits, mut after_mark) = up_to_eight(tail, mark)?;
    if !head.is_empty() {
        match (up_to_eight(head, mark)?, after_mark) {
            ((high, None), Some(_)) => digits += high * 10_000_000,
            ((high, places), None) => {
                (digits, after_mark) =
                    (digits + high * 100_000_000, places.map(|places| places + 8))
            }
            _ => return None,
        }
    }
    let size = digits as f64 / POWERS[after_mark.unwrap_or(0)];
    Some(f64::from_bits(size.to_bits() | u64::from(negative) << 63))
}

/// The digits as a whole number, and how many follow the mark if there is one.
#[inline(always)]
fn up_to_eight(bytes: &[u8], mark: u8) -> Option<(i64, Option<usize>)> {
    // Each digit's value, with the last in the top byte and zeros before the first.
    let word = (low_bytes(bytes) ^ (EACH * u64::from(b'0'))) << (64 - 8 * bytes.len());
    let marked = word ^ (EACH * u64::from(mark ^ b'0'));
    let marks = marked.wrapping_sub(EACH) & !marked & (EACH * 0x80);
    // The bytes up to the first mark move up, over it.
    let through_mark = if marks == 0 { 0 } else { marks ^ (marks - 1) };
    let word = word & !through_mark | (word << 8) & through_mark;
    if (word | word.wrapping_add(EACH * (0x80 - 10))) & (EACH * 0x80) != 0 {
        return None;
    }
    let pairs = (word * 10 + (word >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let digits = (fours as u32 * 10_000) as u64 + (fours >> 32);
    Some((digits as i64, (marks != 0).then_some(7 - (marks.trailing_zeros() as usize / 8).min(7))))
}

/// One to eight bytes, from loads that may overlap.
#[inline(always)]
fn low_bytes(bytes: &[u8]) -> u64 {
    if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let [first, last] = [first, last].map(|four| u64::from(u32::from_le_bytes(four)));
        return first | last << (8 * (bytes.len() - 4));
    }
    let at = |place: usize| u64::from(bytes[place]) << (8 * place);
    at(0) | at(bytes.len() / 2) | at(bytes.len() - 1)
}
