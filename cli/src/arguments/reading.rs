//! The options that say how a file is read.

use std::path::Path;

use anyhow::{Context, Result};
use clap::Args;
use fleet_engine::profile::profile;
use fleet_formats::{Error, Parallelism, SourceFile};
use fleet_model::contract::{Contract, has_partial_source};
use fleet_model::manifest::DataFile;
use fleet_model::parsing::{MAX_HEADER_ROWS, Stated};
use fleet_model::{FileType, Parsing, delimiter_named, encoding_named};
use fleet_service::versions;
use serde_json::{Value, json};

use crate::files::{self, LocalFile};

// What is not given is worked out from the file.
#[derive(Args, Default)]
#[command(next_help_heading = "How the file is read (worked out unless given)")]
pub struct ReadingOptions {
    /// excel, csv, json, jsonl, xml or parquet
    #[arg(long = "type", value_name = "TYPE", value_parser = parse_file_type)]
    file_type: Option<FileType>,
    /// Such as , or ; or tab
    #[arg(long, value_parser = parse_delimiter)]
    delimiter: Option<String>,
    /// Such as UTF-8 or windows-1252
    #[arg(long, value_parser = parse_encoding)]
    encoding: Option<String>,
    /// The worksheet's name
    #[arg(long)]
    sheet: Option<String>,
    /// The first row holds values, not names
    #[arg(long)]
    no_header: bool,
    /// The sheet's row, or the file's line, in which the header starts
    #[arg(long, value_name = "ROW", conflicts_with = "no_header", value_parser = clap::value_parser!(u64).range(1..))]
    header_row: Option<u64>,
    /// How many rows the header has, from 1 to 3
    #[arg(long, value_name = "COUNT", conflicts_with = "no_header", value_parser = parse_header_rows)]
    header_rows: Option<usize>,
    /// Where the records are in JSON or XML, such as /results/* or /catalog/book
    #[arg(long, value_name = "PATH")]
    record_path: Option<String>,
}

fn parse_file_type(name: &str) -> Result<FileType> {
    let name = if ["xlsx", "xls", "xlsb", "ods"].contains(&name) { "excel" } else { name };
    FileType::named(name).with_context(|| format!("expected {}", FileType::choices()))
}

fn parse_delimiter(name: &str) -> Result<String> {
    Ok(delimiter_named(name).context("not a usable delimiter")?.to_owned())
}

fn parse_header_rows(text: &str) -> Result<usize> {
    let rows = text.parse().ok().filter(|rows| (1..=MAX_HEADER_ROWS).contains(rows));
    rows.with_context(|| format!("expected a number from 1 to {MAX_HEADER_ROWS}"))
}

fn parse_encoding(name: &str) -> Result<String> {
    Ok(encoding_named(name).context("not a known encoding")?.name().to_owned())
}

impl ReadingOptions {
    /// Adds what was given to a request for the API, whose server works out the rest.
    pub fn add_to_request(&self, request: &mut Value) {
        request["file_type"] = json!(self.file_type);
        request["delimiter"] = json!(self.delimiter);
        request["encoding"] = json!(self.encoding);
        request["sheet_name"] = json!(self.sheet);
        request["has_header"] = if self.no_header { json!(false) } else { Value::Null };
        request["record_path"] = json!(self.record_path);
        // An older server refuses a field that it does not know, even a null one.
        if let Some(row) = self.header_row {
            request["header_row"] = json!(row);
        }
        if let Some(rows) = self.header_rows {
            request["header_rows"] = json!(rows);
        }
    }

    /// Reads the contract that a `--contract` option names, and completes its `source` from `file` as an approval
    /// would.
    pub fn contract_for(&self, file: &LocalFile, path: Option<&Path>) -> Result<Option<Contract>> {
        let Some(path) = path else { return Ok(None) };
        let bytes = files::read(path)?;
        if !has_partial_source(&bytes) {
            return Ok(Some(versions::read_contract(&bytes)?));
        }
        let found = self.parsing(file, None).and_then(|parsing| {
            profile(
                SourceFile { input: &file.content, parsing: &parsing, contract: None },
                Parallelism::default(),
            )
        });
        let known = match found {
            Ok(profile) => profile.source,
            // Any rules will do for a file that is about to be refused.
            Err(Error::Unreadable(_)) => {
                self.parsing(file, None).unwrap_or_else(|_| Parsing::of(FileType::Json))
            }
            Err(error) => return Err(error.into()),
        };
        Ok(Some(versions::read_contract_for(&bytes, &known)?))
    }

    /// Works out the rest from the file. `usual` is how its version's files have been declared so far.
    pub fn parsing(&self, file: &LocalFile, usual: Option<&Parsing>) -> fleet_formats::Result<Parsing> {
        let name = file.content.inner_name(&file.name)?;
        fleet_formats::sniff(&file.content, &name, self.file_type, self.stated(), usual)
    }

    /// Says of `data_file` only what was given, and leaves the rest to the pipeline.
    pub fn state_in(&self, data_file: DataFile) -> DataFile {
        data_file.stating(self.file_type, self.stated())
    }

    fn stated(&self) -> Stated {
        Stated {
            sheet_name: self.sheet.clone(),
            delimiter: self.delimiter.clone(),
            encoding: self.encoding.clone(),
            has_header: if self.no_header { Some(false) } else { None },
            header_row: self.header_row,
            header_rows: self.header_rows,
            record_path: self.record_path.clone(),
        }
    }
}
