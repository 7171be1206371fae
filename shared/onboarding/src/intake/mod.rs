//! The manifest-check stage: who is sending, what they declare, and whether the files are there.

mod claim;
mod correction;
mod files;

use fleet_model::ReasonCode::*;
use fleet_model::Refusal;
use fleet_model::manifest;
use fleet_model::paths::Landing;
use fleet_model::stage::{Message, Outcome, Run, Stage};
use fleet_store::Result;
use fleet_store::records::{Company, Landed, Tenant, Upload};
use serde_json::Value;

pub use files::Snapshot;

use crate::Onboarding;
use crate::job::landing_at;
use claim::{Claimed, Judgement};
use correction::Target;

/// Embedded, a wait lets the rest of the queue go first, so a few are allowed however old the manifest is.
const WAITS_FOR_UNKNOWN_TARGET: u32 = 2;
/// Bounded, because two uploads may each claim to correct the other.
const WAITS_FOR_UNDECIDED_TARGET: u32 = 25;

impl Onboarding {
    pub fn check_manifest(&self, message: &Message) -> Result<Outcome> {
        let (run, landing) =
            (Run::begin(Stage::ManifestCheck, self.services.now()), landing_at(&message.key)?);
        let (objects, registry) = (&*self.services.objects, &self.services.registry);
        let known: Option<Upload> = registry.get(&Upload::key_at(&landing))?;
        let pinned = known
            .as_ref()
            .filter(|upload| upload.landing == landing)
            .and_then(|upload| upload.package.as_ref());
        let snapshot = Snapshot::take(objects, &landing)?;
        let is_news =
            |snapshot: &Snapshot| pinned.is_none_or(|package| package.manifest_object != snapshot.manifest);
        let Some(snapshot) = snapshot.filter(is_news) else {
            return self.go_on_without_news(message, &landing, known.as_ref(), &run);
        };
        if let Some(refusal) = self.check_sender(&landing)? {
            // A suspended tenant's id may already belong to an upload.
            let is_apart =
                known.as_ref().is_some_and(|upload| upload.landing.company_id == landing.company_id);
            let (reason_code, quarantine) =
                (refusal.code, if is_apart { landing.quarantine_apart() } else { landing.quarantine() });
            self.turn_away(&landing, refusal, quarantine)?;
            return match pinned {
                Some(_) => self.go_on(message, &landing),
                None => Ok(Outcome::Refuse { reason_code }),
            };
        }
        let Some(judgement) = self.judge(message, &landing, &snapshot)? else {
            self.claim_while_waiting(&landing, &snapshot)?;
            return Ok(message.wait(Value::Null));
        };
        let elsewhere =
            known.iter().filter(|upload| upload.package.is_none()).flat_map(|upload| &upload.refused);
        for refused in elsewhere.filter(|refused| refused.landing.quarantine() != landing.quarantine()) {
            self.supersede(&refused.landing, &refused.landing.quarantine())?;
        }
        match self.claim(&landing, &snapshot, &judgement, &run)? {
            Claimed::Duplicate { is_same_package } => {
                self.turn_away(&landing, duplicate(&landing), landing.quarantine_apart())?;
                match is_same_package {
                    true => self.go_on(message, &landing),
                    false => Ok(Outcome::Refuse { reason_code: DuplicateUploadId }),
                }
            }
            Claimed::TargetMoved => Ok(message.wait(Value::Null)),
            Claimed::Judged => {
                self.take_back(&landing)?;
                // A file that landed during the check saw no refusal to reopen, and so started nothing.
                let now = if judgement.package.is_err() { Snapshot::take(objects, &landing)? } else { None };
                if now.is_some_and(|now| now.fingerprint() != snapshot.fingerprint()) {
                    return Ok(message.wait(Value::Null));
                }
                registry.delete(&Landed::key_of(&landing))?;
                self.go_on(message, &landing)
            }
        }
    }

    /// Remembers that the package awaits a verdict, so that the sweep sees to it if nothing else does.
    pub fn note_landed(&self, landing: &Landing, since: jiff::Timestamp) -> Result<()> {
        self.services.registry.transact(|transaction| {
            if transaction.get::<Landed>(&Landed::key_of(landing))?.is_none() {
                transaction.put(&Landed::new(landing, since));
            }
            Ok(())
        })
    }

