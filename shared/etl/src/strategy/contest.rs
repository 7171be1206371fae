//! What `merge` and `replace` by partition share: rows compete within a group, and those that rank first are kept.
//!
//! A change of the live batches concerns only the groups of the begun batch, and those that the ended batch had won.
//! Only a group that the begun batch does not win back for certain is looked up in the other batches. So an ordinary load
//! never reads them, and reprocessing all batches reads each group's rows once.

use fleet_engine::parquet::{BATCH_ID, ROW};
use fleet_model::contract::DELETED;

use crate::Entry;
use crate::plan::LiveChange;
use crate::sql::columns::is_delete;
use crate::sql::compared::partition_by;
use crate::sql::entity_tables::EntityTables;
use crate::sql::groups::{Among, Grouping};
use crate::sql::ledger::{IS_LIVE, is_entry, is_other_live_batch};
use crate::sql::moved::{self, CONTESTED, MOVED, WAS_IN};
use crate::sql::quote;
use crate::sql::staging::staged_rows;

/// How rows are ranked.
pub(super) struct Ranking {
    /// Rows that agree in these compete.
    pub group: Vec<String>,
    /// The terms of an ORDER BY that come before the batch order.
    pub before_order: Vec<String>,
    /// The terms that decide among the rest.
    pub by_order: String,
    /// Whether rows that still tie are all kept, or only one of them.
    pub keeps_ties: bool,
    /// The condition for rows that are kept without competing, if there can be any.
    pub exempt: Option<String>,
}

impl Ranking {
    fn rank(&self, first: Option<&str>, last: &str) -> String {
        let terms: Vec<&str> =
            first.into_iter().chain(self.before_order.iter().map(String::as_str)).chain([last]).collect();
        let function = if self.keeps_ties { "RANK" } else { "ROW_NUMBER" };
        format!("{function}() OVER ({} ORDER BY {})", partition_by(&self.group), terms.join(", "))
    }

    fn is_kept(&self, rank: &str) -> String {
        match &self.exempt {
            Some(exempt) => format!("({rank} = 1 OR {exempt})"),
            None => format!("{rank} = 1"),
        }
    }

    /// The statement that leaves in the table of moved rows only those that change sides. Those of the ended batch,
    /// for which `is_ended` holds, lose whatever their rank.
    fn delete_unmoved(&self, tables: EntityTables, is_ended: Option<&str>) -> String {
        let ended_last = is_ended.map(|is_ended| format!("CASE WHEN {is_ended} THEN 1 ELSE 0 END"));
        let mut is_kept = self.is_kept(&self.rank(ended_last.as_deref(), &self.by_order));
        if let Some(is_ended) = is_ended {
            is_kept += &format!(" AND NOT {is_ended}");
        }
        tables
            .sql
            .syntax()
            .delete_marked(MOVED, &format!("CASE WHEN {is_kept} THEN {WAS_IN} ELSE 1 - {WAS_IN} END"))
    }

    /// Selects the column list `names` for the rows that are kept.
    pub fn select_kept(&self, names: &str, rows: &str) -> String {
        let rank = self.rank(None, &self.by_order);
        let is_kept = self.is_kept(r#""_rank""#);
        format!(r#"SELECT {names} FROM (SELECT *, {rank} AS "_rank" FROM {rows}) AS ranked WHERE {is_kept}"#)
    }

    pub fn fill(&self, tables: EntityTables) -> Vec<String> {
        let mut statements = vec![moved::create(tables)];
        statements
            .extend(moved::add(tables.select_staged(IS_LIVE, |route| moved::staged_row(tables, route))));
        statements.push(self.delete_unmoved(tables, None));
        statements.extend(moved::insert_entering(tables));
        statements.push(format!("DROP TABLE {MOVED}"));
        statements
    }

    pub fn find_moved(&self, tables: EntityTables, grouping: &Grouping, change: &LiveChange) -> Vec<String> {
        let sql = tables.sql;
        let is_of = |batch_id: &str| format!(r#""{BATCH_ID}" = {}"#, sql.literal(batch_id));
        let is_ended = change.ended.as_ref().map(|ended| is_of(&ended.id));
        let mut statements = moved::add_ended_and_begun(tables, change);

        if change.ended.is_some() {
            // Both batches have the same place, so a begun row that ranks as high as the ended one beats all others.
            let names = grouping.quoted_names().join(", ");
            let ranked =
                format!(r#"SELECT {names}, {WAS_IN}, {} AS "_rank" FROM {MOVED}"#, self.rank(None, WAS_IN));
            let vacant = grouping
                .distinct_in(sql, &format!(r#"({ranked}) AS ranked WHERE "_rank" = 1 AND {WAS_IN} = 1"#));

            let others = is_other_live_batch(sql, change.begun.as_ref());
            let mut selects = Vec::new();
            for route in tables.routes {
                let rows = vacant.staged_rows(sql, route, &others, Among::AllBatches);
                selects.push(format!("SELECT {} {rows}", moved::staged_row(tables, route)));
            }
            statements.extend(moved::add(selects));
        }

        if let Some(begun) = &change.begun {
            let contested = grouping.distinct_in(sql, &format!("{MOVED} WHERE {}", is_of(&begun.id)));
            let unless_added =
                is_ended.as_ref().map(|is_ended| format!(" AND NOT {is_ended}")).unwrap_or_default();
            statements.extend(moved::add(moved::select_present(tables, |table| {
                contested.rows_in(sql, table) + &unless_added
            })));
        }
        statements.push(self.delete_unmoved(tables, is_ended.as_deref()));
        statements
    }

    /// No row of the begun batch may be able to displace another of that batch.
    pub fn find_contested(&self, tables: EntityTables, grouping: &Grouping, begun: &Entry) -> Vec<String> {
        let sql = tables.sql;
        let own_table = tables.only_of(begun);
        let is_begun = is_entry(sql, begun);

        let mut selects = Vec::new();
        for route in own_table.routes {
            let holding_tables = moved::holding_tables(tables);
            let mut reasons: Vec<String> =
                holding_tables.iter().map(|table| grouping.may_be_present_in(sql, route, table)).collect();
            // A delete does not belong in the curated table, whether or not it has a rival.
            if tables.shape.applies_deletes() && route.has_field(DELETED) {
                reasons.push(is_delete());
            }
            let rows = staged_rows(sql, route, &is_begun);
            selects.push(format!(
                "SELECT {} {rows} AND ({})",
                moved::staged_row(tables, route),
                reasons.join(" OR ")
            ));
        }
        let mut statements = moved::add(selects);
        let row = quote(ROW);
        statements.push(format!("CREATE TEMP TABLE {CONTESTED} AS SELECT {row} FROM {MOVED}"));

        let contested = grouping.distinct_in(sql, MOVED);
        statements.extend(moved::add(moved::select_present(tables, |table| contested.rows_in(sql, table))));

        let is_contested = sql.syntax().is_among(&row, &format!("SELECT {row} FROM {CONTESTED}"));
        statements.extend(own_table.copy_some_to_curated(&is_begun, &format!(" AND NOT {is_contested}")));
        statements.push(self.delete_unmoved(tables, None));
        statements
    }
}
