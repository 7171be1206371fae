//! Checks that a file with edits gives what it would if the same values had been typed into it.

use fleet_engine::validate::{Validation, validate};
use fleet_formats::{Edited, Error, Parallelism};
use fleet_model::contract::Contract;
use fleet_model::edits::Edit;
use serde_json::json;

use crate::seeded::{for_each_seed, one_in};
use crate::support::{assert_has_phrases, column, csv, csv_contract, merged, tolerant};

const EDITED_FILES: u64 = 40;

fn edit(row: u64, column: &str, was: &str, value: &str) -> Edit {
    Edit { row, record: None, column: column.into(), was: was.into(), value: value.into() }
}

/// Returns the records and the rejected rows.
fn validated(
    text: &str,
    edits: Vec<Edit>,
    contract: &Contract,
    part_bytes: usize,
) -> Result<[String; 2], Error> {
    let file = csv(text);
    let validation = Validation {
        input: &Edited { original: file.bytes.as_slice(), edits },
        file_name: "stock.csv",
        parsing: &file.parsing.normalized(),
        contract,
        declared_rows: None,
        parallelism: Parallelism { workers: 3, part_bytes },
    };
    let mut records = Vec::new();
    let mut rejected = Vec::new();
    validate(validation, &mut records, &mut rejected)?;
    Ok([records, rejected].map(|lines| String::from_utf8(lines).unwrap()))
}

fn stock_contract(depot: serde_json::Value) -> Contract {
    let part = merged(column("Part", "integer"), json!({"unique": true}));
    let depot = merged(column("Depot", "string"), depot);
    tolerant(&csv_contract(json!({}), &[part, depot, column("Qty", "integer")]))
}

#[test]
fn edits_give_the_rows_of_a_file_that_was_edited_by_hand_in_parts_of_any_size() {
    for_each_seed(EDITED_FILES, |random| {
        let contract = stock_contract(json!({"required": true}));
        let mut sent = String::from("Part,Depot,Qty\n");
        let mut by_hand = sent.clone();
        let mut edits = Vec::new();
        for row in 2..random.u64(3..200) {
            let mut sent_cells = vec![row.to_string()];
            let mut new_cells = sent_cells.clone();
            for name in ["Depot", "Qty"] {
                let [was, value] = [(); 2].map(|()| ["", "7", "12", "many"][random.usize(..4)]);
                let is_edited = one_in(random, 5);
                if is_edited {
                    edits.push(edit(row, name, was, value));
                }
                sent_cells.push(was.into());
                new_cells.push(if is_edited { value } else { was }.into());
            }
            sent += &format!("{}\n", sent_cells.join(","));
            by_hand += &format!("{}\n", new_cells.join(","));
        }
        random.shuffle(&mut edits);

        let expected = validated(&by_hand, Vec::new(), &contract, 1 << 20).unwrap();
        assert_eq!(validated(&sent, edits, &contract, random.usize(10..500)).unwrap(), expected);
    });
}

#[test]
fn an_edit_of_a_cell_that_is_filled_down_changes_its_own_row_alone() {
    let contract = stock_contract(json!({"fill_down": true}));
    let expected =
        validated("Part,Depot,Qty\n1,Graz,\n2,Linz,\n3,Graz,\n", Vec::new(), &contract, 100).unwrap();
    for was in ["Graz", ""] {
        let edits = vec![edit(3, "depot", was, "Linz")];
        assert_eq!(
            validated("Part,Depot,Qty\n1,Graz,\n2,,\n3,,\n", edits, &contract, 100).unwrap(),
            expected
        );
    }
}

#[test]
fn an_edit_that_does_not_meet_its_cell_refuses_the_file() {
    let cases = [
        (edit(2, "Qty", "8", "9"), "does not hold the value"),
        (edit(2, "Price", "", "9"), "no such column"),
        (edit(1, "Qty", "Qty", "9"), "no such row"),
        (edit(9, "Qty", "", "9"), "no such row"),
        (edit(3, "Qty", "Harbour", "9"), "malformed"),
    ];
    for (edit, problem) in cases {
        let text = "Part,Depot,Qty\n1,Graz,7\n2,Linz,Harbour,4\n";
        let place = format!("row {}, column \"{}\"", edit.row, edit.column);
        let error = validated(text, vec![edit], &stock_contract(json!({})), 100).unwrap_err();
        assert_has_phrases(&error.to_string(), &[&place, problem]);
    }
}
