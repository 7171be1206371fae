//! Finds the keys whose states a change at one place can reach, and how far it can reach for each.
//!
//! Mostly it reaches only up to the next live batch. That is so for a key whose begun row is sure to take effect, if
//! no batch follows, or if the next one has a row of the key that outranks both the begun and the ended row. Such a
//! key's other batches need not be read, so neither a daily export nor the reprocessing of one costs more as the
//! history grows. Every other key is worked out again from all its rows.

use fleet_engine::parquet::{BATCH_ID, ROW};
use fleet_model::contract::Field;

use super::timeline::{END, ORDER_TO};
use super::work_tables::{KEYS, START, up_to_state_at};
use crate::Entry;
use crate::plan::LiveChange;
use crate::sql::columns::{column_list, delete_mark, is_delete, names_of};
use crate::sql::compared::partition_by;
use crate::sql::entity_tables::EntityTables;
use crate::sql::groups::{Among, Grouping, Groups};
use crate::sql::ledger::IS_LIVE;
use crate::sql::staging::named_row;
use crate::sql::{ORDER, quote};

/// The statement that fills [`KEYS`]. `place` is a literal.
pub(super) fn insert_keys(tables: EntityTables, place: &str, change: &LiveChange) -> String {
    let sql = tables.sql;
    let compared = tables.compared();
    let next_place = format!(
        r#"SELECT COALESCE(MIN("place"), {END}) AS "_next" FROM {} WHERE {IS_LIVE} AND "place" > {place}"#,
        sql.ledger()
    );

    let by_rank = [compared.by_event_time("NULLS FIRST"), vec![format!(r#""{ORDER}""#)]].concat().join(", ");
    let ranked = format!(
        r#"SELECT *, ROW_NUMBER() OVER ({} ORDER BY {by_rank}) AS "_rank" FROM ({}) AS nearby WHERE NOT ({})"#,
        partition_by(&compared.key),
        nearby_rows(tables, place, &next_place, change).join(" UNION ALL "),
        compared.lacks_key()
    );

    let is_of = |entry: &Option<Entry>| match entry {
        Some(entry) => format!(r#""{BATCH_ID}" = {}"#, sql.literal(&entry.id)),
        None => "1 = 0".into(),
    };
    let best =
        |condition: &str, name: &str| format!(r#"MAX(CASE WHEN {condition} THEN "_rank" END) AS "{name}""#);
    let mut facts = vec![
        best(&format!(r#""{ORDER}" < {place}"#), "_earlier"),
        best(&is_of(&change.begun), "_begun"),
        best(&is_of(&change.ended), "_ended"),
        best(&format!(r#""{ORDER}" > {place}"#), "_later"),
    ];

    // A key that the last batch lacks is touched only under `replace`, where that ends its state.
    let has_known_state = if change.ended.is_some() { r#""_begun" IS NOT NULL"# } else { "1 = 1" };
    let is_outranked = r#""_later" > "_begun" AND "_later" > COALESCE("_ended", 0)"#;
    let mut is_bounded = format!(r#"(("_next" = {END} AND {has_known_state}) OR ({is_outranked}))"#);
    if !compared.event_time.is_empty() {
        let mut follows_nothing = r#""_earlier" IS NULL"#.to_owned();
        // A key without a state may have been deleted at a later event time, which matters unless this deletes it too.
        if compared.has_deletes {
            facts.push(best(&format!("{} AND {}", is_of(&change.begun), is_delete()), "_begun_delete"));
            follows_nothing += r#" AND "_begun_delete" = "_begun""#;
        }
        is_bounded += &format!(r#" AND ("_earlier" < "_begun" OR ({follows_nothing}))"#);
    }

    let by_key = tables.by_key();
    let of_keys = format!(
        "SELECT {}, {} FROM ({ranked}) AS ranked GROUP BY {}",
        by_key.aliased_values(sql),
        facts.join(", "),
        compared.key.join(", ")
    );
    let key = names_of(&by_key.aliases());
    let stretch = format!(
        r#"CASE WHEN {is_bounded} THEN {place} ELSE {START} END, CASE WHEN {is_bounded} THEN "_next" ELSE {END} END"#
    );
    format!("INSERT INTO {KEYS} SELECT {key}, {stretch} FROM ({next_place}) AS n CROSS JOIN ({of_keys}) AS k")
}

/// Selects the deciding columns of the two batches' rows, of the states just before them that they bear on, and of the
/// rows that the begun batch's keys have in the next batch.
fn nearby_rows(tables: EntityTables, place: &str, next_place: &str, change: &LiveChange) -> Vec<String> {
    let sql = tables.sql;
    let rule = &tables.shape.rule;
    let deciding = tables.deciding_columns();
    let mark = delete_mark(tables.shape);
    let columns: Vec<Field> = deciding.iter().cloned().chain(mark.clone()).collect();

    let mut state = vec![names_of(&deciding)];
    state.extend(mark.map(|mark| format!(r#"FALSE AS "{}""#, mark.name)));
    state.push(format!(r#"{} AS "{BATCH_ID}", 0 AS "{ROW}", "{ORDER}""#, sql.syntax().text("")));
    let state = state.join(", ");
    let is_just_before = format!(r#""{ORDER_TO}" >= {place} AND "{ORDER}" < {place}"#);
    let earlier_states = |groups: &Groups| {
        format!("SELECT {state} {} AND {is_just_before}", groups.rows_in(sql, &sql.history()))
    };
    let both: Vec<&Entry> = change.begun.iter().chain(&change.ended).collect();

    // The history comes first, because SQLite takes a union's collations from its first part.
    let mut selects = vec![format!("SELECT {state} FROM {} WHERE 1 = 0", sql.history())];
    if rule.strategy.replaces_table() && rule.partition_by.is_empty() {
        // A correction ends the earlier states just as the batch that it corrects did.
        if change.begun.is_none() || change.ended.is_none() {
            selects.push(format!("SELECT {state} FROM {} WHERE {is_just_before}", sql.history()));
        }
    } else if rule.strategy.replaces_table() {
        selects.push(earlier_states(&groups_of(tables, &tables.by_partition(), &both)));
    }
    for entry in both {
        selects.extend(tables.select_batch(entry, |route| named_row(sql, route, &columns)));
    }

    let Some(begun) = &change.begun else { return selects };
    let keys = groups_of(tables, &tables.by_key(), &[begun]);
    if rule.compared_time().is_some() {
        selects.push(earlier_states(&keys) + &up_to_state_at(tables, &quote(ORDER_TO), place));
    }
    let is_next = format!(r#"{IS_LIVE} AND "place" = ({next_place})"#);
    for route in tables.routes {
        let rows = keys.staged_rows(sql, route, &is_next, Among::FewBatches);
        selects.push(format!("SELECT {} {rows}", named_row(sql, route, &columns)));
    }
    selects
}

/// The keys or partitions that these batches have.
fn groups_of(tables: EntityTables, grouping: &Grouping, entries: &[&Entry]) -> Groups {
    let sql = tables.sql;
    let mut selects =
        vec![format!("SELECT {} FROM {} WHERE 1 = 0", column_list(&grouping.columns), sql.curated())];
    for entry in entries {
        selects.extend(tables.select_batch(entry, |route| named_row(sql, route, &grouping.columns)));
    }
    grouping.distinct_in(sql, &format!("({}) AS own", selects.join(" UNION ALL ")))
}
