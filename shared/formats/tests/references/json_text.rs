//! Generates JSON and JSON Lines. It writes the text itself, because `serde_json` has only one way to spell
//! each string and number.

use crate::support::Case;

/// No two paths through these keys join to the same column name.
const KEYS: &[&str] = &[
    "id",
    "id2",
    "name",
    "Name",
    "naïve",
    "表🚚",
    "x.y",
    "a/b~c",
    "say \"hi\"\\",
    "",
    "a key that is longer than thirty-two bytes",
];

/// Some pieces look like the text between two records, which a reader may search for to split a file.
const STRING_PIECES: &[&str] = &[
    "a",
    "plain text",
    "42",
    " ",
    "é",
    "表",
    "🚚",
    "\u{feff}",
    "\u{2028}",
    "\"",
    "\\",
    "\\\\",
    "/",
    "\n",
    "\r",
    "\t",
    "\u{8}",
    "\u{c}",
    "\0",
    "\u{1f}",
    "\u{7f}",
    "\\u0041",
    "},{",
    "},\n{\"id\":",
    "]",
    "[{",
];

const EXPONENT_MARKS: &[&str] = &["e", "E", "e+", "E+", "e-", "E-"];
const LINE_ENDS: &[&str] = &["\n", "\n", "\r\n", "\r"];
const MAX_DEPTH: usize = 3;

pub struct JsonFile {
    pub text: String,
    /// The JSON Pointer to a document's array of records.
    pub pointer: &'static str,
    /// The offset in `text` at which each record starts.
    pub starts: Vec<usize>,
}

/// What white space stands between the tokens.
#[derive(Clone, Copy)]
enum Spacing {
    Compact,
    /// A space stands wherever a pretty document would break the line.
    Spaced,
    /// Each level is indented by this text. If it is empty, nested objects look just like records.
    Pretty(&'static str),
    /// Each gap is drawn from these.
    Irregular(&'static [&'static str]),
}

struct Writer<'a> {
    case: &'a mut Case,
    text: String,
    starts: Vec<usize>,
    /// The keys of the file's objects, in their usual order.
    keys: Vec<&'static str>,
    spacing: Spacing,
    line_end: &'static str,
    /// How many objects and arrays are open.
    level: usize,
    /// One in so many characters is written as `\uXXXX` without need.
    escapes_one_in: usize,
}

/// Returns a document whose records are in an array, which is the root or lies within an envelope.
pub fn document(case: &mut Case, record_count: usize) -> JsonFile {
    let spacing = case.pick(&[
        Spacing::Compact,
        Spacing::Compact,
        Spacing::Spaced,
        Spacing::Pretty("  "),
        Spacing::Pretty("\t"),
        Spacing::Pretty(""),
        Spacing::Irregular(&["", "", " ", "\t", "\n", "\r\n", "\r"]),
    ]);
    let (before, pointer, after) = case.pick(&[
        ("", "", ""),
        ("", "", "\n"),
        ("\r\n ", "", " "),
        ("{\"rows\":", "/rows", "}"),
        ("{\n\"meta\": {\"id\": 1, \"tags\": [\"[{\"]},\n\"rows\": ", "/rows", ",\n\"next\": null\n}\n"),
        ("{\"data\":{\"items\":", "/data/items", ",\"pages\":[1,2]},\"meta\":{\"id\":\"},{\"}}"),
    ]);

    let mut writer = Writer::new(case, spacing);
    writer.text.push_str(before);
    writer.open('[');
    for index in 0..record_count {
        writer.start_item(index);
        writer.record();
    }
    writer.close(']');
    writer.text.push_str(after);
    JsonFile { text: writer.text, pointer, starts: writer.starts }
}

/// Returns a file with one record on each line, and a few empty lines.
pub fn lines(case: &mut Case, record_count: usize) -> JsonFile {
    let spacing = case.pick(&[Spacing::Compact, Spacing::Spaced, Spacing::Irregular(&["", "", " ", "\t"])]);
    let mut writer = Writer::new(case, spacing);
    for index in 0..record_count {
        if writer.case.one_in(15) {
            writer.text.push_str(writer.line_end);
        }
        writer.record();
        if index + 1 < record_count || writer.case.one_in(2) {
            writer.text.push_str(writer.line_end);
        }
    }
    JsonFile { text: writer.text, pointer: "", starts: writer.starts }
}

impl<'a> Writer<'a> {
    fn new(case: &'a mut Case, spacing: Spacing) -> Self {
        let mut keys = KEYS.to_vec();
        case.random.shuffle(&mut keys);
        keys.truncate(case.random.usize(1..=6));
        let line_end = case.pick(LINE_ENDS);
        let escapes_one_in = case.pick(&[2, 20, 10_000, 10_000]);
        Self {
            case,
            text: String::new(),
            starts: Vec::new(),
            keys,
            spacing,
            line_end,
            level: 0,
            escapes_one_in,
        }
    }

