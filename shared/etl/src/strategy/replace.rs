//! The `replace` strategy, under which the curated table holds only the last live batch in batch order.

use fleet_engine::parquet::BATCH_ID;

use super::interface::Strategy;
use super::partitions;
use crate::plan::LiveChange;
use crate::sql::compared::Compared;
use crate::sql::entity_tables::EntityTables;
use crate::sql::ledger::IS_LIVE;
use crate::sql::{ORDER, Sql, moved};

pub(super) struct Replace;

impl Strategy for Replace {
    fn effective_batches(&self, sql: Sql) -> String {
        let ledger = sql.ledger();
        let last_place =
            format!(r#"SELECT "place" FROM {ledger} WHERE {IS_LIVE} ORDER BY "place" DESC LIMIT 1"#);
        format!(r#"{IS_LIVE} AND "place" = ({last_place})"#)
    }

    fn supersedes_other_places(&self) -> bool {
        true
    }

    /// The plan sees the batches of one place alone, so it leaves the warehouse to find the last batch. The table has
    /// the rows of one batch, and either all of them stay or all leave.
    fn find_moved(&self, tables: EntityTables, _change: &LiveChange) -> Vec<String> {
        let sql = tables.sql;
        let is_last = self.effective_batches(sql);
        let present_batch = format!(r#"SELECT MIN("{BATCH_ID}") FROM {}"#, sql.curated());
        let last_batch = format!(r#"SELECT "batch_id" FROM {} WHERE {is_last}"#, sql.ledger());
        let is_outdated = format!("COALESCE(({present_batch}), '') <> COALESCE(({last_batch}), '')");

        let mut selects = moved::select_present(tables, |table| format!("FROM {table} WHERE {is_outdated}"));
        let entering = format!("{is_last} AND {is_outdated}");
        selects.extend(tables.select_staged(&entering, |route| moved::staged_row(tables, route)));
        moved::add(selects)
    }

    /// The whole table is one partition.
    fn select_kept(&self, compared: &Compared, names: &str, rows: &str) -> String {
        partitions::ranking(compared).select_kept(names, rows)
    }

    /// This spares Athena a window over all rows, which one of its nodes would have to work out alone.
    fn select_kept_in_table(&self, compared: &Compared, names: &str, table: &str) -> String {
        if !compared.partition.is_empty() {
            return self.select_kept(compared, names, table);
        }
        format!(r#"SELECT {names} FROM {table} WHERE "{ORDER}" = (SELECT MAX("{ORDER}") FROM {table})"#)
    }
}
