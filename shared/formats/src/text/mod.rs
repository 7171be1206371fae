//! Decoded text that knows its place in the file: as a window that slides over it, and as parts cut from it.

mod cursor;
mod location;
mod part;
mod window;

pub use cursor::{Ahead, Cursor};
pub use part::Part;
pub use window::TextWindow;
