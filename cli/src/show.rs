//! Writes for people and for scripts. Customers' text never reaches a terminal with its control characters.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use comfy_table::{ContentArrangement, Table, presets};
use fleet_model::contract::Contract;
use fleet_model::names::printable;
use fleet_onboarding::resends::Resend;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::Exit;

macro_rules! say {
    ($($argument:tt)*) => { $crate::show::line(&format!($($argument)*)) };
}

fn tame(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

/// A reader that has gone, as after `| head`, is no reason to stop the work.
pub fn line(text: &str) {
    writeln!(io::stdout(), "{}", tame(text)).ok();
}

pub fn warn(text: &str) {
    writeln!(io::stderr(), "{}", tame(text)).ok();
}

pub fn json(value: &impl Serialize) -> Exit {
    let mut out = io::BufWriter::new(io::stdout().lock());
    serde_json::to_writer_pretty(&mut out, value).ok();
    writeln!(out).ok();
    Exit::Done
}

/// An empty `header` gives a table without one.
pub fn table<Row: IntoIterator<Item = String>>(header: &[&str], rows: impl IntoIterator<Item = Row>) {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    // Squeezing many columns into a terminal makes each unreadable, where scrolling does not.
    if header.len() <= 8 && table.width().is_some_and(|width| width >= 40) {
        table.set_content_arrangement(ContentArrangement::Dynamic);
    }
    if !header.is_empty() {
        table.set_header(header.iter().map(|name| printable(name)));
    }
    for row in rows {
        table.add_row(row.into_iter().map(|cell| printable(&cell)));
    }
    table.column_iter_mut().for_each(|column| {
        column.set_padding((2, 0));
    });
    line(&table.trim_fmt());
}

pub fn list(title: &str, items: &[String]) {
    if !items.is_empty() {
        say!("\n{title}");
        items.iter().for_each(|item| say!("  - {}", printable(item)));
    }
}

pub fn or_blank(value: &Option<impl ToString>) -> String {
    value.as_ref().map_or(String::new(), ToString::to_string)
}

pub fn time(at: jiff::Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M:%S").to_string()
}

/// `1 row`, `1,520 rows`.
pub fn count(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or_default();
    let ending = if noun.ends_with("ch") { "es" } else { "s" };
    format!("{} {noun}{}", fleet_onboarding::trial::grouped(count), if count == 1 { "" } else { ending })
}

static MAY_ASK: AtomicBool = AtomicBool::new(true);

pub fn never_ask() {
    MAY_ASK.store(false, Ordering::Relaxed);
}

pub fn is_interactive() -> bool {
    MAY_ASK.load(Ordering::Relaxed) && io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// Goes to standard error, so that it is seen beside `--json` too.
pub fn resends(resends: &[Resend]) {
    resends.iter().for_each(|resend| warn(&format!("note: {resend}")));
}

pub fn contract_warnings(contract: &Contract) {
    contract.warnings().iter().for_each(|warning| warn(&format!("warning: {warning}")));
}

/// Only a terminal is asked. A script has decided by running the command.
pub fn confirm(question: &str) -> anyhow::Result<bool> {
    if !is_interactive() {
        return Ok(true);
    }
    Ok(matches!(ask(&format!("{question} [y/N]"))?.to_lowercase().as_str(), "y" | "yes"))
}

pub fn ask(question: &str) -> anyhow::Result<String> {
    write!(io::stderr(), "{question} ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(answer.trim().into())
}

/// Drawn only in a terminal, and gone when it is dropped. `counter` is part of an indicatif template.
pub fn progress(counter: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{spinner}} {{elapsed}} {counter} {{wide_msg}}"));
    let bar = ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(120));
    }
    bar
}
