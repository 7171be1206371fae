//! The sizes past which input is refused.

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

pub const MANIFEST_BYTES: u64 = MIB;
pub const SCHEMA_FILE_BYTES: u64 = 4 * MIB;
pub const DATA_FILE_BYTES: u64 = 5 * GIB;
pub const WORKBOOK_BYTES: u64 = 4 * GIB;
pub const SHARED_STRINGS_BYTES: u64 = 512 * MIB;
pub const OUTPUT_BYTES: u64 = 20 * GIB;
/// What the check of keys and unique values may spill, within Lambda's 10 GiB of disk.
pub const KEYS_BYTES: u64 = 8 * GIB;
/// Less, because the workbook and its shared strings are on that disk too.
pub const WORKBOOK_KEYS_BYTES: u64 = 4 * GIB;
pub const RECORD_BYTES: usize = 4 * MIB as usize;
pub const COLUMNS: usize = 1500;
pub const NESTING: usize = 64;
/// Redshift's widest `VARCHAR`.
pub const TEXT_BYTES: usize = 65_535;
pub const DECIMAL_DIGITS: u8 = 38;
/// Leaves room for the suffixes of staging tables within Redshift's 127 bytes.
pub const NAME_BYTES: usize = 100;
/// All target names together. A load statement lists them twice, and the Data API takes 100 KB.
pub const ALL_NAMES_BYTES: usize = 30_000;

/// In a row, each dated before the upload that it corrects. Each lengthens the batch's sequence in the ledger.
pub const BACKDATED_CORRECTIONS: usize = 8;
/// Of a workbook's sheets, and of the parts, links and number formats that it lists.
pub const SHEETS: usize = 4096;
pub const WORKBOOK_LIST_ITEMS: usize = 65_536;

/// How much work a file may stand for: a fixed amount, and more for each of its bytes.
pub struct Expansion {
    pub fixed: u64,
    pub per_byte: u64,
}

impl Expansion {
    pub fn allowed_for(&self, file_bytes: u64) -> u64 {
        self.fixed.saturating_add(self.per_byte.saturating_mul(file_bytes))
    }
}

/// The bytes that a workbook inflates to, and the bytes of text in any file's cells.
pub const TEXT_EXPANSION: Expansion = Expansion { fixed: 256 * MIB, per_byte: 1000 };
/// Rows times columns.
pub const CELL_EXPANSION: Expansion = Expansion { fixed: 50_000_000, per_byte: 100 };

/// For a file that is too large. Under `replace`, the last of its pieces would be all that is left.
pub const ADVICE: &str =
    "Split the file, unless each file replaces the last: in that case, ask the operator.";

/// A limit as messages state it.
pub fn describe(bytes: u64) -> String {
    if bytes >= GIB { format!("{} GiB", bytes / GIB) } else { format!("{} MiB", bytes / MIB) }
}
