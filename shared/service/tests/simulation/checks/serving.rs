//! Checks that a tenant's serving view has the rows of its curated tables, and that its orphans are counted rightly.

use std::collections::BTreeSet;

use fleet_store::records::Orphans;
use serde_json::Value;

use super::curated::query;
use crate::scenario::{Action, Package, entity_of, model_name, tenant_id};
use crate::scheduler::Run;

pub fn check(run: &Run, tenant: usize, published: &[&Package]) {
    let entities: BTreeSet<&str> = published.iter().map(|package| entity_of(package.version)).collect();
    if entities.is_empty() {
        return;
    }
    let view = format!("serving.{}", model_name(tenant));
    let tables: Vec<String> =
        entities.iter().map(|entity| format!("SELECT key, day, text, next FROM curated.{entity}")).collect();
    let sorted = |select: &str| query(run, tenant, &format!("{select} ORDER BY 1, 2, 3"));
    let rows = sorted(&tables.join(" UNION ALL "));
    assert_eq!(sorted(&format!("SELECT key, day, text, next FROM {view}")), rows);

    if run.scenario.strategies[tenant].has_history() {
        let states = |table: &str| format!("SELECT key, text, _valid_from, _valid_to FROM {table}__history");
        let tables: Vec<String> =
            entities.iter().map(|entity| states(&format!("curated.{entity}"))).collect();
        assert_eq!(sorted(&states(&view)), sorted(&tables.join(" UNION ALL ")));
    }
    if run.scenario.has_action(tenant, &Action::ExtendModel) {
        assert_eq!(query(run, tenant, &format!("SELECT count(extra) FROM {view}")), [[0]]);
    }

    let is_orphan = |row: &&Vec<Value>| rows.iter().all(|other| other[0] != row[3]);
    let expected =
        if run.scenario.strategies[tenant].has_key() { rows.iter().filter(is_orphan).count() } else { 0 };
    let counted: Vec<Orphans> =
        run.world.direct_registry().all(&Orphans::all_of(&tenant_id(tenant))).unwrap();
    assert_eq!(counted.iter().map(|orphans| orphans.rows).sum::<u64>(), expected as u64, "{counted:?}");
}
