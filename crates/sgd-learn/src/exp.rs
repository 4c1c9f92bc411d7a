//! An exponential that vectorises, for the losses of classes. Its bits are the same on every CPU.

/// eˣ for x ≤ 0, within two roundings. Below −708, where it would be subnormal, it is 0.
#[inline(always)]
pub(crate) fn exp_of_negative(x: f64) -> f64 {
    // Adding this rounds to an integer, which lands in the low bits of the sum.
    const ROUNDER: f64 = 6_755_399_441_055_744.0;
    // The first has so few bits that its multiples are exact.
    const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
    const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;

    // eˣ = 2ⁿ·eʳ with |r| ≤ ln 2 / 2, where Taylor's series to r¹³ is exact in f64.
    let shifted = x * std::f64::consts::LOG2_E + ROUNDER;
    let n = shifted - ROUNDER;
    let r = (x - n * LN_2_HIGH) - n * LN_2_LOW;
    let square = r * r;
    // Its even and its odd terms make two chains, which the core overlaps.
    let horner = |factorials: [f64; 6]| {
        factorials.into_iter().fold(0.0, |sum, factorial| sum * square + 1.0 / factorial)
    };
    let even = horner([479_001_600.0, 3_628_800.0, 40_320.0, 720.0, 24.0, 2.0]);
    let odd = horner([6_227_020_800.0, 39_916_800.0, 362_880.0, 5040.0, 120.0, 6.0]);
    let series = 1.0 + (r + square * (even + r * odd));
    let power = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    if x < -708.0 { 0.0 } else { series * power }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_within_two_roundings_of_the_standard_library() {
        for x in (0..=70_000).map(|step| -0.0101 * f64::from(step)) {
            assert!((exp_of_negative(x) / x.exp() - 1.0).abs() <= 2.0 * f64::EPSILON, "{x}");
        }
        assert_eq!([0.0, -709.0, f64::NEG_INFINITY].map(exp_of_negative), [1.0, 0.0, 0.0]);
        assert!(exp_of_negative(f64::NAN).is_nan());
    }
}
