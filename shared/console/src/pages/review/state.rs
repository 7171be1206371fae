//! The state of one person's review, which its form carries from one request to the next.

use fleet_model::contract::Part;
use fleet_model::paths::SchemaKey;
use fleet_model::{Digest, UploadId};
use fleet_service::records::{DryRunJob, SchemaVersion};
use fleet_service::review::{self, Difference, Examined};
use fleet_service::versions::{self, Resend};
use fleet_service::widening::{self, Widening};
use fleet_service::{Fleet, dry_run_jobs, targets, tenants};
use serde_json::{Value, json};

use super::{form, mapping};
use crate::call::Call;
use crate::problem::{Problem, Result};

pub struct Review {
    pub version: SchemaVersion,
    /// The contract with the reviewer's edits.
    pub contract: Value,
    /// The version's contract that those edits were made to.
    pub seen: Digest,
    pub trial: Option<DryRunJob>,
    /// The upload whose rows are shown, if not the version's own.
    pub upload: Option<UploadId>,
    /// The ids of the questions that the page has listed as open, which keep their places once they are answered.
    pub asked: Vec<String>,
    /// The hashes of the drafts that were left when the file was read in another way, whose edits may come back.
    pub left: Vec<Digest>,
    /// Whether this request has chosen a model, onto which the columns have yet to be mapped.
    pub has_other_model: bool,
    pub reason: Option<String>,
    pub reprocess: bool,
    pub notices: Vec<Notice>,
}

pub enum Notice {
    Saved,
    /// The browser has brought back edits that were never saved.
    Restored,
    /// The contract has faults, so what was asked has not been done.
    Unsound,
    Refused(String),
    /// The version has another status than the page showed.
    Decided {
        was_asked_to_act: bool,
    },
    /// Reading the file in another way has taken away the columns of the key, which were these.
    LostKey(Vec<String>),
    /// It has also taken away these sensitive columns, whose values may now stand under other names.
    LostSensitive(Vec<String>),
    /// Someone else's changes have been put together with the reviewer's.
    Merged(Vec<Difference>),
    /// Nothing can be saved until the reviewer has said whose values count.
    Clash {
        taken: Vec<Difference>,
        clashes: Vec<Difference>,
    },
    Widened(Vec<Widening>),
    /// The operator should know of these before refused uploads are judged again.
    Resends(Vec<Resend>),
}

/// Whose value counts where two reviewers have changed the same option.
#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Winner {
    Mine,
    Theirs,
}

impl Review {
    /// Starts from the version's contract, or from the one that an approver has tried.
    pub fn open(call: &Call) -> Result<Self> {
        let version = requested_version(call)?;
        // Only an approver sees a contract that is being tried, since it may unmask a column.
        let trial = find_trial(call, &version, call.query.text("trial").filter(|_| call.may_approve()))?;
        let start = trial.as_ref().map_or(&version.contract, |job| &job.contract);
        let mut review = Self {
            contract: json!(versions::contract_by_hash(call.fleet(), &version, start)?),
            seen: trial.as_ref().and_then(|job| job.seen.clone()).unwrap_or_else(|| version.contract.clone()),
            upload: call.query.parsed("upload")?,
            asked: Vec::new(),
            left: Vec::new(),
            has_other_model: false,
            reason: trial.as_ref().and_then(|job| job.reason.clone()),
            reprocess: trial.as_ref().is_some_and(|job| job.reprocess),
            notices: Vec::new(),
            trial,
            version,
        };
        if call.query.is_set("saved") {
            review.notices.push(Notice::Saved);
        }
        review.catch_up(call, None)?;
        review.widen_if_asked(call)?;
        Ok(review)
    }

    /// Takes the state that the form has sent, with its fields applied. It may be behind the version's.
    pub fn from_form(call: &Call) -> Result<Self> {
        let form = &call.form;
        let version = requested_version(call)?;
        let seen = parse_hash(form.text("seen").unwrap_or_default())?;
        let mut contract = match form.text("contract") {
            Some(text) => Value::Object(serde_json::from_str(text).map_err(Problem::invalid)?),
            None => json!(versions::contract_by_hash(call.fleet(), &version, &seen)?),
        };
        let shown = contract.clone();
        form::apply(&mut contract, form);
        if let Some(model) = mapping::model_of(call.fleet(), &shown)? {
            mapping::apply(&mut contract, &shown, &model, form);
        }

        let has_other_model = contract["model"].is_string() && contract["model"] != shown["model"];

        let mut notices = Vec::new();
        if form.text("status").is_some_and(|shown| shown != version.status.to_string()) {
            let was_asked_to_act =
                form.is_set("edit") || form.text("action").is_some_and(|action| action != "restore");
            notices.push(Notice::Decided { was_asked_to_act });
        }
        Ok(Self {
            trial: find_trial(call, &version, form.text("trial"))?,
            upload: form.parsed("upload")?,
            asked: form.text("asked").unwrap_or_default().split_whitespace().map(str::to_owned).collect(),
            has_other_model,
            left: form
                .text("left")
                .unwrap_or_default()
                .split_whitespace()
                .map(parse_hash)
                .collect::<Result<_>>()?,
            reason: call.actor().reason,
            reprocess: form.is_set("reprocess"),
            version,
            contract,
            seen,
            notices,
        })
    }

