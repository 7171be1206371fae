//! Takes the short cuts of a [`LargeLoad`] on PostgreSQL.

use fleet_engine::parquet::ROW;
use fleet_etl::sql::ORDER;
use postgres::Client;
use postgres::error::SqlState;

use super::super::large_load::LargeLoad;
use super::error::StepResult;

/// A table of the entity's rows has `_row` or `_order`. An index that a constraint or a person's tuning may rest on is
/// left alone. The server's estimate of the rows spares counting those of a table that is known to be large, and a table
/// that this load has emptied was not small.
const PLAIN_INDEXES: &str = "SELECT CAST(CAST(indexrelid AS regclass) AS TEXT), pg_get_indexdef(indexrelid) \
                             FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid \
                             WHERE indrelid = to_regclass($1) AND indisvalid AND reltablespace = 0 \
                             AND NOT (indisunique OR indisexclusion OR indisclustered) \
                             AND EXISTS (SELECT 1 FROM pg_attribute \
                                         WHERE attrelid = indrelid AND CAST(attname AS TEXT) IN ($2, $3)) \
                             AND (SELECT reltuples FROM pg_class WHERE oid = indrelid) <= CAST($4 AS BIGINT) \
                             AND pg_stat_get_xact_tuples_deleted(indrelid) <= $4";

/// Drops the table's indexes if they are cheaper to build afterwards, and returns the statements that build them. Queries
/// of the table then wait for the transaction to end.
pub fn drop_indexes(client: &mut Client, load: LargeLoad, table: &str) -> StepResult<Vec<String>> {
    let max_rows = load.max_rows_to_reindex();
    let indexes = client.query(PLAIN_INDEXES, &[&table, &ROW, &ORDER, &max_rows.cast_signed()])?;
    if indexes.is_empty() || has_more_rows(client, table, max_rows)? || !try_to_lock(client, table)? {
        return Ok(Vec::new());
    }

    let mut creations = vec!["SET LOCAL maintenance_work_mem = '256MB'".to_owned()];
    for index in indexes {
        let name: String = index.try_get(0)?;
        client.batch_execute(&format!("DROP INDEX {name}"))?;
        creations.push(index.try_get(1)?);
    }
    // The next statements are planned by these statistics. A small sample will do until the server's vacuum takes its own.
    creations.push(format!("SET LOCAL default_statistics_target = 10; ANALYZE {table}"));
    Ok(creations)
}

fn has_more_rows(client: &mut Client, table: &str, count: u64) -> StepResult<bool> {
    Ok(client.query_opt(&format!("SELECT 1 FROM {table} OFFSET {count} LIMIT 1"), &[])?.is_some())
}

/// Waiting for the lock would hold up every later query behind one that is running.
fn try_to_lock(client: &mut Client, table: &str) -> StepResult<bool> {
    let lock =
        format!("SAVEPOINT locking; LOCK TABLE {table} IN ACCESS EXCLUSIVE MODE NOWAIT; RELEASE locking");
    match client.batch_execute(&lock) {
        Ok(()) => Ok(true),
        Err(error) if error.code() == Some(&SqlState::LOCK_NOT_AVAILABLE) => {
            client.batch_execute("ROLLBACK TO locking; RELEASE locking")?;
            Ok(false)
        }
        Err(error) => Err(error.into()),
    }
}
