//! The pages on which tenants are listed, added and looked after.

mod credentials;
mod list;
mod page;

pub use list::{add, list};
pub use page::{act, page};
