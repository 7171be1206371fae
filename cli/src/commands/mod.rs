//! One module for each command, or for a few that belong together.

pub mod access;
pub mod attention;
pub mod check;
pub mod dataset;
pub mod demo;
pub mod doctor;
pub mod operate;
pub mod profile;
pub mod purge;
pub mod retention;
pub mod run;
pub mod schema;
pub mod serve;
pub mod sql;
pub mod status;
pub mod template;
pub mod tenant;
pub mod upload;
pub mod verify;
