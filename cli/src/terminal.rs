//! Writes for people and for scripts. Customers' text never reaches a terminal with its control characters.
//!
//! A failed write is ignored, since a reader that has gone, as after `| head`, is no reason to stop the work.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use comfy_table::{ContentArrangement, Table, presets};
use fleet_model::names::{grouped, printable};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;
use serde::Serialize;

/// Squeezing more columns than this into a terminal makes each unreadable, where scrolling does not.
const MAX_WRAPPED_COLUMNS: usize = 8;
const MIN_WRAPPED_WIDTH: u16 = 40;
const SPINNER_INTERVAL: Duration = Duration::from_millis(120);

/// Prints a line like `println!`, but safely.
macro_rules! say {
    ($($argument:tt)*) => { $crate::terminal::line(&format!($($argument)*)) };
}

pub fn line(text: &str) {
    writeln!(io::stdout(), "{}", printable_lines(text)).ok();
}

/// Writes to standard error, so that the text is seen beside `--json` too.
pub fn warn(text: &str) {
    writeln!(io::stderr(), "{}", printable_lines(text)).ok();
}

fn printable_lines(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

pub fn json(value: &impl Serialize) {
    let mut out = io::BufWriter::new(io::stdout().lock());
    serde_json::to_writer_pretty(&mut out, value).ok();
    writeln!(out).ok();
}

/// An empty `header` gives a table without one.
pub fn table<Row: IntoIterator<Item = String>>(header: &[&str], rows: impl IntoIterator<Item = Row>) {
    line(&table_text(header, rows));
}

pub fn table_text<Row: IntoIterator<Item = String>>(
    header: &[&str],
    rows: impl IntoIterator<Item = Row>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    if header.len() <= MAX_WRAPPED_COLUMNS && table.width().is_some_and(|width| width >= MIN_WRAPPED_WIDTH) {
        table.set_content_arrangement(ContentArrangement::Dynamic);
    }
    if !header.is_empty() {
        table.set_header(header.iter().map(|name| printable(name)));
    }
    for row in rows {
        table.add_row(row.into_iter().map(|cell| printable(&cell)));
    }
    for column in table.column_iter_mut() {
        column.set_padding((2, 0));
    }
    table.trim_fmt()
}

/// Prints nothing, not even the title, if there are no items.
pub fn list(title: &str, items: impl IntoIterator<Item = impl Display>) {
    for (index, item) in items.into_iter().enumerate() {
        if index == 0 {
            say!("\n{title}");
        }
        say!("  - {}", printable(&item.to_string()));
    }
}

pub fn or_blank(value: &Option<impl ToString>) -> String {
    value.as_ref().map(ToString::to_string).unwrap_or_default()
}

pub fn time(at: Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M:%S").to_string()
}

/// Gives a count with its noun, such as `1 row` or `1,520 rows`.
pub fn count(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or_default();
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", grouped(count))
}

/// The bar is drawn only in a terminal, and is gone when it is dropped. `counter` is part of an indicatif template.
pub fn progress(counter: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{spinner}} {{elapsed}} {counter} {{wide_msg}}"));
    let bar = ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
    if !bar.is_hidden() {
        bar.enable_steady_tick(SPINNER_INTERVAL);
    }
    bar
}
