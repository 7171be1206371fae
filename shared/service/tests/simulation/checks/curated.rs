//! Checks a tenant's curated tables and statuses against a model that knows only the scenario and what was published.

use std::collections::{BTreeMap, BTreeSet};

use fleet_service::{status, targets, warehouse};
use jiff::Timestamp;
use serde_json::Value;

use super::table::{File, State, Table};
use crate::scenario::{Action, Package, Row, Scenario, Strategy, entity_of, tenant_id};
use crate::scheduler::Run;

const SECONDS_PER_DAY: i64 = 86_400;

pub fn check(run: &Run, tenant: usize, published: &[&Package]) {
    let scenario: &Scenario = &run.scenario;
    let live = live_packages(scenario, published);
    let strategy = if scenario.has_action(tenant, &Action::AmendToMerge) {
        Strategy::Merge
    } else {
        scenario.strategies[tenant]
    };

    let entities: BTreeSet<&str> = published.iter().map(|package| entity_of(package.version)).collect();
    for entity in entities {
        let mut packages = live.clone();
        packages.retain(|package| entity_of(package.version) == entity);

        let files: Vec<File> = packages.iter().map(|package| file_of(scenario, package)).collect();
        let expected = Table::after(strategy, &files);
        let names = "key, day, text";
        let rows = query(run, tenant, &format!("SELECT {names} FROM curated.{entity} ORDER BY 1, 2, 3"));
        let rows: Vec<Row> = rows.iter().map(|values| row_of(values)).collect();
        assert_eq!(rows, expected.rows(), "curated.{entity}, under {strategy:?}");
        if strategy.has_history() {
            let sql = format!(
                "SELECT {names}, _valid_from, _valid_to FROM curated.{entity}__history ORDER BY 1, 4"
            );
            let states: Vec<State> = query(run, tenant, &sql).iter().map(|values| state_of(values)).collect();
            assert_eq!(states, expected.history(), "the history of {entity}, under {strategy:?}");
        }
        for package in published.iter().filter(|package| entity_of(package.version) == entity) {
            let counts = expected.has_row_of(&package.id);
            assert_eq!(is_in_warehouse(run, package), Some(counts), "the status of {}", package.id);
        }

        let has_amended_note =
            packages.iter().any(|package| package.version > 0 && is_amended(scenario, package));
        if has_amended_note {
            let sql = format!("SELECT note FROM curated.{entity} WHERE typeof(note) = 'text'");
            assert_eq!(query(run, tenant, &sql), Vec::<Vec<Value>>::new(), "the note stayed text");
        }
    }
}

fn is_amended(scenario: &Scenario, package: &Package) -> bool {
    scenario.has_action(package.tenant, &Action::Amend(package.version))
}

/// Of each original and its corrections, returns the one that counts, in the order of the originals.
fn live_packages<'a>(scenario: &Scenario, published: &[&'a Package]) -> Vec<&'a Package> {
    let mut candidates = published.to_vec();
    candidates.retain(|package| !scenario.has_action(package.tenant, &Action::Retract(package.id.clone())));
    candidates.sort_by_key(|package| precedence(scenario, package));

    let mut by_date_of_original = BTreeMap::new();
    for package in candidates {
        let chain = scenario.correction_chain(package);
        let original = chain.last().unwrap();
        by_date_of_original.insert(date_of(original), package);
    }
    by_date_of_original.into_values().collect()
}

/// Packages are two seconds apart. One with a duplicate id comes a second after the first, and shares its date.
fn date_of(package: &Package) -> u32 {
    package.received_second / 2
}

/// Gives a key by which the package that counts sorts last. A correction counts as of its own date. If what it
/// corrects has a later date, it counts as just after that.
fn precedence(scenario: &Scenario, package: &Package) -> Vec<u32> {
    let mut dates: Vec<u32> = Vec::new();
    for link in scenario.correction_chain(package) {
        let date = date_of(link);
        if dates.first().is_none_or(|latest| date > *latest) {
            dates.insert(0, date);
        }
    }
    dates
}

fn file_of(scenario: &Scenario, package: &Package) -> File {
    let mut rows = package.rows.clone();
    if is_amended(scenario, package) {
        rows.iter_mut().for_each(|row| row.text.make_ascii_uppercase());
    }
    let original = *scenario.correction_chain(package).last().unwrap();
    File { id: package.id.clone(), date: date_of(original), rows }
}

fn is_in_warehouse(run: &Run, package: &Package) -> Option<bool> {
    let fleet = run.ports().fleet();
    let target = targets::find_upload(&fleet, &tenant_id(package.tenant), &package.id).unwrap().unwrap();
    status::summary(&fleet, &target).unwrap().facts.in_warehouse
}

fn row_of(values: &[Value]) -> Row {
    Row {
        key: values[0].as_u64().unwrap() as u8,
        day: values[1].as_str().map(day_of_month),
        text: values[2].as_str().unwrap().into(),
    }
}

fn state_of(values: &[Value]) -> State {
    let date = |value: &Value| {
        let time: Timestamp = value.as_str()?.parse().unwrap();
        Some((time.as_second() % SECONDS_PER_DAY / 2) as u32)
    };
    State { row: row_of(values), from: date(&values[3]).unwrap(), to: date(&values[4]) }
}

fn day_of_month(date: &str) -> u8 {
    date["yyyy-MM-".len()..].parse().unwrap()
}

pub(super) fn query(run: &Run, tenant: usize, sql: &str) -> Vec<Vec<Value>> {
    warehouse::query(&run.ports().fleet(), &tenant_id(tenant), sql).unwrap().values
}
