//! What can be done to an upload before it is in raw: replay, release, discard, and recording a fault.

use fleet_model::ReasonCode::SchemaValidationFailed;
use fleet_model::artifacts::{Action, Actor, Fault};
use fleet_model::paths::Landing;
use fleet_model::stage::{Entry, Message, Run, StageStatus};
use fleet_model::{TenantId, UploadId};
use fleet_store::records::{Landed, Tenant, TurnedAway, Upload};
use fleet_store::{Cause, Error, Result};
use jiff::Timestamp;
use serde_json::json;

use crate::{Onboarding, job};

impl Onboarding {
    fn change(
        &self,
        tenant: &TenantId,
        id: &UploadId,
        change: impl Fn(&mut Upload, Timestamp) -> Result<()>,
    ) -> Result<Upload> {
        self.services.registry.transact(|transaction| {
            let upload: Option<Upload> = transaction.get(&Upload::key_of(tenant, id))?;
            let mut upload = upload.ok_or_else(|| Upload::unknown(tenant, id))?;
            change(&mut upload, transaction.now)?;
            transaction.put(&upload);
            Ok(upload)
        })
    }

    /// Starts an execution from landing. Only one is started for each `cause`.
    pub fn start(&self, landing: &Landing, cause: Cause) -> Result<()> {
        self.services.start(&Message::new(Entry::Landing, landing.manifest()), cause)
    }

    fn start_for_last_action(&self, upload: &Upload) -> Result<()> {
        self.start(&upload.landing, Cause::LastAction(&upload.audit))
    }

    /// A refused upload is judged afresh. Any other goes on from where it is.
    pub fn replay(&self, tenant: &TenantId, id: &UploadId, actor: &Actor) -> Result<()> {
        self.start_for_last_action(&self.change(tenant, id, |upload, now| {
            if upload.status.is_refused() {
                upload.reopen(now);
                upload.judged.clear();
            }
            upload.restarts = 0;
            upload.note(actor.did("replay", now));
            Ok(())
        })?)
    }

    /// The package has no record of its own, so the tenant's carries the audit.
    pub fn replay_turned_away(&self, turned: &TurnedAway, actor: &Actor) -> Result<()> {
        let (landing, now) = (&turned.landing, self.services.now());
        self.services.registry.transact(|transaction| {
            if let Some(mut tenant) = transaction.get::<Tenant>(&Tenant::key_of(&landing.tenant_id))? {
                tenant.note(actor.did(format!("replay {}", landing.upload_id), now));
                transaction.put(&tenant);
            }
            Ok(())
        })?;
        if self.services.objects.head(&landing.manifest())?.is_some() {
            self.note_landed(landing, now)?;
        }
        self.start(landing, Cause::Replay { at: now })
    }

    /// Lets a held upload be published, or with `discard` refuses it.
    pub fn end_hold(&self, tenant: &TenantId, id: &UploadId, discard: bool, actor: &Actor) -> Result<()> {
        self.start_for_last_action(&self.change(tenant, id, |upload, now| {
            let hold = upload.hold.take().ok_or_else(|| Error::Invalid(format!("Upload {id} is not held.")))?;
            upload.note(actor.did(if discard { String::from(Action::Discard) } else { "release".into() }, now));
            if discard {
                upload.verdict = None;
                let message = format!(
                    "The file's {} rows would have replaced {}, and the operator discarded it. Send the whole export.",
                    hold.rows, hold.replaced_rows
                );
                upload.refuse(SchemaValidationFailed.because(message), now);
            }
            Ok(())
        })?)
    }

    /// An outage is never a refusal: the upload keeps its status, and carries the fault.
    pub fn record_failure(&self, key: &str, fault: &Fault) -> Result<()> {
        let landing = job::landing_at(key)?;
        self.services.registry.transact(|transaction| {
            let upload: Option<Upload> = transaction.get(&Upload::key_at(&landing))?;
            let is_open = |upload: &Upload| upload.landing == landing && !upload.status.is_published();
            let Some(mut upload) = upload.filter(is_open) else {
                if let Some(landed) = transaction.get::<Landed>(&Landed::key_of(&landing))? {
                    transaction.put(&Landed { fault: Some(fault.clone()), ..landed });
                }
                return Ok(());
            };
            let run = Run::begin(fault.stage, fault.failed_at_utc)
                .ended(StageStatus::Failed, json!({"error": fault.error}));
            job::record(&mut upload, run, fault.failed_at_utc);
            upload.fault = Some(fault.clone());
            transaction.put(&upload);
            Ok(())
        })
    }
}
