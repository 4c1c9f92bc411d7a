//! The report's page. maud escapes every text that it is given.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sgd_plot::{Figure, Sheet};

use super::folder::digest;
use super::{MOST_SHOWN, Report, Section, typeset};
use crate::error::Result;

/// It is also what a report's page is known by.
const STYLE: &str = "body{font:16px/1.5 system-ui,sans-serif;max-width:60rem;margin:2rem auto;padding:0 \
     1rem;color:#111;background:#fff}img{max-width:100%;max-height:44rem}h2{font-size:1.15rem;\
     margin-top:2.5rem}table{border-collapse:collapse}td,th{padding:.2rem .8rem;border-bottom:1px \
     solid #ddd;text-align:left}.number{text-align:right}";

/// The page that links to the report's `files`, each a name and its contents.
pub(super) fn render(report: &Report, files: &[(String, Vec<u8>)]) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (report.title) }
                style { (PreEscaped(STYLE)) }
            }
            body { (body(report, |_, section| linked(section, files))) }
        }
    };
    page.into_string()
}

/// The page's body, with its pictures inside it.
pub(super) fn embedded(report: &Report) -> Result<String> {
    let png = |section: &Section| {
        sgd_support::cancel::check();
        section.figure.as_ref().map(Figure::to_png).transpose()
    };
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

fn linked(section: &Section, files: &[(String, Vec<u8>)]) -> Markup {
    let file = |extension: &str| {
        let wanted = format!("{}.{extension}", section.name);
        files.iter().find(|(name, _)| *name == wanted).map(|(name, bytes)| (name, digest(bytes)))
    };
    html! {
        @if let Some((name, digest)) = file("png") { img src=(name) data-sha256=(digest) alt=(section.caption); }
        p {
            @if let Some((name, digest)) = file("csv") { a href=(name) data-sha256=(digest) { (name) } }
            @for (name, digest) in ["svg", "md", "tex"].into_iter().filter_map(file) { ", " a href=(name) data-sha256=(digest) { (name) } }
        }
    }
}

pub(super) fn is_own(page: &str) -> bool {
    page.starts_with(DOCTYPE.0) && page.contains(STYLE)
}

/// The report's files that a `page` links to, each with its digest if the page gives one.
pub(super) fn links(page: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let starts = ["<img src=\"", "<a href=\""].into_iter().flat_map(|tag| page.split(tag).skip(1));
    starts.filter_map(|start| {
        let (name, rest) = start.split_once('"')?;
        let digest = rest.strip_prefix(" data-sha256=\"").and_then(|rest| rest.split('"').next());
        Report::file_names().any(|own| own == name).then_some((name, digest))
    })
}

fn table(sheet: &Sheet) -> Markup {
    let columns = typeset::columns(sheet, 5);
    let rows = columns.first().map_or(0, |column| column.cells.len());
    html! {
        table {
            tr { @for column in &columns { th.number[!column.is_label] { (column.heading) } } }
            @for row in 0..rows.min(2 * MOST_SHOWN) {
                tr { @for column in &columns {
                    @if column.is_label { td { (column.cells[row]) } } @else { td.number { (column.cells[row]) } }
                } }
            }
        }
        @if rows > 2 * MOST_SHOWN { p { "The file has all " (rows) " rows." } }
    }
}
