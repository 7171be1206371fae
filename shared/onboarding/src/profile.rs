//! The profile stage: describes the file, compares it with its contract, and drafts one if there is none.

use fleet_etl::ObjectInput;
use fleet_model::contract::Contract;
use fleet_model::stage::{Message, Outcome, Stage};
use fleet_model::structure::Binding;
use fleet_model::{Status, limits, paths};
use fleet_store::Result;
use fleet_store::records::{Profiled, SchemaVersion};
use fleet_tabular::profile::{Profile, profile};
use fleet_tabular::read::Source;
use fleet_tabular::validate::drift_refusal;
use serde_json::{Value, json};

use crate::job::{self, Job, or_refuse};
use crate::{Onboarding, proposal, templates};

impl Onboarding {
    pub fn profile(&self, message: &Message) -> Result<Outcome> {
        self.job(Stage::Profile, message, run)
    }
}

fn run(job: &Job) -> Result<Outcome> {
    let Job { fleet, upload, package, batch, .. } = job;
    let (objects, proposal_key) = (&*fleet.services.objects, upload.landing.profiling(paths::PROPOSAL));
    let version = fleet.version(&batch.schema)?;
    let approved = version.as_ref().and_then(|version| version.approved_contract());
    let is_current = upload.profiled.as_ref().is_some_and(|profiled| profiled.contract.as_ref() == approved);
    if upload.verdict.is_some() || is_current && (version.is_some() || objects.head(&proposal_key)?.is_some())
    {
        return Ok(job.message.onward());
    }

    let object = or_refuse!(job, job.locate(&package.data)?);
    let contract = approved.map(|hash| fleet.contract(&batch.schema, hash)).transpose()?;
    let (input, parsing) = (ObjectInput { objects, object: &object }, package.manifest.data_file.parsing());
    let source = Source { input: &input, parsing: &parsing, contract: contract.as_ref() };
    let mut profile = or_refuse!(job, job.read(&object, profile(source))?);

    let mut written = Vec::new();
    if contract.is_none() {
        let previous = fleet.previous(&batch.schema, package.manifest.schema.previous_version.as_ref())?;
        let schema_file = match &package.schema_file {
            Some(pin) => objects.read(&or_refuse!(job, job.locate(pin)?), limits::SCHEMA_FILE_BYTES)?,
            None => None,
        };
        let draft = proposal::draft(
            source,
            &profile,
            &upload.landing.dataset,
            previous.as_ref(),
            schema_file.as_deref(),
        );
        let mut proposal = or_refuse!(job, job.read(&object, draft)?);
        let named = package.manifest.schema.previous_version.as_ref();
        let unknown = named.filter(|named| Some(*named) != proposal.previous_version.as_ref());
        proposal.notes.extend(
            unknown.map(|named| format!("The sender's previous_version, {named}, was never approved.")),
        );
        let names: Vec<&str> = profile.columns.iter().map(|column| column.name.as_str()).collect();
        // A tenant's own contract, where the file still fits it, comes before a template.
        if !previous.as_ref().is_some_and(|own| templates::matches(&own.contract, &profile.source, &names))
            && let Some((name, contract)) =
                fleet.matching_template(&profile.source, &names, previous.as_ref())?
        {
            proposal.renames.clear();
            proposal.suggested_renames.clear();
            proposal.notes = vec![format!("The file matches the template {name}, which is proposed.")];
            let support = templates::support_in_file(&input, &parsing, &contract)?;
            proposal.notes.extend(templates::assumptions(&contract, &support));
            proposal.contract = contract;
        }
        let binding = Binding::of(&proposal.contract);
        let sensitive =
            |name: &str| binding.find(name).is_some_and(|index| proposal.contract.columns[index].sensitive);
        profile.mask(sensitive);
        proposal.issues = profile.issues.clone();
        objects.put_json(&proposal_key, &proposal)?;
        written.push(proposal_key);
    }
    let drift = contract.as_ref().and_then(|contract| drift_refusal(profile.drift(contract)));
    let structure = match contract.as_ref().filter(|_| drift.is_none()) {
        Some(contract) => contract.structure(contract.source.as_ref().unwrap_or(&profile.source)),
        None => profile.structure(),
    };
    let fingerprint = json!({"schema_hash": structure.hash(), "structure": structure});
    for (name, artifact) in artifacts(&profile).into_iter().chain([("schema-fingerprint.json", fingerprint)])
    {
        written.push(upload.landing.profiling(name));
        objects.put_json(&upload.landing.profiling(name), &artifact)?;
    }

    let percent_empty = contract.as_ref().map_or(Vec::new(), |contract| percent_empty(&profile, contract));
    let profiled =
        Profiled { schema_hash: structure.hash(), contract: approved.cloned(), drift, percent_empty };
    let details =
        json!({"rows": profile.rows, "columns": profile.columns.len(), "issues": profile.issues.len()});
    job.proceed(job.update(|upload, transaction| {
        // A run that began before an approval or an amendment must not undo one that began after it.
        let version: Option<SchemaVersion> = transaction.get(&SchemaVersion::key_of(&batch.schema))?;
        let is_current = version.as_ref().and_then(SchemaVersion::approved_contract) == approved;
        let is_later = |known: &Profiled| is_current && known.contract != profiled.contract;
        if upload.verdict.is_none() && upload.profiled.as_ref().is_none_or(is_later) {
            upload.profiled = Some(profiled.clone());
            upload.advance(Status::Profiled, transaction.now);
            job::record(upload, job.run.succeeded(written.clone(), details.clone()), transaction.now);
        }
        Ok(true)
    })?)
}

fn artifacts(profile: &Profile) -> [(&'static str, Value); 4] {
    let inferred = profile.columns.iter().map(|column| {
        let mut entry = json!({"name": column.name, "nullable": column.nulls > 0});
        let reading = json!(column.inferred).as_object().cloned().unwrap_or_default();
        for (name, value) in
            reading.into_iter().filter(|(name, _)| !name.ends_with("_name") && name != "required")
        {
            entry[name] = value;
        }
        entry
    });
    let names: Vec<&str> = profile.columns.iter().map(|column| column.name.as_str()).collect();
    [
        ("inferred-schema.json", json!({"source": profile.source, "columns": inferred.collect::<Vec<_>>()})),
        ("data-profile.json", json!(profile)),
        ("sample-preview.json", json!({"columns": names, "rows": profile.preview})),
        ("issues.json", json!({"issues": profile.issues})),
    ]
}

fn percent_empty(profile: &Profile, contract: &Contract) -> Vec<u8> {
    let (binding, mut percents) = (Binding::of(contract), vec![100; contract.columns.len()]);
    for column in &profile.columns {
        if let Some(index) = binding.find(&column.name) {
            percents[index] = (column.nulls * 100 / (column.nulls + column.values).max(1)) as u8;
        }
    }
    percents
}
