//! Why an execution is started, and the name that it gets from that.
//!
//! An execution of one name starts only once, which is what makes a repeated event or a retried step harmless.
//! A cause must therefore be spelled alike by every release. `tests/stored_names.rs` holds each spelling.

use fleet_model::Digest;
use fleet_model::artifacts::Audit;
use jiff::Timestamp;

use crate::Object;
use crate::records::{EtlBatch, SchemaVersion};

/// Step Functions allows 80 characters in a name, of which the hash and its dash take 33.
const LABEL_CHARACTERS: usize = 46;

#[derive(Debug, Clone, Copy)]
pub enum Cause<'a> {
    /// This state of an object has arrived in landing.
    NewObject(&'a Object),
    /// Another source has written a raw package under a batch id that is taken.
    TakenBatchId,
    /// The version that an upload waits for has been decided on. `attempt` is the upload's.
    Decision { version: &'a SchemaVersion, attempt: u32 },
    /// An amendment or a reopening has the upload judged again. `attempt` is the upload's.
    FollowUp { audit: &'a Audit, attempt: u32 },
    /// An operator has acted on the upload that has this audit trail.
    LastAction(&'a [Audit]),
    /// An operator has replayed a package that holds no upload id.
    Replay { at: Timestamp },
    /// The sweep has found the upload stalled, for the `count`th time.
    Restart { count: u32, at: Timestamp },
    /// The batch's latest request to bring the warehouse up to date.
    BatchRequest(&'a EtlBatch),
}

impl Cause<'_> {
    /// The id in the manifest's `key`, so that people can find the execution, and a hash of the key and the cause.
    pub fn execution_name(self, key: &str) -> String {
        let id =
            ["upload_id=", "batch_id="].iter().find_map(|name| key.split_once(name)?.1.split('/').next());
        let label: String = id.unwrap_or("fleet").replace('.', "_").chars().take(LABEL_CHARACTERS).collect();
        let hash = Digest::of_parts([key, &self.spelling()]);
        format!("{label}-{}", hash.prefix(32))
    }

    fn spelling(self) -> String {
        match self {
            Self::NewObject(object) => {
                let version = optional(object.version.as_deref().map(quoted));
                format!("{} {} {version}", object.key, object.etag)
            }
            Self::TakenBatchId => "landed".into(),
            Self::Decision { version, attempt } => {
                format!("{} {} attempt {attempt}", version.status, version.contract)
            }
            Self::FollowUp { audit, attempt } => format!("{} attempt {attempt}", audit_entry(audit)),
            Self::LastAction(trail) => format!("{} {}", trail.len(), optional(trail.last().map(audit_entry))),
            Self::Replay { at } => format!("replay at {at}"),
            Self::Restart { count, at } => format!("restart {count} at {at}"),
            Self::BatchRequest(batch) => {
                format!("request {} restart {} of {}", batch.requested, batch.restarts, batch.created_at)
            }
        }
    }
}

fn audit_entry(audit: &Audit) -> String {
    format!(
        "Audit {{ action: {}, by: {}, at_utc: {}, reason: {} }}",
        quoted(&audit.action),
        quoted(&audit.by),
        audit.at_utc,
        optional(audit.reason.as_deref().map(quoted))
    )
}

fn optional(text: Option<String>) -> String {
    match text {
        Some(text) => format!("Some({text})"),
        None => "None".into(),
    }
}

/// Spells the text as a Rust string literal.
fn quoted(text: &str) -> String {
    let mut literal = String::from('"');
    for character in text.chars() {
        if character == '\'' {
            literal.push(character);
        } else {
            literal.extend(character.escape_debug());
        }
    }
    literal.push('"');
    literal
}
