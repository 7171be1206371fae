//! The statements that export batches to `curated/`, and the view that makes a table of the exports.

use fleet_model::contract::{DataType, Field, LoadStrategy};
use fleet_model::entity::Shape;
use fleet_tabular::parquet::{BATCH_ID, ROW};

use super::curated::{columns_of, ranking};
use super::{ORDER, Sql, quote};
use crate::ledger::NONE;
use crate::plan::{Survey, shape_of};
use crate::{Entry, Export, ExportTable, Step};

/// The entity's columns as they are exported. Athena has no type for a time of day or for SUPER.
fn exported(shape: &Shape) -> Vec<Field> {
    let mut columns = columns_of(shape);
    for column in
        columns.iter_mut().filter(|column| matches!(column.data_type, DataType::Time | DataType::Json))
    {
        column.data_type = DataType::String;
    }
    columns
}

/// Every column of an export.
pub fn export_fields(shape: &Shape) -> Vec<Field> {
    let own = [(BATCH_ID, DataType::String), (ROW, DataType::Integer), (ORDER, DataType::String)];
    let own = own.map(|(name, data_type)| Field { name: name.into(), data_type, required: false });
    [exported(shape), own.into()].concat()
}

impl Sql<'_> {
    /// Writes the exports that are due, and notes that the stale ones, already deleted, are gone.
    pub(crate) fn exports(&self, entries: &[Entry], survey: &Survey, owner: &str) -> Vec<Step> {
        let ledger = self.ledger();
        let shape = shape_of(&survey.contracts);
        let mut steps: Vec<Step> =
            self.dialect.lock(std::slice::from_ref(&ledger)).into_iter().map(Step::Sql).collect();
        for entry in entries {
            let unchanged = format!(r#"{} AND "turn" = {}"#, self.is_batch(entry), entry.turn);
            let mut routes = survey.contracts.iter().map(|contract| &contract.route);
            let route = routes.find(|route| route.staging_table == entry.staging_table);
            let Some(route) = route.filter(|_| entry.export == Export::Due) else {
                // If it was exported again meanwhile, the deletion may have removed that export.
                steps.push(Step::Sql(self.export_again(entry, owner)));
                let is_stale = format!(r#"{unchanged} AND "export" = 'stale'"#);
                steps.push(Step::Sql(self.set_export("none", NONE, &is_stale)));
                continue;
            };
            let changed =
                format!(r#"NOT EXISTS (SELECT 1 FROM {ledger} WHERE {unchanged} AND "export" = 'due')"#);
            steps.push(Step::Sql(self.guard(&changed, &survey.contracts)));
            let query = self.select(route, &exported(&shape), &self.is_batch(entry), true);
            steps.push(Step::Unload {
                query,
                fields: export_fields(&shape),
                folder: entry.batch.curated(self.entity),
            });
            steps.push(Step::Sql(self.set_export("done", NONE, &unchanged)));
        }
        steps
    }

    pub(crate) fn export_again(&self, entry: &Entry, owner: &str) -> String {
        self.set_export("due", owner, &format!(r#"{} AND "export" = 'done'"#, self.is_batch(entry)))
    }
}

/// Athena's SQL for the rows of the curated table, from the exports in `database`.
pub fn current_rows_view(table: &ExportTable, database: &str) -> String {
    let from = format!("{}.{}", quote(database), quote(&table.entity));
    let names = table.fields.iter().map(|field| quote(&field.name)).collect::<Vec<_>>().join(", ");
    // Redshift compares keys without their trailing spaces, and Athena with them.
    let compared = |name: &str| match table
        .fields
        .iter()
        .any(|field| field.name == name && field.data_type == DataType::String)
    {
        true => format!("rtrim({})", quote(name)),
        false => quote(name),
    };
    match table.rule.strategy {
        LoadStrategy::Append => format!("SELECT {names} FROM {from}"),
        LoadStrategy::Replace => {
            format!(r#"SELECT {names} FROM {from} WHERE "{ORDER}" = (SELECT MAX("{ORDER}") FROM {from})"#)
        }
        LoadStrategy::Merge => {
            let (rank, is_winner) = ranking(&table.rule, compared);
            format!("SELECT {names} FROM (SELECT *, {rank} FROM {from}) AS ranked WHERE {is_winner}")
        }
    }
}
