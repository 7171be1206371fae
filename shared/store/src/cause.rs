//! Why an execution is started, and the name that it gets from that.
//!
//! An execution of one name starts only once, which is what makes a repeated event or a retried step harmless.
//! A cause must therefore be spelled alike by every release. `tests/stored_names.rs` holds each spelling.
//! Some look like Rust's debug output, because the first release named executions by that. They must not follow
//! changes to the types.

use fleet_model::artifacts::Audit;
use fleet_model::{Digest, paths};
use jiff::Timestamp;

use crate::Object;
use crate::records::{EtlBatch, SchemaVersion};

const HASH_DIGITS: usize = 32;
/// Step Functions allows 80 characters in a name, of which the hash and its dash take 33.
const MAX_LABEL_CHARACTERS: usize = 46;

/// The reason for starting an execution. Two starts for the same key and an equal cause give one execution.
#[derive(Debug, Clone, Copy)]
pub enum Cause<'a> {
    /// This state of an object has arrived in landing or in the inbox.
    NewObject(&'a Object),
    /// Another source has written a raw package under a batch id that is taken.
    TakenBatchId,
    /// The version that an upload waits for has been decided on. `attempt` is the upload's.
    Decision { version: &'a SchemaVersion, attempt: u32 },
    /// An amendment or a reopening has the upload judged again. `attempt` is the upload's.
    FollowUp { audit: &'a Audit, attempt: u32 },
    /// An upload has drifted from the version that Fleet chose for it. `attempt` is the upload's.
    VersionLeft { attempt: u32 },
    /// An operator has acted on the upload that has this audit trail.
    LastAction(&'a [Audit]),
    /// An operator has replayed a package that holds no upload id.
    Replay { at: Timestamp },
    /// The sweep has found the upload stalled, for the `count`th time.
    Restart { count: u32, at: Timestamp },
    /// This batch has a request, its latest, to bring the warehouse up to date.
    BatchRequest(&'a EtlBatch),
}

impl Cause<'_> {
    /// Names the execution for the manifest at `key`. The name starts with the id in the key, so that people can
    /// find the execution, and ends with a hash of the key and the cause.
    pub fn execution_name(self, key: &str) -> String {
        let spelling = self.spelling();
        let hash = Digest::of_parts([key, spelling.as_str()]);
        format!("{}-{}", label_of(key), hash.prefix(HASH_DIGITS))
    }

    fn spelling(self) -> String {
        match self {
            Self::NewObject(object) => {
                let version = spell_option(object.version.as_deref().map(spell_string));
                format!("{} {} {version}", object.key, object.etag)
            }
            Self::TakenBatchId => "landed".into(),
            Self::Decision { version, attempt } => {
                format!("{} {} attempt {attempt}", version.status, version.contract)
            }
            Self::FollowUp { audit, attempt } => format!("{} attempt {attempt}", spell_audit(audit)),
            Self::VersionLeft { attempt } => format!("version left attempt {attempt}"),
            Self::LastAction(trail) => {
                let last_action = spell_option(trail.last().map(spell_audit));
                format!("{} {last_action}", trail.len())
            }
            Self::Replay { at } => format!("replay at {at}"),
            Self::Restart { count, at } => format!("restart {count} at {at}"),
            Self::BatchRequest(batch) => {
                format!("request {} restart {} of {}", batch.requested, batch.restarts, batch.created_at)
            }
        }
    }
}

/// Returns the part of an execution's name that people read.
fn label_of(key: &str) -> String {
    // What follows the tenant's folder in the inbox is the sender's own text, and so is kept out of the name.
    let id = if key.starts_with(paths::INBOX) { "inbox" } else { id_in_key(key).unwrap_or("fleet") };
    id.replace('.', "_").chars().take(MAX_LABEL_CHARACTERS).collect()
}

/// Finds the upload id in a landing key, or the batch id in a raw key.
fn id_in_key(key: &str) -> Option<&str> {
    for name in ["upload_id=", "batch_id="] {
        if let Some((_, rest)) = key.split_once(name) {
            return rest.split('/').next();
        }
    }
    None
}

fn spell_audit(audit: &Audit) -> String {
    let action = spell_string(&audit.action);
    let by = spell_string(&audit.by);
    let reason = spell_option(audit.reason.as_deref().map(spell_string));
    format!("Audit {{ action: {action}, by: {by}, at_utc: {}, reason: {reason} }}", audit.at_utc)
}

fn spell_option(text: Option<String>) -> String {
    match text {
        Some(text) => format!("Some({text})"),
        None => "None".into(),
    }
}

/// Spells the text as a Rust string literal, in which an apostrophe needs no escape.
fn spell_string(text: &str) -> String {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_execution_is_labelled_with_the_id_in_its_key() {
        let cases = [
            ("fleet/landing/dataset=orders/upload_id=may.1/manifest.json", "may_1"),
            ("raw/dataset=orders/batch_id=batch_7/manifest.json", "batch_7"),
            ("batch_id=first/upload_id=second", "second"),
            ("fleet/landing/notes.txt", "fleet"),
        ];
        for (key, label) in cases {
            assert_eq!(label_of(key), label, "{key}");
        }
    }

    #[test]
    fn a_name_fits_step_functions_however_long_the_id() {
        let key = format!("upload_id={}/manifest.json", "x".repeat(64));
        assert!(Cause::TakenBatchId.execution_name(&key).len() <= 80);
    }
}
