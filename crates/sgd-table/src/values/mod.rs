//! From a cell's text to its value. Training and prediction both take this route.

pub(crate) mod calendar;
pub(crate) mod date;
pub(crate) mod digits;
pub(crate) mod doubt;
pub(crate) mod notation;
pub(crate) mod number;
pub(crate) mod spelling;
pub(crate) mod unit;
pub(crate) mod zone;
