//! Shows a previewed file as Fleet reads it, and lets the customer choose its sheet, header row and encoding.

use fleet_model::FileType;
use fleet_model::names::shortened;
use fleet_model::parsing::Stated;
use fleet_service::previews::{Look, Preview};
use maud::{Markup, html};

use super::advice;
use crate::call::Call;
use crate::fields::Fields;
use crate::pages::layout::form_token;
use crate::pages::parts::sheet;
use crate::problem::Result;

const NO_HEADER: &str = "none";
const MAX_CHOICE_CHARACTERS: usize = 70;

/// Each encoding's name, and what people know it as.
const ENCODINGS: [(&str, &str); 16] = [
    ("UTF-8", "Unicode"),
    ("UTF-16LE", "Unicode"),
    ("windows-1252", "Western European"),
    ("macintosh", "Western European, older Mac"),
    ("windows-1250", "Central European"),
    ("ISO-8859-2", "Central European"),
    ("windows-1257", "Baltic"),
    ("windows-1251", "Cyrillic"),
    ("windows-1253", "Greek"),
    ("windows-1254", "Turkish"),
    ("windows-1255", "Hebrew"),
    ("windows-1256", "Arabic"),
    ("Shift_JIS", "Japanese"),
    ("GBK", "Simplified Chinese"),
    ("Big5", "Traditional Chinese"),
    ("EUC-KR", "Korean"),
];

/// Reads what the forms of [`controls`] send.
pub fn choices_in(form: &Fields) -> Result<Stated> {
    let has_no_header = form.text("header_row") == Some(NO_HEADER);
    Ok(Stated {
        sheet_name: form.parsed("sheet_name")?,
        encoding: form.parsed("encoding")?,
        has_header: has_no_header.then_some(false),
        header_row: if has_no_header { None } else { form.parsed("header_row")? },
        ..Stated::default()
    })
}

pub fn section(call: &Call, preview: &Preview, look: &Look) -> Markup {
    // Edits name their rows and columns, which another reading would move.
    let controls = if preview.edits.is_empty() {
        controls(call, &preview.choices, look)
    } else {
        html! {}
    };
    html! {
        @if !controls.0.is_empty() || !look.columns.is_empty() {
            section {
                h2 {
                    "How it is read"
                    @if let Some(sheet) = &look.sheet_name { span.muted { " · sheet “" (sheet) "”" } }
                }
                (controls)
                @if !look.columns.is_empty() { (first_rows(look)) }
            }
        }
    }
}

/// The sheets have a form of their own, since another sheet has its header in another row.
fn controls(call: &Call, choices: &Stated, look: &Look) -> Markup {
    let is_text = look.file_type.is_some_and(FileType::is_text);
    html! {
        @if look.sheets.len() > 1 {
            form.sheets method="post" role="group" aria-label="Sheet" {
                (form_token(call))
                input type="hidden" name="action" value="read";
                span.muted { "Only one sheet is loaded:" }
                @for sheet in &look.sheets {
                    button name="sheet_name" value=(sheet) aria-pressed=(look.sheet_name.as_ref() == Some(sheet)) {
                        (sheet)
                    }
                }
            }
        }
        @if is_text || !look.top_rows.is_empty() {
            form.fields.reading method="post" data-submit-on-change autocomplete="off" {
                (form_token(call))
                input type="hidden" name="action" value="read";
                input type="hidden" name="sheet_name" value=[&choices.sheet_name];
                @if !look.top_rows.is_empty() { (header_choice(choices, look)) }
                @if is_text { (encoding_choice(choices, look)) }
            }
        }
    }
}

fn header_choice(choices: &Stated, look: &Look) -> Markup {
    let is_chosen = choices.header_row.is_some() || choices.has_header.is_some();
    html! {
        label.wide {
            "Column names are in"
            select name="header_row" {
                option value="" {
                    @match look.header_row {
                        _ if is_chosen || look.columns.is_empty() => "Let Fleet find them",
                        Some(row) => { "Row " (row) ", as Fleet found" },
                        None => "No row, as Fleet found",
                    }
                }
                @for row in &look.top_rows {
                    option value=(row.row) selected[choices.header_row == Some(row.row)] {
                        "Row " (row.row) ": " (shortened(&row.values.join(" · "), MAX_CHOICE_CHARACTERS))
                    }
                }
                option value=(NO_HEADER) selected[choices.has_header == Some(false)] { "No row: the first one is data" }
            }
        }
    }
}

fn encoding_choice(choices: &Stated, look: &Look) -> Markup {
    html! {
        label.wide {
            "Encoding, if letters look wrong"
            select name="encoding" {
                option value="" {
                    @match look.encoding.as_ref().filter(|_| choices.encoding.is_none()) {
                        Some(found) => { (found) ", as Fleet found" },
                        None => "Let Fleet find it",
                    }
                }
                @for (name, known_as) in ENCODINGS {
                    option value=(name) selected[choices.encoding.as_deref() == Some(name)] {
                        (known_as) " (" (name) ")"
                    }
                }
            }
        }
    }
}

fn first_rows(look: &Look) -> Markup {
    let headings = html! {
        @for name in &look.columns {
            th scope="col" {
                (name)
                @if look.new_columns.contains(name) { " " span.badge.wait { "New" } }
            }
        }
    };
    let rows = html! {
        @for row in &look.rows {
            tr { td.number { (row.row) } @for value in &row.values { td { (value) } } }
        }
    };
    html! {
        (sheet("First rows", headings, rows))
        p.muted {
            @match look.row_count {
                Some(0) => "The table has no rows.",
                Some(count) if count <= look.rows.len() as u64 => { "The table has " (advice::rows(count)) "." },
                Some(count) => { "These are the first of " (advice::rows(count)) "." },
                None => "These are the first rows. The file is so large that the rest is checked once it is sent.",
            }
        }
    }
}
