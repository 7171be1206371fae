//! The schema commands that change nothing.

use anyhow::Result;
use fleet_model::contract::{Column, Contract};
use fleet_model::names::shortened;
use fleet_model::{Dataset, TenantId};
use fleet_onboarding::Onboarding;
use fleet_onboarding::review::diff::{Change, Diff};
use fleet_store::records::{SchemaStatus, SchemaVersion, Tenant};
use serde_json::{Value, json};

use crate::commands::check::{print_trial, verdict_of};
use crate::commands::status::print_audit;
use crate::{Exit, Global, show};

/// Enough of a contract's hash to tell two drafts apart.
pub const DRAFT_DIGITS: usize = 12;

pub fn list(
    global: &Global,
    onboarding: &Onboarding,
    tenant: Option<TenantId>,
    dataset: Option<Dataset>,
    pending: bool,
) -> Result<Exit> {
    let (registry, mut versions) = (&onboarding.services.registry, Vec::<SchemaVersion>::new());
    for tenant in tenant
        .map_or_else(|| Tenant::all(registry), |id| Tenant::require(registry, &id).map(|one| vec![one]))?
    {
        versions.extend(registry.all(&SchemaVersion::all_of(&tenant.tenant_id, dataset.as_ref()))?);
    }
    versions.retain(|version| !pending || version.status == SchemaStatus::Pending);
    versions.sort_by_key(|version| {
        (version.id.tenant_id.clone(), version.id.dataset.clone(), version.created_at_utc)
    });
    if global.json {
        return Ok(show::json(
            &versions.iter().map(|version| onboarding.describe(version)).collect::<Vec<_>>(),
        ));
    }
    let row = |version: &SchemaVersion| {
        let (id, table) = (&version.id, format!("{} ({})", version.target_entity, version.load_strategy));
        [
            id.tenant_id.to_string(),
            id.dataset.to_string(),
            id.schema_version.to_string(),
            format!("{:?}", version.status),
            table,
            show::time(version.created_at_utc),
        ]
    };
    match versions.is_empty() {
        true => say!("No versions."),
        false => show::table(
            &["TENANT", "DATASET", "VERSION", "STATUS", "ENTITY", "PROPOSED (UTC)"],
            versions.iter().map(row),
        ),
    }
    Ok(Exit::Done)
}

fn column_row(contract: &Contract, column: &Column) -> [String; 4] {
    let own_cells = ["source_name", "target_name", "type", "precision", "scale", "required"];
    let fields = json!(column)
        .as_object()
        .cloned()
        .unwrap_or_default()
        .into_iter()
        .filter(|(name, _)| !own_cells.contains(&name.as_str()));
    let options = fields.map(|(name, value)| {
        if value == true { name } else { format!("{name}={}", shortened(&value.to_string(), 60)) }
    });
    let role = match contract.primary_key.contains(&column.target_name) {
        true => Some("key".to_owned()),
        false => column.required.then(|| "required".to_owned()),
    };
    let options = role.into_iter().chain(options).collect::<Vec<_>>().join(" ");
    [column.source_name.clone(), column.target_name.clone(), column.data_type().to_string(), options]
}

