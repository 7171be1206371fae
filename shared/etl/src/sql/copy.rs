//! The steps that bring a batch's rows from the bucket into its staging table.
//!
//! A warehouse's COPY may not read every type of the load file. The batch then has a second file, the *copy file*,
//! with the same rows in types that it does read. Those are copied into a temporary table and cast from there, so a
//! staging table has the same columns whichever file fills it.

use fleet_engine::parquet::{BATCH_ID, ROW};
use fleet_model::contract::Field;
use fleet_model::paths::Batch;

use super::columns::{staged_type, staging_definitions};
use super::dialect::{Dialect, quote};
use super::tables::Sql;
use crate::{LoadRoute, Step};

/// This temporary table hides no curated table, because no entity's name has a `__`.
const COPIED: &str = r#""copied__rows""#;

/// The fields of the copy file, or `None` if the warehouse reads the load file itself.
pub(crate) fn copy_file_fields(dialect: Dialect, fields: &[Field]) -> Option<Vec<Field>> {
    let mut copied = fields.to_vec();
    for field in &mut copied {
        field.data_type = dialect.syntax().copied_type(field.data_type);
    }
    if copied == fields { None } else { Some(copied) }
}

/// The key of the file from which the warehouse takes the batch's rows.
pub(crate) fn copy_source(dialect: Dialect, batch: &Batch, fields: &[Field]) -> String {
    match copy_file_fields(dialect, fields) {
        Some(_) => batch.copy_file(),
        None => batch.parquet(),
    }
}

pub(super) fn copy_to_staging(sql: Sql, batch: &Batch, route: &LoadRoute) -> Vec<Step> {
    let staging = sql.staging(&route.staging_table);
    let copy_into = |table: &str| Step::Copy {
        table: table.to_owned(),
        parquet: copy_source(sql.dialect, batch, &route.fields),
        manifest: batch.copy_manifest(),
    };
    let Some(copied_fields) = copy_file_fields(sql.dialect, &route.fields) else {
        return vec![copy_into(&staging)];
    };

    let mut values = Vec::new();
    for (copied, field) in copied_fields.iter().zip(&route.fields) {
        let from = staged_type(copied.data_type);
        values.push(sql.syntax().cast(&quote(&field.name), from, staged_type(field.data_type)));
    }
    values.extend([BATCH_ID, ROW].map(quote));

    let definitions = staging_definitions(sql.dialect, &copied_fields);
    vec![
        Step::Sql(format!("CREATE TEMP TABLE {COPIED} ({definitions})")),
        copy_into(COPIED),
        Step::Sql(format!("INSERT INTO {staging} SELECT {} FROM {COPIED}", values.join(", "))),
        Step::Sql(format!("DROP TABLE {COPIED}")),
    ]
}
