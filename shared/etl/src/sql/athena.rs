//! The views, in Athena's SQL, that make the curated table and its history of an entity's exports.

use fleet_engine::parquet::ROW;
use fleet_model::contract::{DELETED, DataType, Field};
use fleet_model::models::{COMPANY_COLUMN, DATASET_COLUMN, TENANT_COLUMN};

use super::columns::{LINEAGE_COLUMNS, names_of};
use super::compared::Compared;
use super::dialect::{cast_place_to_time, quote};
use super::exports::marks_empty_batches;
use crate::ExportTable;
use crate::history::{self, timeline};
use crate::strategy::strategy_of;
use crate::warehouse::ENTITY_COLUMN;

/// Athena's timestamps hold milliseconds.
const TIME_DECIMALS: u8 = 3;

pub struct AthenaView {
    pub fields: Vec<Field>,
    pub query: String,
}

pub struct AthenaViews {
    pub current: AthenaView,
    /// This is `None` if no history is kept.
    pub history: Option<AthenaView>,
}

impl AthenaView {
    /// Takes the place of a history that is no longer kept, which the exports may no longer give rightly.
    pub fn of_ended_history() -> Self {
        Self {
            fields: vec![Field { name: "message".into(), data_type: DataType::String, required: true }],
            query: r#"SELECT CAST(fail('This history is no longer kept.') AS VARCHAR) AS "message""#.into(),
        }
    }
}

/// The views of one tenant's entity, whose exports are a table in the Glue database `database`.
pub fn entity_views(table: &ExportTable, database: &str) -> AthenaViews {
    let lineage = table.fields.iter().filter(|field| LINEAGE_COLUMNS.contains(&field.name.as_str()));
    let origin = Origin { of_rows: lineage.cloned().collect(), of_states: Vec::new(), scope: &[] };
    views_of(table, database, origin)
}

/// The views that give the rows of all tenants' serving views, from a model's table.
pub fn model_views(table: &ExportTable, database: &str) -> AthenaViews {
    let field = |name: &str| Field { name: name.into(), data_type: DataType::String, required: true };
    let fields = [DATASET_COLUMN, COMPANY_COLUMN, TENANT_COLUMN].map(field).to_vec();
    let origin =
        Origin { of_rows: fields.clone(), of_states: fields, scope: &[TENANT_COLUMN, ENTITY_COLUMN] };
    views_of(table, database, origin)
}

/// The columns that say where a view's rows come from.
struct Origin {
    of_rows: Vec<Field>,
    of_states: Vec<Field>,
    /// These tell the curated tables apart, if the exports are those of several.
    scope: &'static [&'static str],
}

fn views_of(table: &ExportTable, database: &str, origin: Origin) -> AthenaViews {
    let own = table.own_columns();
    let after_lineage = table.fields.iter().skip(own.len() + LINEAGE_COLUMNS.len());
    let micros: Vec<Field> = after_lineage.filter(|field| field.name != DELETED).cloned().collect();
    let exports = format!("{}.{}", quote(database), quote(&table.entity));
    let compared = Compared::in_athena(table, origin.scope);

    let fields = [own, &origin.of_rows, &micros].concat();
    let mut query = strategy_of(&table.rule).select_kept_in_table(&compared, &names_of(&fields), &exports);
    if marks_empty_batches(&table.rule) {
        query += &format!(r#" AND "{ROW}" IS NOT NULL"#);
    }

    let history = table.rule.history.then(|| {
        let carried = [own, &origin.of_states, &micros].concat();
        let states = timeline::states(&compared, &timeline::spans(&compared, &exports));
        let times = timeline::valid_times(|place| cast_place_to_time(place, TIME_DECIMALS));
        AthenaView {
            query: format!("SELECT {}, {times} FROM {states}", names_of(&carried)),
            fields: [carried, history::time_fields()].concat(),
        }
    });
    AthenaViews { current: AthenaView { fields, query }, history }
}
