//! Reads a manifest's fields by their dotted names, and collects a message for each one that is faulty.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::names::{quoted, shortened};

/// Longer text is a fault, in a field that Fleet acts on.
const MAX_TEXT_BYTES: usize = 1024;
/// Longer free text is cut, so that the manifest fits in the registry.
const MAX_FREE_TEXT_CHARS: usize = 2000;
/// How much a message shows of a faulty value that is not text.
const MAX_SHOWN_JSON_CHARS: usize = 60;

/// Whether a field must be given. A field that is `null` counts as left out.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Presence {
    Required,
    Optional,
}

impl Presence {
    pub(super) fn required_if(condition: bool) -> Self {
        if condition { Self::Required } else { Self::Optional }
    }
}

/// Each reading method returns `None` for a field that is left out or faulty, and never stops at a fault. Its
/// `expected` argument completes the message "NAME is VALUE, but must be …".
pub(super) struct FieldReader<'a> {
    json: &'a Value,
    faults: Vec<String>,
}

impl<'a> FieldReader<'a> {
    pub(super) fn new(json: &'a Value) -> Self {
        Self { json, faults: Vec::new() }
    }

    /// Reads a field of any type that serde can read.
    pub(super) fn value<T: DeserializeOwned>(
        &mut self,
        name: &str,
        expected: &str,
        presence: Presence,
    ) -> Option<T> {
        let value = self.find(name);
        if value.is_null() {
            if presence == Presence::Required {
                self.faults.push(format!("{name} is missing (expected {expected})"));
            }
            return None;
        }

        match serde_json::from_value::<T>(value.clone()) {
            Ok(read) => Some(read),
            Err(_) => {
                self.add_wrong_value(name, expected);
                None
            }
        }
    }

    /// Reads text that `is_valid` must accept.
    pub(super) fn text(
        &mut self,
        name: &str,
        expected: &str,
        presence: Presence,
        is_valid: impl Fn(&str) -> bool,
    ) -> Option<String> {
        let text: String = self.value(name, expected, presence)?;
        if text.len() > MAX_TEXT_BYTES || !is_valid(&text) {
            self.add_wrong_value(name, expected);
            return None;
        }
        Some(text)
    }

    /// Reads optional text that only people read, and cuts it if it is long.
    pub(super) fn free_text(&mut self, name: &str) -> Option<String> {
        let text: String = self.value(name, "text", Presence::Optional)?;
        Some(shortened(&text, MAX_FREE_TEXT_CHARS))
    }

    /// Whether the field holds an object. Any other value is a fault.
    pub(super) fn has_object(&mut self, name: &str, presence: Presence) -> bool {
        self.value::<Map<String, Value>>(name, "an object", presence).is_some()
    }

    /// Notes a fault that lies in how fields go together.
    pub(super) fn add_fault(&mut self, fault: &str) {
        self.faults.push(fault.to_owned());
    }

    /// The faults, in the order in which they were found.
    pub(super) fn into_faults(self) -> Vec<String> {
        self.faults
    }

    fn find(&self, dotted_name: &str) -> &'a Value {
        let mut value = self.json;
        for part in dotted_name.split('.') {
            value = &value[part];
        }
        value
    }

    fn add_wrong_value(&mut self, name: &str, expected: &str) {
        let found = match self.find(name) {
            Value::String(text) => quoted(text),
            other => shortened(&other.to_string(), MAX_SHOWN_JSON_CHARS),
        };
        self.faults.push(format!("{name} is {found}, but must be {expected}"));
    }
}
