//! What a file's values show of the way in which a contract reads them.

use fleet_tabular::ambiguity::Support::{Assumed, Proven, Unneeded};
use fleet_tabular::ambiguity::support;
use serde_json::json;

use crate::support::{column, contract};

#[test]
fn a_reading_is_assumed_until_a_value_rules_the_other_out() {
    let date =
        |format: &str| json!({"type": "date", "formats": [format, "yyyy-MM-dd"], "null_values": ["n/a"]});
    let grouped = |separator: &str| json!({"type": "integer", "thousands_separator": separator});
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
    for (mut options, values, expected) in cases {
        options["source_name"] = json!("v");
        options["target_name"] = json!("v");
        let contract = contract(json!({"entity": "things", "load_strategy": "append", "columns": [options]}));
        let file = column(&values);
        let found = support(&&file.bytes[..], &file.parsing.normalized(), &contract).unwrap();
        assert_eq!(found, [expected], "{values:?} as {options}");
    }
}
