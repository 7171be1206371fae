//! The statements that open an entity's tables to the database roles of analysts and operators.
//!
//! Readers may query the curated table and its history. Operators may query every table, for `fleet verify`, and on
//! Redshift drop it, for `fleet rebuild`. Only the loader, which owns the tables, may write to them.

use fleet_model::entity::Shape;

use super::dialect::quote_all;
use super::tables::{CURATED_SCHEMA, STAGING_SCHEMA, Sql};
use crate::DatabaseRoles;

/// Some of an entity's tables, besides its ledger and its log.
pub(super) struct GrantedTables<'a> {
    /// The shape of the curated table, if that is granted together with the tables beside it.
    pub curated: Option<&'a Shape>,
    pub staging_tables: Vec<&'a str>,
}

pub(super) fn grant_schemas(sql: Sql, roles: &DatabaseRoles) -> Vec<String> {
    let usage = |schemas: &[&str]| format!("USAGE ON SCHEMA {}", quote_all(schemas));
    let mut statements = grant(sql, &usage(&[CURATED_SCHEMA]), &roles.readers);
    statements.extend(grant(sql, &usage(&[STAGING_SCHEMA, CURATED_SCHEMA]), &roles.operators));
    statements
}

/// Grants the tables, and the ledger and the log with them.
pub(super) fn grant_tables(sql: Sql, tables: &GrantedTables, roles: &DatabaseRoles) -> Vec<String> {
    let mut statements = Vec::new();
    let mut names = vec![sql.ledger(), sql.load_log()];
    if let Some(shape) = tables.curated {
        let mut readable = vec![sql.curated()];
        if shape.rule.history {
            readable.push(sql.history());
        }
        statements.extend(grant(sql, &format!("SELECT ON {}", readable.join(", ")), &roles.readers));
        names.extend(readable);
        if shape.applies_deletes() {
            names.push(sql.deletes());
        }
    }
    for table in &tables.staging_tables {
        names.push(sql.staging(table));
    }
    if let Some(rights) = sql.syntax().operator_rights() {
        statements.extend(grant(sql, &format!("{rights} ON {}", names.join(", ")), &roles.operators));
    }
    statements
}

fn grant(sql: Sql, rights: &str, roles: &[String]) -> Vec<String> {
    if roles.is_empty() {
        return Vec::new();
    }
    sql.syntax().grant(rights, roles).into_iter().collect()
}
