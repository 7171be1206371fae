//! Draws the controls of a contract's fields, each with its faults.

use fleet_model::contract::{Column, Control, Fault, Part};
use maud::{Markup, html};
use serde_json::Value;

use super::faults::in_page_words;
use super::fields::{Field, KEY, fields_of, options_of};
use super::notes::shown_value;
use super::text;
use crate::pages::parts::items;

/// The fields of one part of a contract.
pub struct Inputs<'a> {
    part: Part,
    contract: &'a Value,
    pub options: &'a Value,
    spelling: Column,
    /// The part's own faults, each with its number among all the contract's.
    faults: Vec<(usize, &'a Fault)>,
}

impl<'a> Inputs<'a> {
    pub fn new(contract: &'a Value, faults: &'a [Fault], part: Part) -> Self {
        let options = options_of(contract, part);
        let faults = faults.iter().enumerate().filter(|(_, fault)| fault.part == part).collect();
        Self { part, contract, options, spelling: text::spelling_of(options), faults }
    }

    /// The id of the element that shows the fault with this number.
    pub fn anchor_of(number: usize) -> String {
        format!("fault-{number}")
    }

    /// The part's fields, without those that a column's type rules out.
    pub fn fields(&self) -> Vec<Field> {
        let mut fields = fields_of(self.part);
        if let Ok(kind) = serde_json::from_value(self.options["type"].clone()) {
            let foreign = Column::options_foreign_to(kind);
            fields.retain(|field| !foreign.contains(&field.option));
        }
        fields
    }

    pub fn has_fault_in(&self, fields: &[Field]) -> bool {
        fields.iter().any(|field| !self.faults_at(field.option).is_empty())
    }

    pub fn has_faults(&self) -> bool {
        !self.faults.is_empty()
    }

    fn faults_at(&self, option: &str) -> Vec<(usize, &'a Fault)> {
        self.faults.iter().copied().filter(|(_, fault)| fault.option.as_deref() == Some(option)).collect()
    }

    pub fn is_set(&self, field: &Field) -> bool {
        let shown = |value: &Value| text::write(field.control, value, &self.spelling);
        shown(&self.options[field.option]) != shown(&Value::Null)
    }

    pub fn all(&self, fields: &[Field]) -> Markup {
        html! { @for field in fields { (self.one(field)) } }
    }

    pub fn one(&self, field: &Field) -> Markup {
        if let Control::Choice(choices) = field.control {
            return self.choice(field, &choices());
        }
        let value = shown_value(self.options, field.option);
        self.draw(field, &text::write(field.control, value, &self.spelling), &[])
    }

    /// The present value is offered even if it is not among the `choices`.
    pub fn choice(&self, field: &Field, choices: &[String]) -> Markup {
        let value = text::write(field.control, &self.options[field.option], &Column::default());
        let mut choices = choices.to_vec();
        if !choices.contains(&value) {
            choices.push(value.clone());
        }
        self.draw(field, &value, &choices)
    }

    pub fn key(&self) -> Markup {
        let is_key = items(&self.contract["primary_key"]).contains(&self.options["target_name"]);
        self.draw(&KEY, &text::write(KEY.control, &is_key.into(), &self.spelling), &[])
    }

    fn draw(&self, field: &Field, value: &str, choices: &[String]) -> Markup {
        let name = field.name_in(self.part);
        let faults = self.faults_at(field.option);
        let described_by = faults.first().map(|(number, _)| Self::anchor_of(*number));
        let invalid = described_by.as_ref().map(|_| "true");
        html! {
            div.field.flag[field.is_flag()].wide[is_wide(field.control)] {
                @if field.is_flag() {
                    // A browser sends nothing for a box that is not ticked, and so this goes in its place.
                    input type="hidden" name=(name);
                    label.check {
                        input type="checkbox" name=(name) checked[!value.is_empty()]
                            aria-invalid=[invalid] aria-describedby=[&described_by];
                        (field.label)
                    }
                } @else {
                    label {
                        (field.label)
                        @if !choices.is_empty() {
                            select name=(name) aria-invalid=[invalid] aria-describedby=[&described_by] {
                                @for choice in choices { option value=(choice) selected[choice == value] { (choice) } }
                            }
                        } @else if matches!(field.control, Control::Expression) {
                            // A browser drops a line break at the very start of the element.
                            textarea name=(name) rows=(value.lines().count().clamp(1, 12)) spellcheck="false"
                                aria-invalid=[invalid] aria-describedby=[&described_by] { "\n" (value) }
                        } @else {
                            input name=(name) value=(value) placeholder=[placeholder_of(field.control)]
                                aria-invalid=[invalid] aria-describedby=[&described_by];
                        }
                    }
                }
                (show_faults(&faults))
            }
        }
    }

    /// The faults of options that have no field.
    pub fn other_faults(&self) -> Markup {
        let fields = self.fields();
        let mut faults = self.faults.clone();
        faults.retain(|(_, fault)| fields.iter().all(|field| fault.option.as_deref() != Some(field.option)));
        show_faults(&faults)
    }
}

fn show_faults(faults: &[(usize, &Fault)]) -> Markup {
    html! {
        @for (number, fault) in faults {
            small.fault.bad id=(Inputs::anchor_of(*number)) { (in_page_words(&fault.problem)) }
        }
    }
}

fn is_wide(control: Control) -> bool {
    matches!(control, Control::Expression | Control::ValueMap)
}

fn placeholder_of(control: Control) -> Option<&'static str> {
    match control {
        Control::List | Control::Values => Some("one | another"),
        Control::ValueMap => Some("sent = loaded | sent = loaded"),
        _ => None,
    }
}
