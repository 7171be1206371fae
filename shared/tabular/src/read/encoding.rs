//! Chooses a text file's encoding, and says what the file seems to be when the declared one is wrong.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use fleet_model::names::quoted;
use fleet_model::{FileType, Parsing, encoding_named};

use crate::error::{Error, Result, unreadable};

pub const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
/// Old workbooks and encrypted ones share this container.
pub const OLE_SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0";

pub fn is_utf16(encoding: &'static Encoding) -> bool {
    encoding == UTF_16LE || encoding == UTF_16BE
}

/// The encoding that the first bytes prove: by a byte order mark, or by UTF-16's many zeros.
pub fn evident(head: &[u8]) -> Option<&'static Encoding> {
    if let Some((encoding, _)) = Encoding::for_bom(head) {
        return Some(encoding);
    }
    let head = &head[..head.len().min(512)];
    let zeros = |skip| head.iter().skip(skip).step_by(2).filter(|&&byte| byte == 0).count();
    match (zeros(0), zeros(1)) {
        (even, odd) if odd * 8 > head.len() && odd > even * 4 => Some(UTF_16LE),
        (even, odd) if even * 8 > head.len() && even > odd * 4 => Some(UTF_16BE),
        _ => None,
    }
}

pub fn guess(sample: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, false);
    detector.guess(None, Utf8Detection::Allow)
}

pub fn mismatch(declared: &'static Encoding, seems: &'static Encoding) -> Error {
    Error::Unreadable(format!(
        "The encoding is declared as {}, but the file seems to be {}. Declare that, or save the file as declared.",
        declared.name(),
        seems.name()
    ))
}

pub fn choose(head: &[u8], parsing: &Parsing) -> Result<&'static Encoding> {
    let binary = [
        (ZIP_SIGNATURE, "an Excel workbook or a ZIP archive"),
        (OLE_SIGNATURE, "an .xls or encrypted workbook"),
    ];
    let mut binary =
        binary.into_iter().chain([(&b"\x1f\x8b"[..], "compressed with gzip"), (b"%PDF-", "a PDF")]);
    if let Some((_, seems)) = binary.find(|(signature, _)| head.starts_with(signature)) {
        return unreadable(format!(
            "The file is declared as {}, but seems to be {seems}.",
            parsing.file_type
        ));
    }
    let declared = parsing.encoding.as_deref().map(named).transpose()?;
    let in_prolog = if parsing.file_type == FileType::Xml { in_xml_prolog(head)? } else { None };
    match (declared, evident(head)) {
        (None, Some(evident)) => Ok(evident),
        (Some(declared), Some(evident)) if declared == evident || is_utf16(declared) && is_utf16(evident) => {
            Ok(evident)
        }
        (Some(declared), Some(evident)) => Err(mismatch(declared, evident)),
        (Some(declared), None) if is_utf16(declared) && !head.is_empty() && !head.contains(&0) => {
            Err(mismatch(declared, guess(head)))
        }
        // A wrong UTF-8 shows when it is decoded, but a wrong code page never would.
        (Some(declared), None) => match in_prolog {
            Some(stated) if stated != declared && stated != UTF_8 && declared != UTF_8 => {
                Err(mismatch(declared, stated))
            }
            _ => Ok(declared),
        },
        (None, None) => Ok(in_prolog.unwrap_or(UTF_8)),
    }
}

fn named(name: &str) -> Result<&'static Encoding> {
    encoding_named(name)
        .ok_or_else(|| Error::Unreadable(format!("The encoding {} is not known.", quoted(name))))
}

fn in_xml_prolog(head: &[u8]) -> Result<Option<&'static Encoding>> {
    let head = String::from_utf8_lossy(&head[..head.len().min(256)]);
    let prolog = head.trim_start().strip_prefix("<?xml").and_then(|rest| rest.split("?>").next());
    let name = prolog
        .and_then(|text| text.split_once("encoding"))
        .and_then(|(_, rest)| rest.split(['"', '\'']).nth(1));
    // .NET writes "utf-16" into files that it then saves as UTF-8. This prolog was legible, so it is not.
    Ok(name.map(named).transpose()?.filter(|&encoding| !is_utf16(encoding)))
}

/// Watches a file that is declared in a code page for being UTF-8 after all. Any bytes decode in a
/// code page, so nothing else would notice `Ã©` arriving for `é`.
#[derive(Default)]
pub struct Utf8Watch {
    ruled_out: bool,
    unfinished: Vec<u8>,
    non_ascii_bytes: usize,
}

impl Utf8Watch {
    pub fn feed(&mut self, bytes: &[u8]) {
        if self.ruled_out || self.unfinished.is_empty() && bytes.is_ascii() {
            return;
        }
        self.non_ascii_bytes += bytes.iter().filter(|byte| !byte.is_ascii()).count();
        self.unfinished.extend_from_slice(bytes);
        match std::str::from_utf8(&self.unfinished) {
            Ok(_) => self.unfinished.clear(),
            Err(error) if error.error_len().is_none() => drop(self.unfinished.drain(..error.valid_up_to())),
            Err(_) => self.ruled_out = true,
        }
    }

    pub fn is_ruled_out(&self) -> bool {
        self.ruled_out
    }

    pub fn is_utf8_rather_than(&self, declared: &'static Encoding) -> bool {
        // A few characters of a double-byte encoding can be valid UTF-8 by chance.
        let convincing = if declared.is_single_byte() { 1 } else { 24 };
        !self.ruled_out && self.unfinished.is_empty() && self.non_ascii_bytes >= convincing
    }
}
