//! Decides which events are news to a customer, and words them.

use fleet_model::CustomerStatus;
use fleet_store::records::{Event, EventDetail};

pub struct Wording {
    /// The `type` in a webhook's body.
    pub webhook_type: &'static str,
    pub mail_subject: String,
    pub mail_text: String,
}

/// Returns None for an event that asks nothing of the customer.
pub fn wording(event: &Event) -> Option<Wording> {
    let dataset = &event.dataset;
    match &event.detail {
        EventDetail::UploadStatusChanged { withdrawn: true, .. } => None,
        EventDetail::UploadStatusChanged { upload_id, reason_code: Some(code), rejected_rows, .. } => {
            let bad_rows = match rejected_rows {
                Some(count @ 1..) => format!(" Bad rows: {count}."),
                _ => String::new(),
            };
            Some(Wording {
                webhook_type: "upload.refused",
                mail_subject: format!("Your {dataset} file was refused"),
                mail_text: format!(
                    "Upload {upload_id} was refused: {code}.{bad_rows} None of it was loaded. Its status says what to fix."
                ),
            })
        }
        EventDetail::UploadStatusChanged {
            upload_id,
            customer_status: CustomerStatus::AcceptedForEtl,
            row_count: Some(accepted),
            rejected_rows: Some(rejected @ 1..),
            ..
        } => Some(Wording {
            webhook_type: "upload.rows_left_out",
            mail_subject: format!("Your {dataset} file was accepted with rows left out"),
            mail_text: format!(
                "Upload {upload_id} was accepted. Rows loaded: {accepted}. Bad rows left out: {rejected}. Its \
                 errors.xlsx marks each bad cell."
            ),
        }),
        EventDetail::DatasetOverdue { due_at, .. } => Some(Wording {
            webhook_type: "dataset.overdue",
            mail_subject: format!("Your {dataset} file is overdue"),
            mail_text: format!(
                "A {dataset} file was expected by {} UTC, and none has been accepted.",
                due_at.strftime("%Y-%m-%d %H:%M")
            ),
        }),
        EventDetail::UploadStatusChanged { .. }
        | EventDetail::SchemaProposed { .. }
        | EventDetail::UploadReprocessed { .. } => None,
    }
}
