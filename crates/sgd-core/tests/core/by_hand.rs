//! Each method as one would write it with no library: one loop, from x = 0, with its default
//! constants. The tests hold the library's iterates against these, and the benchmark its time.

use ndarray::{Array2, aview_mut1, aview1};
use sgd_core::algebra::{Cholesky, add_scaled, dot, product};
use sgd_core::{FiniteSum, Rule, Seed};

use crate::rows::Rows;

pub type Loop = fn(&Rows, f64, &[usize]) -> Vec<f64>;

/// Each loop takes a step for each of the given terms, which the last three ignore.
pub const LOOPS: [(Rule, Loop); 10] = [
    (Rule::SGD, sgd),
    (Rule::SCHEDULE_FREE, schedule_free),
    (Rule::PRODIGY, prodigy),
    (Rule::MUON, muon),
    (Rule::POLYAK, polyak),
    (Rule::SAGA, saga),
    (Rule::SVRG, svrg),
    (Rule::FISTA, fista),
    (Rule::LBFGS, lbfgs),
    (Rule::NEWTON, newton),
];

fn zeros<const N: usize>(f: &Rows) -> [Vec<f64>; N] {
    std::array::from_fn(|_| vec![0.0; f.dimension()])
}

fn term(f: &Rows, i: usize, x: &[f64], g: &mut [f64]) -> f64 {
    g.fill(0.0);
    f.add_term(i, aview1(x), aview_mut1(g))
}

fn full(f: &Rows, x: &[f64], g: &mut [f64]) -> f64 {
    f.gradient(aview1(x), aview_mut1(g))
}

fn sgd(f: &Rows, alpha: f64, draws: &[usize]) -> Vec<f64> {
    let [mut x, mut g] = zeros(f);
    for &i in draws {
        term(f, i, &x, &mut g);
        add_scaled(&mut x, -alpha, &g);
    }
    x
}

fn schedule_free(f: &Rows, alpha: f64, draws: &[usize]) -> Vec<f64> {
    let [mut x, mut y, mut z, mut v, mut g] = zeros(f);
    for (k, &i) in (1..).zip(draws) {
        term(f, i, &y, &mut g);
        let correction = 1.0 / (1.0 - 0.999_f64.powi(k));
        let c = 1.0 / f64::from(k);
        for ((((x, y), z), v), g) in x.iter_mut().zip(&mut y).zip(&mut z).zip(&mut v).zip(&g) {
            *v = 0.999 * *v + 0.001 * g * g;
            *z -= alpha * g / ((*v * correction).sqrt() + 1e-8);
            *x = (1.0 - c) * *x + c * *z;
            *y = 0.1 * *z + 0.9 * *x;
        }
    }
    x
}

fn prodigy(f: &Rows, alpha: f64, draws: &[usize]) -> Vec<f64> {
    let [mut x, mut m, mut v, mut s, mut g, start] = zeros(f);
    let (mut d, mut r, beta3) = (1e-6_f64, 0.0, 0.999_f64.sqrt());
    for (k, &i) in (1..).zip(draws) {
        term(f, i, &x, &mut g);
        let eta = alpha * d * (1.0 - 0.999_f64.powi(k)).sqrt() / (1.0 - 0.9_f64.powi(k));
        r = beta3 * r + eta * d * (dot(&g, &start) - dot(&g, &x));
        let mut norm = 0.0;
        for (((m, v), s), g) in m.iter_mut().zip(&mut v).zip(&mut s).zip(&g) {
            *m = 0.9 * *m + 0.1 * d * g;
            *v = 0.999 * *v + 0.001 * d * d * g * g;
            *s = beta3 * *s + eta * d * g;
            norm += s.abs();
        }
        d = d.max(r / norm);
        for ((x, m), v) in x.iter_mut().zip(&m).zip(&v) {
            *x -= eta * m / (v.sqrt() + d * 1e-8);
        }
    }
    x
}

fn muon(f: &Rows, alpha: f64, draws: &[usize]) -> Vec<f64> {
    let [mut w, mut m, mut g] = zeros(f);
    for &i in draws {
        term(f, i, &w, &mut g);
        m.iter_mut().zip(&g).for_each(|(m, g)| *m = 0.95 * *m + g);
        add_scaled(&mut g, 0.95, &m);
        let x = Array2::from_shape_vec((f.outputs, g.len() / f.outputs), g.clone()).unwrap();
        let mut x = x / (dot(&g, &g).sqrt() + 1e-7);
        for _ in 0..5 {
            let a = product(x.view(), x.t());
            let b = product(a.view(), a.view()) * 2.0315 - a * 4.7750;
            x = product(b.view(), x.view()) + x * 3.4445;
        }
        add_scaled(&mut w, -alpha, x.as_slice().unwrap());
    }
    w
}

fn polyak(f: &Rows, cap: f64, draws: &[usize]) -> Vec<f64> {
    let [mut x, mut g] = zeros(f);
    for &i in draws {
        let loss = term(f, i, &x, &mut g);
        add_scaled(&mut x, -cap.min(loss / (0.5 * dot(&g, &g))), &g);
    }
    x
}

