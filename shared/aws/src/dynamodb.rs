//! Stores the registry's items in DynamoDB.
//!
//! An item has a partition key `pk`, a sort key `sk`, a revision `rev` and a JSON `body`. Every read is
//! strongly consistent, and every write is one transaction.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Duration;

use aws_sdk_dynamodb::Client;
use aws_sdk_dynamodb::operation::transact_write_items::TransactWriteItemsError;
use aws_sdk_dynamodb::types::AttributeValue::{self, N, S};
use aws_sdk_dynamodb::types::error::TransactionCanceledException;
use aws_sdk_dynamodb::types::{ConditionCheck, Delete, Put, TransactWriteItem};
use fleet_store::{Change, Error, Expect, Item, Key, Metadata, Page, Result, Write};

use crate::errors::{builder_error, request_error};
use crate::sdk::{CONFIG, block_on};

const PAGE_SIZE: i32 = 100;
/// A transaction that met a conflict or throttling waits a random time in this range before it is run again.
const BACKOFF_MS: Range<u64> = 10..200;

type Attributes = HashMap<String, AttributeValue>;

/// The DynamoDB table under the registry.
pub struct Table {
    client: Client,
    name: String,
}

impl Table {
    pub fn new(name: &str) -> Self {
        Self { client: Client::new(&CONFIG), name: name.into() }
    }

    fn transaction_item(&self, write: &Write) -> Result<TransactWriteItem> {
        let condition = Condition::expecting(write.expect);
        let mut attributes = key_attributes(&write.key);

        // The SDK's three builders share no trait, so each arm sets the table and the condition itself.
        let item = match &write.change {
            Change::Put { revision, body } => {
                attributes.insert("rev".into(), N(revision.to_string()));
                attributes.insert("body".into(), S(body.clone()));
                let put = Put::builder()
                    .table_name(&self.name)
                    .set_item(Some(attributes))
                    .set_condition_expression(condition.expression)
                    .set_expression_attribute_values(condition.values);
                TransactWriteItem::builder().put(put.build().map_err(builder_error)?)
            }
            Change::Delete => {
                let delete = Delete::builder()
                    .table_name(&self.name)
                    .set_key(Some(attributes))
                    .set_condition_expression(condition.expression)
                    .set_expression_attribute_values(condition.values);
                TransactWriteItem::builder().delete(delete.build().map_err(builder_error)?)
            }
            Change::Keep => {
                let check = ConditionCheck::builder()
                    .table_name(&self.name)
                    .set_key(Some(attributes))
                    .set_condition_expression(condition.expression)
                    .set_expression_attribute_values(condition.values);
                TransactWriteItem::builder().condition_check(check.build().map_err(builder_error)?)
            }
        };
        Ok(item.build())
    }
}

impl Metadata for Table {
    fn get(&self, key: &Key) -> Result<Option<Item>> {
        let request = self
            .client
            .get_item()
            .table_name(&self.name)
            .set_key(Some(key_attributes(key)))
            .consistent_read(true);
        let response =
            block_on(request.send()).map_err(|error| request_error("reading the registry", error))?;
        response.item.map(parse_item).transpose()
    }

    fn query(&self, partition: &str, prefix: &str, after: Option<&str>) -> Result<Page<Item>> {
        let start_key = after.map(|sort| key_attributes(&Key::new(partition, sort)));
        let request = self
            .client
            .query()
            .table_name(&self.name)
            .consistent_read(true)
            .limit(PAGE_SIZE)
            .set_exclusive_start_key(start_key)
            .expression_attribute_values(":pk", S(partition.into()));
        // DynamoDB refuses to compare a key attribute with an empty string.
        let request = if prefix.is_empty() {
            request.key_condition_expression("pk = :pk")
        } else {
            request
                .key_condition_expression("pk = :pk AND begins_with(sk, :sk)")
                .expression_attribute_values(":sk", S(prefix.into()))
        };
        let response =
            block_on(request.send()).map_err(|error| request_error("reading the registry", error))?;

        let mut items = Vec::new();
        for attributes in response.items.unwrap_or_default() {
            items.push(parse_item(attributes)?);
        }
        let next = response.last_evaluated_key.as_ref().and_then(sort_key);
        Ok(Page { items, next })
    }

    fn write(&self, writes: &[Write]) -> Result<bool> {
        let mut items = Vec::new();
        for write in writes {
            items.push(self.transaction_item(write)?);
        }
        let request = self.client.transact_write_items().set_transact_items(Some(items));
        let Err(error) = block_on(request.send()) else { return Ok(true) };

        let Some(TransactWriteItemsError::TransactionCanceledException(canceled)) = error.as_service_error()
        else {
            return Err(request_error("writing the registry", error));
        };
        if has_reason(canceled, "ValidationError") {
            let message = canceled.message().unwrap_or_default();
            return Err(Error::Fault(format!("writing the registry: {message}")));
        }
        // If no condition failed, the cause is a conflict or throttling. The SDK retries neither of them for
        // a transaction, so the pause before the caller's next attempt is made here.
        if !has_reason(canceled, "ConditionalCheckFailed") {
            std::thread::sleep(Duration::from_millis(fastrand::u64(BACKOFF_MS)));
        }
        Ok(false)
    }
}

/// What a write expects of the stored item, as a condition expression and the values of its placeholders.
struct Condition {
    expression: Option<String>,
    values: Option<Attributes>,
}

impl Condition {
    fn expecting(expect: Expect) -> Self {
        match expect {
            Expect::Anything => Self { expression: None, values: None },
            Expect::Absent => Self { expression: Some("attribute_not_exists(pk)".into()), values: None },
            Expect::Revision(revision) => Self {
                expression: Some("rev = :rev".into()),
                values: Some(HashMap::from([(":rev".into(), N(revision.to_string()))])),
            },
        }
    }
}

fn has_reason(canceled: &TransactionCanceledException, code: &str) -> bool {
    canceled.cancellation_reasons().iter().any(|reason| reason.code() == Some(code))
}

fn key_attributes(key: &Key) -> Attributes {
    HashMap::from([("pk".into(), S(key.partition.clone())), ("sk".into(), S(key.sort.clone()))])
}

fn sort_key(attributes: &Attributes) -> Option<String> {
    match attributes.get("sk") {
        Some(S(sort)) => Some(sort.clone()),
        _ => None,
    }
}

fn parse_item(mut attributes: Attributes) -> Result<Item> {
    let partition = take_text(&mut attributes, "pk")?;
    let sort = take_text(&mut attributes, "sk")?;
    let revision = take_text(&mut attributes, "rev")?.parse().unwrap_or_default();
    let body = take_text(&mut attributes, "body")?;
    Ok(Item { key: Key { partition, sort }, revision, body })
}

fn take_text(attributes: &mut Attributes, name: &str) -> Result<String> {
    match attributes.remove(name) {
        Some(S(text) | N(text)) => Ok(text),
        _ => Err(Error::Fault(format!("an item in the registry has no `{name}`"))),
    }
}
