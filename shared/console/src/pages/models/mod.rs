//! The pages on which business models are listed, looked at and revised.

mod editor;
mod list;
mod page;

pub use editor::{apply, editor};
pub use list::list;
pub use page::page;
