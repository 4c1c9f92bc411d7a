use std::path::{Path, PathBuf};

/// A file or folder that could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
#[non_exhaustive]
pub struct Error {
    /// The file or folder.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: Cause,
}

/// What is wrong with a file or folder.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message describes its variant")]
pub enum Cause {
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("its gzip data is damaged ({0}); download it again")]
    Gzip(std::io::Error),
    #[error("this is a web page, not an IDX file; download the file itself")]
    WebPage,
    #[error(
        "this is not an IDX file: it starts with the bytes {0:02x?}, not with 00 00, an element \
         type and a number of dimensions"
    )]
    NotIdx([u8; 4]),
    #[error(
        "the file is cut off: it should unpack to {expected} bytes but ends after {found}; \
         download it again"
    )]
    CutOff { expected: u64, found: u64 },
    #[error(
        "the file goes on after the {expected} bytes that its header accounts for; it may be \
         damaged or two files joined"
    )]
    TrailingBytes { expected: u64 },
    #[error(
        "its header claims the shape {0:?}, past the limit of 8 GiB; the file is damaged or must \
         be split"
    )]
    TooLarge(Vec<usize>),
    #[error(
        "expected {expected}, but its shape is {found:?}; are the image and label files swapped?"
    )]
    WrongShape { expected: &'static str, found: Vec<usize> },
    #[error("it holds no images: its shape is {0:?}")]
    Empty(Vec<usize>),
    #[error("it holds {images} images, but {} holds {labels} labels; use files from the same set", labels_path.display())]
    CountMismatch { images: usize, labels: usize, labels_path: PathBuf },
    #[error(
        "its images are {found:?} pixels, but the training images are {expected:?}; use files \
         from the same set"
    )]
    SizeMismatch { expected: (usize, usize), found: (usize, usize) },
    #[error("label {} is {value}, but labels must be whole numbers", index + 1)]
    BadLabel { index: usize, value: f64 },
    #[error("image {} has a pixel that is NaN or infinite; remove or repair that image", index + 1)]
    BadPixel { index: usize },
    #[error(
        "found no IDX data set; looked two folders deep for names like train-images-idx3-ubyte \
         and train-labels-idx1-ubyte, with any prefix, plain or .gz"
    )]
    NothingFound,
    #[error("found no file of {0} beside the set's other files; add it")]
    MissingFile(&'static str),
    #[error("found several data sets; choose one by giving one of these as the path: {}", .0.join(", "))]
    SeveralSets(Vec<String>),
    #[error("cannot read it as a PNG or JPEG picture: {0}")]
    NotPicture(String),
}

impl Cause {
    pub(crate) fn at(self, path: &Path) -> Error {
        Error { path: path.to_owned(), cause: self }
    }
}
