//! Brings the history up to date with a change of one place's live batch.
//!
//! Each key that `touched` finds has its states replaced within its stretch. The old states that meet the stretch are
//! cut at its ends, and joined again to the new spans where their values are equal.

use super::timeline::{self, ORDER_TO};
use super::touched;
use super::work_tables::{self, KEYS, ROWS, SPANS, START, STRETCH, up_to_state_at};
use crate::plan::LiveChange;
use crate::sql::columns::{columns_of, names_of};
use crate::sql::entity_tables::EntityTables;
use crate::sql::groups::Among;
use crate::sql::ledger::{is_entry, is_other_live_batch};
use crate::sql::staging::insert_all;
use crate::sql::{ORDER, quote};

/// The ledger must have the change already. An entity that keeps no history needs no statement.
pub(crate) fn follow(tables: EntityTables, place: &str, change: &LiveChange) -> Vec<String> {
    if !tables.shape.rule.history || change.is_empty() {
        return Vec::new();
    }
    let mut statements = vec![
        work_tables::create_keys(tables),
        work_tables::create_rows(tables),
        work_tables::create_spans(tables),
        touched::insert_keys(tables, &tables.sql.literal(place), change),
    ];
    statements.extend(insert_all(ROWS, rows_in_stretches(tables, change)));
    statements.extend(work_tables::add_markers(tables));
    statements.extend(insert_all(SPANS, new_and_cut_spans(tables)));
    statements.push(delete_old_states(tables));
    statements.push(work_tables::insert_states(tables, SPANS));
    statements.extend(tables.sql.syntax().drop_tables(&[KEYS, ROWS, SPANS].map(str::to_owned)));
    statements
}

/// Selects the begun batch's rows, and all other live rows of the keys whose stretch is all time.
fn rows_in_stretches(tables: EntityTables, change: &LiveChange) -> Vec<String> {
    let sql = tables.sql;
    let by_key = tables.by_key();
    let mut selects = Vec::new();
    if let Some(begun) = &change.begun {
        let all_keys = by_key.listed_by(format!("SELECT * FROM {KEYS}"));
        for route in tables.only_of(begun).routes {
            let rows = all_keys.staged_rows(sql, route, &is_entry(sql, begun), Among::FewBatches);
            selects.push(format!("SELECT {} {rows}", work_tables::staged_row(tables, route, STRETCH)));
        }
    }

    let unbounded_keys = by_key.listed_by(format!(r#"SELECT * FROM {KEYS} WHERE "_from" = {START}"#));
    let others = is_other_live_batch(sql, change.begun.as_ref());
    for route in tables.routes {
        let rows = unbounded_keys.staged_rows(sql, route, &others, Among::AllBatches);
        selects.push(format!("SELECT {} {rows}", work_tables::staged_row(tables, route, STRETCH)));
    }
    selects
}

/// Selects the spans within the stretches, and what the old states have just before and just after them.
fn new_and_cut_spans(tables: EntityTables) -> [String; 3] {
    let sql = tables.sql;
    let names = names_of(&columns_of(tables.shape));
    let within = format!(r#"CASE WHEN "_to" < "{ORDER_TO}" THEN "_to" ELSE "{ORDER_TO}" END"#);
    let mut old_states =
        tables.by_key().listed_by(format!("SELECT * FROM {KEYS}")).rows_in(sql, &sql.history());
    old_states += &up_to_state_at(tables, &quote(ORDER_TO), r#""_to""#);
    [
        format!(r#"SELECT {names}, "{ORDER}", {within} FROM {}"#, timeline::spans(&tables.compared(), ROWS)),
        format!(
            r#"SELECT {names}, "{ORDER}", "_from" {old_states} AND "{ORDER}" < "_from" AND "{ORDER_TO}" >= "_from""#
        ),
        format!(
            r#"SELECT {names}, "_to", "{ORDER_TO}" {old_states} AND "{ORDER}" <= "_to" AND "{ORDER_TO}" > "_to""#
        ),
    ]
}

fn delete_old_states(tables: EntityTables) -> String {
    let sql = tables.sql;
    let by_key = tables.by_key();
    let meets_stretch = |history: &str| {
        let key: Vec<String> = by_key.quoted_names().iter().map(|name| format!("{history}.{name}")).collect();
        let same_key = by_key.matches(sql, &key);
        let order_to = format!(r#"{history}."{ORDER_TO}""#);
        let narrowed = up_to_state_at(tables, &order_to, r#""_to""#);
        format!(r#"{same_key} AND {order_to} >= "_from" AND {history}."{ORDER}" <= "_to"{narrowed}"#)
    };
    sql.syntax().delete_joined(&sql.history(), KEYS, &meets_stretch)
}
