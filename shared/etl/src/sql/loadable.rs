//! Holds an entity's loads to the limits of Redshift and its Data API, and to those of PostgreSQL.
//!
//! A load is one transaction, so what does not fit cannot be split. It is refused when the contract is approved
//! instead, by writing out the largest transaction and the exports that the entity's contracts can lead to.

use fleet_model::contract::{DataType, Field};
use fleet_model::entity::{Shape, TableRule};
use fleet_store::Result;

use super::copy::copy_file_fields;
use super::dialect::Dialect;
use super::exports::unload;
use super::limits::{MAX_STATEMENT_BYTES, MAX_STATEMENTS, MAX_STEPS};
use super::tables::Sql;
use super::transactions::{OwnBatch, UpdateContext, update_transaction};
use crate::contracts::{KnownContract, shape_of};
use crate::package::batch_at;
use crate::plan::LedgerUpdate;
use crate::{DatabaseRoles, Entry, LoadRoute, RedshiftAccess, Step};

const LONGEST_TABLE_NAME: usize = 127;
const LONGEST_BATCH_ID: usize = 64;
/// What real ids, the bucket's name, and the ARNs of the role and the key may add to an UNLOAD.
const ADDRESS_BYTES: usize = 1000;

/// A row must fit in one of PostgreSQL's pages, where Fleet's own columns and the row's header may take 400 bytes more.
const POSTGRES_ROW_BYTES: usize = 7760;
/// A query may have 1,664 expressions, and those that work out the history have two for each text column.
const POSTGRES_HISTORY_EXPRESSIONS: usize = 1640;

/// Says why PostgreSQL could not load an entity with these contracts, worded to follow the entity's name.
pub fn postgres_obstacle(field_lists: &[Vec<Field>], rule: &TableRule) -> Option<String> {
    let mut shape = Shape::default();
    for fields in field_lists {
        shape.absorb(fields, rule);
    }
    let types = || shape.columns.iter().map(|column| column.data_type);

    let row_bytes = types().fold(0, |length: usize, data_type| {
        let (least_bytes, alignment) = match data_type {
            DataType::Boolean => (1, 1),
            DataType::String | DataType::Json => (2, 1),
            DataType::Decimal { .. } => (5, 1),
            DataType::Date => (4, 4),
            DataType::Integer | DataType::Float | DataType::Time | DataType::Timestamp => (8, 8),
        };
        length.next_multiple_of(alignment) + least_bytes
    });
    if row_bytes > POSTGRES_ROW_BYTES {
        return Some(format!(
            "could not be loaded into PostgreSQL: a row with a value in every column would have at least {row_bytes} \
             bytes, and there is room for {POSTGRES_ROW_BYTES}"
        ));
    }
    let text_columns =
        types().filter(|data_type| matches!(data_type, DataType::String | DataType::Json)).count();
    (rule.history && shape.columns.len() + text_columns > POSTGRES_HISTORY_EXPRESSIONS).then(|| {
        format!(
            "could not keep its history in PostgreSQL, which allows {POSTGRES_HISTORY_EXPRESSIONS} columns when each \
             of text counts twice"
        )
    })
}

/// Says why Redshift could not load an entity that has live batches of contracts with these fields, worded to
/// follow the entity's name. The contracts are in the order of their approval.
pub fn load_obstacle(entity: &str, field_lists: Vec<Vec<Field>>, rule: &TableRule) -> Result<Option<String>> {
    let sql = Sql { dialect: Dialect::Redshift, entity };
    let mut contracts = Vec::new();
    for (precedence, fields) in (1..).zip(field_lists) {
        let staging_table = format!("{precedence:_<LONGEST_TABLE_NAME$}");
        let route =
            LoadRoute { fields, staging_table, entity: entity.into(), rule: rule.clone(), precedence };
        contracts.push(KnownContract { entry: sample_entry(&route)?, route });
    }

    let shape = shape_of(&contracts);

    // Any of the contracts may be loaded last, and one that needs a copy file takes the most statements.
    contracts.sort_by_key(|contract| copy_file_fields(sql.dialect, &contract.route.fields).is_some());
    let Some(update) = LedgerUpdate::largest(&contracts) else { return Ok(None) };
    let roles = DatabaseRoles { readers: vec!["readers".into()], operators: vec!["operators".into()] };
    let steps = update_transaction(
        sql,
        &update,
        UpdateContext { roles: &roles, batch: OwnBatch { rows: 1, unique_key: &[] } },
    );

    let mut longest = steps.iter().map(length_of).max().unwrap_or(0);
    for contract in &contracts {
        let export = unload(sql, &contract.entry, &contract.route, &shape);
        longest = longest.max(length_of(&export) + ADDRESS_BYTES);
    }
    if longest > MAX_STATEMENT_BYTES {
        return Ok(Some(format!(
            "could not be loaded into Redshift: a statement that names the columns of all its versions would have \
             {longest} bytes, and the limit is {MAX_STATEMENT_BYTES}"
        )));
    }
    if steps.len() > MAX_STEPS {
        return Ok(Some(format!(
            "could not be loaded into Redshift: filling so wide a table from {} versions and amendments would take {} \
             statements in one transaction, and the limit is {MAX_STATEMENTS}",
            contracts.len(),
            steps.len() + 1
        )));
    }
    Ok(None)
}

