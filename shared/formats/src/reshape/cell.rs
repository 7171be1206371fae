//! A cell on its way through the reshaper.

use std::borrow::Cow;

use crate::chunk::Kind;

#[derive(Clone)]
pub struct Cell<'a> {
    /// The column's number among the reshaper's own `Columns`.
    pub column: usize,
    pub kind: Kind,
    pub text: Cow<'a, str>,
}
