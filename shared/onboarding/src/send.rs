//! Puts a package into landing as a customer should: the files first, and the manifest last. It only
//! writes, so it needs no more than a customer's rights.

use std::io::{self, Read};

use fleet_model::artifacts::MANIFEST_VERSION;
use fleet_model::manifest::{self, Correction, DataFile, DeclaredSchema, Manifest, SchemaFile};
use fleet_model::paths::{self, Landing};
use fleet_model::{Digest, Parsing, UploadId, to_json};
use fleet_store::{Error, Mode, Objects, PinningWriter, Result};

pub struct Attachment<'a> {
    pub name: &'a str,
    pub content: Box<dyn Read + 'a>,
}

/// All that a sender says of a package.
pub struct Declaration {
    pub landing: Landing,
    pub schema: DeclaredSchema,
    pub parsing: Parsing,
    pub corrects: Option<(UploadId, Option<String>)>,
}

pub struct Parcel<'a> {
    pub declaration: Declaration,
    pub data: Attachment<'a>,
    pub schema_file: Option<Attachment<'a>>,
}

/// A name that is safe in a key and on any disk. The manifest keeps the real one.
pub fn path_for(name: &str) -> String {
    let plain =
        name.chars().take(120).map(|c| if c.is_alphanumeric() || "._-".contains(c) { c } else { '_' });
    let plain: String = plain
        .scan(0, |bytes, c| {
            *bytes += c.len_utf8();
            (*bytes <= 200).then_some(c)
        })
        .collect();
    format!(
        "{}{}{plain}",
        paths::SOURCE,
        if plain.is_empty() || plain.starts_with('.') { "file" } else { "" }
    )
}

/// The manifest for files with these names, without their hashes.
pub fn declare(
    declaration: Declaration,
    data_name: &str,
    schema_name: Option<&str>,
    now: jiff::Timestamp,
) -> Result<Manifest> {
    let Declaration { landing, schema, parsing, corrects } = declaration;
    let data_path = path_for(data_name);
    let declare_schema = |name: &str| SchemaFile {
        relative_path: Some(path_for(name))
            .filter(|path| *path != data_path)
            .unwrap_or(format!("{data_path}.schema")),
        file_name: Some(name.into()),
        file_type: Some("json".into()),
        sha256: None,
    };
    let manifest = Manifest {
        manifest_version: MANIFEST_VERSION.into(),
        upload_id: landing.upload_id.clone(),
        company_id: landing.company_id.clone(),
        tenant_id: landing.tenant_id.clone(),
        dataset: landing.dataset.clone(),
        source_system: Some("fleet-cli".into()),
        created_at_utc: now,
        schema,
        correction: corrects.map(|(id, correction_reason)| Correction {
            is_correction: true,
            correction_of_upload_id: Some(id),
            correction_reason,
        }),
        schema_file: schema_name.map(declare_schema),
        data_file: DataFile {
            file_name: data_name.into(),
            relative_path: data_path.clone(),
            file_type: parsing.file_type,
            sheet_name: parsing.sheet_name,
            has_header: parsing.has_header,
            encoding: parsing.encoding,
            delimiter: parsing.delimiter,
            record_path: parsing.record_path,
            row_count: None,
            sha256: None,
        },
    };
    manifest::check(&to_json(&manifest), &landing)
        .manifest
        .map_err(|refusal| Error::Invalid(refusal.message))?;
    Ok(manifest)
}

pub fn send(objects: &dyn Objects, parcel: Parcel, now: jiff::Timestamp) -> Result<Manifest> {
    let Parcel { declaration, data, schema_file } = parcel;
    let landing = declaration.landing.clone();
    let mut manifest = declare(declaration, data.name, schema_file.as_ref().map(|file| file.name), now)?;
    let put = |path: &str, mut file: Attachment| -> Result<Option<Digest>> {
        let mut writer = PinningWriter::create(objects, &landing.file(path))?;
        io::copy(&mut io::BufReader::with_capacity(1 << 20, &mut file.content), &mut writer)?;
        writer.commit().map(|(pin, _)| Some(pin.sha256))
    };
    manifest.data_file.sha256 = put(&manifest.data_file.relative_path, data)?;
    if let Some((declared, file)) = manifest.schema_file.as_mut().zip(schema_file) {
        declared.sha256 = put(&declared.relative_path, file)?;
    }
    objects.put(&landing.manifest(), &to_json(&manifest), Mode::Overwrite)?;
    Ok(manifest)
}

/// In order of time, since uploads that S3 stores within one second are ordered by their ids.
pub fn fresh_upload_id(now: jiff::Timestamp, salt: u16) -> UploadId {
    format!("upl_{}_{salt:04x}", now.strftime("%Y%m%d_%H%M%S%3f"))
        .parse()
        .expect("these are an id's characters")
}
