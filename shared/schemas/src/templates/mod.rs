//! Templates: named contracts for an export that many tenants send.

mod apply;
mod assumptions;
mod library;
mod matching;
mod origins;
mod rollout;

pub use apply::{Application, TemplateOutcome, apply};
pub use library::{contract, remove, save, store};
pub use matching::propose_matching_template;
pub use origins::{is_rolled_out, link};
pub use rollout::{RolledOut, Rollout, RolloutResult, roll_out};
