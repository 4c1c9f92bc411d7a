//! Both sides of a case run on the same cores.

use anyhow::Result;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// So many threads, held to as many cores. A peer that one of them starts is held to those too,
/// which is the only limit that JAX heeds.
pub fn pool(threads: usize) -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build()?;
    #[cfg(target_os = "linux")]
    pool.broadcast(|_| pin(threads)).into_iter().collect::<Result<()>>()?;
    Ok(pool)
}

#[cfg(target_os = "linux")]
fn pin(cores: usize) -> Result<()> {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

    let allowed = sched_getaffinity(None)?;
    let mut first = CpuSet::new();
    (0..CpuSet::MAX_CPU)
        .filter(|&core| allowed.is_set(core))
        .take(cores)
        .for_each(|core| first.set(core));
    Ok(sched_setaffinity(None, &first)?)
}