    fn record(&mut self) {
        self.starts.push(self.text.len());
        self.object(MAX_DEPTH - 1);
    }

    /// Most objects repeat the usual order of keys, since only those take the reader's fast path.
    fn object(&mut self, depth_left: usize) {
        let mut keys = self.keys.clone();
        if self.case.one_in(5) {
            self.case.random.shuffle(&mut keys);
        }
        if self.case.one_in(3) {
            keys.retain(|_| self.case.one_in(2));
        }

        self.open('{');
        for (index, key) in keys.into_iter().enumerate() {
            self.start_item(index);
            self.string(key);
            self.gap("");
            self.text.push(':');
            self.gap(" ");
            self.value(depth_left);
        }
        self.close('}');
    }

    fn array(&mut self, depth_left: usize) {
        let holds_objects = self.case.one_in(2);
        self.open('[');
        for index in 0..self.case.random.usize(..4) {
            self.start_item(index);
            if holds_objects {
                self.object(depth_left);
            } else {
                self.value(depth_left);
            }
        }
        self.close(']');
    }

    fn value(&mut self, depth_left: usize) {
        match self.case.random.u8(..12) {
            0 if depth_left > 0 => self.object(depth_left - 1),
            1 if depth_left > 0 => self.array(depth_left - 1),
            2 | 3 => self.text.push_str(self.case.pick(&["true", "false", "null"])),
            4..=7 => self.number(),
            _ => {
                let text = self.case.text(STRING_PIECES);
                self.string(&text);
            }
        }
    }

    fn number(&mut self) {
        if self.case.one_in(3) {
            self.text.push('-');
        }
        let most_digits = self.case.pick(&[3, 3, 40]);
        if self.case.one_in(5) {
            self.text.push('0');
        } else {
            self.text.push(self.case.random.char('1'..='9'));
            self.digits(0, most_digits);
        }
        if self.case.one_in(3) {
            self.text.push('.');
            self.digits(1, most_digits);
        }
        if self.case.one_in(4) {
            self.text.push_str(self.case.pick(EXPONENT_MARKS));
            self.digits(1, 3);
        }
    }

    fn digits(&mut self, fewest: usize, most: usize) {
        for _ in 0..self.case.random.usize(fewest..=most) {
            self.text.push(self.case.random.digit(10));
        }
    }

    fn string(&mut self, text: &str) {
        self.text.push('"');
        for character in text.chars() {
            if self.case.one_in(self.escapes_one_in) {
                self.unicode_escape(character);
                continue;
            }
            match character {
                '"' => self.text.push_str("\\\""),
                '\\' => self.text.push_str("\\\\"),
                '\n' => self.text.push_str("\\n"),
                '\r' => self.text.push_str("\\r"),
                '\t' => self.text.push_str("\\t"),
                '\u{8}' => self.text.push_str("\\b"),
                '\u{c}' => self.text.push_str("\\f"),
                '/' if self.case.one_in(2) => self.text.push_str("\\/"),
                _ if character < ' ' => self.unicode_escape(character),
                _ => self.text.push(character),
            }
        }
        self.text.push('"');
    }

    /// A character beyond the basic plane becomes a surrogate pair.
    fn unicode_escape(&mut self, character: char) {
        let mut units = [0; 2];
        for unit in character.encode_utf16(&mut units).iter() {
            let escape =
                if self.case.one_in(2) { format!("\\u{unit:04x}") } else { format!("\\u{unit:04X}") };
            self.text.push_str(&escape);
        }
    }

    fn open(&mut self, bracket: char) {
        self.text.push(bracket);
        self.level += 1;
    }

    fn start_item(&mut self, index: usize) {
        if index > 0 {
            self.gap("");
            self.text.push(',');
        }
        self.line_break();
    }

    fn close(&mut self, bracket: char) {
        self.level -= 1;
        self.line_break();
        self.text.push(bracket);
    }

    /// Writes the white space for a place where a pretty document breaks the line.
    fn line_break(&mut self) {
        if let Spacing::Pretty(indent) = self.spacing {
            self.text.push_str(self.line_end);
            self.text.push_str(&indent.repeat(self.level));
        } else {
            self.gap(" ");
        }
    }

    /// Writes the white space for a place where most writers that are not compact put `usual`.
    fn gap(&mut self, usual: &str) {
        match self.spacing {
            Spacing::Compact => {}
            Spacing::Spaced | Spacing::Pretty(_) => self.text.push_str(usual),
            Spacing::Irregular(gaps) => self.text.push_str(self.case.pick(gaps)),
        }
    }
}
