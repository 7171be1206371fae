//! Decides what is kept from a viewer. A value is hidden if any version of its dataset calls its column sensitive,
//! since an upload may be older than the contract that says so.

use std::collections::HashSet;

use fleet_engine::MASK;
use fleet_model::contract::{Column, Contract};
use fleet_model::names::comparable;
use fleet_model::report::ErrorGroup;
use fleet_model::{Dataset, TenantId};
use fleet_store::Result;
use fleet_store::records::Grant;
use serde_json::Value;

use crate::fleet::Fleet;
use crate::versions;

/// The default hides nothing.
#[derive(Default)]
pub struct Masking {
    /// The source names of the sensitive columns, in their comparable form.
    sensitive: HashSet<String>,
    /// The target names of the sensitive columns, derived ones included.
    sensitive_targets: HashSet<String>,
    /// A sentence about a file may quote any part of it, so messages are hidden whenever this is set.
    pub hides_anything: bool,
    /// The source names that an approved contract has, in their comparable form.
    approved_names: HashSet<String>,
}

impl Masking {
    /// Hides nothing from an approver, nor from the customer who sent the values.
    pub fn for_grant(fleet: &Fleet, grant: Grant, tenant: &TenantId, dataset: &Dataset) -> Result<Self> {
        if grant != Grant::Viewer {
            return Ok(Self::default());
        }
        let mut contracts = Vec::new();
        let mut approved_names = HashSet::new();
        for version in versions::all(fleet, tenant, Some(dataset))? {
            let contract = versions::contract(fleet, &version)?;
            if version.approved_contract().is_some() {
                approved_names.extend(contract.source_names().into_iter().map(comparable));
            }
            contracts.push(contract);
        }
        Ok(Self { approved_names, ..Self::of_contracts(&contracts) })
    }

    /// A renamed column keeps its target name, so that name carries the mark from one version to another.
    fn of_contracts(contracts: &[Contract]) -> Self {
        let columns: Vec<&Column> = contracts.iter().flat_map(|contract| &contract.columns).collect();
        let derived = contracts.iter().flat_map(|contract| &contract.derived).map(|derived| &derived.column);
        let marked = columns.iter().copied().chain(derived).filter(|column| column.sensitive);
        let sensitive_targets: HashSet<String> = marked.map(|column| column.target_name.clone()).collect();
        let sensitive: HashSet<String> = columns
            .iter()
            .filter(|column| sensitive_targets.contains(&column.target_name))
            .map(|column| comparable(&column.source_name))
            .collect();
        // Before a dataset has any contract, nobody has said what is sensitive in it.
        let hides_anything = contracts.is_empty() || !sensitive.is_empty();
        Self { sensitive, sensitive_targets, hides_anything, approved_names: HashSet::new() }
    }

    pub fn hides(&self, source_name: &str) -> bool {
        self.sensitive.contains(&comparable(source_name))
    }

    /// A derived column may be sensitive though no column of the file is.
    pub fn hides_any_value(&self) -> bool {
        self.hides_anything || !self.sensitive_targets.is_empty()
    }

    pub fn hides_target(&self, target_name: &str) -> bool {
        self.sensitive_targets.contains(target_name)
    }

    /// Whether the contract's names may be a row of values that was taken for a header, or its columns be sensitive
    /// ones that have lost their names. That is ruled out once most of the names have been approved.
    pub fn hides_names_of(&self, contract: &Contract) -> bool {
        let approved = contract.columns.iter().filter(|column| self.is_approved(&column.source_name)).count();
        self.hides_anything && approved * 2 <= contract.columns.len()
    }

    /// Whether the values of one of the contract's columns are hidden. A new one may be a sensitive one renamed.
    pub fn hides_values_in(&self, contract: &Contract, source_name: &str) -> bool {
        let has_lost_sensitive = || {
            let names: HashSet<String> = contract.source_names().into_iter().map(comparable).collect();
            self.sensitive.difference(&names).next().is_some()
        };
        self.hides(source_name)
            || (!self.sensitive.is_empty() && !self.is_approved(source_name) && has_lost_sensitive())
    }

    fn is_approved(&self, source_name: &str) -> bool {
        self.approved_names.contains(&comparable(source_name))
    }

    pub fn message<'a>(&self, text: &'a str) -> &'a str {
        if self.hides_anything {
            "The details may quote a sensitive value, so only an approver sees them."
        } else {
            text
        }
    }

    pub(crate) fn mask_groups(&self, groups: &mut [ErrorGroup]) {
        for group in groups {
            let is_hidden = match &group.column {
                Some(name) => self.hides(name),
                None => self.hides_anything,
            };
            if is_hidden {
                group.examples.clear();
            }
        }
    }

    /// Masks a line of `rejected-rows.jsonl`. In a malformed row, a value may have slid into any column.
    pub(crate) fn mask_row(&self, row: &mut Value) {
        let mut is_malformed = false;
        for error in row["errors"].as_array_mut().into_iter().flatten() {
            is_malformed |= error["column"].is_null();
            let is_hidden = error["column"].as_str().is_some_and(|name| self.hides(name));
            if is_hidden && error["value"].is_string() {
                error["value"] = MASK.into();
            }
            // An expression may hold a value of any column that it reads, or of one that it derives.
            if (is_hidden && error["value"].is_string())
                || (error.get("expression").is_some() && self.hides_anything)
            {
                error["expected"] = "what the contract says".into();
            }
        }
        for (name, value) in row["values"].as_object_mut().into_iter().flatten() {
            if self.hides(name) || (is_malformed && self.hides_anything) {
                *value = MASK.into();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use fleet_model::contract::DataType;
    use serde_json::json;

    use super::*;

    fn contract(pay_header: &str, sensitive: bool) -> Contract {
        let pay = Column { sensitive, ..Column::new(pay_header, "pay", DataType::Integer) };
        Contract { columns: vec![Column::new("Id", "id", DataType::Integer), pay], ..Contract::default() }
    }

    #[test]
    fn a_column_that_one_version_calls_sensitive_is_hidden_under_each_of_its_names() {
        let masking = Masking::of_contracts(&[contract("Salary", false), contract("Pay", true)]);
        for (name, is_hidden) in [("Pay", true), (" SALARY", true), ("Id", false)] {
            assert_eq!(masking.hides(name), is_hidden, "{name}");
        }
    }

    #[test]
    fn messages_are_shown_only_once_a_contract_says_that_nothing_is_sensitive() {
        assert!(Masking::of_contracts(&[]).hides_anything);
        assert!(Masking::of_contracts(&[contract("Pay", true)]).hides_anything);
        assert!(!Masking::of_contracts(&[contract("Pay", false)]).hides_anything);
    }

    #[test]
    fn a_malformed_row_is_hidden_whole_and_any_other_only_in_its_sensitive_cells() {
        let masking = Masking::of_contracts(&[contract("Pay", true)]);
        for (faulty_column, shown_id) in [(json!("Id"), "x"), (Value::Null, MASK)] {
            let mut row = json!({"values": {"Id": "x", "Pay": "900"}, "errors": [{"column": faulty_column}]});
            masking.mask_row(&mut row);
            assert_eq!(row["values"], json!({"Id": shown_id, "Pay": MASK}));
        }
    }
}
