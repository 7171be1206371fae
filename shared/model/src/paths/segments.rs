//! Reads the `name=value/` folders of a key, from left to right.

use std::fmt::Display;
use std::str::FromStr;

pub(super) struct Segments<'a> {
    rest: &'a str,
}

impl<'a> Segments<'a> {
    pub(super) fn new(folders: &'a str) -> Self {
        Self { rest: folders }
    }

    /// Takes the next folder, which must be called `name`, and parses its value.
    pub(super) fn take<T>(&mut self, name: &str) -> Result<T, String>
    where
        T: FromStr,
        T::Err: Display,
    {
        if let Some((folder, rest)) = self.rest.split_once('/')
            && let Some(after_name) = folder.strip_prefix(name)
            && let Some(value) = after_name.strip_prefix('=')
        {
            self.rest = rest;
            return value.parse::<T>().map_err(|error| format!("{name}: {error}"));
        }
        Err(format!("the key has no `{name}=…/` folder where one is expected"))
    }

    /// The part of the key that follows the folders taken so far.
    pub(super) fn rest(&self) -> &'a str {
        self.rest
    }
}
