//! The load strategies, each in a file of its own.
//!
//! To add a strategy, add a variant to `LoadStrategy`, implement `Strategy` in a new file, and name it in
//! `strategy_of`. No other code in this crate asks which strategy an entity has.

mod append;
mod interface;
mod merge;
mod replace;

use fleet_model::contract::LoadStrategy;
use fleet_model::entity::LoadRule;

pub use interface::Refill;
pub(crate) use interface::Strategy;

pub(crate) fn strategy_of(rule: &LoadRule) -> &'static dyn Strategy {
    match rule.strategy {
        LoadStrategy::Append => &append::Append,
        LoadStrategy::Merge => &merge::Merge,
        LoadStrategy::Replace => &replace::Replace,
    }
}
