//! The report's page. maud escapes every text that it is given.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use sgd_plot::Sheet;

use super::{MOST_SHOWN, Report, rounded};

const STYLE: &str = "body{font:16px/1.5 system-ui,sans-serif;max-width:60rem;margin:2rem auto;padding:0 \
     1rem;color:#111;background:#fff}img{max-width:100%;max-height:44rem}h2{font-size:1.15rem;\
     margin-top:2.5rem}table{border-collapse:collapse}td,th{padding:.2rem .8rem;border-bottom:1px \
     solid #ddd;text-align:left}.number{text-align:right}";

pub(super) fn render(report: &Report) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (report.title) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                h1 { (report.title) }
                ul { @for note in &report.notes { li { (note) } } }
                @for section in &report.sections {
                    h2 { (section.caption) }
                    @if section.figure.is_none() || section.name == "coefficients" { (table(&section.sheet)) }
                    @if section.figure.is_some() { img src={ (section.name) ".png" } alt=(section.caption); }
                    p {
                        a href={ (section.name) ".csv" } { (section.name) ".csv" }
                        @if section.figure.is_some() { ", " a href={ (section.name) ".svg" } { (section.name) ".svg" } }
                    }
                }
            }
        }
    };
    page.into_string()
}

fn table(sheet: &Sheet) -> Markup {
    let columns = sheet.header().map(|name| (name, sheet.texts(name)));
    let columns: Vec<_> =
        columns.filter(|(_, cells)| cells.iter().any(|cell| !cell.is_empty())).collect();
    let rows = columns.first().map_or(0, |(_, cells)| cells.len());
    let holds_labels = |name: &str| {
        ["data", "score", "class", "name", "true", "predicted", "optimizer", "schedule"]
            .contains(&name)
    };
    html! {
        table {
            tr { @for (name, _) in &columns { th.number[!holds_labels(name)] { (name.replace('_', " ")) } } }
            @for row in 0..rows.min(2 * MOST_SHOWN) {
                tr { @for (name, cells) in &columns {
                    @if holds_labels(name) { td { (cells[row]) } }
                    @else { td.number { (cells[row].parse().map_or(String::new(), |number| rounded(number, 5))) } }
                } }
            }
        }
        @if rows > 2 * MOST_SHOWN { p { "The file has all " (rows) " rows." } }
    }
}
