//! The customer's API. The doc comments on its types are also those of the OpenAPI document.

pub mod datasets;
pub mod files;
pub mod openapi;
pub mod previews;
pub mod uploads;
