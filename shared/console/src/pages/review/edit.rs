//! Names the changes to a contract that a button makes, as against those that are typed into a field.

use fleet_model::contract::Part;
use fleet_service::review::Reading;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use super::state::Winner;

/// A button sends it as JSON, under the name `edit`.
#[derive(Serialize, Deserialize)]
pub enum Edit {
    /// Takes the choice with this index. A question that is answered by yes or no has one.
    Accept {
        question: String,
        choice: usize,
    },
    Decline {
        question: String,
    },
    /// Adds a part of this kind, after any others.
    Add(Part),
    Remove(Part),
    /// Adds a derived column that has the name and the type of this one of the model's.
    Derive(String),
    ReadAgain(Reading),
    Resolve(Winner),
    Discard,
}

impl Edit {
    pub fn value(&self) -> String {
        serde_json::json!(self).to_string()
    }

    pub fn button(&self, label: &str) -> Markup {
        html! { button.choice name="edit" value=(self.value()) { (label) } }
    }

    /// A button that is one of several, of which the one in force is shown as pressed.
    pub fn option(&self, label: &str, is_in_force: bool) -> Markup {
        html! { button.choice name="edit" value=(self.value()) aria-pressed=(is_in_force) { (label) } }
    }
}
