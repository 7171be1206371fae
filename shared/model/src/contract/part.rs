//! Names the parts of a contract that have options of their own.

use serde::{Deserialize, Serialize};

/// A number is the part's index in its list.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Part {
    Contract,
    Source,
    TotalRow,
    SkipRule(usize),
    Unpivot,
    NamedFields,
    Column(usize),
    Derived(usize),
    Check(usize),
    FileCheck(usize),
    /// A column of the contract's model, which the contract may lack.
    ModelColumn(usize),
}
