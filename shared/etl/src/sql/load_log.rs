//! The table `staging.loads__ENTITY`, in which each transaction notes what it did, and the query that reads it back.
//!
//! A note is written in the transaction that it is about, under the id of the batch that is being loaded. So however
//! often that load is repeated, it finds its notes, and can copy them to the registry.

use fleet_engine::parquet::BATCH_ID;

use super::columns::{batch_id_definition, is_delete, names_of};
use super::entity_tables::EntityTables;
use super::moved::{CONTESTED, MOVED, WAS_IN, holding_tables};
use super::tables::Sql;
use crate::Entry;
use crate::ledger::NOT_APPLICABLE;
use crate::plan::{Change, LedgerUpdate};

/// What a row of the log, or of the query's result, is about.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Note {
    /// The rows that the batch's arrival added, changed, left unchanged and removed.
    Load,
    /// The same for its retraction.
    Retraction,
    /// The batch may have gained its first row in the table, or lost its last. The result says whether it has any,
    /// and how many notes there are about the batch.
    Presence,
    /// The number of rows in the curated table. Only the result has this.
    TableRows,
}

impl Note {
    pub fn name(self) -> &'static str {
        match self {
            Self::Load => "load",
            Self::Retraction => "retraction",
            Self::Presence => "presence",
            Self::TableRows => "table",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Load, Self::Retraction, Self::Presence, Self::TableRows]
            .into_iter()
            .find(|note| note.name() == name)
    }
}

/// One query tells of the presence of this many batches, each of which takes a write to the registry.
pub(crate) const PRESENCE_PAGE: usize = 100;

