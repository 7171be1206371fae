//! Decides what kind of failure an error from Redshift is.

use fleet_etl::Failure;

/// An error whose first line holds one of these may not recur. Redshift's error 1023 is a violation of
/// serializable isolation, and 1018 is a table that a concurrent transaction has dropped.
const TRANSIENT_MARKERS: [&str; 7] = [
    "1023",
    "1018",
    "serializable isolation",
    "deadlock",
    "concurrent transaction",
    "connection",
    "is not available",
];

/// Classifies a failure by the words of its message, because the Data API gives no code for a failed
/// statement or a missing database. No other function may depend on Redshift's wording.
pub fn classify_message(message: &str) -> Failure {
    let lowercase = message.to_lowercase();
    if lowercase.contains("database \"fleet_") && lowercase.contains("does not exist") {
        return Failure::NoDatabase;
    }

    // Later lines hold details, in which a marker could occur by chance.
    let first_line = lowercase.lines().next().unwrap_or_default();
    if TRANSIENT_MARKERS.iter().any(|marker| first_line.contains(marker)) {
        return Failure::Transient(message.into());
    }
    Failure::Statement(message.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_tenants_database_counts_as_missing() {
        assert_eq!(classify_message("FATAL: database \"fleet_acme\" does not exist"), Failure::NoDatabase);

        let other = "FATAL: database \"dev\" does not exist";
        assert_eq!(classify_message(other), Failure::Statement(other.into()));
    }

    #[test]
    fn a_failure_is_transient_only_if_its_first_line_says_so() {
        for message in ["ERROR: 1023\nDETAIL: on table 7", "ERROR: Deadlock detected", "Connection refused"] {
            assert_eq!(classify_message(message), Failure::Transient(message.into()));
        }
        for message in ["", "ERROR: syntax error", "ERROR: overflow\nquery: 51023"] {
            assert_eq!(classify_message(message), Failure::Statement(message.into()));
        }
    }
}
