//! Which vector instructions the kernels use. It is for the model families alone.

use std::sync::OnceLock;

use fearless_simd::Level;

/// The best that this CPU has, or the lesser set that `SGD_INSTRUCTIONS` names: `baseline`,
/// `sse4.2` or `avx2`. The bits are the same for all, which that variable lets anyone check.
#[inline]
pub fn level() -> Level {
    static LEVEL: OnceLock<Level> = OnceLock::new();
    *LEVEL.get_or_init(|| {
        let name = std::env::var("SGD_INSTRUCTIONS").unwrap_or_default();
        named(&name).unwrap_or_else(Level::new)
    })
}

fn named(name: &str) -> Option<Level> {
    match name {
        "baseline" => Some(Level::baseline()),
        #[cfg(target_arch = "x86_64")]
        "sse4.2" => Level::new().as_sse4_2().map(Level::Sse4_2),
        #[cfg(target_arch = "x86_64")]
        "avx2" => Level::new().as_avx2().map(Level::Avx2),
        _ => None,
    }
}
