//! Fitting and predicting on two threads. `cargo xtask peers` times the same work beside other libraries.

use criterion::{
    BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use ndarray::s;
use sgd_boost::{Fit, Predict, Settings};

fn boosting(criterion: &mut Criterion) {
    let (x, y) = sgd_boost::friedman(1_000_000, 28, 0);
    rayon::ThreadPoolBuilder::new().num_threads(2).build_global().unwrap();
    let fit = |rows: usize| {
        Settings::default().fit(x.slice(s![..rows, ..]), y.slice(s![..rows])).unwrap()
    };
    let mut group = criterion.benchmark_group("100 trees, 28 features");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for rows in [10_000, 100_000, 1_000_000] {
        group.throughput(Throughput::Elements(rows as u64));
        group.bench_function(BenchmarkId::new("fit", rows), |bencher| bencher.iter(|| fit(rows)));
    }
    let model = fit(100_000);
    group.throughput(Throughput::Elements(250_000));
    group.bench_function("predict/250000", |bencher| {
        bencher.iter(|| model.predict(x.slice(s![..250_000, ..])).unwrap())
    });
}

criterion_group!(benches, boosting);
criterion_main!(benches);
