//! What a model keeps of single rows.

use ndarray::{Array1, Array2, array};
use sgd_boost::{Fit, Node, Predict, Settings};
use sgd_learn::{Parts, Persist};

#[test]
fn a_category_of_under_three_rows_is_like_one_never_seen() {
    // Categories 0 to 299 have three rows each, 300 to 349 two, and 350 to 399 one.
    let codes = (0..300).chain(0..350).chain(0..400).map(f64::from);
    let x = Array1::from_iter(codes).into_shape_with_order((1050, 1)).unwrap();
    let y = x.column(0).mapv(|code| code * 37.0 % 101.0);
    for rows in [0..1050, 550..1050] {
        let x = x.slice(ndarray::s![rows.clone(), ..]);
        let settings = Settings::default().with_categorical(vec![0]).with_min_leaf(1);
        let model = settings.with_few_categories(255).fit(x, y.slice(ndarray::s![rows])).unwrap();
        let predicted = model.predict(&array![[300.0], [349.0], [399.0], [777.0]]).unwrap();
        assert!(predicted.iter().all(|&value| value == predicted[[3, 0]]), "{predicted}");
        let mut named = model.statistics().iter().flat_map(|statistic| &statistic.categories);
        assert!(named.all(|&code| code < 300.0));
        assert_eq!(model.statistics().len(), usize::from(x.nrows() == 1050));
    }
}

#[test]
fn only_the_thresholds_of_splits_are_stored() {
    let x = Array2::from_shape_fn((100, 2), |(row, column)| (row * (1 + 36 * column) % 100) as f64);
    let y = x.column(0).mapv(|x| f64::from(x > 60.0));
    let model = Settings::default().with_leaves(2).with_trees(3).fit(&x, &y).unwrap();
    let mut parts = Parts::default();
    model.store(&mut parts);
    assert_eq!(parts.tensor::<Array1<f64>>("marks").unwrap(), array![60.5]);
    assert!(model.nodes().all(|tree| matches!(tree[0], Node::AtMost { threshold: 60.5, .. })));
}
