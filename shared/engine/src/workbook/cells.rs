//! The look and the size of cells, which all of Fleet's workbooks share.

use fleet_model::names::shortened;
use rust_xlsxwriter::{Color, Format};

/// Excel's number format for text. Excel leaves what is typed into such a cell as it is.
pub const TEXT_FORMAT: &str = "@";

/// Both sheets of `errors.xlsx` say this.
pub const NOT_TO_SEND_BACK: &str = "This workbook lists only the bad rows. Do not send it back: fix the cells in your \
                                    own file, and send all of that.";

/// Excel allows 32,767 UTF-16 units in a cell, and a character may take two.
const MAX_CELL_CHARS: usize = 16_000;
const HEADING_BACKGROUND: Color = Color::RGB(0xE7ECF2);

/// Returns `text`, cut short if a cell could not hold it.
pub fn fit_to_cell(text: &str) -> String {
    shortened(text, MAX_CELL_CHARS)
}

pub fn heading_format() -> Format {
    Format::new().set_bold().set_background_color(HEADING_BACKGROUND).set_num_format(TEXT_FORMAT)
}

/// A column width that has room for `text`, but is no wider than is easy to read.
pub fn width_for(text: &str) -> f64 {
    let padded_length = text.chars().count() + 4;
    padded_length.clamp(12, 48) as f64
}
