//! Default models on few rows, against a constant.

use sgd::table::{Column, Roles, Task};
use sgd::{Data, Method, Reading, Scores, Training, choices};
use sgd_core::Seed;

const SEEDS: u64 = 6;

#[derive(Clone, Copy, Debug)]
enum Rows {
    Independent,
    /// So many groups, each with a mark that tells it apart, and noise of its own.
    Groups(usize),
    InTime,
}

#[derive(Clone, Copy, Debug)]
struct Case {
    rows: usize,
    kind: Rows,
    task: Task,
    /// The slope on the first of four features. The noise has a deviation of 1.
    signal: f64,
}

impl Case {
    fn columns(self, rows: usize, seed: Seed) -> Vec<Column<'static>> {
        let normals = |name: &str| Vec::from_iter(seed.named(name).normals().take(rows));
        let groups =
            if let Rows::Groups(count) = self.kind { count * rows / self.rows } else { rows };
        let by_group = |all: Vec<f64>| Vec::from_iter((0..rows).map(|row| all[row % groups]));
        let [x, own, shared] = [normals("x"), normals("own"), by_group(normals("shared"))];
        let y = (0..rows).map(|row| self.signal * x[row] + 0.8 * own[row] + 0.6 * shared[row]);
        let y = y.map(|y| if self.task == Task::Regression { y } else { f64::from(y > 0.0) });
        let y = Vec::from_iter(y);
        vec![
            Column::numbers("x", x),
            Column::numbers("a", normals("a")),
            Column::numbers("b", normals("b")),
            Column::numbers("mark", by_group(normals("mark"))),
            Column::numbers("key", (0..rows).map(|row| (row % groups) as f64).collect::<Vec<_>>()),
            Column::numbers("y", y),
        ]
    }

    fn data(self, seed: Seed) -> Data {
        let features = ["x", "a", "b", "mark"].map(String::from).to_vec();
        let mut roles = Roles::default().with_target("y").with_features(features);
        roles.task = Some(self.task);
        match self.kind {
            Rows::Independent => {}
            Rows::Groups(_) => roles.group = Some("key".into()),
            Rows::InTime => roles.time = Some("key".into()),
        }
        Data::from_columns(self.columns(self.rows, seed), &Reading::default().with_roles(roles))
            .unwrap()
    }

    /// The mean loss over a constant's: on new rows, or in so many `folds`.
    fn relative_loss(self, method: fn(&Data) -> Method, folds: Option<usize>) -> f64 {
        let loss = |scores: &Scores| scores.log_loss.or(scores.rmse).unwrap();
        let one = |seed: u64| {
            let seed = Seed::new(seed).nth(self.rows as u64);
            let data = self.data(seed);
            let training = Training::new(&data, method(&data));
            if let Some(folds) = folds {
                let scores = training.with_folds(folds).run().unwrap().cross_validation.unwrap();
                return loss(&scores.scores) / loss(&scores.baseline);
            }
            let new = self.columns(300, seed.named("new"));
            let new = Data::from_columns_like(new, data.layout(), &Default::default()).unwrap();
            let scores = training.run().unwrap().model.evaluate(&new).unwrap();
            loss(&scores.scores) / loss(&scores.baseline)
        };
        (0..SEEDS).map(one).sum::<f64>() / SEEDS as f64
    }
}

/// With a signal the loss must be clearly below a constant's, and without one at most `worst` times it.
fn check(
    method: fn(&Data) -> Method,
    sizes: &[usize],
    kinds: &[Rows],
    folds: Option<usize>,
    worst: f64,
) {
    let mut failures = Vec::new();
    for &rows in sizes {
        for &kind in kinds {
            for task in [Task::Regression, Task::Classification] {
                for (signal, most) in [(0.0, worst), (2.0, 0.95)] {
                    let case = Case { rows, kind, task, signal };
                    let loss = case.relative_loss(method, folds);
                    failures.extend((loss > most).then(|| format!("{case:?}: {loss}")));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

const KINDS: [Rows; 4] = [Rows::Independent, Rows::Groups(4), Rows::Groups(12), Rows::InTime];

fn trees(data: &Data) -> Method {
    choices::Boost::default().settings(data).unwrap().into()
}

#[test]
fn trees_beat_a_constant_on_a_signal_and_match_it_on_noise() {
    check(trees, &[20, 30, 70, 210], &KINDS, None, 1.1);
}

#[test]
fn trees_do_so_inside_folds_too() {
    // A fold of the smaller table trains on only 20 rows.
    check(trees, &[30, 70], &KINDS, Some(3), 1.15);
}

#[test]
fn a_network_does_not_learn_a_small_tables_noise() {
    let network = |data: &Data| choices::Net::default().settings(data).unwrap().into();
    check(network, &[40], &[Rows::Independent, Rows::InTime], None, 1.2);
}
