//! The routes and ledger entries that the tests of the plan and of its SQL are built from.

use fleet_model::contract::{DataType, Field, LoadStrategy};
use fleet_model::entity::TableRule;

use crate::package::batch_at;
use crate::{Entry, Export, LoadRoute};

pub const ENTITY: &str = "user";

/// A route with the key `tag`, the event time `seen`, the JSON column `extras`, and then `more_columns`.
pub fn route(version: u32, strategy: LoadStrategy, more_columns: &[(&str, DataType)]) -> LoadRoute {
    let mut columns =
        vec![("tag", DataType::String), ("seen", DataType::Timestamp), ("extras", DataType::Json)];
    columns.extend_from_slice(more_columns);

    let mut fields = Vec::new();
    for (name, data_type) in columns {
        fields.push(Field { name: name.into(), data_type, required: false });
    }
    LoadRoute {
        fields,
        staging_table: format!("s__d__v{version}_0"),
        entity: ENTITY.into(),
        rule: TableRule {
            strategy,
            primary_key: vec!["tag".into()],
            event_time_column: Some("seen".into()),
            ..TableRule::default()
        },
        precedence: version,
    }
}

/// The entry of a live batch that owes its own export. Within a place, batches follow the order of their ids.
pub fn entry(id: &str, place: &str, route: &LoadRoute) -> Entry {
    let folder = format!(
        "raw/company_id=c/tenant_id=t/source_type=s/dataset=d/schema_version=1.0/dt=2026-01-02/batch_id={id}/"
    );
    Entry {
        id: id.into(),
        raw_key: format!("{folder}manifest.json"),
        batch: batch_at(&folder).unwrap(),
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
