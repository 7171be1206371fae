//! What a preview says. The doc comments here are also the API's own.

use fleet_model::edits::Edit;
use fleet_model::parsing::Stated;
use fleet_model::report::Findings;
use fleet_model::{Digest, FileType, ReasonCode, UploadId, Version};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::bad_cells::BadCells;
use crate::first_rows::ShownRow;

#[derive(Serialize, JsonSchema)]
pub struct Preview {
    pub upload_id: UploadId,
    /// Give it when you confirm.
    pub preview_id: String,
    pub state: PreviewState,
    /// What was chosen for this preview.
    pub choices: Stated,
    /// The cells that have been fixed.
    pub edits: Vec<Edit>,
    /// Null unless the state is `ready`.
    pub look: Option<Look>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PreviewState {
    Reading,
    Ready,
    /// Fleet failed, through no fault of the file. Ask for the preview again.
    Failed,
}

/// The file as Fleet reads it, and what would become of it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Look {
    pub sha256: Digest,
    pub file_type: Option<FileType>,
    pub encoding: Option<String>,
    pub sheet_name: Option<String>,
    /// The visible sheets that have rows.
    pub sheets: Vec<String>,
    /// The first rows of a sheet or a CSV file that have values, whatever they are, from which a header can be chosen.
    pub top_rows: Vec<ShownRow>,
    pub header_row: Option<u64>,
    pub columns: Vec<String>,
    /// The table's first rows, with a value for each column.
    pub rows: Vec<ShownRow>,
    /// Null if the file is so large that only its start was read.
    pub row_count: Option<u64>,
    /// A sentence for each part of the file that is left out, and for anything else that its sender should know.
    pub notes: Vec<String>,
    /// A sentence for each reason to look twice before the file is sent.
    pub cautions: Vec<String>,
    pub fit: Fit,
    /// Its rows would take the place of those of all earlier files.
    pub replaces_table: bool,
    /// The approved version that a new layout is most like, and how its columns differ from that one's.
    pub most_like: Option<Version>,
    pub new_columns: Vec<String>,
    pub missing_columns: Vec<String>,
    /// An earlier upload that has the same bytes or the same rows, and that counts or is on its way.
    pub repeats: Option<UploadId>,
    /// An earlier upload that the file may be meant to correct, though it would be loaded beside it.
    pub may_correct: Option<UploadId>,
    /// The version by whose rules the rows were checked, and what that found. A new layout has no rules yet.
    pub checked_under: Option<Version>,
    pub report: Option<Findings>,
    /// Why the file would be refused.
    pub error_code: Option<ReasonCode>,
    pub message: Option<String>,
    /// Null unless there are bad cells, and all of them can be fixed by edits.
    pub bad_cells: Option<BadCells>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fit {
    /// It has an approved layout.
    Matches,
    /// It has the columns of an approved layout, but another sheet, delimiter or encoding, or is that layout's template.
    SavedDifferently,
    /// It has no approved layout, and would wait for a review.
    NewLayout,
    /// It cannot be read, or no layout would take it. `message` says why.
    None,
}

impl Look {
    /// A file with bad rows can still be sent, since only then does it get its `errors.xlsx`, and an operator's help.
    pub fn can_be_sent(&self) -> bool {
        self.error_code != Some(ReasonCode::UnreadableFile)
    }

    /// What is known of a file before any of it has been read.
    pub(super) fn blank(sha256: Digest) -> Self {
        Self {
            sha256,
            file_type: None,
            encoding: None,
            sheet_name: None,
            sheets: Vec::new(),
            top_rows: Vec::new(),
            header_row: None,
            columns: Vec::new(),
            rows: Vec::new(),
            row_count: None,
            notes: Vec::new(),
            cautions: Vec::new(),
            fit: Fit::None,
            replaces_table: false,
            most_like: None,
            new_columns: Vec::new(),
            missing_columns: Vec::new(),
            repeats: None,
            may_correct: None,
            checked_under: None,
            report: None,
            error_code: None,
            message: None,
            bad_cells: None,
        }
    }
}
