//! The report's page. maud escapes every text that it is given.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sgd_plot::{Figure, Sheet};

use super::{MOST_SHOWN, Report, Section, rounded};
use crate::Result;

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
            body { (body(report, linked)) }
        }
    };
    page.into_string()
}

/// The page's body, with its pictures inside it.
pub(super) fn embedded(report: &Report) -> Result<String> {
    let png = |section: &Section| section.figure.as_ref().map(Figure::to_png).transpose();
    let pictures: Vec<_> = report.sections.iter().map(png).collect::<Result<_, _>>()?;
    let inside = |place: usize, section: &Section| {
        html! {
            @if let Some(png) = &pictures[place] {
                img src={ "data:image/png;base64," (BASE64_STANDARD.encode(png)) } alt=(section.caption) style="max-width:min(100%,50rem)";
            }
        }
    };
    Ok(body(report, inside).into_string())
}

/// `files` ends each section.
fn body(report: &Report, files: impl Fn(usize, &Section) -> Markup) -> Markup {
    html! {
        h1 { (report.title) }
        ul { @for note in &report.notes { li { (note) } } }
        @for (place, section) in report.sections.iter().enumerate() {
            h2 { (section.caption) }
            @if section.figure.is_none() || section.name == "coefficients" { (table(&section.sheet)) }
            (files(place, section))
        }
    }
}

fn linked(_: usize, section: &Section) -> Markup {
    html! {
        @if section.figure.is_some() { img src={ (section.name) ".png" } alt=(section.caption); }
        p {
            a href={ (section.name) ".csv" } { (section.name) ".csv" }
            @if section.figure.is_some() { ", " a href={ (section.name) ".svg" } { (section.name) ".svg" } }
        }
    }
}

fn table(sheet: &Sheet) -> Markup {
    let columns = sheet.header().map(|name| (name, sheet.texts(name)));
    let columns: Vec<_> =
        columns.filter(|(_, cells)| cells.iter().any(|cell| !cell.is_empty())).collect();
    let rows = columns.first().map_or(0, |(_, cells)| cells.len());
    let holds_labels = |name: &str| {
        ["data", "family", "score", "class", "name", "true", "predicted", "optimizer", "schedule"]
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
