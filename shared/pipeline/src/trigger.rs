//! Decides what a new object in the bucket sets off. Events repeat and come in any order, so this
//! looks at the bucket as it is now.

use fleet_model::SourceType;
use fleet_model::paths::{self, Batch, Landing};
use fleet_model::stage::{Entry, Message};
use fleet_store::records::{Stray, Tombstone, TurnedAway, Upload};
use fleet_store::{Cause, Error, Object, Result};

use crate::Pipeline;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Triggered {
    Started,
    Noted,
    /// In landing, but in no package.
    Stray,
    Nothing,
}

impl Pipeline {
    pub fn trigger(&self, key: &str) -> Result<Triggered> {
        if key.ends_with('/') || self.is_purged(key)? {
            return Ok(Triggered::Nothing);
        }
        if !key.starts_with(paths::LANDING) {
            return self.trigger_in_raw(key);
        }
        let Some(object) = self.services.objects.head(key)? else { return Ok(Triggered::Nothing) };
        match Landing::parse(key) {
            Ok((landing, path)) => self.trigger_in_landing(&landing, path, &object),
            Err(problem) => {
                self.services.registry.put(&Stray {
                    key: key.into(),
                    problem,
                    stored_at: object.modified,
                })?;
                Ok(Triggered::Stray)
            }
        }
    }

    /// Whether the key is a purged tenant's, for whom nothing more is done or recorded.
    pub(crate) fn is_purged(&self, key: &str) -> Result<bool> {
        paths::tenant_of(key).map_or(Ok(false), |tenant| Tombstone::exists(&self.services.registry, &tenant))
    }

    fn trigger_in_landing(&self, landing: &Landing, path: &str, object: &Object) -> Result<Triggered> {
        let registry = &self.services.registry;
        let is_manifest = path == paths::UPLOAD_MANIFEST;
        if !is_manifest && self.services.objects.head(&landing.manifest())?.is_none() {
            self.onboarding.note_landed(landing, object.modified)?;
            return Ok(Triggered::Noted);
        }
        let upload: Option<Upload> = registry.get(&Upload::key_at(landing))?;
        let pinned = upload.as_ref().and_then(|upload| upload.package.as_ref());
        let is_news = match is_manifest {
            true => pinned.is_none_or(|package| package.manifest_object != *object),
            // The manifest's own event sees to a package, unless this file came after the verdict.
            false => {
                pinned.is_none() && upload.as_ref().is_some_and(|upload| !upload.judged.is_empty())
                    || registry.get::<TurnedAway>(&TurnedAway::key_of(landing))?.is_some()
            }
        };
        if !is_news {
            return Ok(Triggered::Nothing);
        }
        self.onboarding.note_landed(landing, self.services.now())?;
        self.onboarding.start(landing, Cause::NewObject(object))?;
        Ok(Triggered::Started)
    }

    fn trigger_in_raw(&self, key: &str) -> Result<Triggered> {
        match Batch::parse(key) {
            // Fleet's own packages are carried on by the execution that published them.
            Ok((batch, paths::RAW_MANIFEST)) if batch.source_type != SourceType::fleet() => {
                match self.etl.update(&batch, |_| ()) {
                    Ok(record) if record.is_settled() => return Ok(Triggered::Nothing),
                    Ok(record) => self.etl.start(&record)?,
                    // Its id is taken. The execution fails, and says so in `failed/`.
                    Err(Error::Fault(_)) => {
                        self.services.start(&Message::new(Entry::Raw, key.into()), Cause::TakenBatchId)?
                    }
                    Err(error) => return Err(error),
                }
            }
            Ok((batch, paths::RETRACTION)) => self.etl.apply_retraction(&batch)?,
            _ => return Ok(Triggered::Nothing),
        }
        Ok(Triggered::Started)
    }
}
