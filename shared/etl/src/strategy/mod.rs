//! The load strategies, each in a file of its own.
//!
//! To add a strategy, implement `Strategy` in a new file, and name it in `strategy_of`. What the rest of Fleet needs to
//! know of it is asked of `LoadStrategy`.

mod append;
mod contest;
mod interface;
mod merge;
mod partitions;
mod replace;

use fleet_model::contract::LoadStrategy;
use fleet_model::entity::TableRule;

pub(crate) use interface::Strategy;

pub(crate) fn strategy_of(rule: &TableRule) -> &'static dyn Strategy {
    match rule.strategy {
        LoadStrategy::Append => &append::Append,
        LoadStrategy::Merge => &merge::Merge,
        LoadStrategy::Replace if rule.partition_by.is_empty() => &replace::Replace,
        LoadStrategy::Replace => &partitions::ReplacePartitions,
    }
}
