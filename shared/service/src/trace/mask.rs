//! Hides from a viewer the sensitive values of a step, and the cells that its contract ignores.

use std::collections::HashSet;

use fleet_engine::{MASK, spread_sensitivity};
use fleet_model::contract::Contract;
use fleet_model::names::comparable;

use super::step::Step;
use crate::masking::Masking;

pub fn mask(masking: &Masking, contract: &Contract, step: &mut Step) {
    if !masking.hides_any_value() {
        return;
    }
    // A later version may have made a column sensitive, and with it all that this contract derives from it.
    let mut contract = contract.clone();
    for column in &mut contract.columns {
        column.sensitive |= masking.hides(&column.source_name);
    }
    for column in contract.valued_mut() {
        column.sensitive |= masking.hides_target(&column.target_name);
    }
    spread_sensitivity(&mut contract);

    let open_columns = contract.columns.iter().filter(|column| !column.sensitive && !column.ignore);
    let open_cells: HashSet<String> = open_columns.map(|column| comparable(&column.source_name)).collect();
    for (name, value) in step.sent.iter_mut().flatten().chain(&mut step.edited) {
        if !open_cells.contains(&comparable(name)) {
            *value = MASK.into();
        }
    }
    for column in contract.published().filter(|column| column.sensitive) {
        if let Some(value) = step.loaded.get_mut(&column.target_name) {
            *value = MASK.into();
        }
    }
    step.unread = step.unread.as_deref().map(|cause| masking.message(cause).to_owned());
}
