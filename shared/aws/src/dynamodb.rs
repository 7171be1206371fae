//! DynamoDB as the registry's table. An item is `pk`, `sk`, a revision `rev` and a JSON `body`.

use std::collections::HashMap;
use std::time::Duration;

use aws_sdk_dynamodb::Client;
use aws_sdk_dynamodb::operation::transact_write_items::TransactWriteItemsError;
use aws_sdk_dynamodb::types::AttributeValue::{self, N, S};
use aws_sdk_dynamodb::types::{ConditionCheck, Delete, Put, TransactWriteItem};
use fleet_store::{Change, Error, Expect, Item, Key, Metadata, Page, Result, Write};

use crate::sdk::{CONFIG, block_on, failed, malformed};

const PAGE: i32 = 100;

type Attributes = HashMap<String, AttributeValue>;

pub struct Table {
    client: Client,
    name: String,
}

fn attributes_of(key: &Key) -> Attributes {
    HashMap::from([("pk".into(), S(key.partition.clone())), ("sk".into(), S(key.sort.clone()))])
}

fn item(mut attributes: Attributes) -> Result<Item> {
    let mut take = |name: &str| match attributes.remove(name) {
        Some(S(text) | N(text)) => Ok(text),
        _ => Err(Error::Fault(format!("an item in the registry has no `{name}`"))),
    };
    let key = Key { partition: take("pk")?, sort: take("sk")? };
    Ok(Item { key, revision: take("rev")?.parse().unwrap_or_default(), body: take("body")? })
}

impl Table {
    pub fn new(name: &str) -> Self {
        Self { client: Client::new(&CONFIG), name: name.into() }
    }

    fn action(&self, write: &Write) -> Result<TransactWriteItem> {
        let (condition, values) = match write.expect {
            Expect::Anything => (None, None),
            Expect::Absent => (Some("attribute_not_exists(pk)".into()), None),
            Expect::Revision(revision) => {
                (Some("rev = :rev".into()), Some(HashMap::from([(":rev".into(), N(revision.to_string()))])))
            }
        };
        let (action, mut attributes) = (TransactWriteItem::builder(), attributes_of(&write.key));
        macro_rules! conditional {
            ($builder:expr) => {
                $builder
                    .table_name(&self.name)
                    .set_condition_expression(condition)
                    .set_expression_attribute_values(values)
                    .build()
                    .map_err(malformed)?
            };
        }
        let action = match &write.change {
            Change::Put { revision, body } => {
                attributes
                    .extend([("rev".into(), N(revision.to_string())), ("body".into(), S(body.clone()))]);
                action.put(conditional!(Put::builder().set_item(Some(attributes))))
            }
            Change::Delete => action.delete(conditional!(Delete::builder().set_key(Some(attributes)))),
            Change::Keep => {
                action.condition_check(conditional!(ConditionCheck::builder().set_key(Some(attributes))))
            }
        };
        Ok(action.build())
    }
}

impl Metadata for Table {
    fn get(&self, key: &Key) -> Result<Option<Item>> {
        let request = self
            .client
            .get_item()
            .table_name(&self.name)
            .set_key(Some(attributes_of(key)))
            .consistent_read(true);
        block_on(request.send())
            .map_err(|error| failed("reading the registry", error))?
            .item
            .map(item)
            .transpose()
    }

    fn query(&self, partition: &str, prefix: &str, after: Option<&str>) -> Result<Page<Item>> {
        let request = self.client.query().table_name(&self.name).consistent_read(true).limit(PAGE);
        let request = request.expression_attribute_values(":pk", S(partition.into()));
        // A key attribute may not be compared with empty text.
        let request = match prefix {
            "" => request.key_condition_expression("pk = :pk"),
            _ => request
                .key_condition_expression("pk = :pk AND begins_with(sk, :sk)")
                .expression_attribute_values(":sk", S(prefix.into())),
        };
        let start = after.map(|after| attributes_of(&Key::new(partition, after)));
        let page = block_on(request.set_exclusive_start_key(start).send())
            .map_err(|error| failed("reading the registry", error))?;
        Ok(Page {
            items: page.items.into_iter().flatten().map(item).collect::<Result<_>>()?,
            next: page.last_evaluated_key.and_then(|key| key.get("sk")?.as_s().ok().cloned()),
        })
    }

    fn write(&self, writes: &[Write]) -> Result<bool> {
        let actions = writes.iter().map(|write| self.action(write)).collect::<Result<_>>()?;
        let Err(error) =
            block_on(self.client.transact_write_items().set_transact_items(Some(actions)).send())
        else {
            return Ok(true);
        };
        let Some(TransactWriteItemsError::TransactionCanceledException(canceled)) = error.as_service_error()
        else {
            return Err(failed("writing the registry", error));
        };
        let has =
            |code: &str| canceled.cancellation_reasons().iter().any(|reason| reason.code() == Some(code));
        if has("ValidationError") {
            return Err(Error::Fault(format!(
                "writing the registry: {}",
                canceled.message().unwrap_or_default()
            )));
        }
        // A conflict or throttling. The SDK retries neither within a transaction.
        if !has("ConditionalCheckFailed") {
            std::thread::sleep(Duration::from_millis(fastrand::u64(10..200)));
        }
        Ok(false)
    }
}
