//! Checks the plan against tables of ledgers and the batches that arrive at them.

use fleet_model::contract::DataType;
use fleet_model::contract::LoadStrategy::{self, Append, Merge, Replace};

use super::*;
use crate::fixtures::{entry, route};
use crate::ledger::NOT_APPLICABLE;

/// A ledger whose one batch is live and exported, and has introduced the route's contract.
fn ledger_with(id: &str, place: &str, route: &LoadRoute) -> LedgerSnapshot {
    let entry = Entry { introduces: 1, ..exported(id, place, route) };
    LedgerSnapshot {
        entries: vec![entry.clone()],
        contracts: vec![KnownContract { entry, route: route.clone() }],
    }
}

fn exported(id: &str, place: &str, route: &LoadRoute) -> Entry {
    Entry { export: Export::Done, owed_by: NOT_APPLICABLE.into(), ..entry(id, place, route) }
}

fn batch(id: &str, place: &str, route: &LoadRoute) -> WantedEntry {
    let entry = Entry { live: false, export: Export::None, ..entry(id, place, route) };
    WantedEntry { entry, route: Some(route.clone()) }
}

fn retracted(id: &str, place: &str, route: &LoadRoute) -> WantedEntry {
    let mut wanted = batch(id, place, route);
    wanted.entry.retracted = true;
    wanted
}

fn of_other_entity(id: &str, place: &str, route: &LoadRoute) -> WantedEntry {
    let entry = Entry { staging_table: NOT_APPLICABLE.into(), ..batch(id, place, route).entry };
    WantedEntry { entry, route: None }
}

fn amended_rule(beside: &Entry, precedence: u32, strategy: LoadStrategy) -> WantedEntry {
    let route = LoadRoute { staging_table: NOT_APPLICABLE.into(), ..route(precedence, strategy, &[]) };
    WantedEntry { entry: Entry::of_rule(&beside.batch, precedence), route: Some(route) }
}

/// The next step in the load of a batch that has no peers and no rule beside it.
fn next_for(snapshot: &LedgerSnapshot, wanted: &WantedEntry) -> Next {
    next(snapshot, &wanted.entry, std::slice::from_ref(wanted))
}

fn expect_update(step: Next) -> LedgerUpdate {
    match step {
        Next::Update(update) => *update,
        other => panic!("expected an update, and got {other:?}"),
    }
}

/// Puts a step into words, so that a table can state it in one line.
fn describe(step: &Next) -> String {
    let update = match step {
        Next::Update(update) => update,
        Next::Exports(entries) => {
            let ids: Vec<&str> = entries.iter().map(|entry| entry.id.as_str()).collect();
            return format!("exports of {}", ids.join(" "));
        }
        Next::Finished => return "finished".into(),
    };

    let change = match &update.change {
        Change::Add(entry) => format!("add {}", entry.id),
        Change::Retract(entry) => format!("retract {}", entry.id),
        Change::Retire(tables) => format!("retire {}", tables.join(" ")),
    };
    let mut parts = vec![change];
    if let Some(ended) = &update.live.ended {
        parts.push(format!("end {}", ended.id));
    }
    if let Some(begun) = &update.live.begun {
        parts.push(format!("begin {}", begun.id));
    }
    parts.join(", ")
}

#[test]
fn the_first_load_introduces_its_contract_and_creates_the_table() {
    let empty = LedgerSnapshot { entries: Vec::new(), contracts: Vec::new() };
    for strategy in [Append, Merge, Replace] {
        let v1 = route(1, strategy, &[]);
        let step = next_for(&empty, &batch("b1", "p1", &v1));
        assert_eq!(describe(&step), "add b1, begin b1");

        let update = expect_update(step);
        assert!(update.staged_batch().is_some());
        assert!(update.introduced_contract().is_some_and(KnownContract::sets_types));
        assert!(update.recreates_curated());
        assert_eq!(update.shape_after.rule, v1.rule);
    }
}

#[test]
fn the_last_batch_of_a_place_that_is_not_retracted_is_live_under_every_strategy() {
    for strategy in [Append, Merge, Replace] {
        let v1 = route(1, strategy, &[]);
        let ledger = ledger_with("b5", "p5", &v1);
        let cases = [
            ("a repeat", batch("b5", "p5", &v1), "finished"),
            ("a new batch", batch("b6", "p6", &v1), "add b6, begin b6"),
            ("a late batch", batch("b4", "p4", &v1), "add b4, begin b4"),
            ("a correction", batch("b6", "p5", &v1), "add b6, end b5, begin b6"),
            ("a batch that comes after its correction", batch("b4", "p5", &v1), "add b4"),
            ("a correction into another entity", of_other_entity("b6", "p5", &v1), "add b6, end b5"),
            ("a retraction", retracted("b5", "p5", &v1), "retract b5, end b5"),
            ("a correction that is retracted before its load", retracted("b6", "p5", &v1), "add b6"),
        ];
        for (name, wanted, expected) in cases {
            assert_eq!(describe(&next_for(&ledger, &wanted)), expected, "{name} under {strategy}");
        }
    }
}

