//! Tries a contract's column on a file's values, to gather the evidence that `drift` judges.

use fleet_formats::Kind;
use fleet_model::contract::Column;
use fleet_model::names::quoted;

use super::report::Unconverted;
use crate::drift;
use crate::value::{Converter, Value};

/// Counts the values that the contract's column refuses. Its owner drops it once a value converts.
pub struct ContractProbe {
    converter: Converter,
    unconverted: Option<Unconverted>,
}

impl ContractProbe {
    /// Returns `None` for a column whose values are no evidence of drift. The probe is boxed because most
    /// columns drop it after their first value.
    pub fn new(column: &Column, marks_text: bool) -> Option<Box<Self>> {
        if !drift::can_drift_by_type(column) {
            return None;
        }
        let (converter, _faults) = Converter::compile(column, marks_text);
        Some(Box::new(Self { converter, unconverted: None }))
    }

    /// Returns true if the value converts to something other than null, and counts it if it is refused.
    pub fn try_convert(&mut self, kind: Kind, text: &str) -> bool {
        let violation = match self.converter.convert(kind, text) {
            Ok(Value::Null) => return false,
            Ok(_) => return true,
            Err(violation) => violation,
        };
        let unconverted = self.unconverted.get_or_insert_with(|| Unconverted {
            count: 0,
            first_value: quoted(text),
            expected: violation.expected,
        });
        unconverted.count += 1;
        false
    }

    pub fn unconverted(&self) -> Option<&Unconverted> {
        self.unconverted.as_ref()
    }
}
