//! Pins the statements that Redshift is sent.

use fleet_model::contract::{DELETED, DataType, LoadStrategy};
use fleet_model::entity::{Shape, TableRule};
use fleet_model::limits;

use super::ledger::select_snapshot;
use super::transactions::{
    OwnBatch, UpdateContext, export_transaction, grant_transaction, results_transaction, setup_transaction,
    update_transaction,
};
use super::{Dialect, Sql, entity_views, export_fields};
use crate::contracts::KnownContract;
use crate::fixtures::{ENTITY, entry, route};
use crate::ledger::NOT_APPLICABLE;
use crate::plan::{LedgerSnapshot, Next, WantedEntry, next};
use crate::{DatabaseRoles, Entry, ExportTable, LoadRoute, RedshiftAccess, Step};

const SQL: Sql = Sql { dialect: Dialect::Redshift, entity: ENTITY };

/// A contract that was introduced by a live batch in the place `p1`.
fn live_contract(batch_id: &str, route: &LoadRoute) -> KnownContract {
    let entry = Entry { introduces: 1, ..entry(batch_id, "p1", route) };
    KnownContract { entry, route: route.clone() }
}

/// The next statements for `wanted`, in a warehouse that has loaded the batch `b1` by the route `first`.
fn statements_after_b1(first: &LoadRoute, wanted: &Entry, route: &LoadRoute) -> Vec<String> {
    next_statements(vec![live_contract("b1", first)], wanted, Some(route))
}

/// The next statements for `wanted`, in a warehouse whose only entries are those of `contracts`.
fn next_statements(contracts: Vec<KnownContract>, wanted: &Entry, route: Option<&LoadRoute>) -> Vec<String> {
    let entries = contracts.iter().map(|contract| contract.entry.clone()).collect();
    let snapshot = LedgerSnapshot { entries, contracts };
    let wanted_entries = [WantedEntry { entry: wanted.clone(), route: route.cloned() }];

    let steps = match next(&snapshot, wanted, &wanted_entries) {
        Next::Update(update) => update_transaction(
            SQL,
            &update,
            UpdateContext { roles: &roles(), batch: OwnBatch { rows: 1, unique_key: &[] } },
        ),
        Next::Exports(owed) => export_transaction(SQL, &owed, &snapshot.contracts, &wanted.id),
        Next::Finished => Vec::new(),
    };
    written_out(&steps)
}

fn roles() -> DatabaseRoles {
    DatabaseRoles { readers: vec!["analysts".into(), "bi".into()], operators: vec!["ops".into()] }
}

fn written_out(steps: &[Step]) -> Vec<String> {
    let access = RedshiftAccess { role_arn: "arn:role".into(), key_arn: Some("arn:key".into()) };
    steps.iter().map(|step| step.for_redshift(&access, |key| format!("s3://bucket/{key}"))).collect()
}

