//! The text that stands for a value that may not be shown.

/// Previews, profiles and messages show this in place of a sensitive value.
pub const MASK: &str = "***";
