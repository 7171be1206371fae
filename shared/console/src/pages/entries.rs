//! Reads and draws the fields of a plain form, which comes back with what was typed and with each fault at its field.

use std::fmt::Display;
use std::str::FromStr;

use axum::http::StatusCode;
use fleet_service::Error;
use maud::{Markup, html};

use crate::fields::Fields;
use crate::problem::Result;

pub struct Entries<'a> {
    sent: &'a Fields,
    /// Each field's name, and what is wrong in it.
    faults: Vec<(&'static str, String)>,
    /// Why the form as a whole was refused.
    refusal: Option<String>,
}

impl<'a> Entries<'a> {
    pub fn new(sent: &'a Fields) -> Self {
        Self { sent, faults: Vec::new(), refusal: None }
    }

    /// The field's text without the spaces around it, unless nothing is left.
    pub fn text(&self, name: &str) -> Option<&'a str> {
        self.sent.text(name).map(str::trim).filter(|text| !text.is_empty())
    }

    pub fn optional<T: FromStr<Err: Display>>(&mut self, name: &'static str) -> Option<T> {
        self.read(name, str::parse)
    }

    pub fn required<T: FromStr<Err: Display>>(&mut self, name: &'static str) -> Option<T> {
        if self.text(name).is_none() {
            self.add_fault(name, "this is needed");
        }
        self.optional(name)
    }

    /// Returns `None` for a field that is empty, and for one that has a fault.
    pub fn read<T, E: Display>(
        &mut self,
        name: &'static str,
        parse: impl FnOnce(&str) -> std::result::Result<T, E>,
    ) -> Option<T> {
        parse(self.text(name)?).map_err(|fault| self.add_fault(name, fault)).ok()
    }

    pub fn add_fault(&mut self, name: &'static str, fault: impl Display) {
        self.faults.push((name, fault.to_string()));
    }

    /// Returns what the service did. If that was refused, the form will say why.
    pub fn unless_refused<T>(&mut self, result: fleet_service::Result<T>) -> Result<Option<T>> {
        match result {
            Ok(done) => Ok(Some(done)),
            Err(Error::Invalid(refusal)) => {
                self.refusal = Some(refusal);
                Ok(None)
            }
            Err(error) => Err(error.into()),
        }
    }

    pub fn is_sound(&self) -> bool {
        self.faults.is_empty() && self.refusal.is_none()
    }

    pub fn status(&self) -> StatusCode {
        if self.is_sound() { StatusCode::OK } else { StatusCode::UNPROCESSABLE_ENTITY }
    }

    pub fn alert(&self) -> Markup {
        html! {
            @if !self.is_sound() {
                p.alert.bad.lines role="alert" { (self.refusal.as_deref().unwrap_or("Mend the marked fields.")) }
            }
        }
    }

    /// `shown` is the field's text until the form has been sent.
    pub fn input(&self, name: &str, label: &str, shown: &str, hint: &str) -> Markup {
        self.typed_input("text", name, label, shown, hint)
    }

    pub fn typed_input(&self, kind: &str, name: &str, label: &str, shown: &str, hint: &str) -> Markup {
        let fault = self.faults.iter().find(|(field, _)| *field == name).map(|(_, fault)| fault);
        let fault_id = fault.map(|_| format!("{name}-fault"));
        html! {
            div.field {
                label {
                    (label)
                    input type=(kind) name=(name) value=(self.sent.sent(name).unwrap_or(shown)) placeholder=(hint)
                        aria-invalid=[fault.map(|_| "true")] aria-describedby=[&fault_id];
                }
                @if let Some(fault) = fault { small.fault.bad id=[&fault_id] { (fault) } }
            }
        }
    }

    /// Each of `choices` is a value and its label.
    pub fn select(&self, name: &str, label: &str, shown: &str, choices: &[(&str, &str)]) -> Markup {
        let chosen = self.sent.sent(name).unwrap_or(shown);
        html! {
            div.field {
                label {
                    (label)
                    select name=(name) {
                        @for (value, label) in choices { option value=(value) selected[*value == chosen] { (label) } }
                    }
                }
            }
        }
    }

    pub fn reason(&self) -> Markup {
        self.input("reason", "Reason", "", "For the audit record only")
    }
}
