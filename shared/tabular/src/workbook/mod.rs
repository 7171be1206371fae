//! The workbooks that Fleet writes for customers. Their text is always written as text, never as a formula.

mod errors;
mod template;

use std::io;

use rust_xlsxwriter::{Color, Format, XlsxError};

pub use errors::errors;
pub(crate) use template::LISTS;
pub use template::template;

/// Excel allows 32,767 UTF-16 units in a cell, and a character may take two.
const CELL_CHARS: usize = 16_000;

fn failed(error: XlsxError) -> io::Error {
    io::Error::other(error)
}

fn heading() -> Format {
    Format::new().set_bold().set_background_color(Color::RGB(0xE7ECF2)).set_num_format("@")
}

/// Wide enough for a heading, and no wider than is easy to read.
fn width_for(text: &str) -> f64 {
    (text.chars().count() + 4).clamp(12, 48) as f64
}
