//! Chooses a text file's encoding, and says what the file seems to be when the declared one is wrong.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use fleet_model::names::quoted;
use fleet_model::{FileType, Parsing, encoding_named};

use crate::error::{Error, ErrorKind, Position, Result};

pub const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
/// Old `.xls` workbooks and encrypted `.xlsx` ones both come in this container.
pub const OLE_SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0";
pub const GZIP_SIGNATURE: &[u8] = b"\x1f\x8b";
pub const ZSTD_SIGNATURE: &[u8] = b"\x28\xb5\x2f\xfd";

/// The magic word, and the first byte of the page header that follows it.
pub const PARQUET_SIGNATURE: &[u8] = b"PAR1\x15";

/// The first bytes of the binary files that are sent as text by mistake, and what a message calls each.
const BINARY_SIGNATURES: [(&[u8], &str); 10] = [
    (ZIP_SIGNATURE, "an Excel workbook or a ZIP archive"),
    (OLE_SIGNATURE, "an .xls or encrypted workbook"),
    (GZIP_SIGNATURE, "compressed with gzip (`compression` declares that in a manifest)"),
    (ZSTD_SIGNATURE, "compressed with zstd (`compression` declares that in a manifest)"),
    (b"BZh91AY&SY", "compressed with bzip2. Use gzip, zstd or ZIP"),
    (b"\xfd7zXZ\0", "compressed with xz. Use gzip, zstd or ZIP"),
    (b"7z\xbc\xaf\x27\x1c", "a 7-Zip archive. Use gzip, zstd or ZIP"),
    (b"Rar!\x1a\x07", "a RAR archive. Use gzip, zstd or ZIP"),
    (b"%PDF-", "a PDF"),
    (PARQUET_SIGNATURE, "a Parquet file"),
];

const TAR_SIGNATURE_OFFSET: usize = 257;

/// How many of the first bytes are searched for UTF-16's zeros.
const UTF16_SAMPLE_BYTES: usize = 512;
/// How many of the first bytes are searched for an XML declaration.
const XML_PROLOG_BYTES: usize = 256;

pub fn is_utf16(encoding: &'static Encoding) -> bool {
    encoding == UTF_16LE || encoding == UTF_16BE
}

/// Whether this is a legacy encoding, such as windows-1252 or Shift_JIS, rather than a form of Unicode.
pub fn is_code_page(encoding: &'static Encoding) -> bool {
    encoding != UTF_8 && !is_utf16(encoding)
}

/// Returns the encoding that the first bytes prove: by a byte order mark, or by UTF-16's many zeros.
pub fn evident(head: &[u8]) -> Option<&'static Encoding> {
    if let Some((encoding, _)) = Encoding::for_bom(head) {
        return Some(encoding);
    }

    let head = &head[..head.len().min(UTF16_SAMPLE_BYTES)];
    let even_zeros = count_zeros_in_every_other_byte(head, 0);
    let odd_zeros = count_zeros_in_every_other_byte(head, 1);
    if odd_zeros * 8 > head.len() && odd_zeros > even_zeros * 4 {
        return Some(UTF_16LE);
    }
    if even_zeros * 8 > head.len() && even_zeros > odd_zeros * 4 {
        return Some(UTF_16BE);
    }
    None
}

fn count_zeros_in_every_other_byte(bytes: &[u8], start: usize) -> usize {
    bytes.iter().skip(start).step_by(2).filter(|&&byte| byte == 0).count()
}

/// Guesses the encoding in which the sample reads most like natural text.
pub fn guess(sample: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let is_end_of_file = false;
    detector.feed(sample, is_end_of_file);
    detector.guess(None, Utf8Detection::Allow)
}

/// Returns the error for a file that is declared in one encoding and seems to be in another.
pub fn mismatch(declared: &'static Encoding, seems: &'static Encoding) -> Error {
    let message = format!(
        "The encoding is given as {}, but the file seems to be {}. Give that encoding, or save the file in the other.",
        declared.name(),
        seems.name()
    );
    Error::unreadable(ErrorKind::Encoding, Position::WholeFile, message)
}

/// Chooses the encoding in which to decode the file that starts with `head`.
pub fn choose(head: &[u8], parsing: &Parsing) -> Result<&'static Encoding> {
    refuse_binary_file(head, parsing.file_type)?;

    let declared = parsing.encoding.as_deref().map(look_up).transpose()?;
    let in_prolog = if parsing.file_type == FileType::Xml { in_xml_prolog(head)? } else { None };
    let Some(declared) = declared else {
        return Ok(evident(head).or(in_prolog).unwrap_or(UTF_8));
    };

    if let Some(evident) = evident(head) {
        let agrees = declared == evident || (is_utf16(declared) && is_utf16(evident));
        if !agrees {
            return Err(mismatch(declared, evident));
        }
        return Ok(evident);
    }
    if is_utf16(declared) && !head.is_empty() && !head.contains(&0) {
        return Err(mismatch(declared, guess(head)));
    }
    // A wrong claim of UTF-8 shows when the file is decoded, but a wrong code page never would.
    if let Some(stated) = in_prolog
        && stated != declared
        && stated != UTF_8
        && declared != UTF_8
    {
        return Err(mismatch(declared, stated));
    }
    Ok(declared)
}

