//! One binary for all the tests, since each would compile the same generic code again.

mod gradients;
mod kernels;
mod noise;
mod one_sample;
mod pytorch;
mod training;
