//! The load plan as SQL, for Redshift and for SQLite. Every name is quoted and every value escaped
//! in `dialect`, and no cell's value is ever part of a statement.

mod audit;
mod curated;
mod dialect;
mod exports;
mod ledger;

use fleet_model::TenantId;
use fleet_model::names::folded;

pub use dialect::{Dialect, quote};
pub use exports::{current_rows_view, export_fields};

use crate::ledger::Role;
use crate::plan::Apply;
use crate::{Entry, Step};

/// A batch's place in the order, on each curated row.
pub const ORDER: &str = "_order";

pub fn database_name(tenant: &TenantId) -> String {
    format!("fleet_{}", folded(tenant.as_str()))
}

/// The statements for one entity.
#[derive(Clone, Copy)]
pub struct Sql<'a> {
    pub dialect: Dialect,
    pub entity: &'a str,
}

impl Sql<'_> {
    pub fn curated(&self) -> String {
        self.dialect.table("curated", self.entity)
    }

    pub fn ledger(&self) -> String {
        self.dialect.table("staging", &format!("batches__{}", self.entity))
    }

    pub fn staging(&self, table: &str) -> String {
        self.dialect.table("staging", table)
    }

    /// One transaction: it fails whole if the ledger is no longer what the plan was made from.
    pub(crate) fn apply(&self, apply: &Apply) -> Vec<Step> {
        let mut locked = vec![self.ledger()];
        if !apply.contracts_before.is_empty() {
            locked.push(self.curated());
        }
        for contract in apply.contracts_before.iter().filter(|contract| contract.entry.role() == Role::Staged)
        {
            locked.push(self.staging(&contract.route.staging_table));
        }
        let mut steps: Vec<Step> =
            self.dialect.lock(&locked).into_iter().chain([self.guard_apply(apply)]).map(Step::Sql).collect();
        if let Some(Entry { staging_table, batch, .. }) = apply.staged() {
            if let Some(introduced) = apply.contracts.get(apply.contracts_before.len()) {
                steps.extend(self.create_staging(&introduced.route).into_iter().map(Step::Sql));
            }
            let table = self.staging(staging_table);
            steps.push(Step::Copy { table, parquet: batch.parquet(), manifest: batch.copy_manifest() });
        }
        let mut statements = self.record(apply);
        // Another entity's batch may be recorded before this one has a table.
        if !apply.contracts.is_empty() {
            statements.extend(self.update_curated(apply));
            statements.extend(self.flag_exports(apply));
        }
        steps.extend(statements.into_iter().map(Step::Sql));
        steps
    }

    /// Forgets the entity, so that its batches can be loaded again from raw.
    pub fn drop_all(&self, staging_tables: &[String]) -> Vec<Step> {
        let tables = [self.ledger(), self.curated()]
            .into_iter()
            .chain(staging_tables.iter().map(|table| self.staging(table)));
        let drop = format!("DROP TABLE IF EXISTS {}", tables.clone().collect::<Vec<_>>().join(", "));
        match self.dialect {
            Dialect::Redshift => vec![Step::Sql(drop)],
            Dialect::Sqlite => {
                tables.map(|table| Step::Sql(format!("DROP TABLE IF EXISTS {table}"))).collect()
            }
        }
    }
}

impl Step {
    /// The step as Redshift takes it. `url` turns a key into its `s3://` form.
    pub fn for_redshift(&self, role: &str, url: impl Fn(&str) -> String) -> String {
        let text = |text: &str| Dialect::Redshift.text(text);
        let role = if role.is_empty() { "default".into() } else { text(role) };
        match self {
            Self::Sql(sql) => sql.clone(),
            // COPY treats its path as a prefix, so a manifest names the file instead.
            Self::Copy { table, manifest, .. } => {
                format!(
                    "COPY {table} FROM {} IAM_ROLE {role} FORMAT AS PARQUET MANIFEST",
                    text(&url(manifest))
                )
            }
            Self::Unload { query, folder, .. } => format!(
                "UNLOAD ({}) TO {} IAM_ROLE {role} FORMAT AS PARQUET PARALLEL OFF ALLOWOVERWRITE",
                text(query),
                text(&url(&format!("{folder}part-")))
            ),
        }
    }
}

#[cfg(test)]
mod tests;
