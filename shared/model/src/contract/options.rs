//! Describes the options of a contract and of its columns.
//!
//! Each option is declared once, beside its field in `document.rs` or `column.rs`. The checker, the diff and
//! the console's form all read that declaration, and none of them keeps a list of option names.
//!
//! To add an option, add its field and its description there. A field without a description does not compile,
//! and a test in `document.rs` fails if the described names are not exactly the stored ones.

use schemars::JsonSchema;
use serde_json::Value;

use super::types::Type;
use crate::json_schema;

/// What an option is about, which decides how a change to it is classed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Topic {
    /// Names the contract or column, or is a part that the diff compares in a way of its own, such as `source`.
    Identity,
    /// Says how a cell is turned into a value.
    Reading,
    /// Says which values, rows or files are accepted, and what is published of them.
    Rule,
    /// Says how batches are combined in the curated table.
    Loading(LoadRulePart),
}

/// One of the options that make up a table's rule.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LoadRulePart {
    Strategy,
    PrimaryKey,
    EventTime,
    Partition,
    History,
}

/// How a person enters an option's value in a form.
#[derive(Debug, Clone, Copy)]
pub enum Control {
    Text,
    Expression,
    Character,
    /// A whole number from 0 to this one.
    Count(u64),
    /// A number from 0 to 1.
    Share,
    Flag,
    /// A flag that is ticked while the option is `false`.
    OppositeFlag,
    /// Several texts.
    List,
    /// A value of the column's own type.
    Value,
    Values,
    /// Texts, each with a value of the column's own type.
    ValueMap,
    /// One of the names that the function gives.
    Choice(fn() -> Vec<String>),
}

/// An option's place in the console's form.
#[derive(Debug, Clone, Copy)]
pub struct FormField {
    pub label: &'static str,
    pub control: Control,
    /// A detail is folded away until the reviewer opens it.
    pub is_detail: bool,
}

/// The description of one field of a contract or of a column.
#[derive(Debug, Clone, Copy)]
pub struct ContractOption {
    /// The option's name in the contract's JSON.
    pub name: &'static str,
    pub topic: Topic,
    /// An option that has no form field is kept as it is when the form is saved.
    pub form_field: Option<FormField>,
    /// Whether a column of a given type may have the option.
    pub applies_to: fn(Type) -> bool,
    /// Whether an ignored column makes use of the option. Any other option on such a column gets a warning.
    pub is_used_when_ignored: bool,
    /// Whether the option is a rule for values, however they are made. Derived columns and models have these too.
    pub is_value_rule: bool,
}

/// Begins the description of an option, which takes its name from the field that it stands beside.
pub(super) const fn option(topic: Topic) -> ContractOption {
    ContractOption {
        name: "",
        topic,
        form_field: None,
        applies_to: |_| true,
        is_used_when_ignored: false,
        is_value_rule: false,
    }
}

impl ContractOption {
    /// Sets the stored name, and the first call wins. The macro calls this last with the field's name, so only a
    /// field that serde renames needs a call of its own.
    pub(super) const fn named(mut self, name: &'static str) -> Self {
        if self.name.is_empty() {
            self.name = name;
        }
        self
    }

    /// Shows the option in the main part of the form.
    pub(super) const fn in_form(mut self, label: &'static str, control: Control) -> Self {
        self.form_field = Some(FormField { label, control, is_detail: false });
        self
    }

    /// Shows the option among the details that the form folds away.
    pub(super) const fn in_details(mut self, label: &'static str, control: Control) -> Self {
        self.form_field = Some(FormField { label, control, is_detail: true });
        self
    }

    /// Makes the option a fault on a column of any type that `applies_to` rejects.
    pub(super) const fn only_for(mut self, applies_to: fn(Type) -> bool) -> Self {
        self.applies_to = applies_to;
        self
    }

    pub(super) const fn value_rule(mut self) -> Self {
        self.is_value_rule = true;
        self
    }

    /// Lets an ignored column have the option without a warning.
    pub(super) const fn used_when_ignored(mut self) -> Self {
        self.is_used_when_ignored = true;
        self
    }
}

/// The stored names of an enum's variants, in the order of their declaration.
pub fn variant_names<T: JsonSchema>() -> Vec<String> {
    let schema = json_schema::<T>();

    // The schema has one list of variants, unless some have a doc comment. It then has a group for each of
    // those, and one for the rest.
    let Some(groups) = schema["oneOf"].as_array() else {
        return names_in_group(&schema);
    };
    groups.iter().flat_map(names_in_group).collect()
}

/// The choices of an option that may be left unset, which the empty name stands for.
pub fn variant_names_or_none<T: JsonSchema>() -> Vec<String> {
    [vec![String::new()], variant_names::<T>()].concat()
}

/// A group of variants has its names in `enum`, or its single name in `const`.
fn names_in_group(group: &Value) -> Vec<String> {
    let values = match &group["enum"] {
        Value::Array(values) => values.as_slice(),
        _ => std::slice::from_ref(&group["const"]),
    };
    values.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

/// Declares a struct and its `OPTIONS` together, so that a field cannot be added without its description.
macro_rules! struct_with_options {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident {
            $($(#[$field_attribute:meta])* pub $field:ident: $type:ty => $option:expr,)*
        }
    ) => {
        $(#[$attribute])*
        pub struct $name {
            $($(#[$field_attribute])* pub $field: $type,)*
        }

        impl $name {
            /// Describes each field, in the order in which they are stored.
            pub const OPTIONS: &[ContractOption] = &[$($option.named(stringify!($field))),*];
        }
    };
}
pub(super) use struct_with_options;

/// Tells serde to leave an option out of the stored contract while it has its default. A new option must do so,
/// or it would change the bytes, and so the hash, of contracts that do not use it.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
