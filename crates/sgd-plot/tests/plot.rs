//! Sheets and figures under awkward input.

use sgd_plot::{Chart, Figure, Series, Sheet, row, save};

#[test]
fn formulas_stay_text_and_numbers_stay_numbers() {
    let mut sheet = Sheet::new(["label", "value"]);
    sheet.extend([
        row!["=1+1", 0.1 + 0.2],
        row!["-1", -100.0],
        row!["a,b", f64::NAN],
        row!["@x", 1e-20],
    ]);
    let csv = sheet.to_csv();
    assert_eq!(
        String::from_utf8_lossy(&csv),
        "label,value\n'=1+1,0.3\n-1,-100\n\"a,b\",\n'@x,1e-20\n"
    );
    assert_eq!(Sheet::from_csv(&csv).unwrap(), sheet);
}

#[test]
fn dollars_and_markup_are_drawn_as_typed() {
    let text = r"$a_1$ <b> \$";
    let drawn =
        Chart::new(text, "y").with(Series::line("", [(0.0, 0.0), (1.0, 1.0)])).to_terminal(80, 24);
    assert!(drawn.contains(text), "{drawn}");
}

#[test]
fn degenerate_series_are_still_drawn() {
    let cases = [
        vec![],
        vec![(0.0, 0.0)],
        vec![(1.0, 5.0), (2.0, 5.0)],
        vec![(1.0, f64::NAN), (2.0, f64::INFINITY), (3.0, 1e300), (4.0, -1.0)],
    ];
    for points in cases {
        let chart = Chart::new("x", "y").with(Series::line("line", points).band([1.0; 4]));
        let png = Figure::charts("", vec![chart.clone(), chart.log_x().log_y()]).to_png().unwrap();
        assert!(png.starts_with(b"\x89PNG"));
    }
}

#[test]
fn saving_makes_folders_and_names_the_path_when_it_cannot() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("new/file");
    save(&path, b"text").unwrap();
    assert_eq!(std::fs::read(&path).unwrap(), b"text");
    assert!(save(&path.join("inside"), b"").unwrap_err().to_string().contains("inside"));
}
