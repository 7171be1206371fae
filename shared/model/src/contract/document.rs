//! Defines the contract as a whole: whose it is, how its file is read, and how its rows are loaded.
//!
//! The doc comments on the struct and its fields are published in `docs/schemas/contract.json`. What follows
//! each `=>` is explained in `options.rs`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::column::Column;
use super::expressions::{Check, Derived};
use super::load_strategy::LoadStrategy;
use super::options::Control::{Choice, Count, Expression, Flag, List, Share, Text};
use super::options::Topic::{Identity, Loading, Rule};
use super::options::{ContractOption, LoadRulePart, is_default, option, struct_with_options, variant_names};
use super::types::{DELETED, DataType, Field};
use crate::names::comparable;
use crate::paths::SchemaKey;
use crate::structure::Structure;
use crate::{CompanyId, Dataset, Digest, ModelName, Parsing, TenantId, Version, to_json};

struct_with_options! {
    /// How one version of a dataset is read, checked and loaded. Approval fills in the ids, the hash
    /// and `source` where they are left out.
    #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
    #[serde(deny_unknown_fields)]
    #[schemars(transform = crate::json::allow_schema_field)]
    pub struct Contract {
        #[serde(default, skip_serializing_if = "is_default")]
        pub internal_contract_id: Option<String> => option(Identity),
        #[serde(default, skip_serializing_if = "is_default")]
        pub company_id: Option<CompanyId> => option(Identity),
        #[serde(default, skip_serializing_if = "is_default")]
        pub tenant_id: Option<TenantId> => option(Identity),
        #[serde(default, skip_serializing_if = "is_default")]
        pub dataset: Option<Dataset> => option(Identity),
        #[serde(default, skip_serializing_if = "is_default")]
        pub schema_version: Option<Version> => option(Identity),
        /// Computed at approval. A value given here is ignored.
        #[serde(default, skip_serializing_if = "is_default")]
        pub schema_hash: Option<String> => option(Identity),
        /// Set by an amendment, from 2 on. A value given here is ignored.
        #[serde(default, skip_serializing_if = "is_default")]
        pub revision: Option<u32> => option(Identity),
        /// The curated table.
        pub entity: String => option(Identity).in_form("Table", Text),
        /// What the dataset is, for people. It changes nothing about how a file is read.
        #[serde(default, skip_serializing_if = "is_default")]
        pub description: Option<String> => option(Rule).in_form("Description", Text),
        /// The business model whose columns this gives. Approval adds the model's key, strategy, rules and checks.
        #[serde(default, skip_serializing_if = "is_default")]
        pub model: Option<ModelName> => option(Rule).in_form("Model", Text),
        /// Set at approval, to the revision of the model whose terms the contract has.
        #[serde(default, skip_serializing_if = "is_default")]
        pub model_revision: Option<u32> => option(Rule),
        #[serde(default)]
        pub format: NormalizedFormat => option(Identity),
        #[serde(default, skip_serializing_if = "is_default")]
        pub source: Option<Parsing> => option(Identity),
        #[serde(default)]
        pub load_strategy: LoadStrategy =>
            option(Loading(LoadRulePart::Strategy)).in_form("Load strategy", Choice(variant_names::<LoadStrategy>)),
        /// Target names. Their columns are required.
        #[serde(default)]
        pub primary_key: Vec<String> => option(Loading(LoadRulePart::PrimaryKey)),
        /// In a merge, the row with the greatest value here wins.
        #[serde(default, skip_serializing_if = "is_default")]
        pub event_time_column: Option<String> =>
            option(Loading(LoadRulePart::EventTime)).in_form("Event time column", Text),
        /// Target names. Under `replace`, a file replaces only the rows that have its values in these columns.
        #[serde(default, skip_serializing_if = "is_default")]
        pub partition_by: Vec<String> =>
            option(Loading(LoadRulePart::Partition)).in_form("Partition by", List),
        /// In a merge, a row for which this is true deletes its key, and needs only its key and event time.
        #[serde(default, skip_serializing_if = "is_default")]
        pub delete_when: Option<String> => option(Identity).in_form("A row deletes its key when", Expression),
        /// Keeps each state of each key in `curated.ENTITY__history`.
        #[serde(default, skip_serializing_if = "is_default")]
        pub history: bool => option(Loading(LoadRulePart::History)).in_form("Keep history", Flag),
        /// What happens to rows of one file that share a primary key.
        #[serde(default, skip_serializing_if = "is_default")]
        pub duplicates: Duplicates =>
            option(Rule).in_form("Repeated keys", Choice(variant_names::<Duplicates>)),
        #[serde(default, skip_serializing_if = "is_default")]
        pub max_rejected_rows: Option<u64> => option(Rule).in_form("Bad rows allowed", Count(u64::MAX)),
        /// From 0 to 1.
        #[serde(default, skip_serializing_if = "is_default")]
        pub max_rejected_ratio: Option<f64> => option(Rule).in_form("Or share, 0 to 1", Share),
        /// 1 unless set.
        #[serde(default, skip_serializing_if = "is_default")]
        pub min_rows: Option<u64> => option(Rule).in_form("Fewest rows", Count(u64::MAX)),
        pub columns: Vec<Column> => option(Identity),
        /// Further columns. Each may use the file's columns, and the derived ones before it.
        #[serde(default, skip_serializing_if = "is_default")]
        pub derived: Vec<Derived> => option(Identity),
        /// Keeps the rows for which it is true. The others count as `filtered_rows`.
        #[serde(default, rename = "where", skip_serializing_if = "is_default")]
        pub filter: Option<String> => option(Rule).named("where").in_form("Keep only rows where", Expression),
        /// Conditions on each row.
        #[serde(default, skip_serializing_if = "is_default")]
        pub checks: Vec<Check> => option(Identity),
        /// Conditions on `sum`, `count`, `min` and `max` of the file.
        #[serde(default, skip_serializing_if = "is_default")]
        pub file_checks: Vec<Check> => option(Identity),
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum NormalizedFormat {
    #[default]
    Jsonl,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Duplicates {
    #[default]
    Reject,
    KeepFirst,
    KeepLast,
}

impl Contract {
    /// The columns that have values, and that expressions can name: the file's that are not ignored, and then the
    /// derived ones.
    pub fn valued(&self) -> impl Iterator<Item = &Column> {
        let read = self.columns.iter().filter(|column| !column.ignore);
        read.chain(self.derived.iter().map(|derived| &derived.column))
    }

    /// The same columns as [`Self::valued`] gives.
    pub fn valued_mut(&mut self) -> impl Iterator<Item = &mut Column> {
        let read = self.columns.iter_mut().filter(|column| !column.ignore);
        read.chain(self.derived.iter_mut().map(|derived| &mut derived.column))
    }

    /// The columns that reach the warehouse, in the order in which a record has them.
    pub fn published(&self) -> impl Iterator<Item = &Column> {
        self.valued().filter(|column| column.is_published())
    }

    /// The expression that gives the column, if it is a derived one.
    pub fn expression_of(&self, column: &Column) -> Option<&str> {
        let derived = self.derived.iter().find(|derived| derived.name() == column.target_name)?;
        Some(&derived.expression)
    }

    /// The columns' names in the file, in order.
    pub fn source_names(&self) -> Vec<&str> {
        self.columns.iter().map(|column| column.source_name.as_str()).collect()
    }

    /// Whether these are the names of exactly its columns, in their order.
    pub fn has_source_names(&self, names: &[String]) -> bool {
        names.iter().map(|name| comparable(name)).eq(self.source_names().into_iter().map(comparable))
    }

    /// Whether every row must have a value in the column. A column of the primary key always must.
    pub fn requires(&self, column: &Column) -> bool {
        column.required || self.primary_key.contains(&column.target_name)
    }

    /// Whether every record has a value in the column. One that deletes its key need have only that key.
    pub fn always_fills(&self, column: &Column) -> bool {
        match self.delete_when {
            Some(_) => self.primary_key.contains(&column.target_name),
            None => self.requires(column),
        }
    }

    /// The fields of a record: the published columns, and then the mark of a delete if the contract has deletes.
    pub fn fields(&self) -> Vec<Field> {
        let mut fields = Vec::new();
        for column in self.published() {
            fields.push(Field {
                name: column.target_name.clone(),
                data_type: column.data_type(),
                required: self.always_fills(column),
            });
        }
        if self.delete_when.is_some() {
            fields.push(Field { name: DELETED.into(), data_type: DataType::Boolean, required: true });
        }
        fields
    }

    /// The structure that files of this version have when they are read by `parsing`.
    pub fn structure(&self, parsing: &Parsing) -> Structure {
        let columns = self.columns.iter().map(|column| (column.source_name.clone(), column.kind));
        Structure::new(parsing, columns, &self.primary_key)
    }

    /// Makes this the contract of the version `key`: fills in the ids, the hash and `source`, and clears the
    /// revision.
    pub fn identify(&mut self, key: &SchemaKey, parsing: &Parsing) {
        self.internal_contract_id = Some(key.contract_id());
        self.company_id = Some(key.company_id.clone());
        self.tenant_id = Some(key.tenant_id.clone());
        self.dataset = Some(key.dataset.clone());
        self.schema_version = Some(key.schema_version.clone());
        self.schema_hash = Some(self.structure(parsing).hash().to_string());
        self.source = Some(parsing.normalized());
        self.revision = None;
    }

    /// Whether two contracts are equal in everything but their revisions.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        let at_same_revision = Self { revision: other.revision, ..self.clone() };
        at_same_revision == *other
    }

    /// The contract without the ids and the revision that tie it to one tenant's version, as a template keeps it.
    pub fn anonymous(self) -> Self {
        Self {
            internal_contract_id: None,
            company_id: None,
            tenant_id: None,
            dataset: None,
            schema_version: None,
            revision: None,
            ..self
        }
    }

    /// The contract without all that approval works out, and so the same in every deployment.
    pub fn portable(self) -> Self {
        Self { schema_hash: None, model_revision: None, ..self.anonymous() }
    }

    /// The contract's stored bytes, and the hash that names them.
    pub fn sealed(&self) -> (Vec<u8>, Digest) {
        let bytes = to_json(self);
        let hash = Digest::of(&bytes);
        (bytes, hash)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The names under which serde stores the fields of `T`, sorted.
    fn stored_names<T: JsonSchema>() -> Vec<String> {
        let schema = crate::json_schema::<T>();
        let mut names: Vec<String> = schema["properties"].as_object().unwrap().keys().cloned().collect();
        names.retain(|name| name != crate::SCHEMA_FIELD);
        names.sort();
        names
    }

    fn described_names(options: &[ContractOption]) -> Vec<&'static str> {
        let mut names: Vec<&'static str> = options.iter().map(|option| option.name).collect();
        names.sort();
        names
    }

    #[test]
    fn each_option_is_described_under_the_name_that_it_is_stored_by() {
        assert_eq!(described_names(Contract::OPTIONS), stored_names::<Contract>());
        assert_eq!(described_names(Column::OPTIONS), stored_names::<Column>());
    }

    #[test]
    fn a_choice_offers_every_variant() {
        assert_eq!(variant_names::<Duplicates>(), ["reject", "keep_first", "keep_last"]);
    }
}
