//! The reason why a cell cannot be accepted.

use std::borrow::Cow;

use super::typed::Value;

/// Why a cell cannot be accepted. A message reads `"value" {problem} (expected {expected})`.
#[derive(Debug, Clone, PartialEq)]
pub struct Violation {
    /// The name under which reports group the violation, such as `type` or `max_length`.
    pub rule: &'static str,
    pub problem: Cow<'static, str>,
    pub expected: String,
}

impl Violation {
    #[cold]
    pub fn new(
        rule: &'static str,
        problem: impl Into<Cow<'static, str>>,
        expected: impl Into<String>,
    ) -> Box<Self> {
        Box::new(Self { rule, problem: problem.into(), expected: expected.into() })
    }

    /// The violation of a required column that has no value.
    pub fn required() -> Box<Self> {
        Self::new("required", "is empty", "a value, since it is required")
    }
}

/// The outcome of converting one cell. The violation is boxed so that the usual, good outcome stays small.
pub type Converted<'a> = Result<Value<'a>, Box<Violation>>;

/// Returns an `Err` that holds the violation.
#[cold]
pub fn violation<T>(
    rule: &'static str,
    problem: impl Into<Cow<'static, str>>,
    expected: impl Into<String>,
) -> Result<T, Box<Violation>> {
    Err(Violation::new(rule, problem, expected))
}
