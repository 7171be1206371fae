//! The paths of the pages.

use fleet_model::paths::SchemaKey;
use fleet_model::{BatchId, Dataset, ModelName, TenantId, UploadId, Version};
use fleet_service::records::DryRunJob;
use fleet_service::status::Summary;

pub const MODEL_EDITOR: &str = "/model-editor";

pub fn uploads_of(tenant: &TenantId) -> String {
    format!("/uploads?tenant={tenant}")
}

pub fn dataset(tenant: &TenantId, dataset: &Dataset) -> String {
    format!("/tenants/{tenant}/datasets/{dataset}")
}

pub fn trace(tenant: &TenantId, dataset_name: &Dataset) -> String {
    format!("{}/trace", dataset(tenant, dataset_name))
}

pub fn version(tenant: &TenantId, dataset_name: &Dataset, version: &Version) -> String {
    format!("{}/versions/{version}", dataset(tenant, dataset_name))
}

pub fn review(id: &SchemaKey) -> String {
    version(&id.tenant_id, &id.dataset, &id.schema_version)
}

pub fn trial(job: &DryRunJob) -> String {
    format!("{}/trials/{}", review(&job.version), job.id)
}

pub fn outcome(job: &DryRunJob) -> String {
    format!("{}/outcome", trial(job))
}

pub fn tenant(tenant: &TenantId) -> String {
    format!("/tenants/{tenant}")
}

pub fn model(name: &ModelName) -> String {
    format!("/models/{name}")
}

/// Names an edit of a model by the revision that it started from, which is blank for a new model.
pub fn model_edit(base: &str) -> String {
    format!("{MODEL_EDITOR}?base={base}")
}

/// The model's page, which then tells the browser that it need no longer keep that edit.
pub fn applied_model(name: &ModelName, base: &str) -> String {
    let base: String = url::form_urlencoded::byte_serialize(base.as_bytes()).collect();
    format!("{}?applied_to={base}", model(name))
}

pub fn upload(tenant: &TenantId, id: &UploadId) -> String {
    format!("/tenants/{tenant}/uploads/{id}")
}

pub fn batch(tenant: &TenantId, id: &BatchId) -> String {
    format!("/tenants/{tenant}/batches/{id}")
}

/// Another source's batch may name an upload too, but has no package in landing, and is found by its batch id.
pub fn of_summary(summary: &Summary) -> String {
    match (&summary.upload_id, &summary.batch_id) {
        (Some(id), _) if summary.facts.landing_path.is_some() => upload(&summary.tenant_id, id),
        (_, Some(id)) => batch(&summary.tenant_id, id),
        (_, None) => uploads_of(&summary.tenant_id),
    }
}

pub fn customers_upload(id: &UploadId) -> String {
    format!("/portal/uploads/{id}")
}