    /// Takes in what has been stored since the contract was seen. A clash that has no `winner` leaves the edits as they
    /// are, and so is found again by each request until it has one.
    pub fn catch_up(&mut self, call: &Call, winner: Option<Winner>) -> Result<()> {
        let fleet = call.fleet();
        if self.seen == self.version.contract {
            return Ok(());
        }
        let stored = versions::contract(fleet, &self.version)?;
        let examined = self.examine(fleet)?;
        if self.is_sound(&examined) && examined.contract.says_the_same_as(&stored) {
            return self.discard_edits(call);
        }

        let ancestor = json!(versions::contract_by_hash(fleet, &self.version, &self.seen)?);
        let theirs = json!(stored);
        let merged = review::merge(&ancestor, &self.contract, &theirs);
        self.contract = match winner {
            None if !merged.clashes.is_empty() => {
                self.notices.push(Notice::Clash { taken: merged.taken, clashes: merged.clashes });
                return Ok(());
            }
            Some(Winner::Theirs) => review::merge(&ancestor, &theirs, &self.contract).contract,
            Some(Winner::Mine) | None => merged.contract,
        };
        self.seen = self.version.contract.clone();
        if !merged.taken.is_empty() {
            self.notices.push(Notice::Merged(merged.taken));
        }
        Ok(())
    }

    pub fn examine(&self, fleet: &Fleet) -> fleet_service::Result<Examined> {
        review::examine(fleet, &self.version, &form::without_notes(&self.contract))
    }

    pub fn is_sound(&self, examined: &Examined) -> bool {
        examined.faults.is_empty() && form::faults_of_fields(&self.contract).is_empty()
    }

    pub fn discard_edits(&mut self, call: &Call) -> Result<()> {
        self.contract = json!(versions::contract(call.fleet(), &self.version)?);
        self.seen = self.version.contract.clone();
        self.left.clear();
        Ok(())
    }

    /// Gives the contract the wider types that would cure the upload which the address names.
    pub fn widen_if_asked(&mut self, call: &Call) -> Result<()> {
        let fleet = call.fleet();
        let Some(id) = call.query.parsed::<UploadId>("widen")?.filter(|_| call.may_approve()) else {
            return Ok(());
        };
        let target = targets::find_upload(fleet, &self.version.id.tenant_id, &id)?;
        let upload = target.as_ref().and_then(|target| target.as_upload()).ok_or_else(Problem::not_found)?;
        let run = targets::current_run(fleet, upload)?;
        if run.batch().is_none_or(|batch| batch.schema != self.version.id) {
            return Err(Problem::not_found());
        }

        let cures = widening::cures(fleet, &run)?;
        for cure in &cures {
            let Some(index) = mapping::index_of(&self.contract, &cure.wider.source_name) else { continue };
            mapping::take_reading(&mut self.contract, Part::Column(index), &json!(cure.wider));
        }
        self.upload = Some(id);
        self.reprocess = true;
        self.notices.push(Notice::Widened(cures));
        Ok(())
    }

    pub fn has_clash(&self) -> bool {
        self.notices.iter().any(|notice| matches!(notice, Notice::Clash { .. }))
    }

    /// Whether the version has changed in a way that the reviewer has not been shown yet.
    pub fn is_overtaken(&self) -> bool {
        self.has_clash()
            || self.notices.iter().any(|notice| matches!(notice, Notice::Decided { .. } | Notice::Merged(_)))
    }
}

pub fn requested_version(call: &Call) -> Result<SchemaVersion> {
    let tenant = tenants::find(call.fleet(), &call.id("tenant")?)?.ok_or_else(Problem::not_found)?;
    let id = SchemaKey {
        company_id: tenant.company_id,
        tenant_id: tenant.tenant_id,
        dataset: call.id("dataset")?,
        schema_version: call.id("version")?,
    };
    versions::find(call.fleet(), &id)?.ok_or_else(Problem::not_found)
}

pub fn find_trial(call: &Call, version: &SchemaVersion, id: Option<&str>) -> Result<Option<DryRunJob>> {
    match id {
        Some(id) => Ok(dry_run_jobs::find(call.fleet(), version, id)?),
        None => Ok(None),
    }
}

fn parse_hash(text: &str) -> Result<Digest> {
    Digest::try_from(text.to_owned()).map_err(Problem::invalid)
}
