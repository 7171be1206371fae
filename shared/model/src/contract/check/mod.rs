//! Finds the faults of a contract that show in its names and options, before any value is read.

mod column_options;
mod columns;
mod expressions;
mod layout;
mod load_rule;
mod source;
mod warehouse_names;

pub use warehouse_names::is_system_name;

use super::document::Contract;
use super::fault::Fault;
use super::part::Part;
use crate::paths::SchemaKey;
use crate::{CompanyId, Dataset, TenantId, Version};

impl Contract {
    /// One fault for each id by which the contract names another version than `key`. An id may be left out.
    pub fn identity_faults(&self, key: &SchemaKey) -> Vec<Fault> {
        let ids = [
            ("company_id", self.company_id.as_ref().map(CompanyId::as_str), key.company_id.as_str()),
            ("tenant_id", self.tenant_id.as_ref().map(TenantId::as_str), key.tenant_id.as_str()),
            ("dataset", self.dataset.as_ref().map(Dataset::as_str), key.dataset.as_str()),
            (
                "schema_version",
                self.schema_version.as_ref().map(Version::as_str),
                key.schema_version.as_str(),
            ),
        ];

        let mut faults = Vec::new();
        for (name, stated, actual) in ids {
            if let Some(stated) = stated
                && stated != actual
            {
                let problem =
                    format!("`{name}` is {stated}, but this is {actual}: correct it or leave it out");
                faults.push(Fault::at(name, problem));
            }
        }
        faults
    }

    /// The faults in the contract's names, and in how its options go together. Patterns, formats and other
    /// values that have to be compiled are checked by the engine.
    pub fn form_faults(&self) -> Vec<Fault> {
        let mut faults = warehouse_names::entity_faults(&self.entity);
        if let Some(parsing) = &self.source {
            faults.extend(source::faults(parsing));
            faults.extend(layout::faults(parsing, self));
        }
        faults.extend(columns::faults(self));
        faults.extend(load_rule::faults(self));
        faults.extend(expressions::faults("checks", Part::Check, &self.checks));
        faults.extend(expressions::faults("file_checks", Part::FileCheck, &self.file_checks));

        if let Some(ratio) = self.max_rejected_ratio
            && !(0.0..=1.0).contains(&ratio)
        {
            faults.push(Fault::at("max_rejected_ratio", "`max_rejected_ratio` must be from 0 to 1"));
        }
        faults
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::contract::read;

    #[test]
    fn every_fault_of_a_contract_is_named() {
        let json = json!({
            "entity": "Staff", "load_strategy": "merge", "primary_key": ["badge"], "max_rejects": 1,
            "columns": [
                {"source_name": "A", "target_name": "xmin", "type": "decimal", "requried": true},
                {"source_name": "B", "target_name": "b", "type": "text"},
                {"source_name": "C", "target_name": "b", "type": "integer", "formats": ["yyyy"]},
            ],
        });
        let (contract, mut faults) = read(json.to_string().as_bytes());
        faults.extend(contract.form_faults());

        let expected_words =
            ["max_rejects", "requried", "`text`", "Staff", "precision", "xmin", "formats", "\"b\"", "badge"];
        assert_eq!(faults.len(), expected_words.len(), "{faults:#?}");
        for (fault, word) in faults.iter().zip(expected_words) {
            assert!(fault.to_string().contains(word), "{word} in {fault}");
        }
    }
}
