//! `fleet schema export`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use fleet_model::to_json;
use fleet_onboarding::Onboarding;
use fleet_onboarding::review::export;

use super::Which;
use crate::{Exit, files};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Form {
    /// Fleet's own, for `fleet check --contract`
    Contract,
    /// Open Data Contract Standard v3
    Odcs,
    /// JSON Schema of a published record
    JsonSchema,
    /// The curated table in Redshift
    Ddl,
    /// An Excel template for the sender
    Xlsx,
}

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    which: Which,
    #[arg(long, value_enum, default_value = "contract")]
    format: Form,
    /// Write to this file, not to standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Export {
    pub fn run(self, onboarding: &Onboarding) -> Result<Exit> {
        ensure!(self.format != Form::Xlsx || self.output.is_some(), "A workbook needs --output FILE.xlsx.");
        let version = self.which.find(onboarding)?;
        let contract = onboarding.contract(&version.id, &version.contract)?;
        let bytes = match self.format {
            Form::Contract => to_json(&contract),
            Form::Odcs => to_json(&export::odcs(&version, &contract)),
            Form::JsonSchema => to_json(&export::json_schema(&contract)),
            Form::Ddl => export::redshift_ddl(&contract).into_bytes(),
            Form::Xlsx => fleet_tabular::workbook::template(&contract)?,
        };
        match &self.output {
            Some(path) => files::write(path, &bytes)?,
            None => std::io::stdout().write_all(&bytes)?,
        }
        Ok(Exit::Done)
    }
}
