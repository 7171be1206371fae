//! Makes quarantine show what the registry says of a refusal. Landing is only ever copied from.

use fleet_model::artifacts::{Reason, ReasonStatus};
use fleet_model::paths::{self, Landing, Quarantine};
use fleet_model::{ReasonCode, Refusal, Status, limits};
use fleet_store::records::{Landed, Package, Refused, TurnedAway, Upload};
use fleet_store::{Mode, Object, Result};
use jiff::Timestamp;

use crate::Onboarding;

/// Of a package with more files than this, the rest are kept in landing alone.
const MOST_ORIGINALS: usize = 20;

impl Onboarding {
    /// Files the upload's refusal, or marks it as superseded. Returns its code if it is in force.
    pub fn file_refusal(&self, landing: &Landing) -> Result<Option<ReasonCode>> {
        let (registry, key) = (&self.services.registry, Upload::key_at(landing));
        let state = |upload: &Upload| (upload.attempt, upload.status.is_refused());
        let mut upload: Option<Upload> = registry.get(&key)?;
        // Two filers may overtake each other, so each goes on until the record is what it last wrote.
        let mut is_overtaken = false;
        while let Some(seen) = upload {
            let code = seen.refusal().map(|refusal| refusal.code);
            let Some(refused) = seen.refused.as_ref().filter(|refused| is_overtaken || !refused.filed) else {
                return Ok(code);
            };
            match code {
                Some(_) => self.quarantine(refused, &refused.landing.quarantine(), seen.package.as_ref())?,
                None => self.supersede(&refused.landing, &refused.landing.quarantine())?,
            }
            upload = registry.transact(|transaction| {
                let Some(mut now) = transaction.get::<Upload>(&key)? else { return Ok(None) };
                if state(&now) == state(&seen) {
                    now.refused.iter_mut().for_each(|refused| refused.filed = true);
                    transaction.put(&now);
                }
                Ok(Some(now))
            })?;
            is_overtaken = upload.as_ref().map(state) != Some(state(&seen));
        }
        Ok(None)
    }

    /// Refuses a package without touching any upload's record.
    pub fn turn_away(&self, landing: &Landing, refusal: Refusal, quarantine: Quarantine) -> Result<()> {
        let registry = &self.services.registry;
        let earlier: Option<TurnedAway> = registry.get(&TurnedAway::key_of(landing))?;
        if let Some(earlier) = earlier.as_ref().filter(|earlier| earlier.quarantine != quarantine) {
            self.supersede(landing, &earlier.quarantine)?;
        }
        let at =
            earlier.filter(|earlier| earlier.refusal == refusal).map_or(registry.now(), |earlier| earlier.at);
        let refused = Refused { refusal: refusal.clone(), landing: landing.clone(), at, filed: false };
        self.quarantine(&refused, &quarantine, None)?;
        let record = TurnedAway { landing: landing.clone(), refusal, at, quarantine };
        registry.transact(|transaction| {
            transaction.get::<TurnedAway>(&TurnedAway::key_of(landing))?;
            transaction.put(&record);
            transaction.delete(Landed::key_of(landing));
            Ok(())
        })
    }

    /// Withdraws an earlier `turn_away`, for a package that can now be judged.
    pub(crate) fn take_back(&self, landing: &Landing) -> Result<()> {
        let (registry, key) = (&self.services.registry, TurnedAway::key_of(landing));
        let Some(earlier) = registry.get::<TurnedAway>(&key)? else { return Ok(()) };
        // From here on, only this note tells the sweep that the package has no verdict.
        registry.put(&Landed::new(landing, registry.now()))?;
        self.supersede(landing, &earlier.quarantine)?;
        registry.delete(&key)
    }

    pub(crate) fn supersede(&self, landing: &Landing, quarantine: &Quarantine) -> Result<()> {
        let objects = &self.services.objects;
        match objects.get_json::<Reason>(&quarantine.reason())? {
            // By the key alone, since an embedded home may have been moved.
            Some(reason) if reason.landing_path.ends_with(&landing.root()) => {
                objects.put_json(&quarantine.reason(), &Reason { status: ReasonStatus::Superseded, ..reason })
            }
            _ => Ok(()),
        }
    }

    fn quarantine(
        &self,
        refused: &Refused,
        quarantine: &Quarantine,
        package: Option<&Package>,
    ) -> Result<()> {
        let (objects, landing) = (&*self.services.objects, &refused.landing);
        let pinned = package.map(|package| package.data.locate(objects)).transpose()?.flatten();
        let originals: Vec<(Object, String)> = match package.zip(pinned) {
            Some((package, object)) => {
                vec![(object, format!("original.{}", package.manifest.data_file.file_type.extension()))]
            }
            None => {
                let mut files = objects.first(&landing.file(paths::SOURCE), MOST_ORIGINALS)?;
                files.retain(|file| !file.key.ends_with('/') && file.size <= limits::DATA_FILE_BYTES);
                files.sort_by_key(|file| std::cmp::Reverse(file.size));
                let names: Vec<String> = files.iter().enumerate().map(original_name).collect();
                files.into_iter().zip(names).collect()
            }
        };
        for (object, name) in originals {
            objects.copy(&object, &quarantine.original(&name), Mode::Overwrite)?;
        }
        let manifest = objects.head(&landing.manifest())?;
        if let Some(manifest) = manifest.filter(|manifest| manifest.size <= limits::MANIFEST_BYTES) {
            objects.copy(&manifest, &quarantine.manifest(), Mode::Overwrite)?;
        }
        let reason = reason(&refused.refusal, landing, objects.url(&landing.root()), refused.at);
        objects.put_json(&quarantine.reason(), &reason)
    }
}

/// A customer's file name never becomes part of one of Fleet's keys, apart from a plain extension.
fn original_name((index, file): (usize, &Object)) -> String {
    let is_plain =
        |text: &&str| (1..=8).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_alphanumeric());
    let extension = file.key.rsplit('.').next().filter(is_plain).unwrap_or("bin").to_ascii_lowercase();
    if index == 0 { format!("original.{extension}") } else { format!("original-{}.{extension}", index + 1) }
}

fn reason(refusal: &Refusal, landing: &Landing, landing_path: String, at: Timestamp) -> Reason {
    let is_rejected = refusal.code.final_status() == Status::Rejected;
    Reason {
        upload_id: landing.upload_id.clone(),
        status: if is_rejected { ReasonStatus::Rejected } else { ReasonStatus::Quarantined },
        reason_code: refusal.code,
        message: refusal.message.clone(),
        detected_at_utc: at,
        landing_path,
    }
}
