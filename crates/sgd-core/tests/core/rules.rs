//! The update rules against PyTorch.

use sgd_core::methods::Need;
use sgd_core::{Average, Optimizer, Real, Rule};

/// Where PyTorch 2.16 is after 20 steps of size 0.05, with each rule's defaults and momentum 0.9:
///
/// ```python
/// x = torch.tensor([1.0, -2.0, 0.5], dtype=torch.float64, requires_grad=True)
/// optimizer = torch.optim.Adam([x], 0.05)  # and so on
/// for _ in range(20):
///     optimizer.zero_grad()
///     (x**4 / 4 + torch.tensor([1.0, 2.0, 3.0]) * x).sum().backward()
///     optimizer.step()
/// ```
fn pytorch() -> [(Rule, [f64; 3]); 9] {
    [
        (Rule::SGD, [-0.18246027872060477, -1.2615763068409718, -1.4224743111940525]),
        (
            Rule::SGD.with_weight_decay(0.1),
            [-0.20977773679300693, -1.2353859288258204, -1.3989847955021124],
        ),
        (Rule::MOMENTUM, [-0.49600174464166613, -0.8952065560446201, -1.7233216335911998]),
        (Rule::NESTEROV, [-0.8987183859508575, -1.2483495073938602, -1.4395702125130767]),
        (Rule::ADAGRAD, [0.6543838100413545, -1.677780868392102, 0.12345603039602342]),
        (Rule::RMSPROP, [-0.9997987977440275, -1.2599307047442057, -1.442213288461987]),
        (Rule::ADAM, [0.06705962574680238, -1.2160737709889913, -0.49658528388375883]),
        (
            Rule::ADAM.with_weight_decay(0.1),
            [0.06892547169051678, -1.20707664658555, -0.49459546567745905],
        ),
        (
            Rule::ADAMW.with_weight_decay(0.1),
            [0.01771217430518658, -1.1218797505413405, -0.4982780820991667],
        ),
    ]
}

/// Enough copies of the problem to fill whole vectors and leave a remainder.
fn start<T: Real>() -> Vec<T> {
    [1.0, -2.0, 0.5].map(T::of).repeat(45)
}

fn descend<T: Real>(optimizer: &mut Optimizer<T>, x: &mut [T], steps: usize) {
    for _ in 0..steps {
        let gradient: Vec<T> =
            x.iter().enumerate().map(|(i, &x)| x * x * x + T::of((i % 3 + 1) as f64)).collect();
        optimizer.next_update(0.05, Some(1.0)).apply(x, &gradient);
    }
}

fn assert_follows_pytorch<T: Real>(tolerance: f64) {
    for (rule, expected) in pytorch() {
        let mut x = start::<T>();
        descend(&mut Optimizer::new(rule, x.len()), &mut x, 20);
        assert!(
            x.iter()
                .zip(expected.iter().cycle())
                .all(|(x, theirs)| (x.widen() - theirs).abs() < tolerance),
            "{rule:?}"
        );
    }
}

#[test]
fn every_rule_follows_pytorch_in_both_precisions() {
    assert_follows_pytorch::<f64>(1e-13);
    assert_follows_pytorch::<f32>(1e-5);
}

#[test]
fn a_restored_state_continues_exactly() {
    for &rule in Rule::ALL.iter().filter(|rule| rule.require_batches_suffice().is_ok()) {
        let mut x = start::<f32>();
        let (mut first, mut second) =
            (Optimizer::new(rule, x.len()), Optimizer::new(rule, x.len()));
        descend(&mut first, &mut x, 7);
        second.restore(first.saved()).unwrap();
        let mut resumed = x.clone();
        descend(&mut first, &mut x, 7);
        descend(&mut second, &mut resumed, 7);
        assert_eq!(x, resumed);
        let shorter = Optimizer::<f32>::new(Rule::ADAM, 1).saved();
        assert!(second.restore(shorter).is_err());
    }
}

#[test]
fn polyaks_average_is_the_mean() {
    let mut average = Average::new(2);
    [[1.0, 10.0], [2.0, 30.0], [6.0, 20.0]].iter().for_each(|x| average.add(x));
    assert_eq!(average.state(), (3, &[3.0, 20.0][..]));
}

#[test]
fn a_step_is_the_same_in_parts_and_leaves_padding_at_zero() {
    for rule in Rule::ALL.iter().filter(|rule| rule.about().needs == Need::Coordinates) {
        let rule = rule.with_weight_decay(0.1);
        let mut whole = [1.0_f32, -2.0, 0.0, 3.0, 0.5, 0.0, 4.0, -1.0, 2.0, 0.0];
        let mut parts = whole;
        let [mut one, mut other] = [(); 2].map(|()| Optimizer::new(rule, whole.len()));
        for _ in 0..5 {
            let g = whole.map(|x| x * x);
            one.step(0.01, &mut whole, &g);
            let mut update = other.next_update(0.01, None);
            for (x, g) in parts.chunks_mut(3).zip(g.chunks(3)) {
                update.split_off(x.len()).unwrap().apply(x, g);
            }
        }
        assert_eq!(whole, parts, "{rule}");
        assert_eq!([whole[2], whole[5], whole[9]], [0.0; 3], "{rule}");
    }
}

#[test]
fn a_rule_comes_back_from_its_text_and_from_json() {
    for text in ["sgd", "momentum:beta=0.67", "adam:beta2=0.99:epsilon=1e-7:lr=0.01"] {
        let rule: Rule = text.parse().unwrap();
        assert_eq!(rule.to_string(), text);
        assert_eq!(serde_json::from_value::<Rule>(serde_json::json!(rule)).unwrap(), rule);
    }
    let own_step: Rule = "sgd:lr=0.5".parse().unwrap();
    assert!(own_step.validate(&sgd_core::Schedule::fixed(0.1)).is_err());
}

/// optax 0.2.9's `lion(0.05, weight_decay=0.1)` on the same problem, for long enough that every
/// coordinate turns round.
#[test]
fn lion_follows_optax() {
    let expected: [f64; 3] = [-1.1729163290717304, -1.2373864282461569, -1.7346977556864742];
    let mut x = start::<f64>();
    descend(&mut Optimizer::new(Rule::LION.with_weight_decay(0.1), x.len()), &mut x, 60);
    assert!(x.iter().zip(expected.iter().cycle()).all(|(x, theirs)| (x - theirs).abs() < 1e-13));
}
