//! Sets the sizes past which input is refused.
//!
//! `bench/limits.py` and `infra/test/settings.test.ts` read some of these constants from the text of this file.

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

/// The size of an upload's manifest.
pub const MANIFEST_BYTES: u64 = MIB;
/// The size of the schema file that a sender may add to an upload.
pub const SCHEMA_FILE_BYTES: u64 = 4 * MIB;
/// The size of the file of a sender's edits to the cells of a data file.
pub const EDITS_FILE_BYTES: u64 = 4 * MIB;
/// The size of a data file, both as it is sent and as it inflates.
pub const DATA_FILE_BYTES: u64 = 5 * GIB;
/// The size of a file, as it is sent, whose preview checks every row, and whose cells can be fixed on the page.
pub const PREVIEWED_FILE_BYTES: u64 = 100 * MIB;
/// The size of a file, as it is sent, that a review can read whole while its reviewer waits.
pub const REVIEWED_FILE_BYTES: u64 = 16 * MIB;
/// How many bad cells can be fixed on the page at once.
pub const FIXABLE_CELLS: usize = 200;
/// The size of a workbook, once it is inflated.
pub const WORKBOOK_BYTES: u64 = 4 * GIB;
/// The size of an `.xls`, `.xlsb` or `.ods` workbook once it is inflated, and also of the text in its cells. Such
/// a workbook is held in memory.
pub const OTHER_WORKBOOK_BYTES: u64 = 128 * MIB;

/// The number of cells in all the sheets of such a workbook, with the empty ones between them.
pub const OTHER_WORKBOOK_CELLS: u64 = 4_000_000;

/// The size of the list of a Parquet file's contents, which is held in memory.
pub const PARQUET_FOOTER_BYTES: u64 = 32 * MIB;

/// The size of a workbook's shared strings, once they are inflated.
pub const SHARED_STRINGS_BYTES: u64 = 512 * MIB;
/// The size of a file's accepted rows, and also of its rejected rows, as JSON Lines.
pub const OUTPUT_BYTES: u64 = 20 * GIB;
/// How much the check of keys and unique values may spill to disk. It fits in a Lambda's 10 GiB.
pub const KEYS_BYTES: u64 = 8 * GIB;
/// What a workbook's keys may take on disk. It is less than for other files,
/// because the workbook and its shared strings are on that disk too.
pub const WORKBOOK_KEYS_BYTES: u64 = 4 * GIB;

/// The size of one row or record.
pub const RECORD_BYTES: usize = 4 * MIB as usize;
/// The number of columns in a file or a contract.
pub const COLUMNS: usize = 1500;
/// How deep JSON and XML may be nested.
pub const NESTING: usize = 64;
/// The size of one text value, which must fit in Redshift's widest `VARCHAR`.
pub const TEXT_BYTES: usize = 65_535;
/// The precision of a decimal.
pub const DECIMAL_DIGITS: u8 = 38;
/// The scale of a decimal, which is the most that Redshift allows.
pub const DECIMAL_PLACES: u8 = 37;
/// The length of an entity's or a column's name. It leaves room for the suffixes of staging tables within
/// Redshift's 127 bytes.
pub const NAME_BYTES: usize = 100;
/// The length of all target names together. A load statement lists them twice, and Redshift's Data API takes
/// statements of up to 100 KB.
pub const ALL_NAMES_BYTES: usize = 30_000;

/// The number of a contract's `checks`, and also of its `file_checks`.
pub const CHECKS: usize = 100;
/// The length of a check's message.
pub const CHECK_MESSAGE_CHARS: usize = 200;
/// The length of one expression.
pub const EXPRESSION_CHARS: usize = 10_000;
/// The number of names, values and signs in one expression.
pub const EXPRESSION_TOKENS: usize = 1000;
/// How deep an expression may be nested, where each operator of a chain counts as a level.
pub const EXPRESSION_DEPTH: usize = 64;
/// The number of columns in a model. A serving view names them all for each dataset, in one statement.
pub const MODEL_COLUMNS: usize = 250;
/// The size of a model as JSON. It is kept in one item of the registry.
pub const MODEL_BYTES: usize = 200_000;

/// How many corrections in a row may each be dated before the upload that they correct. Each of them lengthens
/// the batch's sequence, which must fit in the ledger.
pub const BACKDATED_CORRECTIONS: usize = 8;
/// The number of sheets in a workbook.
pub const SHEETS: usize = 4096;
/// The number of parts, of links between parts, and of number formats that a workbook may list.
pub const WORKBOOK_LIST_ITEMS: usize = 65_536;

/// A limit that grows with the size of the file, so that a small file cannot cause a great deal of work.
pub struct Expansion {
    /// The amount that any file is allowed.
    pub fixed: u64,
    /// The further amount that is allowed for each byte of the file.
    pub per_byte: u64,
}

impl Expansion {
    pub fn allowed_for(&self, file_bytes: u64) -> u64 {
        self.fixed.saturating_add(self.per_byte.saturating_mul(file_bytes))
    }
}

/// Limits the bytes that a workbook inflates to, and the bytes of text in any file's cells.
pub const TEXT_EXPANSION: Expansion = Expansion { fixed: 256 * MIB, per_byte: 1000 };
/// Limits the bytes that a compressed file inflates to, by those that have been read of it.
pub const COMPRESSED_EXPANSION: Expansion = Expansion { fixed: 256 * MIB, per_byte: 200 };

/// Limits the number of cells, counted as rows times columns.
pub const CELL_EXPANSION: Expansion = Expansion { fixed: 50_000_000, per_byte: 100 };

/// What the sender of a file that is too large is told to do. Splitting does not help under `replace`, where
/// each piece would replace the one before it.
pub const ADVICE: &str =
    "Split the file, unless each file replaces the last: in that case, ask the operator.";

/// Spells a limit as messages state it, in whole GiB or MiB.
pub fn describe(bytes: u64) -> String {
    if bytes >= GIB {
        return format!("{} GiB", bytes / GIB);
    }
    format!("{} MiB", bytes / MIB)
}
