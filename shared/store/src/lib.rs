//! The ports through which stages reach the world, and the typed registry over them.

mod cause;
mod checksum;
pub mod conformance;
mod error;
mod hash_thread;
mod metadata;
mod objects;
mod pin;
pub mod records;
mod registry;
mod services;
pub mod transfers;

pub use cause::Cause;
pub use checksum::{Checksum, HashCheck};
pub use error::{Error, Result};
pub use metadata::{Change, Expect, Item, Key, Metadata, Page, Write};
pub use objects::{Body, Copied, Mode, Object, ObjectWriter, Objects, PreparedCopy};
pub use pin::{Pin, PinningWriter};
pub use registry::{FORMAT, Record, Registry, Transaction};
pub use services::{Clock, Executions, Mail, Notices, Services, Settings, SystemClock};
