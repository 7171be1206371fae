//! Decides which uploads an amendment or a reopening reaches.

use fleet_model::Digest;
use fleet_model::ReasonCode::{
    RowValidationFailed, SchemaDriftDetected, SchemaValidationFailed, SchemaVersionNotApproved,
    UnreadableFile,
};
use fleet_model::artifacts::Ending;
use fleet_store::records::Upload;

/// What the version's uploads are held to from now on.
pub(super) struct Terms<'a> {
    /// The version takes uploads: it is neither rejected nor deprecated.
    pub is_open: bool,
    pub reprocess: bool,
    /// This is None for an amendment that is yet to be made, under which no upload can have been judged.
    pub contract: Option<&'a Digest>,
}

impl Terms<'_> {
    /// Whether the upload was judged under another contract, and is to be judged again under this one.
    pub fn outdates(&self, upload: &Upload) -> bool {
        let judged_by = upload.profiled.as_ref().and_then(|profiled| profiled.contract.as_ref());
        let is_current = judged_by.is_some() && judged_by == self.contract;
        self.reprocess && self.is_open && upload.reruns_upload.is_none() && !is_current
    }

    /// Whether the upload is refused for a reason that may no longer hold.
    pub fn lifts_refusal(&self, upload: &Upload) -> bool {
        let Some(refusal) = upload.refusal().filter(|_| upload.withdrawal.is_none()) else { return false };
        let was_discarded = upload.ending() == Some(Ending::Discard);
        match refusal.code {
            SchemaVersionNotApproved => self.is_open,
            UnreadableFile | SchemaDriftDetected | SchemaValidationFailed | RowValidationFailed => {
                self.outdates(upload) && !was_discarded
            }
            _ => false,
        }
    }
}
