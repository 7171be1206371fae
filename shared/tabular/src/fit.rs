//! Counts how many of a file's values each of several readings of a column would refuse.

use fleet_model::contract::Column;
use fleet_model::structure::Binding;

use crate::error::Result;
use crate::read::{Source, read};
use crate::value::Converter;

/// For each column, its candidates, which share its `source_name`. The counts come in the same shape.
pub fn misfits(source: Source, candidates: &[Vec<Column>]) -> Result<Vec<Vec<u64>>> {
    let from_json = source.parsing.file_type.is_json();
    let compile = |columns: &Vec<Column>| -> Vec<Converter> {
        columns.iter().map(|column| Converter::compile(column, from_json).0).collect()
    };
    let converters: Vec<Vec<Converter>> = candidates.iter().map(compile).collect();
    let mut counts: Vec<Vec<u64>> = candidates.iter().map(|columns| vec![0; columns.len()]).collect();
    let names = candidates.iter().map(|columns| columns.first().map_or("", |column| &column.source_name));
    let (binding, mut bound) = (Binding::new(names), Vec::new());
    read(source, |batch| {
        bound.extend(batch.names()[bound.len()..].iter().map(|name| binding.find(name)));
        for row in batch.rows().filter(|row| row.fault.is_none()) {
            for (column, kind, text) in row.cells().filter(|(_, kind, _)| *kind != crate::Kind::Broken) {
                let Some(index) = bound[column] else { continue };
                for (converter, count) in converters[index].iter().zip(&mut counts[index]) {
                    *count += u64::from(converter.convert(kind, text).is_err());
                }
            }
        }
        Ok(())
    })?;
    Ok(counts)
}
