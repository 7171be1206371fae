//! Files on the user's own disk: how they are declared, and reading them with a progress bar.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use fleet_model::contract::Contract;
use fleet_model::{FileType, Parsing, delimiter_named, encoding_named};
use fleet_tabular::Input;
use indicatif::ProgressBar;

use crate::show;

/// What is not given is worked out from the file.
#[derive(Args, Default)]
#[command(next_help_heading = "How the file is read (worked out unless given)")]
pub struct Reading {
    /// excel, csv, json, jsonl or xml
    #[arg(long = "type", value_name = "TYPE", value_parser = file_type)]
    file_type: Option<FileType>,
    /// Such as , or ; or tab
    #[arg(long, value_parser = |name: &str| delimiter_named(name).map(str::to_owned).ok_or("not a usable delimiter"))]
    delimiter: Option<String>,
    /// Such as UTF-8 or windows-1252
    #[arg(long, value_parser = |name: &str| encoding_named(name).map(|e| e.name().to_owned()).ok_or("not a known encoding"))]
    encoding: Option<String>,
    /// The worksheet's name
    #[arg(long)]
    sheet: Option<String>,
    /// The first row holds values, not names
    #[arg(long)]
    no_header: bool,
    /// Where the records are in JSON or XML, such as /results/* or /catalog/book
    #[arg(long, value_name = "PATH")]
    record_path: Option<String>,
}

fn file_type(name: &str) -> Result<FileType> {
    FileType::named(if name == "xlsx" { "excel" } else { name })
        .ok_or_else(|| anyhow!("expected excel, csv, json, jsonl or xml"))
}

impl Reading {
    /// What was given, under the API's names. The server works out the rest.
    pub fn stated(&self) -> serde_json::Value {
        serde_json::json!({
            "file_type": self.file_type, "delimiter": self.delimiter, "encoding": self.encoding, "sheet_name": self.sheet,
            "has_header": self.no_header.then_some(false), "record_path": self.record_path,
        })
    }

    /// `usual` is how this version's files have been declared so far.
    pub fn parsing(&self, file: &LocalFile, usual: Option<&Parsing>) -> fleet_tabular::Result<Parsing> {
        let found = fleet_tabular::read::sniff(file, &file.name, self.file_type, usual)?;
        let parsing = Parsing {
            delimiter: self.delimiter.clone().or(found.delimiter),
            encoding: self.encoding.clone().or(found.encoding),
            sheet_name: self.sheet.clone().or(found.sheet_name),
            has_header: found.has_header.map(|has_header| has_header && !self.no_header),
            record_path: self.record_path.clone(),
            ..found
        };
        Ok(parsing.normalized())
    }
}

pub struct LocalFile {
    pub name: String,
    path: PathBuf,
    bar: ProgressBar,
}

impl LocalFile {
    pub fn open(path: &Path) -> Result<Self> {
        let metadata =
            File::open(path).and_then(|file| file.metadata()).with_context(|| path.display().to_string())?;
        ensure!(metadata.is_file(), "{} is not a regular file.", path.display());
        let (name, bar) = (
            path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            show::progress("{bar:24} {bytes}/{total_bytes}"),
        );
        bar.set_length(metadata.len());
        Ok(Self { name, path: path.into(), bar })
    }

    /// Shows the progress of a part that starts at `offset`.
    pub fn watched(&self, offset: u64, part: impl Read) -> impl Read {
        self.bar.set_position(offset);
        self.bar.wrap_read(part)
    }
}

impl Input for LocalFile {
    fn stream(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(self.watched(0, self.file()?)))
    }

    fn file(&self) -> io::Result<File> {
        File::open(&self.path)
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| path.display().to_string())
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    std::fs::write(path, bytes).with_context(|| path.display().to_string())
}

pub fn contract(path: &Option<PathBuf>) -> Result<Option<Contract>> {
    path.as_deref().map(|path| Ok(fleet_onboarding::review::read_contract(&read(path)?)?)).transpose()
}
