//! Our side of the boosting cases. Each holds out every fifth row, and notes the score there.

use anyhow::Result;
use ndarray::{Array1, Array2, Axis};
use sgd_boost::{Fit, Loss, Model, Predict, Settings, friedman};
use sgd_core::{Seed, metrics};
use sgd_learn::Targets;
use sgd_table::{Options, Reader, Roles, Table};

use super::case::{Arguments, Case};
use super::python::Python;
use super::timing::{Timing, best_time};

/// The script's arguments: the work, the loss and the leaves.
const FIT: &[&str] = &["fit", "squared", "31"];
const EACH_ROW: &[&str] = &["rows", "squared", "31"];

pub fn cases() -> [Case; 12] {
    let histograms = &["lightgbm", "xgboost", "sklearn"][..];
    let case = |id, title, ours, arguments| Case {
        id,
        title,
        threads: 2,
        ours,
        script: ("boosting", arguments),
        peers: histograms,
    };
    let exact = |case| Case { threads: 1, peers: &["exact"], ..case };
    [
        case(
            "boost",
            "Boosting fit, 1,000,000 × 28",
            |python, _| Problem::new(friedman(1_250_000, 28, 0)).fit(python, Loss::Squared),
            FIT,
        ),
        case(
            "boost-predict",
            "100 trees of 31 leaves predict 50,000 rows",
            |python, _| Problem::for_predicting().predict(python, 31),
            &["predict", "squared", "31"],
        ),
        case(
            "boost-predict-255",
            "100 trees of 255 leaves predict 50,000 rows",
            |python, _| Problem::for_predicting().predict(python, 255),
            &["predict", "squared", "255"],
        ),
        case(
            "boost-predict-1024",
            "100 trees of 1,024 leaves predict 50,000 rows",
            |python, _| Problem::for_predicting().predict(python, 1024),
            &["predict", "squared", "1024"],
        ),
        Case {
            peers: &["lightgbm"],
            ..case(
                "python-fit",
                "Boosting fit from Python, 1,000,000 × 28",
                |python, _| {
                    let of_rust =
                        Problem::new(friedman(1_250_000, 28, 0)).fit(python, Loss::Squared)?;
                    beside_python(python, of_rust, FIT)
                },
                FIT,
            )
        },
        case(
            "python-row",
            "1,000 predictions of one row from Python",
            |python, _| {
                beside_python(python, Problem::for_predicting().predict_each(python)?, EACH_ROW)
            },
            EACH_ROW,
        ),
        case(
            "boost-housing",
            "Boosting fit, California housing",
            |python, arguments| table(python, arguments, "housing.csv", "median_house_value", &[]),
            FIT,
        ),
        case(
            "boost-wine",
            "Boosting fit, white wine quality",
            |python, arguments| table(python, arguments, "winequality-white.csv", "quality", &[]),
            FIT,
        ),
        case(
            "boost-bikes",
            "Boosting fit, bike sharing",
            |python, arguments| {
                let leaks = ["instant", "dteday", "casual", "registered"];
                table(python, arguments, "hour.csv", "cnt", &leaks)
            },
            FIT,
        ),
        case(
            "boost-adult",
            "Boosting fit, adult census income",
            |python, arguments| table(python, arguments, "adult.data", "15", &[]),
            &["fit", "logistic", "31"],
        ),
        exact(case(
            "boost-absolute",
            "Absolute-loss boosting, 8,000 × 10 with outliers",
            |python, _| Problem::with_outliers().fit(python, Loss::Absolute),
            &["fit", "absolute_error", "31"],
        )),
        exact(case(
            "boost-huber",
            "Huber boosting, 8,000 × 10 with outliers",
            |python, _| Problem::with_outliers().fit(python, Loss::HUBER),
            &["fit", "huber", "31"],
        )),
    ]
}

/// The Python package's time for the same work, and then the library's.
fn beside_python(python: &Python, of_rust: Vec<Timing>, work: &[&str]) -> Result<Vec<Timing>> {
    python.install_package()?;
    let of_python = python.time(("boosting", work), "sgd", rayon::current_num_threads())?;
    let of_rust = of_rust.into_iter().map(|timing| timing.by("from Rust"));
    Ok([of_python.by("from Python")].into_iter().chain(of_rust).collect())
}

