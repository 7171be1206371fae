//! Decides what becomes of a profiled upload, given the state of its schema version.

use fleet_model::ReasonCode::SchemaVersionNotApproved;
use fleet_model::Refusal;
use fleet_store::records::{Profiled, SchemaStatus, SchemaVersion};

use crate::versions::title;

#[derive(Debug, PartialEq)]
pub enum Resolution {
    Approved,
    Pending,
    /// The version was approved or amended after the file was profiled, so nothing is known of its drift yet.
    ProfileAgain,
    Refuse(Refusal),
}

pub fn resolve(profiled: Option<&Profiled>, version: &SchemaVersion) -> Resolution {
    match version.status {
        SchemaStatus::Pending => Resolution::Pending,
        SchemaStatus::Rejected => not_approved(version, "was rejected", "another"),
        SchemaStatus::Deprecated => not_approved(version, "is deprecated", "a current"),
        SchemaStatus::Approved => match profiled {
            Some(profiled) if profiled.contract.as_ref() == Some(&version.contract) => {
                match &profiled.drift {
                    Some(refusal) => Resolution::Refuse(refusal.clone()),
                    None => Resolution::Approved,
                }
            }
            _ => Resolution::ProfileAgain,
        },
    }
}

/// The refusal passes on what the operator wanted senders to know of the decision.
fn not_approved(version: &SchemaVersion, state: &str, instead: &str) -> Resolution {
    let audited = version.audit.last().and_then(|audit| audit.reason.as_ref());
    let reason = match version.message_to_sender.as_ref().or(audited).filter(|text| !text.is_empty()) {
        Some(reason) => format!(" ({reason})"),
        None => String::new(),
    };
    let message = format!("{} {state}{reason}. Send the file under {instead} version.", title(version));
    Resolution::Refuse(SchemaVersionNotApproved.because(message))
}

#[cfg(test)]
mod tests {
    use fleet_model::Digest;
    use fleet_model::ReasonCode::SchemaDriftDetected;

    use super::*;
    use crate::samples;

    fn profiled(contract: Option<&Digest>, drift: Option<&Refusal>) -> Option<Profiled> {
        Some(Profiled {
            schema_hash: Digest::of(b"structure"),
            contract: contract.cloned(),
            drift: drift.cloned(),
            percent_empty: Vec::new(),
            is_head_only: false,
        })
    }

    #[test]
    fn only_a_file_that_was_profiled_under_the_present_contract_is_accepted_or_has_drifted() {
        let present = Digest::of(b"revision 2");
        let earlier = Digest::of(b"revision 1");
        let drift = SchemaDriftDetected.because("column \"Id\" is missing");
        let cases = [
            (SchemaStatus::Pending, None, Resolution::Pending),
            (SchemaStatus::Pending, profiled(None, None), Resolution::Pending),
            (SchemaStatus::Approved, profiled(Some(&present), None), Resolution::Approved),
            (
                SchemaStatus::Approved,
                profiled(Some(&present), Some(&drift)),
                Resolution::Refuse(drift.clone()),
            ),
            (SchemaStatus::Approved, None, Resolution::ProfileAgain),
            (SchemaStatus::Approved, profiled(None, None), Resolution::ProfileAgain),
            (SchemaStatus::Approved, profiled(Some(&earlier), None), Resolution::ProfileAgain),
            (SchemaStatus::Approved, profiled(Some(&earlier), Some(&drift)), Resolution::ProfileAgain),
        ];
        for (status, profiled, expected) in cases {
            let version = samples::version(status, &present, None);
            assert_eq!(resolve(profiled.as_ref(), &version), expected, "{status} with {profiled:?}");
        }
    }

    #[test]
    fn a_closed_version_refuses_a_fitting_file_and_gives_the_operators_reason() {
        let contract = Digest::of(b"contract");
        let cases = [
            (
                SchemaStatus::Rejected,
                Some("wrong export"),
                "Version 1.0.0 of orders was rejected (wrong export). Send the file under another version.",
            ),
            (
                SchemaStatus::Deprecated,
                None,
                "Version 1.0.0 of orders is deprecated. Send the file under a current version.",
            ),
        ];
        for (status, reason, message) in cases {
            let version = samples::version(status, &contract, reason);
            let resolution = resolve(profiled(Some(&contract), None).as_ref(), &version);
            assert_eq!(resolution, Resolution::Refuse(SchemaVersionNotApproved.because(message)));
        }
    }
}
