//! Something that is wrong with a contract, and where in the contract it lies.

use std::fmt;

use super::part::Part;

/// It is displayed as a phrase that names its place as the contract's JSON does.
#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    pub part: Part,
    /// The option that has to change, if it is a single one.
    pub option: Option<String>,
    /// What is wrong, without the name of the part.
    pub problem: String,
    /// The words that name the part, and go before the problem.
    lead_in: String,
}

impl Fault {
    /// A fault of no single option.
    pub fn new(problem: impl Into<String>) -> Self {
        Self { part: Part::Contract, option: None, problem: problem.into(), lead_in: String::new() }
    }

    pub fn at(option: &str, problem: impl Into<String>) -> Self {
        Self { option: Some(option.into()), ..Self::new(problem) }
    }

    pub fn in_part(self, part: Part) -> Self {
        Self { part, ..self }
    }

    pub fn led_in_by(self, words: &str) -> Self {
        Self { lead_in: format!("{words}{}", self.lead_in), ..self }
    }

    pub fn texts(faults: &[Self]) -> Vec<String> {
        faults.iter().map(ToString::to_string).collect()
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.lead_in, self.problem)
    }
}