fn table(
    python: &Python,
    arguments: &Arguments,
    file: &str,
    target: &str,
    ignore: &[&str],
) -> Result<Vec<Timing>> {
    let Some(folder) = &arguments.tables else {
        anstream::eprintln!("The case on {file} is skipped; give --tables DIR");
        return Ok(Vec::new());
    };
    let options = Options::default().with_header(file.ends_with(".csv"));
    let ignore: Vec<String> = ignore.iter().map(|&name| name.into()).collect();
    let roles = Roles::default().with_target(target).with_ignore(ignore);
    let Table { schema, x, y, .. } =
        Table::read(Reader::open(&folder.join(file), &options, None)?, &roles)?;
    let has_levels = |&column: &usize| schema.features[column].levels.is_some();
    let categorical = (0..x.ncols()).filter(has_levels).collect();
    let is_class = schema.target.is_some_and(|target| target.levels.is_some());
    Problem { categorical, ..Problem::new((x, y)) }
        .fit(python, if is_class { Loss::Logistic } else { Loss::Squared })
}

struct Problem {
    train: (Array2<f64>, Array1<f64>),
    test: (Array2<f64>, Array1<f64>),
    categorical: Vec<usize>,
}

impl Problem {
    fn new((x, y): (Array2<f64>, Array1<f64>)) -> Self {
        let (test, train): (Vec<usize>, Vec<usize>) = (0..y.len()).partition(|row| row % 5 == 4);
        let part = |rows: &[usize]| (x.select(Axis(0), rows), y.select(Axis(0), rows));
        Self { train: part(&train), test: part(&test), categorical: Vec::new() }
    }

    fn for_predicting() -> Self {
        Self::new(friedman(250_000, 28, 0))
    }

    /// A twentieth of the training targets are far off; the held-out ones are clean.
    fn with_outliers() -> Self {
        let mut problem = Self::new(friedman(10_000, 10, 0));
        let errors = Seed::new(0).named("outliers").normals();
        let spoilt = problem.train.1.iter_mut().step_by(20);
        spoilt.zip(errors).for_each(|(y, error)| *y += 50.0 * error);
        problem
    }

    fn share(&self, python: &Python) -> Result<()> {
        python.share("x", &self.train.0)?;
        python.share("y", &self.train.1)?;
        python.share("test_x", &self.test.0)?;
        python.share("test_y", &self.test.1)?;
        let columns = self.categorical.iter().map(|&column| column as u32);
        python.share("categorical", &Array1::from_iter(columns))
    }

    fn fit(&self, python: &Python, loss: Loss) -> Result<Vec<Timing>> {
        self.share(python)?;
        let settings = Settings::default()
            .with_loss(loss)
            .with_min_leaf(20)
            .with_categorical(self.categorical.clone());
        let (x, y) = &self.train;
        let labels = y.mapv(|class| class as u32);
        let targets = match loss {
            Loss::Logistic => Targets::Classes { labels: labels.view(), count: 2 },
            _ => y.into(),
        };
        let (seconds, model) = best_time(|| settings.fit(x, targets))?;
        Ok(vec![Timing::ours(seconds, self.score(&model, loss)?)])
    }

    fn predict(&self, python: &Python, leaves: usize) -> Result<Vec<Timing>> {
        self.share(python)?;
        let model = Settings::default().with_leaves(leaves).fit(&self.train.0, &self.train.1)?;
        let (seconds, _) = best_time(|| model.predict(&self.test.0))?;
        Ok(vec![Timing::ours(seconds, self.score(&model, Loss::Squared)?)])
    }

    fn predict_each(&self, python: &Python) -> Result<Vec<Timing>> {
        self.share(python)?;
        let model = Settings::default().fit(&self.train.0, &self.train.1)?;
        let rows = || self.test.0.axis_chunks_iter(Axis(0), 1).take(1000);
        let (seconds, ()) = best_time(|| rows().try_for_each(|row| model.predict(row).map(drop)))?;
        Ok(vec![Timing::ours(seconds, self.score(&model, Loss::Squared)?)])
    }

    fn score(&self, model: &Model, loss: Loss) -> Result<String> {
        let predicted = model.predict(&self.test.0)?;
        let y = &self.test.1;
        Ok(if loss == Loss::Logistic {
            let labels = y.mapv(|class| class as u32);
            format!("held-out log loss {:.4}", metrics::log_loss(&predicted, &labels)?)
        } else {
            format!("held-out RMSE {:.4}", metrics::rmse(&predicted, y)?)
        })
    }
}