    /// For a package whose manifest is the one that was pinned, or is gone.
    fn go_on_without_news(
        &self,
        message: &Message,
        landing: &Landing,
        known: Option<&Upload>,
        run: &Run,
    ) -> Result<Outcome> {
        if known.is_none_or(|upload| upload.landing != *landing) {
            return Ok(Outcome::Done);
        }
        self.resume_claim(landing, run)?;
        self.go_on(message, landing)
    }

    /// Sends on the upload that this package is, if it is one and is not refused.
    fn go_on(&self, message: &Message, landing: &Landing) -> Result<Outcome> {
        let refused = self.file_refusal(landing)?;
        let upload: Option<Upload> = self.services.registry.get(&Upload::key_at(landing))?;
        Ok(match (upload.filter(|upload| upload.landing == *landing), refused) {
            (None, _) => Outcome::Done,
            (Some(_), Some(reason_code)) => Outcome::Refuse { reason_code },
            (Some(_), None) => message.onward(),
        })
    }

    fn check_sender(&self, landing: &Landing) -> Result<Option<Refusal>> {
        let (registry, Landing { company_id, tenant_id, .. }) = (&self.services.registry, landing);
        let advice = "Upload to the prefix that you were given.";
        if registry.get::<Company>(&Company::key_of(company_id))?.is_none() {
            return Ok(Some(UnknownCompanyId.because(format!("There is no company {company_id}. {advice}"))));
        }
        Ok(match registry.get::<Tenant>(&Tenant::key_of(tenant_id))? {
            None => Some(UnknownTenantId.because(format!("There is no tenant {tenant_id}. {advice}"))),
            Some(tenant) if tenant.company_id != *company_id => Some(
                CompanyTenantMismatch.because(format!("Tenant {tenant_id} does not belong to {company_id}. {advice}")),
            ),
            Some(tenant) if tenant.suspended => Some(UnknownTenantId.because(format!(
                "Tenant {tenant_id} is suspended. The upload can be replayed once the operator has resumed it."
            ))),
            Some(_) => None,
        })
    }

    /// None while something that the manifest names may still be on its way.
    fn judge(&self, message: &Message, landing: &Landing, snapshot: &Snapshot) -> Result<Option<Judgement>> {
        let checked = manifest::check(&snapshot.manifest_bytes, landing);
        let refused =
            |refusal, targets| Judgement { version: checked.version.clone(), targets, package: Err(refusal) };
        let manifest = match &checked.manifest {
            Ok(manifest) => manifest,
            Err(refusal) => {
                // It still takes its place, so that a correction of it ends the rows that it was to end.
                let named =
                    manifest::named_target(&snapshot.manifest_bytes).filter(|id| *id != landing.upload_id);
                let targets = match named.map(|id| self.correction_target(landing, &id)).transpose()? {
                    Some(Target::Found(targets)) => targets,
                    Some(Target::Unknown(_)) | None => Vec::new(),
                };
                return Ok(Some(refused(refusal.clone(), targets)));
            }
        };
        let is_early =
            self.services.now().duration_since(snapshot.manifest.modified) < self.services.settings.file_wait;
        let may_wait = |most_waits: u32| is_early || message.waits < most_waits;
        let mut targets = Vec::new();
        if let Some(named) = manifest.corrects() {
            match self.correction_target(landing, named)? {
                Target::Unknown(_) if may_wait(WAITS_FOR_UNKNOWN_TARGET) => return Ok(None),
                Target::Unknown(id) => {
                    return Ok(Some(refused(correction::unknown_target(landing, named, &id), Vec::new())));
                }
                Target::Found(found) => {
                    let is_decided = found[0].package.is_some() || found[0].status.is_refused();
                    if !is_decided && may_wait(WAITS_FOR_UNDECIDED_TARGET) {
                        return Ok(None);
                    }
                    targets = found;
                }
            }
        }
        let package = snapshot.pin(&*self.services.objects, landing, manifest)?;
        if is_early && package.as_ref().is_err_and(|refusal| refusal.code == MissingDataFile) {
            return Ok(None);
        }
        Ok(Some(Judgement { version: checked.version, targets, package }))
    }
}

fn duplicate(landing: &Landing) -> Refusal {
    DuplicateUploadId.because(format!(
        "The upload_id {} already belongs to an upload with other files or declarations, which stands. Send \
         this one under a new upload_id, as a correction if it should take the other's place.",
        landing.upload_id
    ))
}
