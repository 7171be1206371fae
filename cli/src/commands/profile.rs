//! `fleet profile`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use fleet_model::names::{listed, shortened};
use fleet_tabular::profile::{self, ColumnProfile};
use fleet_tabular::proposal::propose;
use fleet_tabular::read::Source;
use serde_json::json;

use crate::files::{self, LocalFile, Reading};
use crate::{Exit, Global, show};

const SHOWN_ROWS: usize = 10;
/// The first rows are shown in blocks of this many columns, and only the first few blocks.
const BLOCK: usize = 7;
const BLOCKS: usize = 4;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  fleet profile orders.xlsx\n  fleet profile orders.csv --emit-contract orders.json"
)]
pub struct Profile {
    file: PathBuf,
    /// Write the contract that would be proposed, to FILE or else to standard output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    emit_contract: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

impl Profile {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let input = LocalFile::open(&self.file)?;
        let read = self.reading.parsing(&input, None).and_then(|parsing| {
            profile::profile(Source { input: &input, parsing: &parsing, contract: None })
        });
        drop(input);
        let profile = match read {
            Err(fleet_tabular::Error::Unreadable(problem)) => {
                show::warn(&format!("UnreadableFile: {problem}"));
                return Ok(Exit::Wrong);
            }
            other => other?,
        };
        if let Some(path) = &self.emit_contract {
            let contract = propose(&profile, &self.file.file_stem().unwrap_or_default().to_string_lossy());
            if path.as_os_str() == "-" {
                return Ok(show::json(&contract));
            }
            files::write(path, &fleet_model::to_json(&contract))?;
        }
        if global.json {
            let mut report = json!(profile);
            (report["preview"], report["issues"]) = (json!(profile.preview), json!(profile.issues));
            return Ok(show::json(&report));
        }
        print(&profile);
        Ok(Exit::Done)
    }
}

fn column_row(column: &ColumnProfile) -> [String; 6] {
    let range = column
        .min
        .as_ref()
        .zip(column.max.as_ref())
        .map(|(min, max)| format!("{} … {}", shortened(min, 24), shortened(max, 24)));
    let samples = || listed(column.samples.iter().take(3).map(|sample| shortened(sample, 20)), 3, ", ");
    let notes = [
        column.key_candidate.then(|| "could be a key".to_owned()),
        column.looks_personal.map(|kind| format!("personal: {kind}")),
        Some(column.date_formats.join(" or ")).filter(|formats| !formats.is_empty()),
    ];
    [
        shortened(&column.name, 40),
        column.data_type.to_string(),
        column.nulls.to_string(),
        format!("{}{}", if column.distinct_is_exact { "" } else { "~" }, column.distinct),
        range.unwrap_or_else(samples),
        notes.into_iter().flatten().collect::<Vec<_>>().join("; "),
    ]
}

fn print(profile: &profile::Profile) {
    say!(
        "{}, {}. Read as {}.\n",
        show::count(profile.rows, "row"),
        show::count(profile.columns.len(), "column"),
        profile.source
    );
    show::table(
        &["COLUMN", "TYPE", "EMPTY", "DISTINCT", "VALUES", "NOTES"],
        profile.columns.iter().map(column_row),
    );
    for (block, columns) in
        profile.columns.chunks(BLOCK).take(BLOCKS).enumerate().filter(|_| !profile.preview.is_empty())
    {
        say!("{}", if block == 0 { "\nFirst rows, as read" } else { "" });
        let header: Vec<&str> =
            ["ROW"].into_iter().chain(columns.iter().map(|column| column.name.as_str())).collect();
        let rows = profile.preview.iter().take(SHOWN_ROWS).map(|row| {
            let values = row
                .values
                .iter()
                .skip(block * BLOCK)
                .take(BLOCK)
                .map(|value| shortened(&show::or_blank(value), 30));
            [row.place.record.unwrap_or(row.place.row).to_string()].into_iter().chain(values)
        });
        show::table(&header, rows);
    }
    if profile.columns.len() > BLOCK * BLOCKS {
        say!("  --json shows the other columns' values too.");
    }
    if !profile.malformed.is_empty() {
        say!("\nMalformed rows ({})", profile.invalid_rows);
        let rows = profile
            .malformed
            .iter()
            .map(|row| [row.place.to_string(), row.problem.clone(), shortened(&row.values.join(" | "), 100)]);
        show::table(&["WHERE", "PROBLEM", "VALUES"], rows);
    }
    show::list("Issues", &profile.issues.iter().map(ToString::to_string).collect::<Vec<_>>());
}
