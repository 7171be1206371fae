//! Finds the rows that any batch has had for one key, in staging, and which of them the curated table has now.

use std::collections::{HashMap, HashSet};

use fleet_engine::parquet::{BATCH_ID, ROW};
use fleet_engine::standard_spelling;
use fleet_model::BatchId;
use fleet_model::contract::{DELETED, Field};
use fleet_model::entity::Shape;
use fleet_model::names::{grouped, quoted};
use fleet_store::{Error, Result};
use serde_json::Value;

use crate::contracts::shape_of;
use crate::ledger::Role;
use crate::sql::columns::columns_named;
use crate::sql::dialect::Nulls;
use crate::sql::ledger::select_ledger;
use crate::sql::{Sql, quote};
use crate::{EntityColumns, Entry, Etl, Rows};

/// A key has more rows than this only if earlier contracts did not have it as their key.
const MAX_ROWS: usize = 10_000;

pub enum Wanted {
    /// One value for each column of the table's key, spelled as in the table.
    Key(Vec<String>),
    /// A `_batch_id` and a `_row`.
    Row(BatchId, u64),
}

pub struct StagedRow {
    pub entry: Entry,
    /// Its `_row`.
    pub number: u64,
    /// Each column's name and value.
    pub values: Vec<(String, Value)>,
    pub is_delete: bool,
    /// Whether it is in the curated table or, if it is a delete, keeps its key out of that table.
    pub is_current: bool,
}

pub struct FoundRows {
    /// The names of the table's key.
    pub key: Vec<String>,
    /// They are in batch order.
    pub rows: Vec<StagedRow>,
}

/// `query` runs a query in the tenant's database.
pub fn find(etl: &Etl, sql: Sql, wanted: &Wanted, query: impl Fn(&str) -> Result<Rows>) -> Result<FoundRows> {
    let columns = EntityColumns::read(etl, sql, &query)?;
    let shape = shape_of(columns.contracts());
    let current = current_rows(sql, &shape, wanted, &query)?;

    let mut found = Vec::new();
    for contract in columns.contracts().iter().filter(|contract| contract.entry.role() == Role::Staged) {
        let fields = &contract.route.fields;
        // A contract that lacks a column of the key, or whose type cannot hold the value, has no such row.
        let Ok(condition) = condition_on(sql, fields, &shape.rule.primary_key, wanted) else { continue };
        let table = sql.staging(&contract.route.staging_table);
        let rows = query(&format!("SELECT * FROM {table} WHERE {condition} LIMIT {}", MAX_ROWS + 1))?;
        found.extend(rows.values.into_iter().map(|values| (fields, values)));
        if found.len() > MAX_ROWS {
            return Err(Error::Invalid(format!(
                "More than {} rows have had that key.",
                grouped(MAX_ROWS as u64)
            )));
        }
    }

    // The ledger is read last, so that it has each batch that was found.
    let mut entries = Entry::read_all(&query(&select_ledger(sql))?)?;
    entries.retain(|entry| entry.role() == Role::Staged);
    let entries: HashMap<String, Entry> =
        entries.into_iter().map(|entry| (entry.id.clone(), entry)).collect();
    let mut rows = Vec::new();
    for (fields, mut values) in found {
        let origin = origin_in(&values.split_off(fields.len()));
        let Some(entry) = entries.get(&origin.0) else { continue };
        let mut values: Vec<(String, Value)> =
            fields.iter().map(|field| field.name.clone()).zip(values).collect();
        let is_delete = values.pop_if(|(name, _)| name == DELETED).is_some_and(|(_, mark)| mark == true);
        let is_current = current.contains(&origin);
        rows.push(StagedRow { entry: entry.clone(), number: origin.1, values, is_delete, is_current });
    }
    rows.sort_by_key(|row| (row.entry.place.clone(), row.entry.sequence.clone(), row.number));
    Ok(FoundRows { key: shape.rule.primary_key, rows })
}

/// The `_batch_id` and the `_row` of each wanted row that counts now.
fn current_rows(
    sql: Sql,
    shape: &Shape,
    wanted: &Wanted,
    query: impl Fn(&str) -> Result<Rows>,
) -> Result<HashSet<(String, u64)>> {
    let key = &shape.rule.primary_key;
    let condition = condition_on(sql, &columns_named(shape, key), key, wanted).map_err(Error::Invalid)?;
    let mut current = HashSet::new();
    for table in [Some(sql.curated()), shape.applies_deletes().then(|| sql.deletes())].into_iter().flatten() {
        let rows = query(&format!(
            r#"SELECT "{BATCH_ID}", "{ROW}" FROM {table} WHERE {condition} LIMIT {MAX_ROWS}"#
        ))?;
        current.extend(rows.values.iter().map(|values| origin_in(values)));
    }
    Ok(current)
}

fn origin_in(values: &[Value]) -> (String, u64) {
    let batch_id = values.first().and_then(Value::as_str).unwrap_or_default();
    (batch_id.to_owned(), values.get(1).and_then(Value::as_u64).unwrap_or_default())
}

/// The error says why no row with these fields can be the wanted one.
fn condition_on(
    sql: Sql,
    fields: &[Field],
    key: &[String],
    wanted: &Wanted,
) -> std::result::Result<String, String> {
    let entity = sql.entity;
    let values = match wanted {
        Wanted::Row(batch_id, number) => {
            return Ok(format!(
                r#""{BATCH_ID}" = {} AND "{ROW}" = {number}"#,
                sql.literal(batch_id.as_str())
            ));
        }
        Wanted::Key(_) if key.is_empty() => {
            return Err(format!("{entity} has no key. Name the row by its {BATCH_ID} and its {ROW}."));
        }
        Wanted::Key(values) if values.len() != key.len() => {
            return Err(format!(
                "The key of {entity} is ({}). Give one value for each, in that order.",
                key.join(", ")
            ));
        }
        Wanted::Key(values) => values,
    };

    let mut conditions = Vec::new();
    for (name, value) in key.iter().zip(values) {
        let field = fields
            .iter()
            .find(|field| field.name == *name)
            .ok_or_else(|| format!("{entity} has no {name}."))?;
        let text = standard_spelling(field.data_type, value)
            .map_err(|problem| format!("{name}: {} {problem}.", quoted(value)))?;
        let syntax = sql.syntax();
        conditions.push(syntax.same(
            &quote(name),
            &syntax.value(&text, field.data_type),
            field.data_type,
            Nulls::MatchNothing,
        ));
    }
    Ok(conditions.join(" AND "))
}
