//! What a new version takes over of the previous one's `source`: before its file is profiled, and in its proposal.

use fleet_engine::profile::Profile;
use fleet_formats::{Error, Extent, Input, Parallelism, Result, RowChunk, SourceFile, read_in_parts};
use fleet_model::Parsing;
use fleet_model::contract::Contract;
use fleet_model::parsing::XSI_TYPE;
use fleet_model::structure::Binding;

/// Returns the rules by which a new version's file is profiled. They are `declared`, with what an operator may have
/// had to tell the `previous` contract, since the sender's layout likely needs that again.
pub fn parsing_after(previous: &Contract, input: &dyn Input, declared: &Parsing) -> Result<Parsing> {
    let mut parsing = declared.clone();
    let is_grid = declared.file_type.is_grid();
    let Some(source) = previous.source.as_ref().filter(|source| source.file_type.is_grid() == is_grid) else {
        return Ok(parsing);
    };
    parsing.total_row.clone_from(&source.total_row);
    parsing.skip_rows.clone_from(&source.skip_rows);
    parsing.unpivot.clone_from(&source.unpivot);
    parsing.explode.clone_from(&source.explode);

    let was_placed = source.header_row.is_some() || source.header_rows.is_some();
    if !was_placed || declared.header_row.is_some() || declared.header_rows.is_some() {
        return Ok(parsing);
    }
    let file = SourceFile { input, parsing: declared, contract: Some(previous) };
    let head =
        match read_in_parts(file, Parallelism::default(), Extent::Head { rows: 1 }, || |_: &RowChunk| Ok(()))
        {
            Ok(head) => head,
            // The profile says what is wrong with the file.
            Err(Error::Unreadable(_)) => return Ok(parsing),
            Err(error) => return Err(error),
        };
    if let Some(header) = head.layout.and_then(|layout| layout.header)
        && has_most_names(previous, head.columns.iter().map(|(_, name)| name.as_str()))
    {
        parsing.header_row = Some(header.first);
        parsing.header_rows =
            Some(((header.last - header.first) as usize + 1).min(source.header_rows.unwrap_or(1)));
    }
    Ok(parsing)
}

fn has_most_names<'n>(contract: &Contract, names: impl Iterator<Item = &'n str>) -> bool {
    let binding = Binding::of(contract);
    names.filter(|name| binding.find(name).is_some()).count() * 2 >= contract.columns.len()
}

/// Fits the proposed `contract`'s source to its columns, and to the `previous` contract's.
pub(super) fn carry_over(
    previous: &Contract,
    profile: &Profile,
    contract: &mut Contract,
    notes: &mut Vec<String>,
) {
    let Some(mut source) = contract.source.take() else { return };
    contract.drop_rules_for_other_columns(&mut source);

    if let Some(before) = previous.source.as_ref().filter(|before| before.file_type == source.file_type) {
        keep_rules(before, profile, &mut source);
        // A header is found by its names wherever it has moved to, so its new row is no change of format.
        if source.has_header == Some(true) && has_most_names(previous, contract.source_names().into_iter()) {
            source.header_row = before.header_row;
        }
        if before.total_row.is_some() && source.total_row.is_none() {
            notes.push("The file does not end with a total row as before, so the proposal has none.".into());
        }
    }
    contract.source = Some(source);
}

/// A rule that the previous contract lacks is proposed only if this file needs it, so that a new column alone is
/// no change of format.
fn keep_rules(previous: &Parsing, profile: &Profile, source: &mut Parsing) {
    let layout = profile.layout.unwrap_or_default();
    let has_type_column = profile.columns.iter().any(|column| column.name.ends_with(XSI_TYPE));

    source.suspect_rows = previous.suspect_rows;
    source.skip_notes &= previous.skip_notes || layout.notes.is_some();
    source.skip_repeated_header &= previous.skip_repeated_header || layout.repeated_headers > 0;
    source.zero_masks &= previous.zero_masks || layout.has_zero_masks;
    source.xsi_type &= previous.xsi_type || has_type_column;
}
