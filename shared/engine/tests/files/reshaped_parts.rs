//! Checks that random files are reshaped into the right rows, however they are divided.

use fleet_model::FileType;
use serde_json::json;

use crate::parts::assert_same_in_small_parts;
use crate::reshaping::{orders_contract, unpivot_of_months};
use crate::seeded::{for_each_seed, one_in};
use crate::support::{column, csv, csv_contract, file, merged, tolerant};

const RESHAPED_FILES: u64 = 40;

#[test]
fn rows_are_skipped_filled_down_and_unpivoted_alike_in_parts_of_any_size() {
    for_each_seed(RESHAPED_FILES, |random| {
        let months: Vec<String> = (1..=random.usize(1..6)).map(|month| format!("2026-{month:02}")).collect();
        let mut lines = format!("Stock\n\nDepot,Part,{}\n", months.join(","));
        let mut expected = Vec::new();
        let mut subtotals = 0;
        let mut depot = 0;
        for part in 0..random.usize(1..150) {
            if part > 0 && one_in(random, 8) {
                lines += &format!("Subtotal,{}\n", ",1".repeat(months.len()));
                subtotals += 1;
            }
            if part == 0 || one_in(random, 10) {
                depot += 1;
                lines += &format!("Depot {depot}");
            }
            lines += &format!(",Part {part}");
            for month in &months {
                let others = format!("depot='Depot {depot}' part='Part {part}' month='{month}'");
                match random.usize(..30) {
                    0 => lines += ",many",
                    1..=3 => {
                        lines += ",";
                        expected.push(format!("{others} qty=null"));
                    }
                    quantity => {
                        lines += &format!(",{quantity}");
                        expected.push(format!("{others} qty={quantity}"));
                    }
                }
            }
            lines += "\n";
        }

        let skip_rows = json!([{"column": "Depot", "pattern": "Subtotal"}]);
        let columns = [
            merged(column("Depot", "string"), json!({"fill_down": true})),
            column("Part", "string"),
            column("Month", "string"),
            column("Qty", "integer"),
        ];
        let contract =
            csv_contract(json!({"skip_rows": skip_rows, "unpivot": unpivot_of_months()}), &columns);
        let stock = csv(&lines);

        let output = stock.validate(&contract);
        assert_eq!(output.records, expected);
        assert_eq!(output.rejected.len(), lines.matches("many").count());
        assert_eq!(output.findings.skipped_rows, subtotals);
        assert_same_in_small_parts(&stock, &tolerant(&contract), random);
    });
}

#[test]
fn lists_are_exploded_alike_in_parts_of_any_size() {
    for_each_seed(RESHAPED_FILES, |random| {
        let mut objects = Vec::new();
        let mut elements = String::new();
        let mut expected = Vec::new();
        for id in 0..random.usize(1..60) {
            let mut items = Vec::new();
            elements += &format!("<order><id>{id}</id>");
            for position in 0..random.usize(..4) {
                let sku = format!("S{position}");
                let quantity = random.usize(..20);
                let sent = if quantity == 0 { json!(0.5) } else { json!(quantity) };
                elements += &format!("<line><sku>{sku}</sku><qty>{sent}</qty></line>");
                items.push(json!({"sku": sku, "qty": sent}));
                if quantity > 0 {
                    expected.push(format!("id={id} line_sku='{sku}' line_qty={quantity}"));
                }
            }
            if items.is_empty() {
                expected.push(format!("id={id} line_sku=null line_qty=null"));
            }
            elements += "</order>\n";
            objects.push(json!({"id": id, "line": items}).to_string());
        }

        let files = [
            file(FileType::Json, format!("[{}]", objects.join(",\n"))),
            file(FileType::Jsonl, objects.join("\n")),
            file(FileType::Xml, format!("<orders>{elements}</orders>")),
        ];
        for orders in files {
            let contract = orders_contract(orders.parsing.file_type);
            assert_eq!(orders.validate(&contract).records, expected, "{}", orders.parsing);
            assert_same_in_small_parts(&orders, &tolerant(&contract), random);
        }
    });
}