fn saga(f: &Rows, alpha: f64, draws: &[usize]) -> Vec<f64> {
    let [mut x, mut mean, mut g] = zeros(f);
    let share = 1.0 / f.terms() as f64;
    let mut table = vec![g.clone(); f.terms()];
    for (i, kept) in table.iter_mut().enumerate() {
        term(f, i, &x, kept);
        add_scaled(&mut mean, share, kept);
    }
    for &i in draws {
        term(f, i, &x, &mut g);
        for (((x, mean), kept), g) in x.iter_mut().zip(&mut mean).zip(&mut table[i]).zip(&g) {
            *x -= alpha * (g - *kept + *mean);
            *mean += share * (g - *kept);
            *kept = *g;
        }
    }
    x
}

fn svrg(f: &Rows, alpha: f64, draws: &[usize]) -> Vec<f64> {
    let [mut x, mut anchor, mut mean, mut g, mut h] = zeros(f);
    let mut coin = Seed::new(0).named("coin").rng();
    full(f, &anchor, &mut mean);
    for &i in draws {
        term(f, i, &x, &mut g);
        term(f, i, &anchor, &mut h);
        let next_anchor =
            (rand::Rng::random::<f64>(&mut coin) < 1.0 / f.terms() as f64).then(|| x.clone());
        for (((x, g), h), mean) in x.iter_mut().zip(&g).zip(&h).zip(&mean) {
            *x -= alpha * (g - h + mean);
        }
        if let Some(point) = next_anchor {
            anchor = point;
            full(f, &anchor, &mut mean);
        }
    }
    x
}

fn fista(f: &Rows, alpha: f64, draws: &[usize]) -> Vec<f64> {
    let [mut x, mut y, mut g] = zeros(f);
    let mut t = 1.0_f64;
    for _ in draws {
        full(f, &y, &mut g);
        let next_t = (1.0 + (1.0 + 4.0 * t * t).sqrt()) / 2.0;
        for j in 0..x.len() {
            let moved = y[j] - alpha * g[j];
            let next =
                moved.signum() * (moved.abs() - alpha * f.l1.get(j).unwrap_or(&0.0)).max(0.0);
            y[j] = next + (t - 1.0) / next_t * (next - x[j]);
            x[j] = next;
        }
        t = next_t;
    }
    x
}

/// Moves along −p until Wolfe's conditions hold, and returns the new loss.
fn search(f: &Rows, x: &mut Vec<f64>, g: &mut [f64], loss: f64, p: &[f64], mut t: f64) -> f64 {
    let promise = dot(g, p);
    let (mut short, mut long) = (0.0, f64::INFINITY);
    loop {
        let mut trial = x.clone();
        add_scaled(&mut trial, -t, p);
        let value = full(f, &trial, g);
        if value > loss - 1e-4 * t * promise {
            long = t;
        } else if dot(g, p) > 0.9 * promise {
            short = t;
        } else {
            *x = trial;
            return value;
        }
        t = if long.is_finite() { (short + long) / 2.0 } else { 2.0 * t };
    }
}

fn lbfgs(f: &Rows, alpha: f64, draws: &[usize]) -> Vec<f64> {
    let [mut x, mut g] = zeros(f);
    let mut loss = full(f, &x, &mut g);
    let mut pairs: Vec<(Vec<f64>, Vec<f64>, f64)> = Vec::new();
    for _ in draws {
        let mut p = g.clone();
        let mut a = vec![0.0; pairs.len()];
        for (a, (s, y, sy)) in a.iter_mut().zip(&pairs) {
            *a = dot(s, &p) / sy;
            add_scaled(&mut p, -*a, y);
        }
        let first = 1.0 / dot(&g, &g).sqrt().max(1.0);
        let scale = pairs.first().map_or(first, |(_, y, sy)| sy / dot(y, y));
        p.iter_mut().for_each(|p| *p *= scale);
        for (a, (s, y, sy)) in a.iter().zip(&pairs).rev() {
            let b = dot(y, &p) / sy;
            add_scaled(&mut p, a - b, s);
        }
        let [mut s, mut y] = [&x, &g].map(|old| Vec::from_iter(old.iter().map(|old| -old)));
        loss = search(f, &mut x, &mut g, loss, &p, alpha);
        add_scaled(&mut s, 1.0, &x);
        add_scaled(&mut y, 1.0, &g);
        let sy = dot(&s, &y);
        pairs.insert(0, (s, y, sy));
        pairs.truncate(10);
    }
    x
}

fn newton(f: &Rows, alpha: f64, draws: &[usize]) -> Vec<f64> {
    let [mut x, mut g] = zeros(f);
    let mut loss = full(f, &x, &mut g);
    for _ in draws {
        let hessian = f.hessian(aview1(&x));
        let lower = (0..x.len()).map(|i| (0..=i).map(|j| hessian[[i, j]]).collect()).collect();
        let p = Cholesky::new(&lower, 0.0).unwrap().solve(&g);
        loss = search(f, &mut x, &mut g, loss, &p, alpha);
    }
    x
}
