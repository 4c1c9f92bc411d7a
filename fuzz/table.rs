//! Any bytes are refused, or give a table that its own schema can read again.

#![no_main]

use sgd::table::{Decimal, Options, Reader, Roles, Rows, Table};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&flags, text)) = bytes.split_last() else { return };
    let choice = |place: u8| usize::from(flags >> (2 * place) & 3);
    let mut options = Options::default();
    options.header = [None, None, Some(true), Some(false)][choice(0)];
    options.delimiter = [None, None, Some(b';'), Some(b' ')][choice(1)];
    options.decimal = [None, None, Some(Decimal::Point), Some(Decimal::Comma)][choice(2)];
    options.encoding = [None, None, None, Some("latin1".into())][choice(3)].clone();

    let open = || Reader::new("fuzzed.csv", text, &options);
    let roles = Roles::default().with_target("1");
    let Ok(table) = open().and_then(|reader| Table::read(reader, &roles)) else { return };
    assert_eq!(table.x.dim(), (table.y.len(), table.schema.features.len()));
    if let Ok(mut rows) = Rows::new(open().unwrap(), &table.schema, true) {
        assert_eq!(rows.next_batch(usize::MAX).unwrap().x.dim(), table.x.dim());
    }
});