/// The entry of a live batch that has introduced the route.
fn sample_entry(route: &LoadRoute) -> Result<Entry> {
    let id = format!("{:0>LONGEST_BATCH_ID$}", route.precedence);
    let folders = "company_id=c/tenant_id=t/source_type=s/dataset=d/schema_version=1.0/dt=2000-01-01";
    let batch = batch_at(&format!("raw/{folders}/batch_id={id}/"))?;

    let mut entry = Entry::blank(id, batch.manifest(), &batch);
    entry.staging_table = route.staging_table.clone();
    entry.introduces = 1;
    entry.live = true;
    Ok(entry)
}

fn length_of(step: &Step) -> usize {
    step.for_redshift(&RedshiftAccess::default(), str::to_owned).len()
}

#[cfg(test)]
mod tests {
    use fleet_model::contract::LoadStrategy;
    use fleet_model::limits;

    use super::*;

    const LONGEST_AVERAGE_NAME: usize = limits::ALL_NAMES_BYTES / limits::COLUMNS;

    /// The key `id`, and then columns whose names have this length and begin with `letter`.
    fn fields(letter: char, count: usize, name_bytes: usize, data_type: DataType) -> Vec<Field> {
        let mut fields = vec![Field { name: "id".into(), data_type: DataType::String, required: true }];
        let digits = name_bytes - 1;
        for number in 1..count {
            fields.push(Field { name: format!("{letter}{number:0>digits$}"), data_type, required: false });
        }
        fields
    }

    fn widest(data_type: DataType) -> Vec<Field> {
        fields('a', limits::COLUMNS, LONGEST_AVERAGE_NAME, data_type)
    }

    #[test]
    fn postgres_takes_as_many_columns_as_fit_in_a_page_and_in_the_queries_of_a_history() {
        let cases = [
            (900, DataType::Integer, true, false),
            (1000, DataType::Integer, false, true),
            (1500, DataType::String, false, false),
            (800, DataType::String, true, false),
            (900, DataType::String, true, true),
        ];
        for (count, data_type, history, is_refused) in cases {
            let rule = TableRule { history, ..TableRule::default() };
            let obstacle = postgres_obstacle(&[fields('a', count, 8, data_type)], &rule);
            assert_eq!(obstacle.is_some(), is_refused, "{count} of {data_type}");
        }
    }

    #[test]
    fn only_what_cannot_be_written_within_the_limits_is_an_obstacle() {
        let long_names = |letter| fields(letter, 300, 100, DataType::String);
        let cases = [
            ("the widest contract", vec![widest(DataType::String)], None),
            ("the widest contract, amended nine times", vec![widest(DataType::Integer); 10], None),
            ("many narrow contracts", vec![fields('a', 30, 12, DataType::Time); 500], None),
            ("long names, all renamed", vec![long_names('a'), long_names('b')], Some("bytes")),
            (
                "every column retyped",
                vec![widest(DataType::Boolean), widest(DataType::String)],
                Some("bytes"),
            ),
            (
                "the widest contract, amended too often",
                vec![widest(DataType::Integer); 30],
                Some("statements in one"),
            ),
            ("the widest contract, all timestamps", vec![widest(DataType::Timestamp)], None),
            ("the widest contract, all JSON", vec![widest(DataType::Json)], None),
            ("timestamps with long names", vec![fields('a', 300, 100, DataType::Timestamp)], None),
        ];

        let rule = TableRule {
            strategy: LoadStrategy::Merge,
            primary_key: vec!["id".into()],
            ..TableRule::default()
        };
        for (name, field_lists, expected) in cases {
            match (load_obstacle("orders", field_lists, &rule).unwrap(), expected) {
                (None, None) => {}
                (Some(obstacle), Some(words)) => assert!(obstacle.contains(words), "{name}: {obstacle}"),
                (obstacle, _) => panic!("{name}: {obstacle:?}"),
            }
        }
    }
}
