//! The ports through which stages reach the world, and the typed registry over them.
//!
//! A port is a trait that has one adapter for AWS and one for an embedded home. The two main ones are
//! [`Objects`], the bucket, and [`Metadata`], the table in which the [`Registry`] keeps its [`records`].
//! [`Services`] carries them to a stage, and [`conformance`] holds the tests that each adapter must pass.

mod cause;
mod checksum;
mod clock;
pub mod conformance;
mod error;
mod metadata;
mod notices;
mod object_input;
mod objects;
mod package_files;
mod page;
mod pin;
pub mod records;
mod registry;
mod sandbox;
mod services;
mod slots;
mod stored_format;
mod transaction;
pub mod transfers;

pub use cause::Cause;
pub use checksum::{Checksum, HashCheck};
pub use clock::{Clock, SystemClock};
pub use error::{Error, Result, read_or_refuse};
pub use metadata::{Change, Expect, Item, Key, Metadata, Write};
pub use notices::{Mail, Notices};
pub use object_input::ObjectInput;
pub use objects::{Body, Copied, Mode, Object, ObjectWriter, Objects, PreparedCopy};
pub use package_files::PackageFiles;
pub use page::Page;
pub use pin::{Pin, PinningWriter};
pub use registry::Registry;
pub use services::{Executions, Services, Settings};
pub use slots::SlotPool;
pub use stored_format::FORMAT;
pub use transaction::{Record, Transaction};
