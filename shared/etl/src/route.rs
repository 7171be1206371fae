//! The route that a batch takes from its records to a curated table.

use fleet_model::contract::Field;
use fleet_model::entity::LoadRule;

/// One path through a source's catalogs, which is all that loading a batch needs to know.
#[derive(Debug, Clone, PartialEq)]
pub struct Route {
    /// The fields of the batch's records, which are also the columns of its staging table.
    pub fields: Vec<Field>,
    pub staging_table: String,
    /// The name of the curated table.
    pub entity: String,
    pub rule: LoadRule,
    /// Of the routes that have been loaded into one entity, the highest precedence gives the rule.
    pub precedence: u32,
}
