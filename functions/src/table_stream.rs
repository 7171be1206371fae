//! Reads a batch of the registry table's stream.

use fleet_store::Key;
use serde_json::Value;

/// The keys in the batch whose partition starts with `partition_prefix`.
pub fn changed_keys(batch: &Value, partition_prefix: &str) -> Vec<Key> {
    let mut keys = Vec::new();
    for record in batch["Records"].as_array().into_iter().flatten() {
        let part = |name: &str| record["dynamodb"]["Keys"][name]["S"].as_str().unwrap_or_default();
        if part("pk").starts_with(partition_prefix) {
            keys.push(Key::new(part("pk"), part("sk")));
        }
    }
    keys
}