#[test]
fn redshift_gets_these_statements() {
    let append = route(1, LoadStrategy::Append, &[]);
    let merge = route(1, LoadStrategy::Merge, &[]);
    let replace = route(1, LoadStrategy::Replace, &[]);
    let pay_as_text = route(1, LoadStrategy::Append, &[("pay", DataType::String)]);
    let with_pay = route(2, LoadStrategy::Append, &[("pay", DataType::Decimal { precision: 12, scale: 2 })]);
    let over_64_bits = DataType::Decimal { precision: 19, scale: 2 };
    let uncopyable = route(1, LoadStrategy::Append, &[("opens", DataType::Time), ("pay", over_64_bits)]);

    let mut by_day = route(1, LoadStrategy::Replace, &[("day", DataType::Date)]);
    by_day.rule.partition_by = vec!["day".into()];
    let mut feed = route(1, LoadStrategy::Merge, &[(DELETED, DataType::Boolean)]);
    feed.rule.history = true;

    let retracted = Entry { retracted: true, ..entry("b1", "p1", &append) };
    let of_other_entity = Entry { staging_table: NOT_APPLICABLE.into(), ..entry("b2", "p1", &append) };

    let mut corrected = live_contract("b1", &pay_as_text);
    corrected.entry.live = false;
    corrected.entry.table_has_live_batch = false;
    let retyped = vec![corrected, live_contract("b2", &with_pay)];

    let mut ledger_read = setup_transaction(SQL);
    ledger_read.push(select_snapshot(SQL, &entry("b1", "it's \\", &merge)));

    let cases = [
        ("settled_type", next_statements(retyped, &entry("b2", "p1", &with_pay), Some(&with_pay))),
        ("other_entity", next_statements(vec![live_contract("b1", &append)], &of_other_entity, None)),
        ("survey", ledger_read),
        ("first_load", next_statements(Vec::new(), &entry("b1", "p1", &merge), Some(&merge))),
        ("copy_file", next_statements(Vec::new(), &entry("b1", "p1", &uncopyable), Some(&uncopyable))),
        ("grants", written_out(&grant_transaction(SQL, &[live_contract("b1", &append)], &roles()))),
        ("export", statements_after_b1(&merge, &entry("b1", "p1", &merge), &merge)),
        ("merge", statements_after_b1(&merge, &entry("b2", "p2", &merge), &merge)),
        ("correction", statements_after_b1(&merge, &entry("b2", "p1", &merge), &merge)),
        ("replace", statements_after_b1(&replace, &entry("b2", "p2", &replace), &replace)),
        ("partitions", statements_after_b1(&by_day, &entry("b2", "p1", &by_day), &by_day)),
        ("deletes_and_history", statements_after_b1(&feed, &entry("b2", "p1", &feed), &feed)),
        ("results", results_transaction(SQL, &[live_contract("b1", &feed)], "b1", &["b2"], "")),
        ("retraction", statements_after_b1(&append, &retracted, &append)),
        ("added_column", statements_after_b1(&append, &entry("b2", "p2", &with_pay), &with_pay)),
        ("breaking_change", statements_after_b1(&merge, &entry("b2", "p2", &with_pay), &with_pay)),
    ];
    for (name, statements) in cases {
        insta::assert_snapshot!(name, statements.join(";\n"));
    }
}

#[test]
fn the_widest_contract_stays_within_the_data_apis_limits() {
    // Every route has three columns of its own.
    let digits = limits::ALL_NAMES_BYTES / limits::COLUMNS - 1;
    let names: Vec<String> = (3..limits::COLUMNS).map(|number| format!("c{number:0>digits$}")).collect();
    let columns: Vec<_> = names.iter().map(|name| (name.as_str(), DataType::String)).collect();
    let first = route(1, LoadStrategy::Merge, &columns[15..]);
    let second = route(2, LoadStrategy::Merge, &columns);

    let correction_that_adds_columns = statements_after_b1(&first, &entry("b2", "p1", &second), &second);
    let export = statements_after_b1(&first, &entry("b1", "p1", &first), &first);
    for statements in [correction_that_adds_columns, export] {
        assert!((1..40).contains(&statements.len()), "{} statements", statements.len());
        assert!(statements.iter().all(|statement| statement.len() < 100_000));
    }
}

#[test]
fn a_first_load_and_a_correction_have_room_to_count_their_rows_under_every_option() {
    let columns = [("opens", DataType::Time), ("day", DataType::Date), (DELETED, DataType::Boolean)];
    for (strategy, partition_by) in
        [(LoadStrategy::Merge, vec![]), (LoadStrategy::Replace, vec!["day".into()])]
    {
        let mut route = route(1, strategy, &columns);
        route.rule = TableRule { partition_by, history: true, ..route.rule };

        let first_load = next_statements(Vec::new(), &entry("b1", "p1", &route), Some(&route));
        let correction = statements_after_b1(&route, &entry("b2", "p1", &route), &route);
        let mut retyped = route.clone();
        retyped.staging_table += "__r2";
        retyped.fields.retain(|field| field.name != "opens");
        retyped.fields[1].data_type = DataType::Integer;
        let change_of_type = statements_after_b1(&route, &entry("b2", "p1", &retyped), &retyped);
        for statements in [&first_load, &correction, &change_of_type] {
            assert!(statements.iter().any(|statement| statement.contains("'load'")), "under {strategy}");
        }
        assert!(
            !correction.iter().any(|statement| statement.starts_with("CREATE TABLE")),
            "under {strategy}"
        );
    }
}

