//! The statements that read, guard and change the ledger.

use fleet_model::contract::LoadStrategy;

use super::{Dialect, Sql, quote};
use crate::Entry;
use crate::ledger::{COLUMNS, NONE};
use crate::plan::{Apply, Change, KnownContract};

impl Sql<'_> {
    pub fn create_ledger(&self) -> Vec<String> {
        let schemas =
            ["staging", "curated"].map(|schema| format!("CREATE SCHEMA IF NOT EXISTS {}", quote(schema)));
        let mut statements = if self.dialect == Dialect::Redshift { schemas.into() } else { Vec::new() };
        let columns = COLUMNS.map(|(name, sql_type)| format!("{} {sql_type} NOT NULL", quote(name)));
        statements.push(format!("CREATE TABLE IF NOT EXISTS {} ({})", self.ledger(), columns.join(", ")));
        let indexes: [&[&str]; 6] = [
            &["batch_id"],
            &["place"],
            &["introduces"],
            &["owed_by"],
            &["export"],
            &["staging_table", "live"],
        ];
        statements.extend(indexes.iter().filter_map(|columns| self.dialect.index(&self.ledger(), columns)));
        statements
    }

    pub fn select_ledger(&self) -> String {
        let ledger = self.ledger();
        // SQLite answers a correlated subquery from its index. Redshift supports few of them.
        let has_live_batch = match self.dialect {
            Dialect::Redshift => {
                format!(r#""staging_table" IN (SELECT "staging_table" FROM {ledger} WHERE "live" = 1)"#)
            }
            Dialect::Sqlite => format!(
                r#"EXISTS (SELECT 1 FROM {ledger} AS other WHERE other."staging_table" = {ledger}."staging_table" AND other."live" = 1)"#
            ),
        };
        let columns = COLUMNS.map(|(name, _)| quote(name)).join(", ");
        format!("SELECT {columns}, CASE WHEN {has_live_batch} THEN 1 ELSE 0 END FROM {ledger}")
    }

    /// The entries of the batch's place, the entity's contracts, and the exports that the batch owes.
    pub(crate) fn survey(&self, batch: &Entry) -> String {
        let place = self.dialect.text(&batch.place);
        let id = self.dialect.text(&batch.id);
        format!(r#"{} WHERE "place" = {place} OR "introduces" > 0 OR "owed_by" = {id}"#, self.select_ledger())
    }

    /// Fails the transaction if `changed` holds, or if the entity's contracts are no longer these. NOT NULL is
    /// the one constraint that Redshift enforces.
    pub(super) fn guard(&self, changed: &str, contracts: &[KnownContract]) -> String {
        let states = contracts.iter().map(|contract| (&contract.entry, contract.entry.introduces));
        let other_contracts = self.differs(r#""introduces" > 0"#, "introduces", states);
        format!(
            r#"INSERT INTO {} ("batch_id") SELECT CAST(NULL AS VARCHAR(64)) WHERE {changed} OR {other_contracts}"#,
            self.ledger()
        )
    }

    /// Holds unless the entries in `scope` are exactly these, with these values in `column`. Counting them
    /// would not do, since a rebuild may have put others in their place.
    fn differs<'e>(
        &self,
        scope: &str,
        column: &str,
        states: impl Iterator<Item = (&'e Entry, i64)>,
    ) -> String {
        let states: Vec<String> = states.map(|(entry, value)| format!("{}={value}", entry.id)).collect();
        let count = format!("SELECT COUNT(*) FROM {} WHERE {scope}", self.ledger());
        if states.is_empty() {
            return format!("({count}) <> 0");
        }
        let state = format!(r#""batch_id" || '=' || CAST({} AS VARCHAR(16))"#, quote(column));
        format!("({count}) <> {0} OR ({count} AND {state} IN ({1})) <> {0}", states.len(), self.list(&states))
    }

    fn list(&self, texts: &[String]) -> String {
        texts.iter().map(|text| self.dialect.text(text)).collect::<Vec<_>>().join(", ")
    }

    pub(super) fn guard_apply(&self, apply: &Apply) -> String {
        let changed = match &apply.change {
            Change::Retire(tables) => format!(
                r#"EXISTS (SELECT 1 FROM {} WHERE "staging_table" IN ({}) AND "live" = 1)"#,
                self.ledger(),
                self.list(tables)
            ),
            Change::Add(_) | Change::Retract(_) => {
                let scope = format!(r#""place" = {}"#, self.dialect.text(&apply.place));
                let states = apply.chain.iter().map(|entry| (entry, i64::from(entry.retracted)));
                self.differs(&scope, "retracted", states)
            }
        };
        self.guard(&changed, &apply.contracts_before)
    }

    pub(super) fn is_batch(&self, entry: &Entry) -> String {
        format!(r#""batch_id" = {}"#, self.dialect.text(&entry.id))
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
        let ledger = self.ledger();
        let mut statements = Vec::new();
        match &apply.change {
            Change::Add(entry) => statements.push(self.insert_entry(entry, apply.staged().is_some())),
            Change::Retract(entry) => {
                statements
                    .push(format!(r#"UPDATE {ledger} SET "retracted" = 1 WHERE {}"#, self.is_batch(entry)));
            }
            Change::Retire(_) => {}
        }
        for (entry, live) in [(&apply.ended, 0), (&apply.begun, 1)] {
            if let Some(entry) = entry {
                statements
                    .push(format!(r#"UPDATE {ledger} SET "live" = {live} WHERE {}"#, self.is_batch(entry)));
            }
        }
        let mut changed_contracts = Vec::new();
        for (before, after) in apply.contracts_before.iter().zip(&apply.contracts) {
            if before.sets_types() != after.sets_types() {
                changed_contracts.push(after.entry.id.clone());
            }
        }
        if !changed_contracts.is_empty() {
            statements.push(format!(
                r#"UPDATE {ledger} SET "introduces" = "introduces" + 1 WHERE "batch_id" IN ({})"#,
                self.list(&changed_contracts)
            ));
        }
        statements
    }

    /// A staged batch begins with a stale export, since a ledger that a rebuild dropped may have exported it.
    fn insert_entry(&self, entry: &Entry, is_staged: bool) -> String {
        let Entry { id, raw_key, place, sequence, staging_table, introduces, retracted, .. } = entry.clone();
        let (export, owed_by) = if is_staged { ("stale", entry.id.as_str()) } else { ("none", NONE) };
        format!(
            "INSERT INTO {} VALUES ({}, {introduces}, {}, 0, '{export}', {}, 0)",
            self.ledger(),
            self.list(&[id, raw_key, place, sequence, staging_table]),
            u8::from(retracted),
            self.dialect.text(owed_by)
        )
    }

    pub(super) fn set_export(&self, state: &str, owed_by: &str, condition: &str) -> String {
        let (ledger, owed_by) = (self.ledger(), self.dialect.text(owed_by));
        format!(
            r#"UPDATE {ledger} SET "export" = '{state}', "owed_by" = {owed_by}, "turn" = "turn" + 1 WHERE {condition}"#
        )
    }

    /// Marks the exports that this transaction makes due or stale.
    pub(super) fn flag_exports(&self, apply: &Apply) -> Vec<String> {
        let strategy = apply.after.rule.strategy;
        let id = &apply.owner;
        let effective = self.is_effective(strategy);
        let is_reshaped = !apply.before.grows_into(&apply.after);
        let scope = match is_reshaped || strategy == LoadStrategy::Replace {
            true => String::new(),
            false => format!(r#""place" = {} AND "#, self.dialect.text(&apply.place)),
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
