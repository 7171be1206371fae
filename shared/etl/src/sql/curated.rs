//! The statements that keep curated equal to what the live batches give, taken in batch order.

use fleet_model::contract::{DataType, Field, LoadStrategy};
use fleet_model::entity::Shape;
use fleet_tabular::parquet::{BATCH_ID, ROW};

use super::{Dialect, ORDER, Sql, quote};
use crate::Route;
use crate::plan::{Apply, live_routes};

/// Each takes a statement of its own, and a transaction has 40. Beyond this the table is rebuilt.
const MOST_ADDED_COLUMNS: usize = 15;
/// Leaves room for the list of columns within the Data API's 100 KB.
const SELECTS_BYTES: usize = 50_000;
/// No entity has `__` in its name, so none can be mistaken for this.
const INCOMING: &str = r#""incoming__rows""#;

/// COPY cannot read Parquet's text into SUPER, so JSON is staged as text.
fn staged(data_type: DataType) -> DataType {
    if data_type == DataType::Json { DataType::String } else { data_type }
}

pub(super) fn columns_of(shape: &Shape) -> Vec<Field> {
    let field = |column: &fleet_model::entity::CuratedColumn| Field {
        name: column.name.clone(),
        data_type: column.data_type,
        required: false,
    };
    shape.columns.iter().map(field).collect()
}

fn names(columns: &[Field]) -> String {
    let all = columns.iter().map(|column| column.name.as_str()).chain([BATCH_ID, ROW, ORDER]);
    all.map(quote).collect::<Vec<_>>().join(", ")
}

