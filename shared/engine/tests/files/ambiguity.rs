//! Checks what a file's values show about the way in which a contract reads them.

use fleet_engine::ambiguity::Support::{Assumed, Proven, Unneeded};
use fleet_engine::ambiguity::support;
use serde_json::{Value, json};

use crate::support::{one_column_contract, one_column_file};

fn date(format: &str) -> Value {
    json!({"type": "date", "formats": [format, "yyyy-MM-dd"], "null_values": ["n/a"]})
}

fn grouped(separator: &str) -> Value {
    json!({"type": "integer", "thousands_separator": separator})
}

#[test]
fn a_reading_is_assumed_until_a_value_rules_the_other_out() {
    let comma = json!({"type": "decimal", "precision": 9, "scale": 3, "decimal_separator": ","});
    let cases = [
        (date("MM/dd/yyyy"), ["04/05/2026", "n/a"], Assumed),
        (date("MM/dd/yyyy"), ["04/05/2026", "2026-04-25"], Assumed),
        (date("MM/dd/yyyy"), ["04/05/2026", "04/25/2026"], Proven),
        (date("MM/dd/yyyy"), ["04/04/2026", "2026-04-05"], Unneeded),
        (date("d/M/yy"), ["4/5/26", "5/5/26"], Assumed),
        (date("MM.dd.yyyy"), ["04.05.2026", "n/a"], Assumed),
        (date("dd.MM.yyyy"), ["04.05.2026", "n/a"], Unneeded),
        (date("d MMM yyyy"), ["4 May 2026", "n/a"], Unneeded),
        (grouped(","), ["6,718", "12"], Assumed),
        (grouped("."), ["6.718", "12"], Assumed),
        (grouped(","), ["6,718", "1,006,718"], Proven),
        (comma.clone(), ["6,718", "12"], Assumed),
        (comma, ["6,718", "12,5"], Proven),
        (json!({"type": "float"}), ["6.718", "12"], Unneeded),
    ];
    for (settings, values, expected) in cases {
        let contract = one_column_contract(settings.clone());
        let file = one_column_file(&values);

        let found = support(&file.bytes.as_slice(), &file.parsing.normalized(), &contract).unwrap();

        assert_eq!(found, [expected], "{values:?} as {settings}");
    }
}
