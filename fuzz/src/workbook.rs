//! Builds a workbook around a fuzzer's input, since few changes to a ZIP archive's own bytes leave it readable.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

const WORKBOOK: &str =
    r#"<workbook><sheets><sheet name="Data" id="1"/></sheets><calcPr fullCalcOnLoad="1"/></workbook>"#;
const LINKS: &str =
    r#"<Relationships><Relationship Id="1" Type="worksheet" Target="sheet.xml"/></Relationships>"#;

/// The parts that the input gives, in this order, each with what it is if the input has too few.
const PARTS: [(&str, &str); 5] = [
    ("xl/sheet.xml", "<worksheet/>"),
    ("xl/styles.xml", "<styleSheet/>"),
    ("xl/sharedStrings.xml", "<sst/>"),
    ("xl/workbook.xml", WORKBOOK),
    ("xl/_rels/workbook.xml.rels", LINKS),
];

/// The input's parts are separated by `~`. One that starts like an archive is taken as it is.
pub fn around(input: &[u8]) -> Vec<u8> {
    if input.starts_with(b"PK") {
        return input.to_vec();
    }
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let mut given = input.split(|&byte| byte == b'~');
    for (name, default) in PARTS {
        archive.start_file(name, options).expect("the names differ");
        archive.write_all(given.next().unwrap_or(default.as_bytes())).expect("memory can be written");
    }
    archive.finish().expect("memory can be written").into_inner()
}
