//! Reads a file and pairs each of its cells with one of a list of known columns.

use fleet_formats::{Kind, Parallelism, Result, SourceFile, read};
use fleet_model::structure::Binding;

/// Calls `visit` with each cell's position in `binding`, its kind and its text. Malformed rows, and columns
/// that the binding does not know, are skipped.
pub fn for_each_bound_cell(
    source: SourceFile,
    binding: &Binding,
    mut visit: impl FnMut(usize, Kind, &str) + Send,
) -> Result<()> {
    let mut position_by_file_column: Vec<Option<usize>> = Vec::new();
    read(source, Parallelism::default(), |chunk| {
        let new_names = &chunk.names()[position_by_file_column.len()..];
        for name in new_names {
            position_by_file_column.push(binding.find(name));
        }

        for row in chunk.rows() {
            if row.fault.is_some() {
                continue;
            }
            for (file_column, kind, text) in row.cells() {
                if let Some(position) = position_by_file_column[file_column] {
                    visit(position, kind, text);
                }
            }
        }
        Ok(())
    })?;
    Ok(())
}
