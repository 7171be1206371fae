//! Checks that a contract's `source` has every rule that its file type needs.

use crate::contract::{Fault, Part};
use crate::{Parsing, delimiter_named, encoding_named};

pub(super) fn faults(source: &Parsing) -> Vec<Fault> {
    let is_delimited = source.file_type.is_delimited();
    let mut faults = Vec::new();

    let needs_encoding = match &source.encoding {
        Some(name) => encoding_named(name).is_none(),
        None => is_delimited,
    };
    if needs_encoding {
        faults.push(Fault::at("encoding", "`source` needs a known `encoding`").in_part(Part::Source));
    }

    let delimiter = source.delimiter.as_deref().and_then(delimiter_named);
    if is_delimited && delimiter.is_none() {
        faults.push(Fault::at("delimiter", "`source` needs a usable `delimiter`").in_part(Part::Source));
    }
    if source.file_type.is_grid() && source.has_header.is_none() {
        faults.push(Fault::at("has_header", "`source` needs `has_header`").in_part(Part::Source));
    }
    if source.file_type.is_workbook() && source.sheet_name.is_none() {
        faults.push(Fault::at("sheet_name", "`source` needs `sheet_name`").in_part(Part::Source));
    }
    faults
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FileType;

    #[test]
    fn each_file_type_needs_its_own_rules() {
        let unknown_encoding = Parsing { encoding: Some("ebcdic".into()), ..Parsing::of(FileType::Xml) };
        let cases = [
            (Parsing::of(FileType::Csv), vec!["a known `encoding`", "a usable `delimiter`", "`has_header`"]),
            (Parsing::of(FileType::Excel), vec!["`has_header`", "`sheet_name`"]),
            (Parsing::of(FileType::Json), vec![]),
            (unknown_encoding, vec!["a known `encoding`"]),
        ];
        for (source, needed) in cases {
            let expected: Vec<String> = needed.iter().map(|rule| format!("`source` needs {rule}")).collect();
            assert_eq!(Fault::texts(&faults(&source)), expected);
        }
    }
}
