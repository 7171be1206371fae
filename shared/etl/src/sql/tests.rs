use fleet_model::contract::{DataType, Field, LoadStrategy};
use fleet_model::entity::LoadRule;
use fleet_model::limits;

use super::*;
use crate::package::batch_at;
use crate::plan::{KnownContract, Next, Survey, Wanted, next};
use crate::{Export, Route};

const SQL: Sql = Sql { dialect: Dialect::Redshift, entity: "user" };

fn route(version: u32, strategy: LoadStrategy, more: &[(&str, DataType)]) -> Route {
    let fields = [("tag", DataType::String), ("seen", DataType::Timestamp), ("extras", DataType::Json)];
    let field = |(name, data_type): &(&str, DataType)| Field {
        name: name.to_string(),
        data_type: *data_type,
        required: false,
    };
    Route {
        fields: fields.iter().chain(more).map(field).collect(),
        staging_table: format!("s__d__v{version}_0"),
        entity: SQL.entity.into(),
        rule: LoadRule { strategy, primary_key: vec!["tag".into()], event_time_column: Some("seen".into()) },
        precedence: version,
    }
}

fn entry(id: &str, place: &str, route: &Route) -> Entry {
    let key = format!(
        "raw/company_id=c/tenant_id=t/source_type=s/dataset=d/schema_version=1.0/dt=2026-01-02/batch_id={id}/"
    );
    Entry {
        id: id.into(),
        raw_key: format!("{key}manifest.json"),
        batch: batch_at(&key).unwrap(),
        place: place.into(),
        sequence: id.into(),
        staging_table: route.staging_table.clone(),
        introduces: 0,
        retracted: false,
        live: true,
        export: Export::Due,
        owed_by: id.into(),
        turn: 1,
        table_has_live_batch: true,
    }
}

/// The statements for `wanted`, in a warehouse that has loaded batch `b1` by `first`.
fn statements(first: Option<&Route>, wanted: &Entry, route: &Route) -> Vec<String> {
    let known = |route: &Route| KnownContract {
        entry: Entry { introduces: 1, ..entry("b1", "p1", route) },
        route: route.clone(),
    };
    statements_after(first.map(known).into_iter().collect(), wanted, Some(route))
}

fn statements_after(contracts: Vec<KnownContract>, wanted: &Entry, route: Option<&Route>) -> Vec<String> {
    let survey = Survey { entries: contracts.iter().map(|known| known.entry.clone()).collect(), contracts };
    let steps = match next(&survey, wanted, &[Wanted { entry: wanted.clone(), route: route.cloned() }]) {
        Next::Apply(apply) => SQL.apply(&apply),
        Next::Exports(entries) => SQL.exports(&entries, &survey, &wanted.id),
        Next::Finished => Vec::new(),
    };
    steps.iter().map(|step| step.for_redshift("arn:role", |key| format!("s3://bucket/{key}"))).collect()
}

#[test]
fn redshift_gets_these_statements() {
    let [append, merge, replace] =
        [LoadStrategy::Append, LoadStrategy::Merge, LoadStrategy::Replace].map(|s| route(1, s, &[]));
    let added = route(2, LoadStrategy::Append, &[("pay", DataType::Decimal { precision: 12, scale: 2 })]);
    let retracted = Entry { retracted: true, ..entry("b1", "p1", &append) };
    let known = |id, route: &Route, table_has_live_batch| KnownContract {
        entry: Entry {
            introduces: 1,
            live: table_has_live_batch,
            table_has_live_batch,
            ..entry(id, "p1", route)
        },
        route: route.clone(),
    };
    let as_text = route(1, LoadStrategy::Append, &[("pay", DataType::String)]);
    let retyped = vec![known("b1", &as_text, false), known("b2", &added, true)];
    let elsewhere = Entry { staging_table: crate::ledger::NONE.into(), ..entry("b2", "p1", &append) };
    let cases = [
        ("settled_type", statements_after(retyped, &entry("b2", "p1", &added), Some(&added))),
        ("other_entity", statements_after(vec![known("b1", &append, true)], &elsewhere, None)),
        ("survey", [SQL.create_ledger(), vec![SQL.survey(&entry("b1", "it's \\", &merge))]].concat()),
        ("first_load", statements(None, &entry("b1", "p1", &merge), &merge)),
        ("export", statements(Some(&merge), &entry("b1", "p1", &merge), &merge)),
        ("merge", statements(Some(&merge), &entry("b2", "p2", &merge), &merge)),
        ("correction", statements(Some(&merge), &entry("b2", "p1", &merge), &merge)),
        ("replace", statements(Some(&replace), &entry("b2", "p2", &replace), &replace)),
        ("retraction", statements(Some(&append), &retracted, &append)),
        ("added_column", statements(Some(&append), &entry("b2", "p2", &added), &added)),
        ("breaking_change", statements(Some(&merge), &entry("b2", "p2", &added), &added)),
    ];
    for (name, statements) in cases {
        insta::assert_snapshot!(name, statements.join(";\n"));
    }
}

#[test]
fn the_widest_contract_stays_within_the_data_apis_limits() {
    let width = limits::ALL_NAMES_BYTES / limits::COLUMNS;
    let names: Vec<String> =
        (3..limits::COLUMNS).map(|number| format!("c{number:0>0$}", width - 1)).collect();
    let columns: Vec<_> = names.iter().map(|name| (name.as_str(), DataType::String)).collect();
    let (first, second) =
        (route(1, LoadStrategy::Merge, &columns[15..]), route(2, LoadStrategy::Merge, &columns));
    for (wanted, route) in [(entry("b2", "p1", &second), &second), (entry("b1", "p1", &first), &first)] {
        let statements = statements(Some(&first), &wanted, route);
        assert!((1..40).contains(&statements.len()), "{} statements", statements.len());
        assert!(statements.iter().all(|statement| statement.len() < 100_000));
    }
}
