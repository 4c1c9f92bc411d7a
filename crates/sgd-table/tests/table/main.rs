//! Tables as people bring them, each made by its test.

mod columns;
mod dates;
mod dialects;
mod evidence;
mod layouts;
mod numbers;
mod predicting;
mod reading;
mod support;
