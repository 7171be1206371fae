//! The statements that keep a tenant's serving views, and that count the rows which refer to nothing.
//!
//! A view is bound to its tables only when it is queried, so it outlives a curated table that is created anew. The
//! table `models__served` has the hash of each view's definition, and changes in the same transaction as the view.

use fleet_engine::parquet::BATCH_ID;
use fleet_model::contract::{DataType, Field};
use fleet_model::entity::HISTORY_SUFFIX;
use fleet_model::models::{DATASET_COLUMN, LoadedTable, Model};
use fleet_model::{Dataset, Digest, ModelName};

use super::columns::ORDER;
use super::dialect::{Dialect, SERVING_SCHEMA, ViewDefinition, quote};
use super::staging::named;
use super::tables::{STAGING_SCHEMA, Sql};
use crate::DatabaseRoles;
use crate::history::{self, VALID_FROM, VALID_TO};

/// The record of a column's orphans has room for this many batches.
const MAX_BATCHES_WITH_ORPHANS: usize = 2000;

/// A curated table whose rows are part of a model's view.
#[derive(Clone, Copy)]
pub(crate) struct Member<'a> {
    pub entity: &'a str,
    pub dataset: &'a Dataset,
    pub table: &'a LoadedTable,
}

/// One of a model's views, which is called `serving.NAME`.
pub struct ServedView {
    pub name: String,
    /// The last of these is the dataset.
    pub fields: Vec<Field>,
    is_history: bool,
}

/// The view of the model's current rows, and then that of its history if it keeps one.
pub fn served_views(model: &Model) -> Vec<ServedView> {
    let dataset = vec![Field { name: DATASET_COLUMN.into(), data_type: DataType::String, required: true }];
    let fields = [model.fields(), dataset.clone()].concat();
    let mut views = vec![ServedView { name: model.name.to_string(), fields, is_history: false }];
    if model.history {
        let fields = [model.fields(), history::time_fields(), dataset].concat();
        views.push(ServedView { name: history_view_name(model), fields, is_history: true });
    }
    views
}

fn history_view_name(model: &Model) -> String {
    format!("{}{HISTORY_SUFFIX}", model.name)
}

impl ServedView {
    /// Selects the member's rows in the view's columns.
    fn select(&self, dialect: Dialect, member: &Member) -> String {
        let mut values = Vec::new();
        for field in &self.fields {
            let value = match field.name.as_str() {
                DATASET_COLUMN => dialect.syntax().text(member.dataset.as_str()),
                VALID_FROM | VALID_TO => quote(&field.name),
                _ => value_of(dialect, member, field),
            };
            values.push(named(value, &field.name));
        }
        let sql = Sql { dialect, entity: member.entity };
        format!(
            "SELECT {} FROM {}",
            values.join(", "),
            if self.is_history { sql.history() } else { sql.curated() }
        )
    }
}

fn list_of_views(dialect: Dialect) -> String {
    dialect.syntax().table(STAGING_SCHEMA, "models__served")
}

/// Selects each view's model and hash.
fn select_views(dialect: Dialect) -> String {
    format!(r#"SELECT "model", "digest" FROM {}"#, list_of_views(dialect))
}

/// Creates the list of views unless it exists, and reads it.
pub(crate) fn read_views(dialect: Dialect) -> Vec<String> {
    let columns = r#""model" VARCHAR(127) NOT NULL, "digest" VARCHAR(64) NOT NULL"#;
    vec![format!("CREATE TABLE IF NOT EXISTS {} ({columns})", list_of_views(dialect)), select_views(dialect)]
}

/// A model's views as they should be.
pub(crate) struct ServingView<'a> {
    dialect: Dialect,
    model: &'a ModelName,
    /// These create the views in place of any earlier ones, and grant them.
    statements: Vec<String>,
}

impl<'a> ServingView<'a> {
    pub fn new(dialect: Dialect, model: &'a Model, members: &[Member], roles: &DatabaseRoles) -> Self {
        let syntax = dialect.syntax();
        let mut statements: Vec<String> = syntax.create_schema(SERVING_SCHEMA).into_iter().collect();
        let mut names = Vec::new();
        for view in served_views(model) {
            let selects = members.iter().map(|member| view.select(dialect, member)).collect();
            statements.extend(syntax.replace_view(&ViewDefinition {
                model: &view.name,
                fields: &view.fields,
                selects,
            }));
            names.push(dialect.serving_view(&view.name));
        }
        if !model.history {
            statements.extend(syntax.drop_view(&history_view_name(model)));
        }

        let grantees = [&roles.readers[..], &roles.operators].concat();
        if !grantees.is_empty() {
            statements.extend(syntax.grant(&format!("USAGE ON SCHEMA {}", quote(SERVING_SCHEMA)), &grantees));
            statements.extend(syntax.grant(&format!("SELECT ON {}", names.join(", ")), &grantees));
        }
        Self { dialect, model: &model.name, statements }
    }

    pub fn digest(&self) -> Digest {
        Digest::of_parts(&self.statements)
    }

    /// The transaction that puts the view in place, and then reads the list of views.
    pub fn transaction(&self) -> Vec<String> {
        let dialect = self.dialect;
        let list = list_of_views(dialect);
        let model = dialect.literal(self.model.as_str());
        let mut statements: Vec<String> = dialect.syntax().lock(&list).into_iter().collect();
        statements.extend_from_slice(&self.statements);
        statements.push(format!(r#"DELETE FROM {list} WHERE "model" = {model}"#));
        statements.push(format!(
            "INSERT INTO {list} VALUES ({model}, {})",
            dialect.literal(self.digest().as_str())
        ));
        statements.push(select_views(dialect));
        statements
    }
}

/// The member's column in the model's type, or null if it lacks the column.
fn value_of(dialect: Dialect, member: &Member, field: &Field) -> String {
    match member.table.type_of(&field.name) {
        Some(data_type) if data_type == field.data_type => quote(&field.name),
        Some(narrower) => dialect.syntax().widen(&quote(&field.name), narrower, field.data_type),
        None => dialect.syntax().null(field.data_type),
    }
}

/// Selects each batch that has orphans in the member's column, their number, and the number in all batches.
///
/// `parent` is the model that the column references. It is `None` if the tenant has no view of that yet.
pub(crate) fn count_orphans(
    dialect: Dialect,
    member: &Member,
    column: &Field,
    parent: Option<&Model>,
) -> String {
    let value = value_of(dialect, member, column);
    let mut is_orphan = format!("{value} IS NOT NULL");
    if let Some(parent) = parent
        && let [key] = &parent.primary_key[..]
    {
        let key = quote(key);
        let view = dialect.serving_view(parent.name.as_str());
        let syntax = dialect.syntax();
        let keys = format!(
            "SELECT {} FROM {view} WHERE {key} IS NOT NULL",
            syntax.comparable(&key, column.data_type)
        );
        is_orphan +=
            &format!(" AND NOT {}", syntax.is_among(&syntax.comparable(&value, column.data_type), &keys));
    }
    let table = Sql { dialect, entity: member.entity }.curated();
    format!(
        r#"SELECT "{BATCH_ID}", COUNT(*), CAST(SUM(COUNT(*)) OVER () AS BIGINT) FROM {table} WHERE {is_orphan} "#
    ) + &format!(r#"GROUP BY "{BATCH_ID}" ORDER BY MAX("{ORDER}") DESC LIMIT {MAX_BATCHES_WITH_ORPHANS}"#)
}
