//! The most that a table may hold.

/// Rows held in memory. Streaming has no such limit.
pub const ROWS: usize = 100_000_000;
/// Columns.
pub const COLUMNS: usize = 20_000;
/// Rows × columns held in memory, at 8 bytes each.
pub const CELLS: usize = 1_000_000_000;
/// Distinct texts in a column.
pub const CATEGORIES: usize = 10_000_000;
/// Distinct labels of a target.
pub const CLASSES: usize = 10_000;
/// Bytes in a row, with any blank lines before it.
pub const ROW_BYTES: usize = 16 << 20;
/// Bytes of text, after unpacking, in a table held in memory.
pub const BYTES: u64 = 32 << 30;
/// The size of a number. Larger ones would overflow in sums of squares.
pub const LARGEST_NUMBER: f64 = 1e140;
/// Bytes of what may be held whole before its rows are read: a workbook, packed or unpacked; a sheet
/// as text; a column of a Parquet row group; a Parquet file on standard input.
pub const HELD_BYTES: u64 = 1 << 30;
