//! Checks how the table is found in a report: its header, its notes, and the rows that only look like them.

use fleet_engine::drift::differences;
use fleet_engine::profile::profile;
use fleet_formats::{Parallelism, RowSpan, SourceFile, other_sheets_with_tables, sniff};
use fleet_model::Parsing;
use fleet_model::parsing::Stated;
use rust_xlsxwriter::{Format, Formula, Workbook};
use serde_json::json;

use crate::support::{File, assert_has_phrases, column, csv, csv_contract, xlsx};

pub const PARTS: &str = "Part,Qty,Cost\nBolt,4,1.25\nNut,10,0.75\nCog,2,8.50\n";
pub const PART_RECORDS: &[&str] =
    &["part='Bolt' qty=4 cost=1.25", "part='Nut' qty=10 cost=0.75", "part='Cog' qty=2 cost=8.50"];
/// Its header is of the same kinds as its records.
const SIZES: &str = "Size,10,20\nBolt,5,6\nNut,7,8\n";

fn parts_below(preamble: &str) -> File {
    csv(format!("{preamble}{PARTS}"))
}

pub fn parts_above(ending: &str) -> File {
    csv(format!("{PARTS}{ending}"))
}

fn sniffed(bytes: &[u8], name: &str, stated: Stated) -> Parsing {
    sniff(&bytes, name, None, stated, None).unwrap()
}

#[test]
fn the_profile_says_which_rows_are_what() {
    let report = csv(format!("Stock list\nDepot:,Hof\n\n{PARTS}Total,16,10.50\n\nSource: the ledger\n"));
    let expected = [
        ("preamble", RowSpan { first: 1, last: 2 }),
        ("header", RowSpan { first: 4, last: 4 }),
        ("data", RowSpan { first: 5, last: 7 }),
        ("total", RowSpan { first: 8, last: 8 }),
        ("notes", RowSpan { first: 10, last: 10 }),
    ];
    assert_eq!(report.profile().layout.unwrap().parts(), expected);
    report.assert_reads_as(PART_RECORDS);
}

#[test]
fn a_header_is_found_by_its_names_when_the_preamble_grows_or_shrinks() {
    let contract = parts_below("Stock list\nDepot:,Hof\n\n").proposal();
    for preamble in ["", "Stock list\n", "Stock list\nDepot:,Hof\nClerk:,Ines\nPrinted on a Monday\n\n\n"] {
        let output = parts_below(preamble).validate(&contract);
        assert_eq!(output.records, PART_RECORDS, "{preamble:?}");
        assert_eq!(output.errors(), Vec::<String>::new(), "{preamble:?}");
    }
}

#[test]
fn header_row_reaches_below_a_preamble_of_more_than_a_hundred_rows() {
    let preamble: String = (1..=130).map(|number| format!("Remark {number},see the annex\n")).collect();
    let mut first = parts_below(&preamble);
    first.parsing.header_row = Some(131);
    first.assert_reads_as(PART_RECORDS);

    // Later files need not say so again, and may have lost the preamble.
    let contract = first.proposal();
    for later in [parts_below(&preamble), parts_below("")] {
        assert_eq!(later.validate(&contract).records, PART_RECORDS);
    }
}

#[test]
fn a_header_row_that_is_blank_is_refused() {
    let mut report = parts_below("Stock list\n\n");
    report.parsing.header_row = Some(2);
    report.assert_refused(&["row 2", "--header-row"]);
}

#[test]
fn upper_names_are_carried_right_and_joined() {
    csv("Depot,In,,Out,\n,Boxes,Pallets,Boxes,Pallets\nHof,1,2,3,4\nUlm,5,6,7,8\n").assert_reads_as(&[
        "depot='Hof' in_boxes=1 in_pallets=2 out_boxes=3 out_pallets=4",
        "depot='Ulm' in_boxes=5 in_pallets=6 out_boxes=7 out_pallets=8",
    ]);
}

