//! Asks the Data API how a statement stands, and reads its rows once it has finished.

use aws_sdk_redshiftdata::Client;
use aws_sdk_redshiftdata::types::{ColumnMetadata, Field, StatusString};
use fleet_etl::{Failure, QuerySummary, RowVisitor};
use fleet_store::Result;
use serde_json::{Value, json};

use super::failure::{classify_message, data_api_error};
use crate::sdk::block_on;

pub enum State {
    Running,
    /// This has the id of the last statement, if that has a result.
    Finished(Option<String>),
    Failed(Failure),
}

pub fn fetch_state(client: &Client, statement_id: &str) -> Result<State> {
    let request = client.describe_statement().id(statement_id);
    let statement = block_on(request.send())
        .map_err(|error| data_api_error("asking Redshift about a statement", error))?;

    Ok(match statement.status() {
        Some(StatusString::Finished) => {
            let last = statement.sub_statements().last().filter(|last| last.has_result_set == Some(true));
            State::Finished(last.map(|last| last.id.clone()))
        }
        Some(StatusString::Failed) => State::Failed(classify_message(statement.error().unwrap_or_default())),
        Some(StatusString::Aborted) => {
            State::Failed(Failure::Transient("the statement was cancelled".into()))
        }
        _ => State::Running,
    })
}

/// Reads the result of a finished statement, one page at a time.
pub fn visit_rows(client: &Client, result: Option<String>, visit: &mut RowVisitor) -> Result<QuerySummary> {
    let mut summary = QuerySummary::default();
    let Some(statement_id) = result else { return Ok(summary) };
    let mut columns: Vec<ColumnMetadata> = Vec::new();
    let mut token = None;
    loop {
        let request = client.get_statement_result().id(&statement_id).set_next_token(token);
        let page = block_on(request.send())
            .map_err(|error| data_api_error("reading a result from Redshift", error))?;

        if columns.is_empty() {
            columns = page.column_metadata.unwrap_or_default();
            summary.columns =
                columns.iter().map(|column| column.name().unwrap_or_default().to_owned()).collect();
        }
        for record in page.records {
            visit(&summary, row_to_json(record, &columns))?;
        }

        match page.next_token {
            Some(next) if !next.is_empty() => token = Some(next),
            _ => return Ok(summary),
        }
    }
}

fn row_to_json(record: Vec<Field>, columns: &[ColumnMetadata]) -> Vec<Value> {
    record.into_iter().zip(columns).map(|(field, column)| field_to_json(field, column.type_name())).collect()
}

fn field_to_json(field: Field, type_name: Option<&str>) -> Value {
    match field {
        // Redshift writes `2026-01-02 10:00:00`. Fleet's timestamps are in UTC, and are shown in ISO 8601.
        Field::StringValue(text) if type_name == Some("timestamp") => {
            json!(format!("{}Z", text.replacen(' ', "T", 1)))
        }
        Field::StringValue(text) => json!(text),
        Field::LongValue(number) => json!(number),
        Field::DoubleValue(number) => json!(number),
        Field::BooleanValue(flag) => json!(flag),
        _ => Value::Null,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_timestamp_is_rewritten() {
        let cases = [
            (Field::StringValue("2026-01-02 10:00:00".into()), "timestamp", json!("2026-01-02T10:00:00Z")),
            (Field::StringValue("2026-01-02 10:00:00".into()), "varchar", json!("2026-01-02 10:00:00")),
            (Field::StringValue("1.50".into()), "numeric", json!("1.50")),
            (Field::LongValue(7), "int8", json!(7)),
            (Field::BooleanValue(true), "bool", json!(true)),
            (Field::IsNull(true), "timestamp", Value::Null),
        ];
        for (field, type_name, expected) in cases {
            assert_eq!(field_to_json(field, Some(type_name)), expected);
        }
    }
}
