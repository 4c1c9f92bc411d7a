//! Sheets and figures under awkward input.

use sgd_plot::{Chart, Figure, Series, Sheet, animation, row, save};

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

#[test]
fn an_svg_is_sound_xml_that_keeps_text_and_never_varies() {
    let text = "<script>$a$ & \"b\"";
    let draw = || {
        let chart = Chart::new(text, "\u{1}\u{ffff}").with(Series::line(text, [(0.0, 0.0)]));
        Figure::charts(text, vec![chart.clone(), chart]).to_svg()
    };
    let svg = draw();
    let document = roxmltree::Document::parse(&svg).unwrap();
    let texts = document.descendants().filter(|node| node.is_text() && node.text() == Some(text));
    assert_eq!(texts.count(), 4, "the title, two axes and the legend");
    let clips =
        Vec::from_iter(document.descendants().filter_map(|node| node.attribute("clip-path")));
    assert_eq!(clips, ["url(#clip-0)", "url(#clip-1)"]);
    assert!(svg.contains("<clipPath id=\"clip-1\">") && svg == draw());
}

#[test]
fn contours_of_any_function_make_a_small_svg() {
    let functions: [fn(f64, f64) -> f64; 4] =
        [|x, y| x * x + y * y, |x, y| (x * y).ln(), |_, _| 1.0, |_, _| f64::NAN];
    for height in functions {
        let chart = Chart::new("x", "y").relief((-1.0, 1.0), (-1.0, 1.0), height);
        let svg = Figure::charts("", vec![chart]).to_svg();
        assert!(svg.len() < 1_000_000 && !svg.contains("NaN"), "{} bytes", svg.len());
    }
}

#[test]
fn an_animations_later_frames_hold_only_what_changed() {
    let draw = |frame: usize| {
        let axes = Chart::new("x", "y").x_range(0.0, 4.0).y_range(0.0, 1.0);
        Figure::charts("", vec![axes.with(Series::markers("", [(1.0 + frame as f64, 0.5)]))])
    };
    let gif = animation(3, draw).unwrap();
    let drawn = |frame: Result<gif::Frame, _>| {
        let frame = frame.unwrap();
        frame.buffer.iter().filter(|&&index| Some(index) != frame.transparent).count()
    };
    let drawn = Vec::from_iter(gif::Decoder::new(&gif[..]).unwrap().into_iter().map(drawn));
    assert!(drawn.len() == 3 && drawn[0] > 400_000, "{drawn:?}");
    assert!(drawn[1..].iter().all(|count| (100..400).contains(count)), "two dots: {drawn:?}");
}
