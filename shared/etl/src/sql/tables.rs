//! Names a tenant's database and the tables of one entity.

use fleet_model::TenantId;
use fleet_model::entity::{HISTORY_SUFFIX, Shape};
use fleet_model::names::folded;

use super::columns::{columns_of, with_lineage_definitions};
use super::dialect::{Dialect, IndexTerm, Syntax};

pub(super) const STAGING_SCHEMA: &str = "staging";
pub(super) const CURATED_SCHEMA: &str = "curated";

pub fn database_name(tenant: &TenantId) -> String {
    format!("fleet_{}", folded(tenant.as_str()))
}

/// The entity that statements are written for, and the dialect that they are written in.
#[derive(Clone, Copy)]
pub struct Sql<'a> {
    pub dialect: Dialect,
    pub entity: &'a str,
}

impl Sql<'_> {
    /// The quoted name of the entity's curated table.
    pub fn curated(&self) -> String {
        self.syntax().table(CURATED_SCHEMA, self.entity)
    }

    /// The quoted name of the entity's ledger.
    pub fn ledger(&self) -> String {
        self.staging(&format!("batches__{}", self.entity))
    }

    /// The quoted name of the table of each key's states, which only some entities have.
    pub(crate) fn history(&self) -> String {
        self.syntax().table(CURATED_SCHEMA, &format!("{}{HISTORY_SUFFIX}", self.entity))
    }

    /// The quoted name of the table of the deletes that win their keys, which only some entities have.
    pub(crate) fn deletes(&self) -> String {
        self.staging(&format!("deletes__{}", self.entity))
    }

    /// The quoted name of the table that says what each load did.
    pub(crate) fn load_log(&self) -> String {
        self.staging(&format!("loads__{}", self.entity))
    }

    /// The quoted name of a staging table.
    pub fn staging(&self, table: &str) -> String {
        self.syntax().table(STAGING_SCHEMA, table)
    }

    /// The statement that creates the entity's curated table.
    pub fn create_table(&self, shape: &Shape) -> String {
        format!(
            "CREATE TABLE {} ({})",
            self.curated(),
            with_lineage_definitions(self.dialect, &columns_of(shape))
        )
    }

    /// The statement that indexes a table by these terms and then by the columns `more`, if the dialect has indexes.
    pub(crate) fn create_index(
        &self,
        table: &str,
        mut terms: Vec<IndexTerm>,
        more: &[&str],
    ) -> Option<String> {
        terms.extend(more.iter().map(|name| IndexTerm::plain(name)));
        self.syntax().create_index(table, &terms)
    }

    pub(crate) fn syntax(&self) -> &'static dyn Syntax {
        self.dialect.syntax()
    }

    pub(crate) fn literal(&self, text: &str) -> String {
        self.syntax().literal(text)
    }

    /// Makes a literal of each text, and separates them by commas.
    pub(crate) fn literals(&self, texts: &[impl AsRef<str>]) -> String {
        let literals: Vec<String> = texts.iter().map(|text| self.literal(text.as_ref())).collect();
        literals.join(", ")
    }
}
