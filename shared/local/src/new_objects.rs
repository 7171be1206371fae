//! Does what S3's events would: finds the objects that are new, and gives each to the trigger.

use fleet_model::paths;
use fleet_pipeline::Triggered;
use fleet_store::{Object, Result};

use crate::Home;

/// What a look through some folders found. A file or folder that cannot be read stops nothing else.
#[derive(Default)]
pub(crate) struct Arrivals {
    pub objects: Vec<Object>,
    /// Keys in landing that are in no package.
    pub strays: Vec<String>,
    pub errors: Vec<String>,
}

/// Fleet's own raw packages are carried on by the execution that published them.
pub(crate) fn raises_events(key: &str) -> bool {
    !(key.starts_with(paths::RAW) && key.ends_with("/source_type=fleet/"))
}

impl Home {
    pub(crate) fn find_new_objects<'f>(
        &self,
        folders: impl IntoIterator<Item = &'f str>,
    ) -> Result<Arrivals> {
        let mut arrivals = Arrivals::default();
        for folder in folders {
            self.folder.walk_readable(folder, &raises_events, &mut |found| {
                match found {
                    Ok(object) if self.database.has_seen(&object)? => {}
                    Ok(object) => arrivals.objects.push(object),
                    Err(error) => arrivals.errors.push(error.to_string()),
                }
                Ok(true)
            })?;
        }
        Ok(arrivals)
    }

    /// In the order in which the objects were stored. One that fails is found again by the next look.
    pub(crate) fn raise_events(&self, arrivals: &mut Arrivals) -> Result<()> {
        if arrivals.objects.is_empty() {
            return Ok(());
        }
        let _lock = self.lock_shared()?;
        arrivals.objects.sort_by_key(|object| object.modified);
        for object in &arrivals.objects {
            match self.pipeline.trigger(&object.key) {
                Ok(triggered) => {
                    if triggered == Triggered::Stray {
                        arrivals.strays.push(object.key.clone());
                    }
                    self.database.mark_seen(object)?;
                }
                Err(error) => arrivals.errors.push(format!("{}: {error}", object.key)),
            }
        }
        Ok(())
    }
}
