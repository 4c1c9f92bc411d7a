use sgd_table::{Batch, Error, Options, Reader, Roles, Rows, Schema, Table};

pub fn read_with(
    bytes: impl AsRef<[u8]>,
    options: &Options,
    roles: &Roles,
) -> Result<Table, Error> {
    Table::read(Reader::new("t.csv", bytes.as_ref(), options)?, roles)
}

pub fn roles() -> Roles {
    Roles::default().with_target("price")
}

pub fn read(bytes: impl AsRef<[u8]>) -> Result<Table, Error> {
    read_with(bytes, &Options::default(), &roles())
}

pub fn names<const N: usize>(names: [&str; N]) -> Vec<String> {
    names.map(String::from).into()
}

/// Some rows, each with a price that no other row's is the sum of.
pub fn priced(
    header: &str,
    delimiter: char,
    rows: impl IntoIterator<Item: std::fmt::Display>,
) -> String {
    let line = |(row, cells)| format!("{cells}{delimiter}{}\n", 100 + row * 7 % 13);
    format!("{header}{delimiter}price\n")
        + &String::from_iter(rows.into_iter().enumerate().map(line))
}

pub fn levels(table: &Table, feature: usize) -> String {
    table.schema.features[feature].levels.as_ref().expect("categories").join(" ")
}

/// A file's rows by a model's schema, with all that is said of them.
pub fn apply_with(
    schema: &Schema,
    text: &str,
    options: &Options,
) -> Result<(Batch, String), Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let mut rows = Rows::new(Reader::open(file.path(), options, Some(schema))?, schema, false)?;
    Ok((rows.next_batch(usize::MAX)?, [rows.notes(), rows.warnings()].concat().join("\n")))
}

pub fn apply(schema: &Schema, text: &str) -> Result<Batch, Error> {
    apply_with(schema, text, &Options::default()).map(|(batch, _)| batch)
}

#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    assert!(phrases.iter().all(|phrase| text.contains(phrase)), "{text}");
}

#[track_caller]
pub fn assert_error<T: std::fmt::Debug>(result: Result<T, Error>, phrases: &[&str]) {
    assert_says(&result.unwrap_err().to_string(), phrases);
}
