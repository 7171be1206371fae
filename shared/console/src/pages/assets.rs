//! Serves the style sheet, the script and the icon, which are compiled into the program.

use crate::call::Call;
use crate::problem::Problem;
use crate::response::{Answer, with_content_type};

pub fn asset(call: &Call) -> Answer {
    match call.path.text("name") {
        Some("fleet.css") => {
            Ok(with_content_type("text/css; charset=utf-8", include_str!("../../assets/fleet.css")))
        }
        Some("fleet.js") => {
            Ok(with_content_type("text/javascript; charset=utf-8", include_str!("../../assets/fleet.js")))
        }
        Some("icon.svg") => Ok(with_content_type("image/svg+xml", include_str!("../../assets/icon.svg"))),
        _ => Err(Problem::not_found()),
    }
}