pub fn show(global: &Global, onboarding: &Onboarding, version: &SchemaVersion) -> Result<Exit> {
    let (id, contract) = (&version.id, onboarding.contract(&version.id, &version.contract)?);
    let waiting: Vec<String> =
        onboarding.parked(id)?.iter().map(|upload| upload.landing.upload_id.to_string()).collect();
    let issues = onboarding.proposal(version)?.map_or(Vec::new(), |proposal| proposal.issues);
    if global.json {
        let mut report = onboarding.describe(version);
        (report["waiting_uploads"], report["issues"], report["contract"]) =
            (json!(waiting), json!(issues), json!(contract));
        return Ok(show::json(&report));
    }
    let is_pending = version.status == SchemaStatus::Pending;
    let draft = format!(
        ", draft {}, {} waiting",
        version.contract.prefix(DRAFT_DIGITS),
        show::count(waiting.len(), "upload")
    );
    say!(
        "{} {} of {}: {:?}{}",
        id.dataset,
        id.schema_version,
        id.tenant_id,
        version.status,
        match version.revision() {
            _ if is_pending => draft,
            1 => String::new(),
            revision => format!(", revision {revision}"),
        }
    );
    version
        .change_description
        .iter()
        .for_each(|text| say!("The sender says: {}", fleet_model::names::printable(text)));
    say!(
        "Read as {}. Loaded into curated.{} by {}.\n",
        version.source,
        contract.entity,
        contract.load_strategy
    );
    show::table(
        &["IN THE FILE", "IN THE WAREHOUSE", "TYPE", "OPTIONS"],
        contract.columns.iter().map(|column| column_row(&contract, column)),
    );
    if is_pending {
        if version.previous_schema_version.is_some() {
            say!("");
            print_diff(&onboarding.diff(version, &contract)?);
        }
        show::list("The proposal assumed", &version.notes);
        show::list("Found in the file", &issues.iter().map(ToString::to_string).collect::<Vec<_>>());
    }
    print_audit(&version.audit);
    if is_pending {
        let which =
            format!("--tenant {} --dataset {} --version {}", id.tenant_id, id.dataset, id.schema_version);
        say!(
            "\nTo approve: {} schema approve {which} --draft {}",
            global.program(),
            version.contract.prefix(DRAFT_DIGITS)
        );
        say!("`schema edit` changes the draft first, and `schema try` runs it on what waits.");
    }
    Ok(Exit::Done)
}

fn print_diff(diff: &Diff) {
    match (&diff.previous_version, diff.changes.is_empty()) {
        (Some(previous), true) => return say!("Nothing has changed since {previous}."),
        (Some(previous), false) => say!("Changes since {previous}"),
        (None, _) => say!("Changes"),
    }
    let row = |change: &Change| {
        let evidence = if change.evidence.is_empty() {
            String::new()
        } else {
            format!(" ({})", change.evidence.join(", "))
        };
        let safety = if change.breaking { "BREAKING" } else { "safe" };
        [
            safety.into(),
            format!("{:?}", change.class),
            format!("{}{evidence}", change.description),
            change.effect.clone(),
        ]
    };
    show::table(&["", "CHANGE", "WHAT", "EFFECT ON THE CURATED TABLE"], diff.changes.iter().map(row));
}

pub fn diff(
    global: &Global,
    onboarding: &Onboarding,
    version: &SchemaVersion,
    contract: &Contract,
) -> Result<Exit> {
    let diff = onboarding.diff(version, contract)?;
    match global.json {
        true => drop(show::json(
            &json!({"previous_version": diff.previous_version, "breaking": diff.is_breaking(), "changes": diff.changes}),
        )),
        false => print_diff(&diff),
    }
    Ok(Exit::Done)
}

pub fn try_on(
    global: &Global,
    onboarding: &Onboarding,
    version: &SchemaVersion,
    contract: &Contract,
) -> Result<Exit> {
    if version.status == SchemaStatus::Approved {
        return super::amend::print_effects(global, onboarding, version, contract);
    }
    let trials = {
        let _bar = show::progress("trying the waiting uploads");
        onboarding.try_contract(version, contract)?
    };
    if global.json {
        let named = trials.iter().map(|(id, trial)| verdict_of(id, trial));
        show::json(&named.collect::<Vec<Value>>());
    } else if trials.is_empty() {
        say!("No upload is waiting for this version. `fleet check --contract` tries a contract on a file.");
    } else {
        trials.iter().for_each(|(id, trial)| print_trial(id.as_str(), trial));
    }
    Ok(Exit::wrong_if(trials.iter().any(|(_, trial)| trial.refusal.is_some())))
}
