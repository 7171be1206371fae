//! Gathers all that the sections of the review page show.

use fleet_model::contract::{Contract, Fault, Part};
use fleet_model::models::Model;
use fleet_model::structure::Binding;
use fleet_service::masking::Masking;
use fleet_service::records::SchemaStatus;
use fleet_service::review::{self, Proposal, Question, ReviewedFile, Sample, State};
use fleet_service::versions;
use serde_json::{Value, json};

use super::form::{self, Inputs};
use super::mapping;
use super::state::Review;
use crate::call::Call;
use crate::pages::parts::items;
use crate::problem::Result;

pub struct View<'a> {
    pub review: &'a Review,
    /// The edited contract as far as it can be read, with its model's terms.
    pub contract: Contract,
    /// Their parts are those of the edited contract.
    pub faults: Vec<Fault>,
    /// Whether the edited contract differs from the version's.
    pub is_unsaved: bool,
    pub proposal: Option<Proposal>,
    pub questions: Vec<Question>,
    pub model: Option<Model>,
    /// The content of `data-profile.json`, or null if there is none of the sheet that the contract reads.
    pub profile: Value,
    /// Finds a column among those of the profile.
    pub profiled: Binding,
    pub masking: Masking,
    pub is_for_approver: bool,
    pub is_locked: bool,
    /// Only an approver is shown a file's rows.
    pub file: Option<ReviewedFile>,
    /// The error says why the file's rows cannot be shown.
    pub sample: Option<std::result::Result<Sample, String>>,
}

impl<'a> View<'a> {
    pub fn gather(call: &Call, review: &'a Review) -> Result<Self> {
        let fleet = call.fleet();
        let version = &review.version;
        let examined = review.examine(fleet)?;
        let contract = examined.contract;
        let mut faults = form::faults_of_fields(&review.contract);
        // A field that cannot be read is left out of the contract, whose other faults may follow from that.
        if faults.is_empty() {
            faults = examined.faults;
            for fault in &mut faults {
                fault.part = own_part(fault.part, &contract, &review.contract);
            }
        }
        let stored = versions::contract(fleet, version)?;
        let is_stored =
            review.contract == json!(stored) || (faults.is_empty() && contract.says_the_same_as(&stored));

        let mut file = None;
        if call.may_approve() {
            file = ReviewedFile::find(fleet, version, review.upload.as_ref())?;
        }
        let can_convert = faults.iter().all(|fault| !keeps_from_converting(fault));
        let sample = file.as_ref().map(|file| file.sample(fleet, &contract, can_convert)).transpose()?;
        let sheet = json!(contract.source.as_ref().and_then(|source| source.sheet_name.as_ref()));
        let profile =
            versions::profile(fleet, version)?.filter(|profile| profile["source"]["sheet_name"] == sheet);
        let profile = profile.unwrap_or_default();
        let proposal = review::proposal(fleet, version, &contract)?;

        Ok(Self {
            questions: review::questions_of(fleet, version, proposal.as_ref(), &contract)?,
            proposal,
            model: mapping::model_of(fleet, &review.contract)?,
            masking: call.masking(&version.id.tenant_id, &version.id.dataset)?,
            profiled: Binding::new(
                items(&profile["columns"]).iter().map(|it| it["name"].as_str().unwrap_or_default()),
            ),
            profile,
            is_for_approver: call.may_approve(),
            is_locked: !call.may_approve() || !version.status.is_open(),
            is_unsaved: !is_stored,
            review,
            contract,
            faults,
            file,
            sample,
        })
    }

    pub fn inputs(&self, part: Part) -> Inputs<'_> {
        Inputs::new(&self.review.contract, &self.faults, part)
    }

    pub fn has_fault_where(&self, is_meant: impl Fn(Part) -> bool) -> bool {
        self.faults.iter().any(|fault| is_meant(fault.part))
    }

    pub fn is_pending(&self) -> bool {
        self.review.version.status == SchemaStatus::Pending
    }

    /// Whether the question is open, or was so when the page was first shown.
    pub fn is_listed(&self, question: &Question) -> bool {
        question.state == State::Open || self.review.asked.contains(&question.id)
    }

    pub fn sample(&self) -> Option<&Sample> {
        self.sample.as_ref()?.as_ref().ok()
    }

    /// The part of the edited contract that is this one of the completed contract.
    pub fn own_part(&self, part: Part) -> Part {
        own_part(part, &self.contract, &self.review.contract)
    }

    pub fn hides_values_of(&self, index: usize) -> bool {
        let column = &self.contract.columns[index];
        column.sensitive || self.masking.hides_values_in(&self.contract, &column.source_name)
    }
}

/// A model adds derived columns and checks of its own, and so moves those of the contract.
fn own_part(part: Part, completed: &Contract, edited: &Value) -> Part {
    let find = |list: &str, option: &str, index: usize, name: &str| {
        let own = items(&edited[list]);
        let has_name = |item: &Value| item[option].as_str().unwrap_or_default() == name;
        if own.get(index).is_some_and(has_name) { Some(index) } else { own.iter().position(has_name) }
    };
    let own = match part {
        Part::Derived(index) => completed
            .derived
            .get(index)
            .and_then(|it| find("derived", "target_name", index, it.name()))
            .map(Part::Derived),
        Part::Check(index) => completed
            .checks
            .get(index)
            .and_then(|it| find("checks", "name", index, &it.name))
            .map(Part::Check),
        Part::FileCheck(index) => completed
            .file_checks
            .get(index)
            .and_then(|it| find("file_checks", "name", index, &it.name))
            .map(Part::FileCheck),
        _ => Some(part),
    };
    own.unwrap_or(Part::Contract)
}

/// A fault of the load rule, or a column that the model still lacks, changes no row.
fn keeps_from_converting(fault: &Fault) -> bool {
    match fault.part {
        Part::ModelColumn(_) => false,
        Part::Contract => {
            matches!(fault.option.as_deref(), None | Some("where" | "delete_when" | "expression"))
        }
        _ => true,
    }
}