const COUNTS: [&str; 4] = [r#""added""#, r#""changed""#, r#""unchanged""#, r#""removed""#];

pub(super) fn create(sql: Sql) -> Vec<String> {
    let log = sql.load_log();
    let [noted_by, batch_id] = ["noted_by", "batch_id"].map(|name| batch_id_definition(sql.dialect, name));
    let ids = format!(r#"{noted_by}, "kind" VARCHAR(16) NOT NULL, {batch_id}"#);
    let counts = COUNTS.map(|name| format!("{name} BIGINT")).join(", ");
    let mut statements = vec![format!("CREATE TABLE IF NOT EXISTS {log} ({ids}, {counts})")];
    statements.extend(sql.create_index(&log, Vec::new(), &["noted_by"]));
    statements.extend(sql.create_index(&log, Vec::new(), &["batch_id"]));
    statements
}

/// The kind of the note that has an update's counts, and the entry that it is about.
fn subject_of(update: &LedgerUpdate) -> Option<(Note, &Entry)> {
    match &update.change {
        Change::Add(entry) => Some((Note::Load, entry)),
        Change::Retract(entry) => Some((Note::Retraction, entry)),
        Change::Retire(_) => None,
    }
}

/// Notes the four counts that `counts` selects. It is all that follows a SELECT.
fn note_counts(sql: Sql, update: &LedgerUpdate, counts: &str) -> Option<String> {
    let (note, entry) = subject_of(update)?;
    let ids = sql.literals(&[&update.owner, note.name(), &entry.id]);
    Some(format!("INSERT INTO {} SELECT {ids}, {counts}", sql.load_log()))
}

/// Notes an update that moves no row.
pub(super) fn note_nothing_moved(sql: Sql, update: &LedgerUpdate) -> Option<String> {
    note_counts(sql, update, "0, 0, 0, 0")
}

/// Notes an update that has only added the rows of the owner's batch.
pub(super) fn note_all_added(sql: Sql, update: &LedgerUpdate) -> Option<String> {
    let id = sql.literal(&update.owner);
    note_counts(
        sql,
        update,
        &format!(r#"COUNT(*), 0, 0, 0 FROM {} WHERE "{BATCH_ID}" = {id}"#, sql.curated()),
    )
}

pub(super) fn note_moved(tables: EntityTables, update: &LedgerUpdate) -> Option<String> {
    note_counts(tables.sql, update, &count_moved(tables))
}

/// Notes the moved rows, and as added all rows of the owner's batch that were not contested.
pub(super) fn note_moved_and_added(
    tables: EntityTables,
    update: &LedgerUpdate,
    batch_rows: u64,
) -> Option<String> {
    let counts = format!("{batch_rows} - (SELECT COUNT(*) FROM {CONTESTED}) + {}", count_moved(tables));
    note_counts(tables.sql, update, &counts)
}

/// Counts the moved rows, as all that follows a SELECT. A row that enters is paired with an equal one that leaves, or
/// else with one of its key.
fn count_moved(tables: EntityTables) -> String {
    let compared = tables.compared();
    let is_row = if compared.has_deletes { format!("NOT {}", is_delete()) } else { "1 = 1".into() };
    let leaving = format!("FROM {MOVED} WHERE {WAS_IN} = 1");

    // Only the rows that may have a partner are compared, since that is the dearest part of a large load.
    let may_pair = match compared.key.first() {
        Some(first) => format!("({WAS_IN} = 1 OR {first} IN (SELECT {first} {leaving}))"),
        None => format!("EXISTS (SELECT 1 {leaving})"),
    };
    let by_key = tables.by_key();
    let key =
        if by_key.columns.is_empty() { String::new() } else { by_key.aliased_values(tables.sql) + ", " };
    let sides = format!(r#"SUM({WAS_IN}) AS "_out", SUM(1 - {WAS_IN}) AS "_in""#);
    let values = compared.values.join(", ");
    let equal_rows =
        format!("SELECT {key}{sides} FROM {MOVED} WHERE {is_row} AND {may_pair} GROUP BY {values}");

    let fewer = |left: &str, right: &str| format!("CASE WHEN {left} < {right} THEN {left} ELSE {right} END");
    let same = fewer(r#""_out""#, r#""_in""#);
    let pairs = if compared.key.is_empty() {
        format!(r#"SELECT {same} AS "_same", {same} AS "_paired" FROM ({equal_rows}) AS equal_rows"#)
    } else {
        let paired = fewer(r#"SUM("_out")"#, r#"SUM("_in")"#);
        let by_key = names_of(&by_key.aliases());
        format!(
            r#"SELECT SUM({same}) AS "_same", {paired} AS "_paired" FROM ({equal_rows}) AS equal_rows GROUP BY {by_key}"#
        )
    };

    let total = |value: &str, name: &str| format!(r#"COALESCE(SUM({value}), 0) AS "{name}""#);
    let of_pairs = format!(
        "SELECT {}, {} FROM ({pairs}) AS pairs",
        total(r#""_same""#, "_all_same"),
        total(r#""_paired""#, "_all_paired")
    );
    let of_rows = format!(
        "SELECT {}, {} FROM {MOVED} WHERE {is_row}",
        total(WAS_IN, "_all_out"),
        total(&format!("1 - {WAS_IN}"), "_all_in")
    );
    let counts =
        r#""_all_in" - "_all_paired", "_all_paired" - "_all_same", "_all_same", "_all_out" - "_all_paired""#;
    format!("{counts} FROM ({of_pairs}) AS p CROSS JOIN ({of_rows}) AS r")
}

/// Notes the presence of each batch in `rows`, which is all that follows a FROM and has the column `batch_id`.
fn note_presence(sql: Sql, owner: &str, rows: &str) -> String {
    let ids = sql.literals(&[owner, Note::Presence.name()]);
    format!(
        r#"INSERT INTO {} ("noted_by", "kind", "batch_id") SELECT {ids}, "batch_id" FROM {rows}"#,
        sql.load_log()
    )
}

/// Notes the batches of which a row has come back, or the last row has gone. This must follow the moves.
pub(super) fn note_presence_of_moved(tables: EntityTables, update: &LedgerUpdate) -> String {
    // The load's own batch may have most of the rows, and needs no second note.
    let noted = subject_of(update).map(|(_, entry)| entry.id.as_str()).filter(|id| *id == update.owner);
    let rows =
        format!(r#"{MOVED} WHERE "{BATCH_ID}" <> {}"#, tables.sql.literal(noted.unwrap_or(NOT_APPLICABLE)));
    let batches =
        format!(r#"SELECT "{BATCH_ID}" AS "batch_id", MIN({WAS_IN}) AS "_only_left" FROM {rows} GROUP BY 1"#);
    let changed = format!(r#"({batches}) AS m WHERE "_only_left" = 0 OR NOT ({})"#, has_rows(tables));
    note_presence(tables.sql, &update.owner, &changed)
}

pub(super) fn note_presence_of_all(sql: Sql, owner: &str) -> String {
    note_presence(sql, owner, &sql.ledger())
}

/// Does the same only if the log is empty, as it is for a table that was loaded before there was a log.
pub(super) fn note_presence_of_all_at_first(sql: Sql, owner: &str) -> String {
    note_presence(
        sql,
        owner,
        &format!("{} WHERE NOT EXISTS (SELECT 1 FROM {})", sql.ledger(), sql.load_log()),
    )
}

/// The condition that the batch in the column `batch_id` has a row in the curated table, or a delete in force.
fn has_rows(tables: EntityTables) -> String {
    let is_in = |table: &String| {
        tables.sql.syntax().is_among(r#""batch_id""#, &format!(r#"SELECT "{BATCH_ID}" FROM {table}"#))
    };
    holding_tables(tables).iter().map(is_in).collect::<Vec<String>>().join(" OR ")
}

/// Selects the kind, the batch and four numbers for each of the owner's notes. The presence is that of now, for the
/// owner itself too, and for one page of batches whose ids follow `after`.
///
/// The load of one of the owner's `peers` may have made the owner's change for it, and died with no request left to
/// fulfil. So their notes of presence count as the owner's.
pub(crate) fn select_results(tables: EntityTables, owner: &str, peers: &[&str], after: &str) -> String {
    let sql = tables.sql;
    let log = sql.load_log();
    let own_id = sql.literal(owner);
    let kind = |note: Note| format!("CAST({} AS VARCHAR(16))", sql.literal(note.name()));
    let presence = sql.literal(Note::Presence.name());

    let own_notes = format!(r#"{log} WHERE "noted_by" = {own_id}"#);
    let noters = sql.literals(&[&[owner], peers].concat());
    let noted =
        format!(r#"SELECT "batch_id" FROM {log} WHERE "noted_by" IN ({noters}) AND "kind" = {presence}"#);
    // The empty text keeps SQLite from reading the ledger in the order of its ids.
    let conditions = [
        format!(r#"("batch_id" = {own_id} OR "batch_id" IN ({noted}))"#),
        format!(r#""batch_id" || '' > {}"#, sql.literal(after)),
        format!(r#""staging_table" <> {}"#, sql.literal(NOT_APPLICABLE)),
    ]
    .join(" AND ");
    let page = format!(
        r#"SELECT "batch_id" FROM {} WHERE {conditions} ORDER BY 1 LIMIT {PRESENCE_PAGE}"#,
        sql.ledger()
    );
    let with_notes = format!(r#"({page}) AS page LEFT JOIN {log} AS l ON l."batch_id" = page."batch_id""#);
    let counted =
        format!(r#"SELECT page."batch_id", COUNT(l."kind") AS "_notes" FROM {with_notes} GROUP BY 1"#);

    let counts = COUNTS.join(", ");
    let mut selects = vec![
        format!(
            r#"SELECT "kind", "batch_id", {counts} FROM {own_notes} AND "batch_id" = {own_id} AND "kind" <> {presence}"#
        ),
        format!(
            r#"SELECT {}, "batch_id", CASE WHEN {} THEN 1 ELSE 0 END, "_notes", 0, 0 FROM ({counted}) AS counted"#,
            kind(Note::Presence),
            has_rows(tables)
        ),
    ];
    // A dataset's policy holds a file's deletes to a share of this.
    if tables.shape.applies_deletes() {
        selects.push(format!(
            "SELECT {}, {own_id}, COUNT(*), 0, 0, 0 FROM {}",
            kind(Note::TableRows),
            sql.curated()
        ));
    }
    selects.join(" UNION ALL ")
}
