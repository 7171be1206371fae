//! Finds the sheets of a workbook that could be meant instead of the one that is read.

use fleet_engine::profile::profile_head;
use fleet_formats::{Error, Parallelism, Result, SourceFile, other_sheets_with_rows};
use fleet_model::Parsing;
use fleet_model::contract::Contract;
use fleet_model::names::{comparable, listed, quoted};
use fleet_model::structure::Binding;

/// Each sheet that is looked at opens the workbook again. Any further sheet with rows is taken to be alike.
const MAX_SHEETS_READ: usize = 60;
const MAX_NAMED_SHEETS: usize = 10;

/// Names the other visible sheets that have rows under nearly all of the contract's columns, apart from the `known`.
pub fn alike_sheets(source: SourceFile, contract: &Contract, known: &[String]) -> Result<Vec<String>> {
    if !source.parsing.file_type.is_workbook() {
        return Ok(Vec::new());
    }
    let mut others = other_sheets_with_rows(source.input, source.parsing)?;
    others.retain(|name| known.iter().all(|known| comparable(known) != comparable(name)));

    let mut alike = Vec::new();
    for (index, name) in others.into_iter().enumerate() {
        let parsing =
            Parsing { sheet_name: Some(name.clone()), guessed: Vec::new(), ..source.parsing.clone() };
        let sheet = SourceFile { parsing: &parsing, contract: Some(contract), ..source };
        if index >= MAX_SHEETS_READ || has_the_columns(sheet, contract)? {
            alike.push(name);
        }
    }
    Ok(alike)
}

/// Three in four are enough, since next month's sheet may well have changed a little.
fn has_the_columns(sheet: SourceFile, contract: &Contract) -> Result<bool> {
    let head = match profile_head(sheet, Parallelism::default()) {
        Ok((head, _)) => head,
        Err(Error::Unreadable(_)) => return Ok(false),
        Err(error) => return Err(error),
    };
    let binding = Binding::of(contract);
    let shared = head.columns.iter().filter(|column| binding.find(&column.name).is_some()).count();
    Ok(head.rows > 0 && 4 * shared >= 3 * contract.columns.len())
}

/// The note that tells the reviewer of the `alike` sheets.
pub fn note_on_sheets(read: &str, alike: &[String]) -> String {
    format!(
        "Only the sheet {} is read. The same columns are also on {}. If one of those is meant, set \
         `source.sheet_name`.",
        quoted(read),
        listed(alike.iter().map(|name| quoted(name)), MAX_NAMED_SHEETS, ", ")
    )
}