#[test]
fn a_header_that_was_sorted_in_among_its_records_is_drift() {
    let contract = csv(PARTS).proposal();
    let texts = [
        "Bolt,4,1.25\nCog,2,8.50\nPart,Qty,Cost\nRivet,7,0.25\nWasher,9,0.15\n",
        "Bolt,4,1.25\nCog,2,8.50\nNut,10,0.75\nPart,Qty,Cost\n",
        "Bolt,4,\nCog,2,\nNut,10,\nPart,Qty,Cost\nRivet,7,0.25\n",
    ];
    for text in texts {
        let drift = csv(text).drift_from(&contract).join("; ");
        assert_has_phrases(&drift, &[r#"columns "Part", "Qty", "Cost" are missing"#]);
    }
}

#[test]
fn notes_below_the_table_are_skipped_and_reported() {
    let cases = [
        ("\nSource: the depot's ledger\n", "row 6"),
        ("Source: the depot's ledger\n", "row 5"),
        ("\nAll costs were rounded to whole cents,,\nAsk the depot for more,,\n", "rows 6, 7"),
    ];
    for (notes, rows) in cases {
        let report = parts_above(notes);
        report.assert_reads_as(PART_RECORDS);
        assert_has_phrases(&report.read().warnings(), &[&format!("Skipped notes below the table: {rows}.")]);
    }
}

#[test]
fn a_closing_balance_and_a_list_of_facts_are_notes() {
    let statement = "Day,Payee,Ref,Out,In\n2026-05-01,Rent,a,5,\n2026-05-02,Fee,b,6,\n2026-05-03,Pay,c,,40\n\
                     2026-05-04,Tea,d,2,\n2026-05-05,Bus,e,3,\n2026-05-06,Pay,f,,40\n2026-05-07,Fee,g,6,\n";
    for ending in ["Closing balance,,,,58\n", "\nNotes:\nPublisher,the branch\nNext update,in July\n"] {
        assert_eq!(
            csv(format!("{statement}{ending}")).read().records,
            csv(statement).read().records,
            "{ending}"
        );
        assert_eq!(csv(format!("{statement}{ending}")).read().errors(), Vec::<String>::new(), "{ending}");
    }
}

#[test]
fn short_lines_below_a_wide_table_are_bad_rows_unless_a_heading_calls_them_notes() {
    let report =
        csv("Name,Town,Qty,Cost,Tag\nAda,Ulm,2,1.5,a\nBen,Hof,3,2.5,b\nCy,Ulm,4,3.5,c\n\nDi,Bonn\nEd,Kiel\n");
    assert_eq!(report.read().errors(), ["6 - row", "7 - row"]);
}

#[test]
fn a_sparse_last_record_is_no_note() {
    let cases: [(&str, &[&str]); 4] = [
        ("Rivet,,\n", &["part='Rivet' qty=null cost=null"]),
        ("\nRivet,,\n", &["part='Rivet' qty=null cost=null"]),
        ("\nRivet,7,\n", &["part='Rivet' qty=7 cost=null"]),
        (
            "\nLeft-handed rivet for the old press,,\nPin,3,0.25\n",
            &["part='Left-handed rivet for the old press' qty=null cost=null", "part='Pin' qty=3 cost=0.25"],
        ),
    ];
    for (ending, last_records) in cases {
        parts_above(ending).assert_reads_as(&[PART_RECORDS, last_records].concat());
    }
}

#[test]
fn a_sparse_first_record_is_no_part_of_the_header() {
    let cases = [("Rivet,,", "part='Rivet' qty=null cost=null"), (",7,", "part=null qty=7 cost=null")];
    for (row, record) in cases {
        let report = csv(format!("Part,Qty,Cost\n{row}\nBolt,4,1.25\nNut,10,0.75\n"));
        report.assert_reads_as(&[record, PART_RECORDS[0], PART_RECORDS[1]]);
    }
}

#[test]
fn years_may_be_the_names_of_columns() {
    for preamble in ["", "Harvest by farm\n\n"] {
        let mut report = csv(format!("{preamble}Farm,2024,2025\nHill,12,14\nDale,9,8\nMoor,30,31\n"));
        report.parsing = sniffed(&report.bytes, "harvest.csv", Stated::default());
        report.assert_reads_as(&[
            "farm='Hill' c_2024=12 c_2025=14",
            "farm='Dale' c_2024=9 c_2025=8",
            "farm='Moor' c_2024=30 c_2025=31",
        ]);
    }
}

#[test]
fn a_repeated_header_is_skipped_and_reported() {
    let report = csv("Part,Qty,Cost\nBolt,4,1.25\nPart,Qty,Cost\nNut,10,0.75\n\nPart,Qty,Cost\nCog,2,8.50\n");
    let output = report.read();
    assert_eq!(output.records, PART_RECORDS);
    assert_eq!(output.findings.skipped_rows, 2);
    assert_has_phrases(&output.warnings(), &["Skipped a repeat of the header: rows 3, 6."]);
}

#[test]
fn a_header_of_two_rows_is_found_however_often_it_repeats() {
    let page = "Item,Retail,,Trade\n,In,Out,In\nBolt,1,2,3\nNut,3,4,5\nCog,5,6,7\n";
    let records = [
        "item='Bolt' retail_in=1 retail_out=2 trade_in=3",
        "item='Nut' retail_in=3 retail_out=4 trade_in=5",
        "item='Cog' retail_in=5 retail_out=6 trade_in=7",
    ];
    csv(page.repeat(8)).assert_reads_as(&records.repeat(8));
}

#[test]
fn the_only_column_may_hold_its_own_name() {
    csv("Word\nBolt\nWord\nNut\n").assert_reads_as(&["word='Bolt'", "word='Word'", "word='Nut'"]);
}

/// The comma in Ben's street is not quoted, and his last cell is empty.
fn shifted_addresses() -> File {
    csv("Name,Street,Flat\nAda,Mill Lane,2a\nBen,Dock Road, North,\nCy,High Street,\n")
}

#[test]
fn a_proposal_rejects_a_row_that_may_be_shifted() {
    let output = shifted_addresses().read();
    assert_eq!(output.errors(), ["3 - row"]);
    assert_has_phrases(&output.messages(), &["4 fields and not 3", "`suspect_rows`"]);
}

#[test]
fn a_suspect_row_is_rejected_allowed_or_else_warned_of() {
    // Each case gives the rules, how many records are accepted, and whether there is a warning.
    let cases = [
        (json!({"suspect_rows": "reject"}), 2, false),
        (json!({"suspect_rows": "allow"}), 3, false),
        (json!({}), 3, true),
    ];
    let columns = ["Name", "Street", "Flat"].map(|name| column(name, "string"));
    for (rules, accepted_rows, warns) in cases {
        let output = shifted_addresses().validate(&csv_contract(rules.clone(), &columns));
        assert_eq!(output.findings.accepted_rows, accepted_rows, "{rules}");
        assert_eq!(output.warnings().contains("may hide a shifted value"), warns, "{rules}");
    }
}

#[test]
fn a_surplus_empty_field_on_every_row_is_harmless() {
    csv("Part,Qty,Cost\nBolt,4,1.25,\nNut,10,0.75,\nCog,2,8.50,\n").assert_reads_as(PART_RECORDS);
}

#[test]
fn the_header_is_blamed_when_every_row_disagrees_with_it() {
    let report = csv("Part,Qty,Cost\nBolt,4,1.25,EUR\nNut,10,0.75,EUR\nCog,2,8.50,EUR\n");
    assert_has_phrases(
        &report.validate(&csv(PARTS).proposal()).messages(),
        &["the header in row 1 has 3 field(s), but this row and the others have 4;", "--header-row"],
    );
}

#[test]
fn a_row_that_alone_disagrees_with_the_header_is_blamed_itself() {
    let report = csv("Part,Qty,Cost\nBolt,4,1.25\nNut,10,0.75,EUR\nCog,2,8.50\n");
    let output = report.validate(&csv(PARTS).proposal());
    assert_eq!(output.errors(), ["3 - row"]);
    assert!(!output.messages().contains("header"), "{}", output.messages());
}

#[test]
fn a_contract_without_the_rules_reads_repeated_headers_totals_and_notes_as_rows() {
    let contract = csv_contract(json!({}), &[column("Part", "string"), column("Qty", "string")]);
    let output =
        csv("Part,Qty\nBolt,4\nPart,Qty\nNut,10\nTotal,14\n\nSource: the ledger,\n").validate(&contract);
    let expected = [
        "part='Bolt' qty='4'",
        "part='Part' qty='Qty'",
        "part='Nut' qty='10'",
        "part='Total' qty='14'",
        "part='Source: the ledger' qty=null",
    ];
    assert_eq!(output.records, expected);
    assert_eq!(output.findings.skipped_rows, 0);
}

#[test]
fn a_first_row_of_the_same_kinds_as_the_rest_is_guessed_to_be_data() {
    let cases = [
        ("Bolt,4,1.25\nNut,10,0.75\nCog,2,8.50\n", false),
        ("2026-01-05,17\n2026-01-06,21\n2026-01-07,19\n", false),
        (PARTS, true),
        // Words above words show nothing, and most files have a header.
        ("Name,Town\nBen,Hof\nCy,Kiel\n", true),
    ];
    for (text, has_header) in cases {
        let mut report = csv(text);
        report.parsing = sniffed(&report.bytes, "data.csv", Stated::default());
        assert_eq!(report.parsing.has_header, Some(has_header), "{text:?}");
        assert_eq!(report.read().records.len(), text.lines().count() - usize::from(has_header), "{text:?}");
    }
}

#[test]
fn a_contract_overrules_what_was_guessed_but_not_what_was_stated() {
    let contract = csv(SIZES).proposal();
    let cases = [(Stated::default(), false), (Stated { has_header: Some(false), ..Stated::default() }, true)];
    for (stated, has_drifted) in cases {
        let parsing = sniffed(SIZES.as_bytes(), "sizes.csv", stated);
        assert_eq!(parsing.has_header, Some(false));

        // `File` normalizes its rules, and so forgets which of them were guessed.
        let source = SourceFile { input: &SIZES.as_bytes(), parsing: &parsing, contract: Some(&contract) };
        let found = profile(source, Parallelism::default()).unwrap();
        let drift = differences(&found, &contract).join("; ");
        assert_eq!(!drift.is_empty(), has_drifted, "{drift}");
        assert_eq!(found.rows, if has_drifted { 3 } else { 2 });
    }
}

#[test]
fn a_zero_mask_keeps_its_zeros_unless_the_contract_lacks_the_rule() {
    let mask = Format::new().set_num_format("00000-0000");
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write_string(0, 0, "Zip").unwrap();
    sheet.write_number_with_format(1, 0, 21_341_001, &mask).unwrap();
    sheet.write_number_with_format(2, 0, 981_010_042, &mask).unwrap();
    let codes = xlsx(&mut book);
    codes.assert_reads_as(&["zip='02134-1001'", "zip='98101-0042'"]);

    let mut contract = codes.proposal();
    contract.source.as_mut().unwrap().zero_masks = false;
    assert_eq!(codes.validate(&contract).records, ["zip='21341001'", "zip='981010042'"]);
}

/// A workbook that asks to be calculated when it is opened, and whose formulas store these results.
fn formulas(results: [&str; 2]) -> File {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write_string(0, 0, "v").unwrap();
    for (row, result) in (1..).zip(results) {
        sheet.write_formula(row, 0, Formula::new("=B1").set_result(result)).unwrap();
    }
    xlsx(&mut book)
}

#[test]
fn a_formula_may_come_to_zero_if_another_shows_that_the_sheet_was_calculated() {
    formulas(["0", "5"]).assert_reads_as(&["v=0", "v=5"]);
    formulas(["5", "0"]).assert_reads_as(&["v=5", "v=0"]);

    let uncalculated = formulas(["0", "0"]).read();
    assert_eq!(uncalculated.errors(), ["2 v type", "3 v type"]);
    assert_has_phrases(&uncalculated.messages(), &["never calculated"]);
}

#[test]
fn an_error_cell_in_the_header_refuses_the_workbook() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write_string(0, 0, "Part").unwrap();
    sheet.write_formula(0, 1, Formula::new("=Z1").set_result("#REF!")).unwrap();
    sheet.write_string(1, 0, "Bolt").unwrap();
    sheet.write_number(1, 1, 4).unwrap();
    xlsx(&mut book).assert_refused(&["header in row 1", "column B", "#REF!"]);
}

#[test]
fn the_sheet_with_the_largest_table_is_guessed_and_the_others_are_named() {
    let mut book = Workbook::new();
    for (name, records) in [("Summary", 2), ("Parts", 9), ("Depots", 4)] {
        let sheet = book.add_worksheet().set_name(name).unwrap();
        sheet.write_row(0, 0, ["Name", "Code"]).unwrap();
        for row in 1..=records {
            sheet.write_row(row, 0, ["a", "b"]).unwrap();
        }
    }
    let bytes = book.save_to_buffer().unwrap();

    let parsing = sniffed(&bytes, "stock.xlsx", Stated::default());
    assert_eq!(parsing.sheet_name.as_deref(), Some("Parts"));
    assert_eq!(other_sheets_with_tables(&bytes.as_slice(), &parsing).unwrap(), ["Summary", "Depots"]);
}
