//! Finds a text encoding by any of the names that senders' tools give it.

use encoding_rs::Encoding;

/// What may stand before the number of a Windows code page. `windows` is tried before `win`.
const CODE_PAGE_PREFIXES: [&str; 4] = ["windows", "win", "cp", "ms"];

/// The encoding that `name` spells, in the usual ways of browsers, Python, Java and Windows.
pub fn encoding_named(name: &str) -> Option<&'static Encoding> {
    let bare_name: String = name.to_ascii_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
    let label = label_for_alias(without_code_page_prefix(&bare_name)).unwrap_or(&bare_name);

    // Some labels, such as `koi8-u`, are known only with their punctuation, so the name is also tried as it is.
    Encoding::for_label_no_replacement(label.as_bytes())
        .or_else(|| Encoding::for_label_no_replacement(name.as_bytes()))
}

fn without_code_page_prefix(bare_name: &str) -> &str {
    for prefix in CODE_PAGE_PREFIXES {
        if let Some(rest) = bare_name.strip_prefix(prefix) {
            return rest;
        }
    }
    bare_name
}

/// The label by which `encoding_rs` knows an alias. The alias is in lower case, without punctuation or prefix.
fn label_for_alias(alias: &str) -> Option<&'static str> {
    let label = match alias {
        // Browsers, and so `encoding_rs`, read "ASCII" as windows-1252. That would silently garble a UTF-8 file.
        "ascii" | "usascii" | "utf8" | "utf8sig" | "utf8bom" | "65001" => "utf-8",
        "utf16" | "utf16le" | "utf16bom" | "ucs2" | "unicode" | "1200" => "utf-16le",
        "utf16be" | "1201" => "utf-16be",
        "932" | "shiftjis" => "shift_jis",
        "936" => "gbk",
        "949" | "euckr" => "euc-kr",
        "950" => "big5",
        "eucjp" => "euc-jp",
        "macroman" => "macintosh",
        "latin9" => "iso-8859-15",
        "874" => "windows-874",
        "1250" => "windows-1250",
        "1251" => "windows-1251",
        "1252" | "ansi" => "windows-1252",
        "1253" => "windows-1253",
        "1254" => "windows-1254",
        "1255" => "windows-1255",
        "1256" => "windows-1256",
        "1257" => "windows-1257",
        "1258" => "windows-1258",
        _ => return None,
    };
    Some(label)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encodings_are_known_by_their_usual_aliases() {
        let cases = [
            ("utf8", "UTF-8"),
            ("UTF-8-SIG", "UTF-8"),
            ("US-ASCII", "UTF-8"),
            ("latin-1", "windows-1252"),
            ("cp1250", "windows-1250"),
            ("ISO8859_2", "ISO-8859-2"),
            ("cp932", "Shift_JIS"),
            ("koi8_r", "KOI8-R"),
            ("KOI8-U", "KOI8-U"),
            ("cp866", "IBM866"),
        ];
        for (alias, name) in cases {
            assert_eq!(encoding_named(alias).map(Encoding::name), Some(name), "{alias}");
        }
        assert_eq!(encoding_named("ebcdic"), None);
    }
}
