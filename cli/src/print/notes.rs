//! Prints the short remarks that go with a command's result.

use fleet_model::Version;
use fleet_model::artifacts::Audit;
use fleet_model::contract::Contract;
use fleet_model::names::listed;
use fleet_model::report::ErrorGroup;
use fleet_service::versions::Resend;

use crate::terminal;

const MAX_NAMED_VERSIONS: usize = 30;

pub fn resends(resends: &[Resend]) {
    for resend in resends {
        terminal::warn(&format!("note: {resend}"));
    }
}

pub fn copies(versions: &[Version]) {
    if !versions.is_empty() {
        let versions = listed(versions.iter().map(ToString::to_string), MAX_NAMED_VERSIONS, ", ");
        terminal::warn(&format!(
            "note: these versions have the same columns, and keep them until you amend them too: {versions}."
        ));
    }
}

pub fn contract_warnings(contract: &Contract) {
    for warning in contract.warnings() {
        terminal::warn(&format!("warning: {warning}"));
    }
}

pub fn audit(trail: &[Audit]) {
    let line = |audit: &Audit| {
        let what = format!("{} {} by {}", terminal::time(audit.at_utc), audit.action, audit.by);
        match &audit.reason {
            Some(reason) => format!("{what}: {reason}"),
            None => what,
        }
    };
    terminal::list("Audit", trail.iter().map(line));
}

pub fn errors(groups: &[ErrorGroup]) {
    if groups.is_empty() {
        return;
    }
    let row = |group: &ErrorGroup| {
        [
            group.subject().unwrap_or("(the whole row)").to_owned(),
            group.rule.clone(),
            group.count.to_string(),
            terminal::or_blank(&group.examples.first()),
        ]
    };
    say!("\nErrors");
    terminal::table(&["COLUMN", "RULE", "COUNT", "FIRST"], groups.iter().map(row));
}
