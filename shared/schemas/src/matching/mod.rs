//! Chooses the version for a file that was sent as `auto`: one that it matches, or else a new one.
//!
//! A file matches a version if its head shows no drift from the contract or the draft. A workbook must also have
//! gained no sheet that could be meant instead of the version's own.

mod auto_file;
mod readings;

use std::cmp::Reverse;

use fleet_engine::profile::profile_head;
use fleet_engine::{count_misfits_in_head, drift};
use fleet_formats::{Error, Parallelism, Result, SourceFile};
use fleet_model::contract::Contract;
use fleet_model::parsing::Guess;
use fleet_model::structure::Binding;
use fleet_model::{Parsing, Version};
use fleet_store::Objects;
use fleet_store::records::{SchemaStatus, SchemaVersion};

use crate::proposal::alike_sheets;
use crate::{contracts, versions};
use readings::Readings;

pub use auto_file::AutoFile;

/// The head of a file is read under at most this many open contracts, and as many closed ones.
const MAX_CONTRACTS_TRIED: usize = 25;

pub struct Choice {
    /// How the file is read under the chosen version.
    pub parsing: Parsing,
    pub version: Chosen,
}

pub enum Chosen {
    Existing(Version),
    New {
        /// The approved version that the file is most like.
        previous: Option<Version>,
        /// Nothing but the contracts' differences could call for a review.
        may_be_resave: bool,
    },
}

/// A version whose structure the file has.
struct Fit<'a> {
    version: &'a SchemaVersion,
    parsing: Parsing,
    /// How many of the first values its contract would refuse.
    misfits: u64,
    /// The last of the sheets that are like the version's own, and that its first file did not have.
    gained_sheet: Option<String>,
}

/// `versions` are all of the dataset's. Those in `left` are not tried, since the file has drifted from them.
pub fn choose(
    objects: &dyn Objects,
    file: &AutoFile,
    versions: &[SchemaVersion],
    left: &[Version],
) -> Result<Choice> {
    let mut latest_first: Vec<&SchemaVersion> = versions.iter().collect();
    latest_first.sort_by_key(|version| Reverse(version.created_at_utc));
    let untried = latest_first.iter().filter(|version| !left.contains(&version.id.schema_version));
    let (open, closed): (Vec<_>, Vec<_>) = untried.partition(|version| version.status.is_open());
    let mut matcher = Matcher { objects, file, readings: Readings::of(file)? };

    let fits = matcher.fits(&open)?;
    let matches = fits.iter().filter(|fit| fit.gained_sheet.is_none());
    if let Some(best) = matches.min_by_key(|fit| matcher.doubts(fit)) {
        let version = Chosen::Existing(best.version.id.schema_version.clone());
        return Ok(Choice { parsing: settled_under(best.version, best.parsing.clone()), version });
    }
    if let Some(Fit { version, parsing, gained_sheet, .. }) = fits.into_iter().next() {
        let previous = version.approved_contract().map(|_| version.id.schema_version.clone());
        let parsing = Parsing { sheet_name: gained_sheet, ..parsing };
        return Ok(Choice { parsing, version: Chosen::New { previous, may_be_resave: false } });
    }

    let previous = matcher.most_like(&latest_first)?;
    let parsing = match previous {
        Some(previous) => matcher.readings.like(&previous.source)?,
        None => matcher.readings.unaided.clone(),
    };
    // What an operator has rejected or deprecated must not come back by itself under another number.
    let may_be_resave = previous.is_some_and(|previous| has_proven_encoding(&parsing, &previous.source))
        && matcher.fits(&closed)?.is_empty();
    let previous = previous.map(|previous| previous.id.schema_version.clone());
    Ok(Choice { parsing, version: Chosen::New { previous, may_be_resave } })
}

/// Once a version is approved, what agrees with it is no guess.
pub fn settled_under(version: &SchemaVersion, mut parsing: Parsing) -> Parsing {
    if version.approved_contract().is_some() {
        parsing.guessed.clear();
    }
    parsing
}

/// Bytes can prove a form of Unicode, but never a code page.
fn has_proven_encoding(parsing: &Parsing, approved: &Parsing) -> bool {
    let is_unicode = parsing.encoding.as_deref().is_none_or(|name| name.starts_with("UTF-"));
    is_unicode || parsing.encoding == approved.encoding || !parsing.guessed.contains(&Guess::Encoding)
}