#[test]
fn a_table_is_created_anew_if_adding_its_columns_would_take_too_many_statements() {
    let names: Vec<String> = (0..1400).map(|number| format!("column_{number:0>10}")).collect();
    let columns: Vec<_> = names.iter().map(|name| (name.as_str(), DataType::Time)).collect();
    let wider = route(99, LoadStrategy::Merge, &columns);

    for (earlier_contracts, is_altered) in [(1, true), (8, false)] {
        let mut contracts = Vec::new();
        for version in 1..=earlier_contracts {
            contracts.push(live_contract(
                &format!("b{version}"),
                &route(version, LoadStrategy::Merge, &columns[10..]),
            ));
        }
        let correction = next_statements(contracts, &entry("b99", "p1", &wider), Some(&wider));
        assert!(correction.len() < 40, "{} statements", correction.len());
        assert_eq!(correction.iter().any(|statement| statement.starts_with("ALTER TABLE")), is_altered);
    }
}

#[test]
fn a_wide_export_splits_the_timestamps_that_it_has_room_for_and_always_the_event_time() {
    for (timestamps, expected_splits) in [(2, 3), (500, 100), (1590, 4)] {
        let names: Vec<String> = (0..timestamps).map(|number| format!("t{number}")).collect();
        let columns: Vec<_> = names.iter().map(|name| (name.as_str(), DataType::Timestamp)).collect();
        let LoadRoute { fields, mut rule, .. } = route(1, LoadStrategy::Merge, &columns);
        rule.event_time_column = names.last().cloned();
        let mut shape = Shape::default();
        shape.absorb(&fields, &rule);

        let exported = export_fields(Dialect::Redshift, &shape);
        let splits = exported.iter().filter(|field| field.name.starts_with("_micros_")).count();
        assert_eq!(splits, expected_splits);
        assert_eq!(exported.last().unwrap().name, format!("_micros_t{}", timestamps - 1));
        assert_eq!(export_fields(Dialect::Sqlite, &shape).len(), fields.len() + 3);
    }
}

#[test]
fn athenas_view_tells_times_apart_that_differ_by_microseconds() {
    let LoadRoute { entity, fields, mut rule, .. } =
        route(1, LoadStrategy::Merge, &[("day", DataType::Timestamp)]);
    rule.primary_key = vec!["day".into()];
    let mut shape = Shape::default();
    shape.absorb(&fields, &rule);
    let fields = export_fields(Dialect::Redshift, &shape);

    let view =
        entity_views(&ExportTable { entity, folder: String::new(), fields, rule, generation: 1 }, "db")
            .current
            .query;
    let ranking = concat!(
        r#"PARTITION BY "day", COALESCE("_micros_day", 0) "#,
        r#"ORDER BY "seen" DESC NULLS LAST, COALESCE("_micros_seen", 0) DESC NULLS LAST, "_order" DESC"#,
    );
    assert!(view.contains(ranking), "{view}");
}

#[test]
fn athenas_view_picks_the_rows_that_the_strategy_keeps() {
    let all_rows = r#"SELECT "tag", "seen", "extras" FROM "db"."user""#;
    let last_batch = format!(r#"{all_rows} WHERE "_order" = (SELECT MAX("_order") FROM "db"."user")"#);
    let winners = concat!(
        r#"SELECT "tag", "seen", "extras" FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY rtrim("tag") "#,
        r#"ORDER BY "seen" DESC NULLS LAST, "_order" DESC, "_row" DESC) AS "_rank" FROM "db"."user") "#,
        r#"AS ranked WHERE ("_rank" = 1 OR "tag" IS NULL)"#,
    );
    let cases = [
        (LoadStrategy::Append, all_rows),
        (LoadStrategy::Replace, last_batch.as_str()),
        (LoadStrategy::Merge, winners),
    ];
    for (strategy, expected) in cases {
        let LoadRoute { entity, fields, rule, .. } = route(1, strategy, &[]);
        let table = ExportTable { entity, folder: String::new(), fields, rule, generation: 1 };
        assert_eq!(entity_views(&table, "db").current.query, expected);
    }
}
