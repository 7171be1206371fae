//! Describes what customers send and operators do in one run.
//!
//! Tenants, packages and schema versions are referred to by number, from 0. `names` gives their ids.

mod builder;
mod contracts;
mod inbox;
mod names;
mod package;
mod random;

pub use builder::{Action, Scenario};
pub use contracts::{
    DELETING_DAY, Strategy, amended_contract, first_contract, model_document, with_next_key,
};
pub use inbox::{Content, DroppedFile, Layout, ROWS_PER_FILE, inbox_dataset, random_files};
pub use names::{company_id, dataset, entity_of, model_name, schema_key, tenant_id, upload_id, version_id};
pub use package::{CELL_MARKER, Package, PackageKind, REPLACED_CELL_MARKER, Row};
pub use random::{RandomOptions, random_scenario};
