//! The statements that read, guard and change the ledger.

use fleet_model::contract::LoadStrategy;

use super::{Dialect, Sql, quote};
use crate::Entry;
use crate::ledger::COLUMNS;
use crate::plan::Apply;

impl Sql<'_> {
    pub fn create_ledger(&self) -> Vec<String> {
        let schemas =
            ["staging", "curated"].map(|schema| format!("CREATE SCHEMA IF NOT EXISTS {}", quote(schema)));
        let mut statements = if self.dialect == Dialect::Redshift { schemas.into() } else { Vec::new() };
        let columns = COLUMNS.map(|(name, sql_type)| format!("{} {sql_type} NOT NULL", quote(name)));
        statements.push(format!("CREATE TABLE IF NOT EXISTS {} ({})", self.ledger(), columns.join(", ")));
        let indexes: [&[&str]; 5] = [&["batch_id"], &["place"], &["introduces"], &["owed_by"], &["export"]];
        statements.extend(indexes.iter().filter_map(|columns| self.dialect.index(&self.ledger(), columns)));
        statements
    }

    pub fn select_ledger(&self) -> String {
        format!("SELECT {} FROM {}", COLUMNS.map(|(name, _)| quote(name)).join(", "), self.ledger())
    }

    /// The batch's family, the entity's contracts, and the exports that the batch owes.
    pub(crate) fn survey(&self, batch: &Entry) -> String {
        let (place, id) = (self.dialect.text(&batch.place), self.dialect.text(batch.id()));
        format!(r#"{} WHERE "place" = {place} OR "introduces" = 1 OR "owed_by" = {id}"#, self.select_ledger())
    }

    /// Fails the transaction if `changed` holds. NOT NULL is the one constraint that Redshift enforces.
    pub(super) fn guard(&self, changed: &str, routes: usize) -> String {
        let ledger = self.ledger();
        let new_contract = format!(r#"(SELECT COUNT(*) FROM {ledger} WHERE "introduces" = 1) <> {routes}"#);
        format!(
            r#"INSERT INTO {ledger} ("batch_id") SELECT CAST(NULL AS VARCHAR(64)) WHERE {changed} OR {new_contract}"#
        )
    }

    pub(super) fn guard_apply(&self, apply: &Apply) -> String {
        let (ledger, place) = (self.ledger(), self.dialect.text(&apply.entry.place));
        let count = format!(
            r#"SELECT COUNT(*) + COALESCE(SUM("retracted"), 0) FROM {ledger} WHERE "place" = {place}"#
        );
        self.guard(&format!("({count}) <> {}", apply.family_count), apply.routes_before)
    }

    pub(super) fn is_batch(&self, entry: &Entry) -> String {
        format!(r#""batch_id" = {}"#, self.dialect.text(entry.id()))
    }

    /// The condition on the ledger for the batches whose rows count in curated.
    pub(super) fn is_effective(&self, strategy: LoadStrategy) -> String {
        if strategy != LoadStrategy::Replace {
            return r#""live" = 1"#.into();
        }
        let last = format!(
            r#"SELECT "place" FROM {} WHERE "live" = 1 ORDER BY "place" DESC LIMIT 1"#,
            self.ledger()
        );
        format!(r#""live" = 1 AND "place" = ({last})"#)
    }

    pub(super) fn record(&self, apply: &Apply) -> Vec<String> {
        let (ledger, entry) = (self.ledger(), &apply.entry);
        let texts =
            [entry.id(), &entry.batch.manifest(), &entry.place, &entry.sequence, &entry.staging_table];
        let texts = texts.map(|text| self.dialect.text(text)).join(", ");
        let (introduces, retracted) = (u8::from(entry.introduces), u8::from(entry.retracted));
        let mut statements = vec![match apply.is_new {
            true => {
                format!("INSERT INTO {ledger} VALUES ({texts}, {introduces}, {retracted}, 0, 'none', '-', 0)")
            }
            false => format!(r#"UPDATE {ledger} SET "retracted" = 1 WHERE {}"#, self.is_batch(entry)),
        }];
        for (entry, live) in [(&apply.ended, 0), (&apply.begun, 1)] {
            statements.extend(entry.iter().map(|entry| {
                format!(r#"UPDATE {ledger} SET "live" = {live} WHERE {}"#, self.is_batch(entry))
            }));
        }
        statements
    }

    pub(super) fn set_export(&self, state: &str, owed_by: &str, condition: &str) -> String {
        let (ledger, owed_by) = (self.ledger(), self.dialect.text(owed_by));
        format!(
            r#"UPDATE {ledger} SET "export" = '{state}', "owed_by" = {owed_by}, "turn" = "turn" + 1 WHERE {condition}"#
        )
    }

    /// Marks the exports that this transaction makes due or stale.
    pub(super) fn flag_exports(&self, apply: &Apply) -> Vec<String> {
        let (strategy, id) = (apply.after.rule.strategy, apply.entry.id());
        let effective = self.is_effective(strategy);
        let is_reshaped = !apply.before.grows_into(&apply.after);
        let scope = match is_reshaped || strategy == LoadStrategy::Replace {
            true => String::new(),
            false => format!(r#""place" = {} AND "#, self.dialect.text(&apply.entry.place)),
        };
        // Exports in the old types would not fit the new table over them.
        let missing = if is_reshaped { "" } else { r#" AND "export" NOT IN ('due', 'done')"# };
        vec![
            self.set_export(
                "stale",
                id,
                &format!(r#"{scope}"export" IN ('due', 'done') AND NOT ({effective})"#),
            ),
            self.set_export("due", id, &format!("{scope}{effective}{missing}")),
        ]
    }
}
