//! What is timed, and the arguments that say where its data is.

use std::path::PathBuf;

use anyhow::Result;

use super::python::Python;
use super::timing::Timing;

/// Time sgd beside pinned Python libraries, which are installed on first use (about 7 GB)
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cargo xtask peers --only one-sample-II")]
pub struct Arguments {
    /// Run only these cases
    #[arg(long, value_name = "ID,...", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Where the virtual environment and the data go
    #[arg(long, value_name = "DIR", default_value = "target/peers")]
    pub work: PathBuf,
    /// The Fashion-MNIST folder, for the dense cases; by default where Debian's dataset-fashion-mnist puts it
    #[arg(long, value_name = "DIR", default_value = "/usr/share/datasets/fashion-mnist")]
    pub fashion: PathBuf,
    /// A folder with housing.csv, winequality-white.csv, hour.csv and adult.data; see docs/benchmarks.md
    #[arg(long, value_name = "DIR")]
    pub tables: Option<PathBuf>,
    /// A folder with text/, libsvm/ and tables/amazon_access.csv.gz; see docs/benchmarks.md
    #[arg(long, value_name = "DIR")]
    pub sparse: Option<PathBuf>,
    /// A folder with train/ and test/, each with a folder of pictures for each class
    #[arg(long, value_name = "DIR")]
    pub pictures: Option<PathBuf>,
    /// List the cases
    #[arg(long)]
    pub list: bool,
}

/// Some work that we and our peers do.
pub struct Case {
    pub id: &'static str,
    pub title: &'static str,
    pub threads: usize,
    /// Saves the peers' data and times our side; the first result is the one compared. No result skips the case.
    pub ours: fn(&Python, &Arguments) -> Result<Vec<Timing>>,
    /// The Python module, and its arguments after the peer's name.
    pub script: (&'static str, &'static [&'static str]),
    pub peers: &'static [&'static str],
}
