//! The options that say how a file is read.

use anyhow::{Context, Result};
use clap::Args;
use fleet_model::{FileType, Parsing, delimiter_named, encoding_named};
use serde_json::{Value, json};

use crate::files::LocalFile;

// What is not given is worked out from the file.
#[derive(Args, Default)]
#[command(next_help_heading = "How the file is read (worked out unless given)")]
pub struct ReadingOptions {
    /// excel, csv, json, jsonl or xml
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
    /// Where the records are in JSON or XML, such as /results/* or /catalog/book
    #[arg(long, value_name = "PATH")]
    record_path: Option<String>,
}

fn parse_file_type(name: &str) -> Result<FileType> {
    let name = if name == "xlsx" { "excel" } else { name };
    FileType::named(name).with_context(|| format!("expected {}", FileType::choices()))
}

fn parse_delimiter(name: &str) -> Result<String> {
    Ok(delimiter_named(name).context("not a usable delimiter")?.to_owned())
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
    }

    /// Works out the rest from the file. `usual` is how its version's files have been declared so far.
    pub fn parsing(&self, file: &LocalFile, usual: Option<&Parsing>) -> fleet_formats::Result<Parsing> {
        let found = fleet_formats::sniff(file, &file.name, self.file_type, usual)?;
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
