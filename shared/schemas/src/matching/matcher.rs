//! Decides whether a file matches one version.
//!
//! It does if its head shows no drift from the contract or the draft, and nothing speaks against what the version
//! takes for granted: its code page, that there is no header, its sheet, or that it is a filled template.

use fleet_engine::drift;
use fleet_engine::profile::profile_head;
use fleet_formats::{Error, Parallelism, Result, SourceFile, contradicts_code_page, is_generated_name};
use fleet_model::Parsing;
use fleet_model::contract::Contract;
use fleet_model::names::comparable;
use fleet_model::parsing::Guess;
use fleet_store::Objects;
use fleet_store::records::SchemaVersion;
use jiff::Timestamp;

use super::auto_file::AutoFile;
use super::readings::{Readings, settled_under};
use crate::proposal::{Proposal, alike_sheets};
use crate::{contracts, versions};

/// A file is compared with at most this many open contracts, and as many closed ones.
pub const MAX_CONTRACTS_TRIED: usize = 25;

/// The dataset's last published upload, if it was a workbook that was sent as `auto`.
pub struct LastWorkbook {
    pub arrived_at: Timestamp,
    /// Its sheets that had rows.
    pub sheets: Vec<String>,
}

/// A version whose structure the file has.
pub struct Fit<'v> {
    pub version: &'v SchemaVersion,
    pub contract: Contract,
    pub parsing: Parsing,
    /// The last of the new sheets that could be meant instead of the version's own. With one, the file is no match.
    pub gained_sheet: Option<String>,
}

pub struct Matcher<'a> {
    objects: &'a dyn Objects,
    pub file: &'a AutoFile<'a>,
    pub readings: Readings<'a>,
    last_workbook: Option<&'a LastWorkbook>,
}

impl<'a> Matcher<'a> {
    pub fn new(
        objects: &'a dyn Objects,
        file: &'a AutoFile<'a>,
        last_workbook: Option<&'a LastWorkbook>,
    ) -> Result<Self> {
        Ok(Self { objects, file, readings: Readings::of(file)?, last_workbook })
    }

    /// The first of the `versions` whose rules the file can be read by, each with that reading.
    pub fn read_alike<'v>(
        &mut self,
        versions: &[&'v SchemaVersion],
    ) -> Result<Vec<(&'v SchemaVersion, Parsing)>> {
        let mut alike = Vec::new();
        for &version in versions {
            if alike.len() < MAX_CONTRACTS_TRIED
                && let Some(parsing) = self.readings.if_read_like(&version.source)?
            {
                alike.push((version, parsing));
            }
        }
        Ok(alike)
    }

    pub fn fit<'v>(
        &self,
        version: &'v SchemaVersion,
        contract: Contract,
        parsing: Parsing,
    ) -> Result<Option<Fit<'v>>> {
        let mut fit = Fit { version, contract, parsing, gained_sheet: None };
        let head = match profile_head(self.source(&fit), Parallelism::default()) {
            Ok((head, _)) => head,
            // The file cannot be read as this contract says, which another contract may not say.
            Err(Error::Unreadable(_)) => return Ok(None),
            Err(error) => return Err(error),
        };
        if !drift::differences(&head, &fit.contract).is_empty()
            || self.has_gained_header(&fit.contract, &fit.parsing)?
            || self.has_other_code_page(version, &fit.parsing)?
            || (!self.readings.is_template() && self.takes_only_templates(version)?)
        {
            return Ok(None);
        }
        if fit.parsing.guessed.contains(&Guess::SheetName) {
            fit.gained_sheet =
                alike_sheets(self.source(&fit), &fit.contract, &self.known_sheets(version)?)?.pop();
        }
        Ok(Some(fit))
    }

    pub fn source<'s>(&'s self, fit: &'s Fit) -> SourceFile<'s> {
        SourceFile { input: &self.file.content, parsing: &fit.parsing, contract: Some(&fit.contract) }
    }

    /// A code page that the bytes do not suggest stays a guess, so that the upload warns of it.
    pub fn settled(&self, fit: Fit) -> Parsing {
        let guessed = self.readings.unaided.encoding.as_deref().filter(|name| !name.starts_with("UTF-"));
        if guessed.is_some() && guessed != fit.parsing.encoding.as_deref() {
            return fit.parsing;
        }
        settled_under(fit.version, fit.parsing)
    }

    /// A file has a header after all if its first row has words where a headerless contract has numbers or dates.
    pub fn has_gained_header(&self, contract: &Contract, parsing: &Parsing) -> Result<bool> {
        if parsing.has_header != Some(false) || self.readings.unaided.has_header != Some(true) {
            return Ok(false);
        }
        let names = self.names_under(&self.readings.unaided)?;
        let is_word = |name: &String| name.starts_with(char::is_alphabetic) && !is_generated_name(name);
        let mut typed =
            contract.columns.iter().zip(&names).filter(|(column, _)| column.kind.is_ordered()).peekable();
        Ok(typed.peek().is_some() && typed.all(|(_, name)| is_word(name)))
    }

    /// An operator who has overruled the same guess for the version's first file has settled the doubt.
    pub fn has_other_code_page(&self, version: &SchemaVersion, parsing: &Parsing) -> Result<bool> {
        let unaided = &self.readings.unaided;
        if !contradicts_code_page(&self.file.content, unaided, parsing)? {
            return Ok(false);
        }
        let first_guess = self.proposal_of(version)?.and_then(|proposal| proposal.contract.source?.encoding);
        Ok(first_guess != unaided.encoding)
    }

    /// Only Fleet's own template is known to keep values as they are typed. Any other workbook may be a CSV file that
    /// Excel has opened, which turns `007` into 7, and so needs a reviewer.
    pub fn takes_only_templates(&self, version: &SchemaVersion) -> Result<bool> {
        if !version.source.file_type.is_workbook() {
            return Ok(false);
        }
        Ok(self.proposal_of(version)?.is_some_and(|proposal| proposal.is_of_filled_template))
    }

    /// The sheets of the version's first file, unless a later workbook has come without them, as a new year's does.
    fn known_sheets(&self, version: &SchemaVersion) -> Result<Vec<String>> {
        let mut known = self.proposal_of(version)?.map(Proposal::sheets).unwrap_or_default();
        if let Some(last) = self.last_workbook.filter(|last| last.arrived_at > version.created_at_utc) {
            known.retain(|name| last.sheets.iter().any(|sheet| comparable(sheet) == comparable(name)));
        }
        Ok(known)
    }

    /// The names of the file's columns, as no contract shapes them. An unreadable file has none.
    pub fn names_under(&self, parsing: &Parsing) -> Result<Vec<String>> {
        let source = SourceFile { input: &self.file.content, parsing, contract: None };
        match profile_head(source, Parallelism::default()) {
            Ok((head, _)) => Ok(head.columns.into_iter().map(|column| column.name).collect()),
            Err(Error::Unreadable(_)) => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }

    /// An error of the store passes through an I/O error unchanged.
    pub fn contract_of(&self, version: &SchemaVersion) -> Result<Contract> {
        Ok(contracts::current(self.objects, version).map_err(std::io::Error::from)?)
    }

    fn proposal_of(&self, version: &SchemaVersion) -> Result<Option<Proposal>> {
        Ok(versions::proposal(self.objects, version).map_err(std::io::Error::from)?)
    }
}