fn refuse_binary_file(head: &[u8], declared: FileType) -> Result<()> {
    for (signature, seems) in BINARY_SIGNATURES {
        if head.starts_with(signature) {
            return Err(not_text(declared, seems));
        }
    }
    if head
        .get(TAR_SIGNATURE_OFFSET..)
        .is_some_and(|rest| rest.starts_with(b"ustar\0") || rest.starts_with(b"ustar  \0"))
    {
        return Err(not_text(declared, "a tar archive. Compress the data file by itself"));
    }
    Ok(())
}

fn not_text(declared: FileType, seems: &str) -> Error {
    let message = format!("The file cannot be read as {declared}, since it seems to be {seems}.");
    Error::unreadable(ErrorKind::Mismatch, Position::WholeFile, message)
}

fn look_up(name: &str) -> Result<&'static Encoding> {
    encoding_named(name).ok_or_else(|| {
        let message = format!("The encoding {} is not known.", quoted(name));
        Error::unreadable(ErrorKind::Encoding, Position::WholeFile, message)
    })
}

/// Returns the encoding that an XML document states for itself.
fn in_xml_prolog(head: &[u8]) -> Result<Option<&'static Encoding>> {
    let head = String::from_utf8_lossy(&head[..head.len().min(XML_PROLOG_BYTES)]);
    let Some(name) = encoding_name_in_prolog(&head) else {
        return Ok(None);
    };
    let stated = look_up(name)?;

    // .NET writes "utf-16" into files that it then saves as UTF-8. A prolog that could be read as UTF-8
    // cannot be in UTF-16.
    if is_utf16(stated) {
        return Ok(None);
    }
    Ok(Some(stated))
}

fn encoding_name_in_prolog(text: &str) -> Option<&str> {
    let after_opening = text.trim_start().strip_prefix("<?xml")?;
    let prolog = after_opening.split("?>").next()?;
    let (_, after_key) = prolog.split_once("encoding")?;
    after_key.split(['"', '\'']).nth(1)
}

/// Checks whether a stream of bytes is valid UTF-8, to catch a file that is wrongly declared in a code page.
///
/// Any bytes decode in a code page, so nothing else would notice `Ã©` arriving for `é`.
#[derive(Default)]
pub struct Utf8Check {
    is_ruled_out: bool,
    /// The start of a character whose other bytes have not been fed yet.
    unfinished: Vec<u8>,
    non_ascii_bytes: usize,
}

impl Utf8Check {
    pub fn feed(&mut self, bytes: &[u8]) {
        if self.is_ruled_out || (self.unfinished.is_empty() && bytes.is_ascii()) {
            return;
        }
        self.non_ascii_bytes += bytes.iter().filter(|byte| !byte.is_ascii()).count();
        self.unfinished.extend_from_slice(bytes);

        match std::str::from_utf8(&self.unfinished) {
            Ok(_) => self.unfinished.clear(),
            // An error with no length means that the bytes stop in the middle of a character.
            Err(error) if error.error_len().is_none() => {
                self.unfinished.drain(..error.valid_up_to());
            }
            Err(_) => self.is_ruled_out = true,
        }
    }

    pub fn is_ruled_out(&self) -> bool {
        self.is_ruled_out
    }

    /// Whether the bytes so far are convincing as UTF-8, against the declared code page.
    pub fn is_utf8_rather_than(&self, declared: &'static Encoding) -> bool {
        // A few characters of a double-byte encoding can be valid UTF-8 by chance.
        let min_non_ascii_bytes = if declared.is_single_byte() { 1 } else { 24 };
        !self.is_ruled_out && self.unfinished.is_empty() && self.non_ascii_bytes >= min_non_ascii_bytes
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{SHIFT_JIS, WINDOWS_1252};

    use super::*;

    #[test]
    fn a_declared_encoding_is_used_unless_the_file_contradicts_it() {
        let prolog = "<?xml version='1.0' encoding='windows-1252'?><a/>";
        let cases = [
            (FileType::Csv, None, "a,b", Some(UTF_8)),
            (FileType::Csv, None, "a\0,\0b\0", Some(UTF_16LE)),
            (FileType::Csv, Some("UTF-16LE"), "\0a\0,\0b", Some(UTF_16BE)),
            (FileType::Csv, Some("UTF-16LE"), "a,b", None),
            (FileType::Csv, Some("windows-1252"), "a,b", Some(WINDOWS_1252)),
            (FileType::Csv, Some("windows-1252"), "\u{feff}a,b", None),
            (FileType::Csv, None, prolog, Some(UTF_8)),
            (FileType::Xml, None, prolog, Some(WINDOWS_1252)),
            (FileType::Xml, Some("UTF-8"), prolog, Some(UTF_8)),
            (FileType::Xml, Some("windows-1251"), prolog, None),
            (FileType::Xml, None, "<?xml version='1.0' encoding='utf-16'?><a/>", Some(UTF_8)),
        ];
        for (file_type, declared, head, expected) in cases {
            let parsing = Parsing { encoding: declared.map(str::to_owned), ..Parsing::of(file_type) };
            assert_eq!(choose(head.as_bytes(), &parsing).ok(), expected, "{declared:?} {head:?}");
        }
    }

    #[test]
    fn one_character_shows_utf8_only_against_a_single_byte_code_page() {
        let mut check = Utf8Check::default();
        check.feed(b"caf\xc3");
        assert!(!check.is_utf8_rather_than(WINDOWS_1252));

        check.feed(b"\xa9");
        assert!(check.is_utf8_rather_than(WINDOWS_1252));
        assert!(!check.is_utf8_rather_than(SHIFT_JIS));
    }
}
