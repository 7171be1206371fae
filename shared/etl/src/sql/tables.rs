//! Names a tenant's database and the tables of one entity.

use fleet_model::TenantId;
use fleet_model::entity::Shape;
use fleet_model::names::folded;

use super::columns::curated_definitions;
use super::dialect::{Dialect, Syntax};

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

    /// The quoted name of a staging table.
    pub fn staging(&self, table: &str) -> String {
        self.syntax().table(STAGING_SCHEMA, table)
    }

    /// The statement that creates the entity's curated table.
    pub fn create_table(&self, shape: &Shape) -> String {
        format!("CREATE TABLE {} ({})", self.curated(), curated_definitions(self.dialect, shape))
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