#[test]
fn a_retraction_brings_back_the_corrected_batch_and_is_never_undone() {
    let v1 = route(1, Append, &[]);
    let mut ledger = ledger_with("b3", "p1", &v1);
    ledger.entries.push(Entry { live: false, export: Export::None, ..exported("b2", "p1", &v1) });
    ledger.entries.push(Entry {
        live: false,
        export: Export::None,
        retracted: true,
        ..exported("b4", "p1", &v1)
    });

    let cases = [
        ("the live correction", retracted("b3", "p1", &v1), "retract b3, end b3, begin b2"),
        ("the corrected batch", retracted("b2", "p1", &v1), "retract b2"),
        ("a repeated retraction", retracted("b4", "p1", &v1), "finished"),
        ("a load that has not seen the retraction", batch("b4", "p1", &v1), "finished"),
    ];
    for (name, wanted, expected) in cases {
        assert_eq!(describe(&next_for(&ledger, &wanted)), expected, "{name}");
    }
}

#[test]
fn a_new_contract_recreates_the_table_unless_it_only_adds_a_few_columns() {
    let names: Vec<String> = (0..16).map(|number| format!("c{number}")).collect();
    let columns: Vec<_> = names.iter().map(|name| (name.as_str(), DataType::String)).collect();
    let mut other_key = route(3, Merge, &[]);
    other_key.rule.primary_key = vec!["seen".into()];

    let ledger = ledger_with("b1", "p1", &route(2, Merge, &[("pay", DataType::Integer)]));
    let cases = [
        ("a column left out", route(3, Merge, &[]), false),
        ("15 more columns", route(3, Merge, &columns[..15]), false),
        ("16 more columns", route(3, Merge, &columns), true),
        ("another type", route(3, Merge, &[("pay", DataType::String)]), true),
        ("another key", other_key, true),
        ("another strategy", route(3, Append, &[]), true),
        ("another strategy that was approved earlier", route(1, Append, &[]), false),
    ];
    for (name, contract, recreates) in cases {
        let update = expect_update(next_for(&ledger, &batch("b2", "p2", &contract)));
        assert_eq!(update.recreates_curated(), recreates, "{name}");
    }
}

#[test]
fn an_amended_rule_applies_without_a_batch_if_it_is_the_latest() {
    let v2 = route(2, Append, &[]);
    let ledger = ledger_with("b1", "p1", &v2);
    let owner = batch("b1", "p1", &v2).entry;

    let cases = [(3, "add rule#3", Merge, true), (1, "add rule#1", Append, false)];
    for (precedence, expected, strategy, recreates) in cases {
        let wanted = [batch("b1", "p1", &v2), amended_rule(&owner, precedence, Merge)];
        let step = next(&ledger, &owner, &wanted);
        assert_eq!(describe(&step), expected);

        let update = expect_update(step);
        assert!(update.staged_batch().is_none());
        assert_eq!(update.shape_after.rule.strategy, strategy);
        assert_eq!(update.recreates_curated(), recreates);
    }
}

#[test]
fn a_contract_sets_types_only_while_it_has_a_live_batch() {
    let as_text = route(1, Append, &[("pay", DataType::String)]);
    let as_integer = route(2, Append, &[("pay", DataType::Integer)]);
    let mut ledger = ledger_with("b2", "p1", &as_integer);
    let corrected = Entry {
        introduces: 1,
        live: false,
        export: Export::None,
        table_has_live_batch: false,
        ..exported("b1", "p1", &as_text)
    };
    ledger.entries.push(corrected.clone());
    ledger.contracts.push(KnownContract { entry: corrected, route: as_text.clone() });

    let step = next_for(&ledger, &batch("b2", "p1", &as_integer));
    assert_eq!(describe(&step), "retire s__d__v1_0");
    let retirement = expect_update(step);
    assert_eq!(retirement.toggled_contracts(), ["b1"]);
    assert_eq!(retirement.shape_before.type_of("pay"), Some(DataType::String));
    assert_eq!(retirement.shape_after.type_of("pay"), Some(DataType::Integer));

    ledger.contracts = retirement.contracts_after;
    let revival = expect_update(next_for(&ledger, &batch("b3", "p3", &as_text)));
    assert_eq!(revival.toggled_contracts(), ["b1"]);
    assert_eq!(revival.shape_after.type_of("pay"), Some(DataType::String));
}

#[test]
fn a_load_sees_to_the_unfinished_exports_that_it_caused_or_that_are_of_its_place() {
    let v1 = route(1, Append, &[]);
    let cases = [
        ("p1", Export::Due, "b5", "exports of b1"),
        ("p1", Export::Stale, "b5", "exports of b1"),
        ("p5", Export::Stale, "b9", "exports of b1"),
        ("p1", Export::Due, "b9", "finished"),
        ("p5", Export::None, NOT_APPLICABLE, "finished"),
    ];
    for (place, export, owed_by, expected) in cases {
        let mut ledger = ledger_with("b5", "p5", &v1);
        ledger.entries.push(Entry { export, owed_by: owed_by.into(), ..entry("b1", place, &v1) });
        let step = next_for(&ledger, &batch("b5", "p5", &v1));
        assert_eq!(describe(&step), expected, "{export:?} in {place}, owed by {owed_by}");
    }
}

#[test]
fn one_transaction_sees_to_at_most_eight_exports() {
    let v1 = route(1, Append, &[]);
    let mut ledger = ledger_with("b0", "p0", &v1);
    for number in 1..=9 {
        let due = entry(&format!("b{number}"), &format!("p{number}"), &v1);
        ledger.entries.push(Entry { owed_by: "b0".into(), ..due });
    }
    let step = next_for(&ledger, &batch("b0", "p0", &v1));
    assert_eq!(describe(&step), "exports of b1 b2 b3 b4 b5 b6 b7 b8");
}
