//! Builds small contracts and records for this crate's tests.

use fleet_model::artifacts::Actor;
use fleet_model::contract::Contract;
use fleet_model::paths::Landing;
use fleet_model::{Digest, FileType, Parsing};
use fleet_store::records::{SchemaStatus, SchemaVersion};
use jiff::Timestamp;
use serde_json::{Value, json};

/// A contract for a CSV file with these columns, and with `fields` in place of the defaults.
pub fn contract(columns: Value, fields: Value) -> Contract {
    let mut contract = json!({"entity": "orders", "source": Parsing::of(FileType::Csv), "columns": columns});
    for (name, value) in fields.as_object().unwrap() {
        contract[name] = value.clone();
    }
    serde_json::from_value(contract).unwrap()
}

pub fn column(source_name: &str, target_name: &str, kind: &str) -> Value {
    json!({"source_name": source_name, "target_name": target_name, "type": kind})
}

/// The package of the upload whose id is `day`, received on that day of a month.
pub fn landing(day: u8) -> Landing {
    let key = format!(
        "fleet/landing/company_id=c/tenant_id=t/dataset=orders/upload_id={day}/received_at=2026-05-{day:02}T00-00-00Z/"
    );
    Landing::parse(&key).unwrap().0
}

/// Version 1.0.0 of `orders`, whose last audit entry gives `reason`.
pub fn version(status: SchemaStatus, contract: &Digest, reason: Option<&str>) -> SchemaVersion {
    let landing = landing(1);
    let actor = Actor { name: "operator".into(), reason: reason.map(str::to_owned) };
    let id = landing.schema(&"1.0.0".parse().unwrap());
    let orders = Contract { entity: "orders".into(), ..Contract::default() };
    SchemaVersion {
        status,
        proposed_from: Some(landing.upload_id),
        audit: vec![actor.did("decide", Timestamp::UNIX_EPOCH)],
        announced: true,
        ..SchemaVersion::pending(
            id,
            &orders,
            contract.clone(),
            Parsing::of(FileType::Csv),
            Timestamp::UNIX_EPOCH,
        )
    }
}