struct Matcher<'a> {
    objects: &'a dyn Objects,
    file: &'a AutoFile<'a>,
    readings: Readings<'a>,
}

impl Matcher<'_> {
    /// Tries the versions in order, and stops at one that leaves no doubt.
    fn fits<'v>(&mut self, versions: &[&'v SchemaVersion]) -> Result<Vec<Fit<'v>>> {
        let mut fits = Vec::new();
        let mut contracts_tried = 0;
        for &version in versions {
            let Some(parsing) = self.readings.if_read_like(&version.source)? else { continue };
            contracts_tried += 1;
            let fit = match self.fit(version, parsing) {
                // The file cannot be read as this contract says, which another contract may not say.
                Err(Error::Unreadable(_)) => None,
                other => other?,
            };
            let is_certain = fit
                .as_ref()
                .is_some_and(|fit| fit.gained_sheet.is_none() && self.doubts(fit) == (0, false, false));
            fits.extend(fit);
            if is_certain || contracts_tried == MAX_CONTRACTS_TRIED {
                break;
            }
        }
        Ok(fits)
    }

    /// What speaks against a match, the weightiest first: values that do not fit, a contract that is only a draft,
    /// and another encoding than the bytes suggest.
    fn doubts(&self, fit: &Fit) -> (u64, bool, bool) {
        let is_draft = fit.version.status == SchemaStatus::Pending;
        (fit.misfits, is_draft, fit.parsing.encoding != self.readings.unaided.encoding)
    }

    fn fit<'v>(&self, version: &'v SchemaVersion, parsing: Parsing) -> Result<Option<Fit<'v>>> {
        let contract = self.contract_of(version)?;
        let source = SourceFile { input: &self.file.content, parsing: &parsing, contract: Some(&contract) };
        let (head, _) = profile_head(source, Parallelism::default())?;
        if !drift::differences(&head, &contract).is_empty() {
            return Ok(None);
        }
        let misfits = head.invalid_rows + count_misfits_in_head(source, &contract)?;

        let mut gained_sheet = None;
        if parsing.guessed.contains(&Guess::SheetName) {
            let proposal = versions::proposal(self.objects, version).map_err(std::io::Error::from)?;
            let known = proposal.map(|proposal| proposal.sheets()).unwrap_or_default();
            gained_sheet = alike_sheets(source, &contract, &known)?.pop();
        }
        Ok(Some(Fit { version, parsing, misfits, gained_sheet }))
    }

    /// The approved version whose columns differ least from the file's. Among equals, one that is read alike comes
    /// first, and then the latest.
    fn most_like<'v>(&self, latest_first: &[&'v SchemaVersion]) -> Result<Option<&'v SchemaVersion>> {
        let parsing = &self.readings.unaided;
        let source = SourceFile { input: &self.file.content, parsing, contract: None };
        let names: Vec<String> = match profile_head(source, Parallelism::default()) {
            Ok((head, _)) => head.columns.into_iter().map(|column| column.name).collect(),
            // The profile says what is wrong with the file.
            Err(Error::Unreadable(_)) => Vec::new(),
            Err(error) => return Err(error),
        };

        let mut distances = Vec::new();
        let approved = latest_first.iter().filter(|version| version.status == SchemaStatus::Approved);
        for &version in approved.take(MAX_CONTRACTS_TRIED) {
            let contract = self.contract_of(version)?;
            let binding = Binding::of(&contract);
            let shared = names.iter().filter(|name| binding.find(name).is_some()).count();
            let differing = names.len() - shared + contract.columns.len().saturating_sub(shared);
            distances.push(((differing, !drift::is_read_alike(parsing, &version.source)), version));
        }
        Ok(distances.into_iter().min_by_key(|(distance, _)| *distance).map(|(_, version)| version))
    }

    /// An error of the store passes through an I/O error unchanged.
    fn contract_of(&self, version: &SchemaVersion) -> Result<Contract> {
        Ok(contracts::current(self.objects, version).map_err(std::io::Error::from)?)
    }
}
