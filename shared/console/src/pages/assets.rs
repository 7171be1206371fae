//! Serves the style sheets, the scripts and the icon, which are compiled into the program.

use crate::call::Call;
use crate::problem::Problem;
use crate::response::{Answer, with_content_type};

const CSS: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

pub fn asset(call: &Call) -> Answer {
    let (content_type, text) = match call.path.text("name") {
        Some("fleet.css") => (CSS, include_str!("../../assets/fleet.css")),
        Some("portal.css") => (CSS, include_str!("../../assets/portal.css")),
        Some("review.css") => (CSS, include_str!("../../assets/review.css")),
        Some("fleet.js") => (SCRIPT, include_str!("../../assets/fleet.js")),
        Some("api.js") => (SCRIPT, include_str!("../../assets/api.js")),
        Some("cells.js") => (SCRIPT, include_str!("../../assets/cells.js")),
        Some("dom.js") => (SCRIPT, include_str!("../../assets/dom.js")),
        Some("edits.js") => (SCRIPT, include_str!("../../assets/edits.js")),
        Some("follow.js") => (SCRIPT, include_str!("../../assets/follow.js")),
        Some("model-editor.js") => (SCRIPT, include_str!("../../assets/model-editor.js")),
        Some("morph.js") => (SCRIPT, include_str!("../../assets/morph.js")),
        Some("review.js") => (SCRIPT, include_str!("../../assets/review.js")),
        Some("send.js") => (SCRIPT, include_str!("../../assets/send.js")),
        Some("icon.svg") => ("image/svg+xml", include_str!("../../assets/icon.svg")),
        _ => return Err(Problem::not_found()),
    };
    Ok(with_content_type(content_type, text))
}
