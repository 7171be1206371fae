//! Words the reasons to look twice at a file that Fleet can read, but perhaps not as its sender means it.

use fleet_engine::profile::Profile;
use fleet_model::names::{comparable, grouped, listed, quoted};

use super::report::Look;

const MAX_NAMED: usize = 5;

/// Under an approved layout the header is found by its names, and a chosen row is only where the search begins.
pub fn header_elsewhere(look: &Look, chosen_row: Option<u64>) -> Option<String> {
    let (chosen, found) = chosen_row.zip(look.header_row).filter(|(chosen, found)| chosen != found)?;
    Some(format!(
        "Row {chosen} is not used for the column names, since row {found} has those of this dataset. To leave out \
         rows below that one, remove them from the file."
    ))
}

pub fn other_sheet_than_corrected(look: &Look, corrected_sheet: Option<&str>) -> Option<String> {
    let (own, corrected) = look.sheet_name.as_deref().zip(corrected_sheet)?;
    (comparable(own) != comparable(corrected)).then(|| {
        format!(
            "The file that this corrects was read from the sheet {}. Its rows would be replaced by those of {}.",
            quoted(corrected),
            quoted(own)
        )
    })
}

/// `last_sheets` are those of the dataset's last workbook.
pub fn further_new_sheets(look: &Look, last_sheets: Option<&[String]>) -> Option<String> {
    let known: Vec<String> =
        last_sheets?.iter().chain(&look.sheet_name).map(|name| comparable(name)).collect();
    let new: Vec<String> = look
        .sheets
        .iter()
        .filter(|name| !known.contains(&comparable(name)))
        .map(|name| quoted(name))
        .collect();
    (!new.is_empty()).then(|| {
        format!(
            "New since your last workbook, and not loaded with this sheet: {}. To load another sheet, send the \
             workbook again and choose it.",
            listed(new, MAX_NAMED, ", ")
        )
    })
}

/// Says what no rules could take in a file of a new layout.
pub fn unfit_rows(profile: &Profile) -> Option<String> {
    if profile.rows == 0 {
        return Some("The table has no rows, so the file would be refused.".into());
    }
    let examples =
        profile.malformed.iter().take(MAX_NAMED).map(|row| format!("{}: {}", row.place, row.problem));
    (profile.invalid_rows > 0).then(|| {
        format!(
            "Rows that do not fit the columns cannot be loaded, and may have the whole file refused. It has {}: {}.",
            grouped(profile.invalid_rows),
            Vec::from_iter(examples).join("; ")
        )
    })
}
