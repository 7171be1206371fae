//! `fleet profile` describes a file on the user's own disk.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use fleet_engine::profile::{ColumnProfile, Profile as FileProfile, profile};
use fleet_engine::proposal::propose;
use fleet_formats::{Parallelism, SourceFile};
use fleet_model::names::shortened;
use fleet_model::to_json;
use serde_json::json;

use crate::arguments::ReadingOptions;
use crate::exit::Exit;
use crate::files::{self, LocalFile};
use crate::global::Global;
use crate::terminal;
use fleet_model::ReasonCode;

const ROWS_SHOWN: usize = 10;
const SAMPLES_SHOWN: usize = 3;
/// The first rows are shown in blocks of this many columns, and only the first few blocks.
const COLUMNS_PER_BLOCK: usize = 7;
const BLOCKS_SHOWN: usize = 4;

#[derive(Args)]
#[command(after_help = "Examples:
  fleet profile orders.xlsx
  fleet profile orders.csv --emit-contract orders.json")]
pub struct Profile {
    file: PathBuf,
    /// Write the contract that would be proposed, to FILE or else to standard output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    emit_contract: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingOptions,
}

impl Profile {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let profile = match self.read(LocalFile::open(&self.file)?) {
            Ok(profile) => profile,
            Err(fleet_formats::Error::Unreadable(problem)) => {
                terminal::warn(&format!("{}: {problem}", ReasonCode::UnreadableFile));
                return Ok(Exit::Wrong);
            }
            Err(error) => return Err(error.into()),
        };
        let contract = propose(&profile, &self.file.file_stem().unwrap_or_default().to_string_lossy());
        let notes = Vec::from_iter(contract.note_on_periods());
        if let Some(path) = &self.emit_contract {
            if path.as_os_str() == "-" {
                terminal::json(&contract);
                return Ok(Exit::Done);
            }
            files::write(path, &to_json(&contract))?;
        }
        if global.json {
            let mut report = json!(profile);
            report["preview"] = json!(profile.preview);
            report["issues"] = json!(profile.issues);
            report["notes"] = json!(notes);
            terminal::json(&report);
        } else {
            print_profile(&profile);
            terminal::list("For the contract", &notes);
        }
        Ok(Exit::Done)
    }

    /// Takes the file, so that its progress bar is gone before anything is printed.
    fn read(&self, file: LocalFile) -> fleet_formats::Result<FileProfile> {
        let parsing = self.reading.parsing(&file, None)?;
        profile(
            SourceFile { input: &file.content, parsing: &parsing, contract: None },
            Parallelism::default(),
        )
    }
}

fn print_profile(profile: &FileProfile) {
    let rows = terminal::count(profile.rows, "row");
    let columns = terminal::count(profile.columns.len(), "column");
    say!("{rows}, {columns}. Read as {}.", profile.source);
    if let Some(layout) = &profile.layout {
        let parts: Vec<String> =
            layout.parts().iter().map(|(name, rows)| format!("{name} in {rows}")).collect();
        say!("Layout: {}.", parts.join(", "));
    }
    say!("");
    terminal::table(
        &["COLUMN", "TYPE", "EMPTY", "DISTINCT", "VALUES", "NOTES"],
        profile.columns.iter().map(column_row),
    );
    if !profile.preview.is_empty() {
        print_first_rows(profile);
    }
    if profile.columns.len() > COLUMNS_PER_BLOCK * BLOCKS_SHOWN {
        say!("  --json shows the other columns' values too.");
    }
    if !profile.malformed.is_empty() {
        say!("\nMalformed rows ({})", profile.invalid_rows);
        let rows = profile
            .malformed
            .iter()
            .map(|row| [row.place.to_string(), row.problem.clone(), shortened(&row.values.join(" | "), 100)]);
        terminal::table(&["WHERE", "PROBLEM", "VALUES"], rows);
    }
    terminal::list("Issues", &profile.issues);
}

fn column_row(column: &ColumnProfile) -> [String; 6] {
    let values = match (&column.min, &column.max) {
        (Some(min), Some(max)) => format!("{} … {}", shortened(min, 24), shortened(max, 24)),
        _ => {
            let samples = column.samples.iter().take(SAMPLES_SHOWN).map(|sample| shortened(sample, 20));
            samples.collect::<Vec<_>>().join(", ")
        }
    };
    let mut notes = Vec::new();
    if column.key_candidate {
        notes.push("could be a key".to_owned());
    }
    if let Some(kind) = column.looks_personal {
        notes.push(format!("personal: {kind}"));
    }
    if !column.date_formats.is_empty() {
        notes.push(column.date_formats.join(" or "));
    }
    if let Some(currency) = &column.inferred.currency {
        notes.push(format!("in {currency}"));
    }
    if column.inferred.percent {
        notes.push("percent".to_owned());
    }
    let estimate_mark = if column.distinct_is_exact { "" } else { "~" };
    [
        shortened(&column.name, 40),
        column.data_type.to_string(),
        column.nulls.to_string(),
        format!("{estimate_mark}{}", column.distinct),
        values,
        notes.join("; "),
    ]
}

fn print_first_rows(profile: &FileProfile) {
    for (block, columns) in profile.columns.chunks(COLUMNS_PER_BLOCK).take(BLOCKS_SHOWN).enumerate() {
        say!("{}", if block == 0 { "\nFirst rows, as read" } else { "" });
        let mut header = vec!["ROW"];
        header.extend(columns.iter().map(|column| column.name.as_str()));
        let mut rows = Vec::new();
        for row in profile.preview.iter().take(ROWS_SHOWN) {
            let values = row.values.iter().skip(block * COLUMNS_PER_BLOCK).take(COLUMNS_PER_BLOCK);
            let mut cells = vec![row.place.record.unwrap_or(row.place.row).to_string()];
            cells.extend(values.map(|value| shortened(&terminal::or_blank(value), 30)));
            rows.push(cells);
        }
        terminal::table(&header, rows);
    }
}
