//! Typed functions, against Rust's own arithmetic and finite differences.

use ndarray::{Array1, array};
use sgd_core::FiniteSum;
use toy::race::Function;

fn gradient(function: &Function, point: &Array1<f64>) -> Array1<f64> {
    let mut gradient = Array1::zeros(point.len());
    function.gradient(point.view(), gradient.view_mut());
    gradient
}

fn assert_true_gradient(text: &str) {
    let function = Function::new(text, 2).unwrap();
    let point = array![-0.7, 1.3];
    for (axis, found) in gradient(&function, &point).into_iter().enumerate() {
        let shift = Array1::from_shape_fn(2, |other| 1e-6 * f64::from(other == axis));
        let [above, below] = [&point + &shift, &point - &shift].map(|at| function.value(at.view()));
        let expected = (above - below) / 2e-6;
        assert!((found - expected).abs() < 1e-6 * (1.0 + expected.abs()), "{text}: {found}");
    }
}

#[test]
fn formulas_mean_what_they_do_on_a_blackboard() {
    let x = -0.7_f64;
    let y = 1.3_f64;
    let cases = [
        ("-x^2", -(x * x)),
        ("exp(-x^2 - y**2)", (-x * x - y * y).exp()),
        ("2^3^2 * x", 512.0 * x),
        ("x - y - 1 + 2", x - y + 1.0),
        ("x / y / 2 * 3", x / y * 1.5),
        ("1e-3x + .5y^-2", 1e-3 * x + 0.5 / (y * y)),
        ("x^3 + x^(1 + 3) + y^x", x.powi(3) + x.powi(4) + y.powf(x)),
        ("x² − 2(x + 1)(y − 1) · π", x * x - 2.0 * (x + 1.0) * (y - 1.0) * std::f64::consts::PI),
        ("x^2 y + 2e", x * x * y + 2.0 * std::f64::consts::E),
        ("sin(x)^2 + cos(y) * tan(x)", x.sin().powi(2) + y.cos() * x.tan()),
        (
            "abs(x)^1.5 + sqrt(y) + log(y) * ln(2)",
            0.7_f64.powf(1.5) + y.sqrt() + y.ln() * 2_f64.ln(),
        ),
        ("atan(x) + sinh(x) / cosh(y) - tanh(y)", x.atan() + x.sinh() / y.cosh() - y.tanh()),
    ];
    for (text, expected) in cases {
        let found = Function::new(text, 2).unwrap().value(array![x, y].view());
        assert!((found - expected).abs() < 1e-12, "{text}: {found} against {expected}");
        assert_true_gradient(text);
    }
}

#[test]
fn built_in_functions_are_level_at_their_minima() {
    for name in Function::NAMES {
        assert_true_gradient(name);
        let function = Function::new(name, 2).unwrap();
        for minimum in &function.minima {
            assert!(gradient(&function, &minimum.clone().into()).abs().sum() < 1e-12, "{name}");
        }
    }
}

#[test]
fn a_typo_is_pointed_at() {
    let cases = [
        ("x^2 + z", 6, "\"z\" is unknown"),
        ("x² + * y", 5, "found '*'"),
        ("(x + y", 6, "expected )"),
        ("x + y)", 5, "closes nothing"),
        ("sin x", 4, "expected ("),
        ("0,5 * x", 1, "found ','"),
        ("1/2x", 3, "above or below"),
        ("2 3", 2, "found '3'"),
        ("1e999", 0, "finite"),
        ("", 0, "its end"),
    ];
    for (text, place, phrase) in cases {
        let message = Function::new(text, 2).err().unwrap().to_string();
        let mark = format!("\n  {text}\n  {}^", " ".repeat(place));
        assert!(message.contains(phrase) && message.ends_with(&mark), "{message}");
    }
    for depth in [499, 100_000] {
        assert!(Function::new(&"(".repeat(depth), 2).is_err());
    }
}

#[test]
fn noise_has_the_size_that_was_asked_for() {
    let mut function = Function::new("3x", 2).unwrap();
    function.noise = Some(0.5);
    let mut draws = ndarray::Array2::zeros((10_000, 2));
    for (term, gradient) in draws.rows_mut().into_iter().enumerate() {
        function.add_term(term, array![1.0, 1.0].view(), gradient);
    }
    for (column, exact) in draws.columns().into_iter().zip([3.0, 0.0]) {
        assert!(
            (column.mean().unwrap() - exact).abs() < 0.02 && (column.std(1.0) - 0.5).abs() < 0.015
        );
    }
}

#[test]
fn a_power_above_one_is_level_at_zero() {
    let function = Function::new("abs(x)^1.5 + y^2.5", 2).unwrap();
    assert_eq!(gradient(&function, &array![0.0, 0.0]), array![0.0, 0.0]);
}
