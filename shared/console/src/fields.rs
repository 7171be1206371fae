//! The named values of a path, a query or a form.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;

use crate::problem::{Problem, Result};

#[derive(Default)]
pub struct Fields(HashMap<String, String>);

impl Fields {
    /// Decodes a query or the body of a form.
    pub fn decode(bytes: &[u8]) -> Self {
        url::form_urlencoded::parse(bytes).collect()
    }

    /// The value as it was sent, even if it is empty.
    pub fn sent(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// An empty value counts as none, since a form sends its empty fields too.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.sent(name).filter(|text| !text.is_empty())
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.text(name).is_some()
    }

    pub fn parsed<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>> {
        let Some(text) = self.text(name) else { return Ok(None) };
        match text.parse() {
            Ok(value) => Ok(Some(value)),
            Err(error) => Err(Problem::invalid(format!("{name}: {error}"))),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &String)> {
        self.0.iter()
    }
}

impl<Name: Into<String>, Text: Into<String>> FromIterator<(Name, Text)> for Fields {
    fn from_iter<Pairs: IntoIterator<Item = (Name, Text)>>(pairs: Pairs) -> Self {
        Self(pairs.into_iter().map(|(name, text)| (name.into(), text.into())).collect())
    }
}
