//! One module for each command. The doc comments on a command's arguments are its `--help`.

pub mod check;
pub mod dataset;
pub mod demo;
pub mod doctor;
pub mod export;
pub mod model;
pub mod profile;
pub mod rebuild;
pub mod release;
pub mod replay;
pub mod retention;
pub mod retract;
pub mod run;
pub mod schema;
pub mod serve;
pub mod sql;
pub mod status;
pub mod sweep;
pub mod template;
pub mod tenant;
pub mod upload;
pub mod verify;
pub mod warehouse;
