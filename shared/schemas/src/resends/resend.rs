//! A refused file that has been sent again, and how an operator is told of it.

use std::fmt;

use fleet_model::UploadId;
use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Resend {
    /// The refused upload.
    pub upload_id: UploadId,
    pub resent_as: UploadId,
    pub evidence: Evidence,
    /// What the refused upload was to correct, unless the resend corrects that too.
    pub corrects: Option<UploadId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    SameBytes,
    /// Only one of the two names the sheet or list to read, which may be the one that Fleet would choose.
    SameBytesOtherManifest,
    SameFileName,
    SameRowCount,
}

impl Resend {
    /// Only identical files are certain. Anything less is for the operator to judge.
    pub fn is_certain(&self) -> bool {
        self.evidence == Evidence::SameBytes
    }

    /// Whether this resend is a reason not to judge that upload again.
    pub fn leaves_refused(&self, upload_id: &UploadId) -> bool {
        self.is_certain() && self.upload_id == *upload_id
    }
}

impl fmt::Display for Resend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { upload_id, resent_as, evidence, corrects } = self;
        let shared = match evidence {
            Evidence::SameBytes => {
                write!(f, "{upload_id} stays refused, since {resent_as} is the same file.")?;
                if let Some(corrected) = corrects {
                    write!(f, " It was to correct {corrected}, whose rows stay unless that is retracted.")?;
                }
                return Ok(());
            }
            Evidence::SameBytesOtherManifest => "bytes",
            Evidence::SameFileName => "file name",
            Evidence::SameRowCount => "number of rows",
        };
        write!(
            f,
            "{upload_id} may have been sent again as {resent_as}, which has the same {shared}. If both are \
             loaded, retract one."
        )
    }
}
