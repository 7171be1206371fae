//! The customer's pages: send a file, see what became of it, and correct it.

mod advice;
mod home;
mod send_form;
mod upload;

pub use home::home;
pub use upload::upload;
