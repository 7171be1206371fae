//! Puts a package into landing as a customer should: the files first, and the manifest last. It only writes, so it
//! needs no more than a customer's rights.

use std::io::{self, BufReader, Read};
use std::sync::Arc;

use fleet_model::manifest::{self, Correction, DataFile, DeclaredSchema, Manifest, SchemaFile};
use fleet_model::paths::{self, Landing};
use fleet_model::{CompanyId, Dataset, Digest, TenantId, UploadId, to_json};
use fleet_store::{Error, Mode, Objects, PinningWriter, Result};
use jiff::Timestamp;

use crate::fleet::Fleet;
use crate::random;

const COPY_BUFFER_BYTES: usize = 1 << 20;

/// How a manifest names its sender when [`send`] wrote it.
const SENT_BY_COMMAND: &str = "fleet-cli";

/// The bucket that a package is sent to.
pub struct Destination(Arc<dyn Objects>);

impl Destination {
    pub fn of(fleet: &Fleet) -> Self {
        Self(fleet.services().objects.clone())
    }

    /// A sender who has no access to the registry names the bucket alone.
    pub fn bucket(bucket: impl Objects + 'static) -> Self {
        Self(Arc::new(bucket))
    }

    pub fn url(&self, landing: &Landing) -> String {
        self.0.url(&landing.root())
    }
}

/// All that a sender says of a package.
pub struct Declaration {
    pub landing: Landing,
    pub schema: DeclaredSchema,
    pub data_file: DataFile,
    /// The upload whose place this one takes.
    pub corrects: Option<UploadId>,
    pub correction_reason: Option<String>,
}

pub struct Attachment<'a> {
    pub name: &'a str,
    pub content: Box<dyn Read + 'a>,
}

/// Makes an id that sorts by time, since uploads that S3 stores within one second are ordered by their ids.
pub fn fresh_upload_id(now: Timestamp) -> UploadId {
    let id = format!("upl_{}_{}", now.strftime("%Y%m%d_%H%M%S%3f"), random::hex(2));
    id.parse().expect("digits, letters and underscores make an id")
}

/// Names a new package's place in landing. The error says why these ids and this time give none.
pub fn landing(
    company_id: CompanyId,
    tenant_id: TenantId,
    dataset: Dataset,
    upload_id: UploadId,
    received_at: Timestamp,
) -> std::result::Result<Landing, String> {
    // A key has the time in whole seconds.
    let received_at = Timestamp::from_second(received_at.as_second()).map_err(|error| error.to_string())?;
    let landing = Landing { company_id, tenant_id, dataset, upload_id, received_at };
    Landing::parse(&landing.manifest())?;
    Ok(landing)
}

/// Sends nothing if the declaration gives a manifest that Fleet would refuse.
pub fn send(
    destination: &Destination,
    declaration: Declaration,
    data: impl Read,
    schema_file: Option<Attachment>,
    now: Timestamp,
) -> Result<()> {
    let objects = &*destination.0;
    let landing = declaration.landing.clone();
    let schema_name = schema_file.as_ref().map(|file| file.name);
    let mut manifest = manifest_for(declaration, schema_name, SENT_BY_COMMAND, now);
    if let Err(refusal) = manifest::check(&to_json(&manifest), &landing).manifest {
        return Err(Error::Invalid(refusal.message));
    }

    let data_key = landing.file(&manifest.data_file.relative_path);
    manifest.data_file.sha256 = Some(put_hashed(objects, &data_key, data)?);
    if let (Some(declared), Some(file)) = (&mut manifest.schema_file, schema_file) {
        declared.sha256 = Some(put_hashed(objects, &landing.file(&declared.relative_path), file.content)?);
    }
    objects.put(&landing.manifest(), &to_json(&manifest), Mode::Overwrite)?;
    Ok(())
}

fn put_hashed(objects: &dyn Objects, key: &str, content: impl Read) -> Result<Digest> {
    let mut writer = PinningWriter::create(objects, key)?;
    io::copy(&mut BufReader::with_capacity(COPY_BUFFER_BYTES, content), &mut writer)?;
    let (pin, _) = writer.commit()?;
    Ok(pin.sha256)
}

/// Writes the manifest, without the files' hashes. It is not checked here.
pub(crate) fn manifest_for(
    declaration: Declaration,
    schema_name: Option<&str>,
    source_system: &str,
    now: Timestamp,
) -> Manifest {
    let Declaration { landing, schema, data_file, corrects, correction_reason } = declaration;
    let schema_file = schema_name.map(|name| declare_schema_file(name, &data_file.relative_path));
    let correction = corrects.map(|id| Correction {
        is_correction: true,
        correction_of_upload_id: Some(id),
        correction_reason,
    });
    let plain = Manifest::new(&landing, schema.version.clone(), data_file, source_system, now);
    Manifest { schema, correction, schema_file, ..plain }
}

fn declare_schema_file(name: &str, data_path: &str) -> SchemaFile {
    let mut path = paths::source_file(name);
    if path == data_path {
        path += ".schema";
    }
    SchemaFile {
        relative_path: path,
        file_name: Some(name.into()),
        file_type: Some("json".into()),
        sha256: None,
    }
}
