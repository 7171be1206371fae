//! Compiles all the expressions of a contract, and works out which cells each one reads.
//!
//! Each column and each expression about a row has a *position*: first the file's columns that are not ignored, then
//! the derived columns, then `delete_when` and `where`, and then the checks. An error names its cause by that position.

use fleet_model::contract::{Check, Column, Contract, Fault, Part};
use fleet_model::names::quoted;

use crate::expression::{ContextRequest, Expression, Purpose, Scope};

/// One expression of a contract.
pub struct Formula<'c> {
    pub part: Part,
    pub role: Role<'c>,
    pub text: &'c str,
    pub expression: Expression,
    /// The positions of the file's columns that it reads, itself or through derived columns.
    pub cells: Vec<usize>,
    /// Whether it reads or gives a sensitive column.
    pub is_sensitive: bool,
}

#[derive(Clone, Copy)]
pub enum Role<'c> {
    Derived(&'c Column),
    Delete,
    Filter,
    Check(&'c Check),
    FileCheck(&'c Check),
}

impl<'c> Role<'c> {
    pub fn name(self) -> &'c str {
        match self {
            Self::Derived(column) => &column.target_name,
            Self::Delete => "delete_when",
            Self::Filter => "where",
            Self::Check(check) | Self::FileCheck(check) => &check.name,
        }
    }

    /// The words that stand for it in a sentence to the sender.
    pub fn subject(self) -> String {
        match self {
            Self::Derived(_) => self.name().to_owned(),
            Self::Delete => "the dataset's condition for a delete".into(),
            Self::Filter => "the dataset's filter".into(),
            Self::Check(_) | Self::FileCheck(_) => format!("the check {}", self.name()),
        }
    }

    /// Where it stands in the contract.
    fn place(self) -> String {
        match self {
            Self::Derived(_) => format!("derived column {}", quoted(self.name())),
            Self::Delete | Self::Filter => format!("`{}`", self.name()),
            Self::Check(_) => format!("check {}", quoted(self.name())),
            Self::FileCheck(_) => format!("file check {}", quoted(self.name())),
        }
    }

    fn purpose(self) -> Purpose {
        match self {
            Self::Derived(column) => Purpose::Column(column.data_type()),
            Self::Delete | Self::Filter | Self::Check(_) => Purpose::RowCondition,
            Self::FileCheck(_) => Purpose::FileCondition,
        }
    }
}

#[derive(Default)]
pub struct Formulas<'c> {
    /// The expressions about a row, in the order of their positions.
    pub of_rows: Vec<Formula<'c>>,
    pub of_file: Vec<Formula<'c>>,
    pub context_requests: Vec<ContextRequest>,
}

/// What the column at one position is made from.
struct Origin {
    cells: Vec<usize>,
    is_sensitive: bool,
}

impl<'c> Formulas<'c> {
    /// Fails with a fault for each expression that is not sound.
    pub fn compile(contract: &'c Contract) -> Result<Self, Vec<Fault>> {
        let mut scope = Scope::default();
        let mut origins = Vec::new();
        for (position, column) in contract.columns.iter().filter(|column| !column.ignore).enumerate() {
            scope.add_column(&column.target_name, column.data_type());
            origins.push(Origin { cells: vec![position], is_sensitive: column.sensitive });
        }

        let mut formulas = Self::default();
        let mut faults = Vec::new();
        for (part, role, text) in expressions_of(contract) {
            let compiled = Expression::compile(text, role.purpose(), &mut scope);
            let read = compiled.as_ref().map_or(&[][..], |expression| &expression.columns);
            let mut origin = origin_of(read, &origins);
            if let Role::Derived(column) = role {
                origin.is_sensitive |= column.sensitive;
                scope.add_column(&column.target_name, column.data_type());
                origins.push(Origin { cells: origin.cells.clone(), ..origin });
            }

            let list = if matches!(role, Role::FileCheck(_)) {
                &mut formulas.of_file
            } else {
                &mut formulas.of_rows
            };
            let Origin { cells, is_sensitive } = origin;
            match compiled {
                Ok(expression) => list.push(Formula { part, role, text, expression, cells, is_sensitive }),
                Err(problem) => {
                    let option = if part == Part::Contract { role.name() } else { "expression" };
                    let problem =
                        if text.trim().is_empty() { "there is no expression".into() } else { problem };
                    let fault = Fault::at(option, problem).in_part(part);
                    faults.push(fault.led_in_by(&format!("{}, ", role.place())));
                }
            }
        }
        formulas.context_requests = scope.context_requests;
        if faults.is_empty() { Ok(formulas) } else { Err(faults) }
    }
}

fn expressions_of(contract: &Contract) -> Vec<(Part, Role<'_>, &str)> {
    let mut all: Vec<(Part, Role, &str)> = Vec::new();
    for (index, derived) in contract.derived.iter().enumerate() {
        all.push((Part::Derived(index), Role::Derived(&derived.column), &derived.expression));
    }
    if let Some(text) = &contract.delete_when {
        all.push((Part::Contract, Role::Delete, text));
    }
    if let Some(text) = &contract.filter {
        all.push((Part::Contract, Role::Filter, text));
    }
    for (index, check) in contract.checks.iter().enumerate() {
        all.push((Part::Check(index), Role::Check(check), &check.expression));
    }
    for (index, check) in contract.file_checks.iter().enumerate() {
        all.push((Part::FileCheck(index), Role::FileCheck(check), &check.expression));
    }
    all
}

fn origin_of(columns: &[usize], origins: &[Origin]) -> Origin {
    let mut cells = Vec::new();
    for &cell in columns.iter().flat_map(|&position| &origins[position].cells) {
        if !cells.contains(&cell) {
            cells.push(cell);
        }
    }
    Origin { cells, is_sensitive: columns.iter().any(|&position| origins[position].is_sensitive) }
}

/// Marks each derived column as sensitive that is made from a sensitive one. A sensitive one that is made from none
/// passes its mark to all the cells that it reads, since they would give it away. An unsound contract is left as it is.
pub fn spread_sensitivity(contract: &mut Contract) {
    let Ok(formulas) = Formulas::compile(contract) else { return };
    let is_marked: Vec<bool> = contract.valued().map(|column| column.sensitive).collect();
    let mut telling_cells = Vec::new();
    for formula in &formulas.of_rows {
        let is_sensitive_column = matches!(formula.role, Role::Derived(column) if column.sensitive);
        if is_sensitive_column && !formula.cells.iter().any(|&position| is_marked[position]) {
            telling_cells.extend_from_slice(&formula.cells);
        }
    }
    for (position, column) in contract.valued_mut().enumerate() {
        column.sensitive |= telling_cells.contains(&position);
    }

    let Ok(formulas) = Formulas::compile(contract) else { return };
    let marks: Vec<bool> = formulas.of_rows.iter().map(|formula| formula.is_sensitive).collect();
    for (derived, is_sensitive) in contract.derived.iter_mut().zip(marks) {
        derived.column.sensitive = is_sensitive;
    }
}

/// The target names that the contract's expressions read. An unsound contract has none.
pub fn names_in_expressions(contract: &Contract) -> Vec<&str> {
    let Ok(formulas) = Formulas::compile(contract) else { return Vec::new() };
    let all = formulas.of_rows.iter().chain(&formulas.of_file);
    let read: Vec<usize> = all.flat_map(|formula| formula.expression.columns.iter().copied()).collect();
    let named = contract.valued().enumerate().filter(|(position, _)| read.contains(position));
    named.map(|(_, column)| column.target_name.as_str()).collect()
}
