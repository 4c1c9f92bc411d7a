//! The MNIST database of handwritten digits (LeCun, Cortes and Burges; CC BY-SA 3.0) as four
//! gzipped IDX files. `mnist_io::Dataset::from_bytes` reads them.
//!
//! ```
//! let gzip_magic = [0x1f, 0x8b];
//! assert!(mnist_data::FILES.iter().all(|file| file.starts_with(&gzip_magic)));
//! ```

/// The training images, the training labels, the test images and the test labels.
pub static FILES: [&[u8]; 4] = [
    include_bytes!("../mnist/train-images-idx3-ubyte.gz"),
    include_bytes!("../mnist/train-labels-idx1-ubyte.gz"),
    include_bytes!("../mnist/t10k-images-idx3-ubyte.gz"),
    include_bytes!("../mnist/t10k-labels-idx1-ubyte.gz"),
];

/// The first so many training and test images are `mnist-small`, which the playground holds.
pub const SMALL: [usize; 2] = [6000, 1000];
