//! Turns the profile of a whole file into its artifacts, and into what the later stages need to know of it.

use fleet_engine::drift;
use fleet_engine::profile::Profile;
use fleet_model::Digest;
use fleet_model::contract::Contract;
use fleet_model::structure::{Binding, Structure};
use fleet_store::Result;
use fleet_store::records::Profiled;
use serde_json::{Value, json};

use super::artifacts;
use crate::job::Job;

/// The approved contract that a file is read with.
#[derive(Clone, Copy)]
pub struct Approved<'a> {
    pub hash: &'a Digest,
    pub contract: &'a Contract,
}

pub struct Description {
    pub profiled: Profiled,
    /// The keys of the artifacts.
    pub artifacts: Vec<String>,
    /// The details for the profile stage's diagnostics.
    pub details: Value,
}

/// Writes the profile's artifacts.
pub fn write(job: &Job, profile: &Profile, approved: Option<Approved>) -> Result<Description> {
    let mut structure = profile.structure();
    let mut drift = None;
    let mut percent_empty = Vec::new();
    if let Some(Approved { contract, .. }) = approved {
        drift = drift::refusal(profile, contract);
        percent_empty = percent_empty_by_column(profile, contract);
        // A file that fits its contract has the contract's structure, whatever types its own values suggest.
        if drift.is_none() {
            structure = structure_of(contract, &profile.source);
        }
    }

    let artifacts = artifacts::write(job.objects(), &job.upload.landing, profile, &structure)?;
    let contract = approved.map(|approved| approved.hash.clone());
    let profiled =
        Profiled { schema_hash: structure.hash(), contract, drift, percent_empty, is_head_only: false };
    let details =
        json!({"rows": profile.rows, "columns": profile.columns.len(), "issues": profile.issues.len()});
    Ok(Description { profiled, artifacts, details })
}

/// Describes a file of which only the head has been read, and which fits its contract so far.
pub fn of_head(job: &Job, approved: Approved) -> Description {
    let structure = structure_of(approved.contract, &job.package.data_file().parsing());
    let profiled = Profiled {
        schema_hash: structure.hash(),
        contract: Some(approved.hash.clone()),
        drift: None,
        percent_empty: Vec::new(),
        is_head_only: true,
    };
    Description { profiled, artifacts: Vec::new(), details: json!({}) }
}

fn structure_of(contract: &Contract, parsing: &fleet_model::Parsing) -> Structure {
    contract.structure(contract.source.as_ref().unwrap_or(parsing))
}

/// A column of the contract that the file lacks counts as wholly empty.
fn percent_empty_by_column(profile: &Profile, contract: &Contract) -> Vec<u8> {
    let binding = Binding::of(contract);
    let mut percents = vec![100; contract.columns.len()];
    for column in &profile.columns {
        if let Some(index) = binding.find(&column.name) {
            percents[index] = column.percent_empty();
        }
    }
    percents
}
