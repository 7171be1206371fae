//! Writes a contract in other people's terms. Each form describes the published records, under their target names.

mod constraints;
mod json_schema;
mod odcs;
mod redshift;

pub use json_schema::json_schema;
pub use odcs::odcs;
pub use redshift::redshift_ddl;