impl Sql<'_> {
    fn definitions(&self, columns: impl Iterator<Item = (String, DataType)>, with_order: bool) -> String {
        let mut list: Vec<String> = columns
            .map(|(name, data_type)| format!("{} {}", quote(&name), self.dialect.column_type(data_type)))
            .collect();
        list.push(format!("{} VARCHAR(64) NOT NULL, {} BIGINT NOT NULL", quote(BATCH_ID), quote(ROW)));
        list.extend(with_order.then(|| format!("{} VARCHAR(256) NOT NULL", quote(ORDER))));
        list.join(", ")
    }

    fn shape_definitions(&self, shape: &Shape) -> String {
        self.definitions(shape.columns.iter().map(|column| (column.name.clone(), column.data_type)), true)
    }

    pub(super) fn create_staging(&self, route: &Route) -> Vec<String> {
        let table = self.staging(&route.staging_table);
        let columns = self.definitions(
            route.fields.iter().map(|field| (field.name.clone(), staged(field.data_type))),
            false,
        );
        // The ledger has no batch in this table, so whatever a table of its name holds is left over.
        let statements =
            [format!("DROP TABLE IF EXISTS {table}"), format!("CREATE TABLE {table} ({columns})")];
        statements.into_iter().chain(self.dialect.index(&table, &[BATCH_ID])).collect()
    }

    /// The staged rows of the batches for which `batches` holds in the ledger, as `columns`.
    pub(super) fn select(&self, route: &Route, columns: &[Field], batches: &str, named: bool) -> String {
        let own: std::collections::HashMap<_, _> =
            route.fields.iter().map(|field| (&field.name, staged(field.data_type))).collect();
        let value = |column: &Field| {
            let name = quote(&column.name);
            let value = match own.get(&column.name) {
                Some(from) => self.dialect.cast(&name, *from, column.data_type),
                None => self.dialect.null(column.data_type),
            };
            if named && value != name { format!("{value} AS {name}") } else { value }
        };
        let values: Vec<String> =
            columns.iter().map(value).chain([BATCH_ID, ROW, ORDER].map(quote)).collect();
        let chosen = format!(
            r#"SELECT "batch_id" AS "_of", "place" AS "{ORDER}" FROM {} WHERE {batches}"#,
            self.ledger()
        );
        // SQLite keeps the order of a cross join, and so starts from the few batches, not the many rows.
        let staging = self.staging(&route.staging_table);
        format!(
            r#"SELECT {} FROM ({chosen}) AS b CROSS JOIN {staging} WHERE "_of" = "{BATCH_ID}""#,
            values.join(", ")
        )
    }

    fn insert(&self, table: &str, routes: &[&Route], columns: &[Field], batches: &str) -> Vec<String> {
        let mut unions: Vec<String> = Vec::new();
        for select in routes.iter().map(|route| self.select(route, columns, batches, false)) {
            match unions.last_mut().filter(|union| union.len() + select.len() < SELECTS_BYTES) {
                Some(union) => *union += &format!(" UNION ALL {select}"),
                None => unions.push(select),
            }
        }
        unions.iter().map(|union| format!("INSERT INTO {table} ({}) {union}", names(columns))).collect()
    }

    pub(super) fn update_curated(&self, apply: &Apply) -> Vec<String> {
        let (curated, shape, columns) = (self.curated(), &apply.after, columns_of(&apply.after));
        let added: Vec<&Field> =
            columns.iter().filter(|column| apply.before.type_of(&column.name).is_none()).collect();
        let rebuilds = apply.contracts_before.is_empty()
            || !apply.before.grows_into(shape)
            || added.len() > MOST_ADDED_COLUMNS;
        let mut statements = if rebuilds {
            self.create_curated(shape)
        } else {
            added.iter().map(|column| self.add_column(column)).collect()
        };

        let strategy = shape.rule.strategy;
        let effective = self.is_effective(strategy);
        // What an ended batch had overwritten in a merge can only be found in history.
        let from_history = rebuilds
            || strategy == LoadStrategy::Replace
            || strategy == LoadStrategy::Merge && apply.ended.is_some();
        let deleted = match (strategy, &apply.ended) {
            _ if rebuilds => None,
            (LoadStrategy::Replace, _) => Some(format!(
                r#" WHERE "{BATCH_ID}" NOT IN (SELECT "batch_id" FROM {} WHERE {effective})"#,
                self.ledger()
            )),
            (LoadStrategy::Merge, Some(_)) => Some(String::new()),
            (LoadStrategy::Append, Some(ended)) => {
                Some(format!(r#" WHERE "{BATCH_ID}" = {}"#, self.dialect.text(&ended.id)))
            }
            (_, None) => None,
        };
        statements.extend(deleted.map(|condition| format!("DELETE FROM {curated}{condition}")));

        let (routes, batches): (Vec<&Route>, String) = match &apply.begun {
            _ if from_history => (live_routes(&apply.contracts), effective),
            Some(begun) => (
                live_routes(&apply.contracts)
                    .into_iter()
                    .filter(|route| route.staging_table == begun.staging_table)
                    .collect(),
                self.is_batch(begun),
            ),
            None => return statements,
        };
        statements.extend(match strategy {
            LoadStrategy::Append => self.insert(&curated, &routes, &columns, &batches),
            LoadStrategy::Replace => self.insert(
                &curated,
                &routes,
                &columns,
                &format!("{batches} AND NOT EXISTS (SELECT 1 FROM {curated})"),
            ),
            LoadStrategy::Merge => self.merge(shape, &routes, &columns, &batches),
        });
        statements
    }

    fn create_curated(&self, shape: &Shape) -> Vec<String> {
        let (curated, rule) = (self.curated(), &shape.rule);
        let key: Vec<&str> = rule.primary_key.iter().map(String::as_str).collect();
        let index = self.dialect.index(&curated, &key).filter(|_| rule.strategy == LoadStrategy::Merge);
        [format!("DROP TABLE IF EXISTS {curated}"), self.create_table(shape)]
            .into_iter()
            .chain(index)
            .collect()
    }

    pub fn create_table(&self, shape: &Shape) -> String {
        format!("CREATE TABLE {} ({})", self.curated(), self.shape_definitions(shape))
    }

    fn add_column(&self, column: &Field) -> String {
        format!(
            "ALTER TABLE {} ADD COLUMN {} {}",
            self.curated(),
            quote(&column.name),
            self.dialect.column_type(column.data_type)
        )
    }

    /// Redshift's MERGE takes no condition, so the rows that lose are deleted and the rest inserted.
    fn merge(&self, shape: &Shape, routes: &[&Route], columns: &[Field], batches: &str) -> Vec<String> {
        let (curated, rule) = (self.curated(), &shape.rule);
        let same_key = |old: &str| {
            let pairs =
                rule.primary_key.iter().map(|name| format!("{old}.{0} = {INCOMING}.{0}", quote(name)));
            pairs.collect::<Vec<_>>().join(" AND ")
        };
        let loses = |old: &str| {
            let later_batch = format!(r#"{INCOMING}."{ORDER}" > {old}."{ORDER}""#);
            let Some(time) = rule.event_time_column.as_deref().map(quote) else {
                return format!("{} AND {later_batch}", same_key(old));
            };
            let new = format!("{INCOMING}.{time}");
            let was = format!("{old}.{time}");
            let later = format!("{new} > {was} OR ({new} IS NOT NULL AND {was} IS NULL)");
            let tied = format!("{new} = {was} OR ({new} IS NULL AND {was} IS NULL)");
            format!("{} AND ({later} OR (({tied}) AND {later_batch}))", same_key(old))
        };
        let mut statements =
            vec![format!("CREATE TEMP TABLE {INCOMING} ({})", self.shape_definitions(shape))];
        statements.extend(self.insert(INCOMING, routes, columns, batches));
        statements.push(match self.dialect {
            Dialect::Redshift => format!("DELETE FROM {curated} USING {INCOMING} WHERE {}", loses(&curated)),
            Dialect::Sqlite => format!(
                "DELETE FROM {curated} WHERE rowid IN (SELECT c.rowid FROM {INCOMING} CROSS JOIN {curated} AS c WHERE {})",
                loses("c")
            ),
        });
        let (rank, is_winner) = ranking(rule, quote);
        statements.push(format!(
            "INSERT INTO {curated} ({0}) SELECT {0} FROM (SELECT *, {rank} FROM {INCOMING}) AS {INCOMING} WHERE {is_winner} \
             AND NOT EXISTS (SELECT 1 FROM {curated} AS c WHERE {1})",
            names(columns),
            same_key("c")
        ));
        statements.push(format!("DROP TABLE {INCOMING}"));
        statements
    }
}

/// A column that ranks the rows of each key, and the condition on it for the row that wins. Rows
/// from before a change of key may have no key, and then none of them gives way to another.
pub(super) fn ranking(
    rule: &fleet_model::entity::LoadRule,
    compared: impl Fn(&str) -> String,
) -> (String, String) {
    let key: Vec<String> = rule.primary_key.iter().map(|name| compared(name)).collect();
    let by_time = rule
        .event_time_column
        .as_deref()
        .map_or(String::new(), |time| format!("{} DESC NULLS LAST, ", quote(time)));
    let rank = format!(
        r#"ROW_NUMBER() OVER (PARTITION BY {} ORDER BY {by_time}"{ORDER}" DESC, "{ROW}" DESC) AS "_rank""#,
        key.join(", ")
    );
    let keyless: String =
        rule.primary_key.iter().map(|name| format!(" OR {} IS NULL", quote(name))).collect();
    (rank, format!(r#"("_rank" = 1{keyless})"#))
}
