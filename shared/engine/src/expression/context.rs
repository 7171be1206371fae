//! Finds what `file_name()`, `sheet_name()` and `preamble()` give for one file.

use fleet_formats::{Extent, Parallelism, Result, RowChunk, SourceFile, read_in_parts};
use fleet_model::names::{comparable, quoted};

use super::datum::{Datum, check_length};

/// Something that an expression wants to know of its file.
#[derive(Debug, Clone, PartialEq)]
pub enum ContextRequest {
    FileName,
    SheetName,
    /// `if_absent` is the value for a file that lacks the label. Without it, such a file is refused.
    Preamble {
        label: String,
        if_absent: Option<Datum<'static>>,
    },
}

#[derive(Default)]
pub struct Context {
    /// One value for each request.
    pub values: Vec<Datum<'static>>,
    /// A sentence for each request that the file does not answer. Its value is then null.
    pub problems: Vec<String>,
}

/// Reads the head of the file, if any request needs it.
pub fn look_up(requests: &[ContextRequest], file_name: &str, source: SourceFile) -> Result<Context> {
    let mut sheet_name = None;
    let mut preamble = Vec::new();
    if requests.iter().any(|request| *request != ContextRequest::FileName) {
        let head = Extent::Head { rows: 1 };
        let table = read_in_parts(source, Parallelism::default(), head, || |_: &RowChunk| Ok(()))?;
        sheet_name = table.sheet_name;
        preamble = table.preamble;
    }

    let mut context = Context::default();
    for request in requests {
        let found = match request {
            ContextRequest::FileName => storable(Some(file_name), "The file's name"),
            ContextRequest::SheetName => storable(sheet_name.as_deref(), "The sheet's name"),
            ContextRequest::Preamble { label, if_absent } => {
                value_above(&preamble, label, if_absent.as_ref())
            }
        };
        context.values.push(found.unwrap_or_else(|problem| {
            context.problems.push(problem);
            Datum::Null
        }));
    }
    Ok(context)
}

type Found = std::result::Result<Datum<'static>, String>;

fn storable(text: Option<&str>, what: &str) -> Found {
    match text {
        Some(text) if text.contains('\0') || check_length(text.len()).is_err() => {
            Err(format!("{what} is too long for the warehouse, or holds a NUL character."))
        }
        Some(text) => Ok(Datum::Text(text.to_owned().into())),
        None => Ok(Datum::Null),
    }
}

fn value_above(preamble: &[Vec<String>], label: &str, if_absent: Option<&Datum<'static>>) -> Found {
    let mut values = values_of_label(preamble, label);
    values.dedup();
    let label = quoted(label);
    match values[..] {
        [value] => storable(value, &format!("The value of {label} above the table")),
        [] => if_absent.cloned().ok_or_else(|| {
            format!("The dataset needs {label} and its value above the table, and the file has none.")
        }),
        _ => Err(format!("{label} stands above the table more than once, with different values.")),
    }
}

/// A value follows its label in the next cell that is not empty, or after a colon in the same cell.
fn values_of_label<'p>(preamble: &'p [Vec<String>], label: &str) -> Vec<Option<&'p str>> {
    let as_label = |text: &str| comparable(text).trim_end_matches(':').to_owned();
    let wanted = as_label(label);
    let mut values = Vec::new();
    for row in preamble {
        for (index, cell) in row.iter().enumerate() {
            if as_label(cell) == wanted {
                // A cell that ends with a colon is the next label, so this one has no value.
                values.push(row.get(index + 1).map(|next| next.trim()).filter(|next| !next.ends_with(':')));
            } else if let Some((before, value)) = cell.split_once(':')
                && as_label(before) == wanted
            {
                values.push(Some(value.trim()));
            }
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_found_beside_its_label_or_after_its_colon() {
        let cases: [(&str, &[Option<&str>]); 7] = [
            ("Store:|12|Day:|Monday", &[Some("12")]),
            ("Report\nSTORE | 007 ", &[Some("007")]),
            ("Store : North: 2", &[Some("North: 2")]),
            ("Store:|Day:|Monday", &[None]),
            ("Store", &[None]),
            ("Store manager:|Ada\nStores: 3", &[]),
            ("Store: 1\nStore|2", &[Some("1"), Some("2")]),
        ];
        for (text, expected) in cases {
            let preamble: Vec<Vec<String>> =
                text.lines().map(|row| row.split('|').map(Into::into).collect()).collect();
            assert_eq!(values_of_label(&preamble, "Store"), expected, "{text}");
        }
    }
}
