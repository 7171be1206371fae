//! Builds small files in memory, and takes them through profiling, proposal, validation and Parquet.

use std::io::{self, Write};

use fleet_engine::drift::differences;
use fleet_engine::parquet::{self, EmptyString, Records, from_records};
use fleet_engine::profile::{Profile, profile};
use fleet_engine::validate::{Checked, Outcome, RowFile, Validation, validate};
use fleet_engine::{contract_faults, proposal};
use fleet_formats::{Error, Issue, Parallelism, SourceFile};
use fleet_model::contract::{self, Contract, Field};
use fleet_model::report::Findings;
use fleet_model::{FileType, Parsing, Refusal};
use serde_json::{Value, json};

pub struct File {
    pub bytes: Vec<u8>,
    pub parsing: Parsing,
}

/// What validation made of a file.
pub struct Output {
    /// Each accepted record in a short form, such as `id=1 town='Ulm'`.
    pub records: Vec<String>,
    /// Each accepted record as JSON.
    pub values: Vec<Value>,
    pub rejected: Vec<Value>,
    pub findings: Findings,
}

pub fn file(file_type: FileType, bytes: impl AsRef<[u8]>) -> File {
    let parsing = Parsing { has_header: Some(true), ..Parsing::of(file_type) };
    File { bytes: bytes.as_ref().into(), parsing }
}

pub fn csv(bytes: impl AsRef<[u8]>) -> File {
    file(FileType::Csv, bytes).delimiter(",").encoding("UTF-8")
}

/// A CSV file with one column, which is named `v`. Its values may hold commas.
pub fn one_column_file(values: &[&str]) -> File {
    csv(format!("v\n{}\n", values.join("\n"))).delimiter("|")
}

/// Every fault that reading and checking a contract finds.
pub fn faults_of(json: &Value) -> Vec<String> {
    let (contract, mut faults) = contract::read(json.to_string().as_bytes());
    faults.append(&mut contract_faults(&contract));
    contract::Fault::texts(&faults)
}

/// Reads a contract, which must have no faults.
pub fn contract(json: Value) -> Contract {
    assert_eq!(faults_of(&json), Vec::<String>::new());
    let (contract, _faults) = contract::read(json.to_string().as_bytes());
    contract
}

/// A contract whose one column is named `v` and has these settings.
pub fn one_column_contract(settings: Value) -> Contract {
    let column = merged(json!({"source_name": "v", "target_name": "v"}), settings);
    contract(json!({"entity": "things", "load_strategy": "append", "columns": [column]}))
}

/// A contract's column, whose target name is made from its source name.
pub fn column(name: &str, data_type: &str) -> Value {
    json!({"source_name": name, "target_name": proposal::snake_case(name), "type": data_type})
}

/// A contract that has these columns, and reads a UTF-8 file by the rules `source`.
pub fn contract_with_source(source: Value, columns: &[Value]) -> Contract {
    let source = merged(json!({"encoding": "UTF-8"}), source);
    contract(json!({"entity": "things", "load_strategy": "append", "source": source, "columns": columns}))
}

/// A contract for the files that [`csv`] makes, with these further `rules` in its source.
pub fn csv_contract(rules: Value, columns: &[Value]) -> Contract {
    let source = json!({"file_type": "csv", "delimiter": ",", "has_header": true});
    contract_with_source(merged(source, rules), columns)
}

/// The same contract, except that no number of bad rows refuses a file.
pub fn tolerant(contract: &Contract) -> Contract {
    Contract { max_rejected_rows: None, max_rejected_ratio: Some(1.0), min_rows: Some(0), ..contract.clone() }
}

/// Converts records that validation wrote, and returns how many there were.
pub fn to_parquet(
    records: &[u8],
    fields: &[Field],
    file: &mut (dyn Write + Send),
    parallelism: Parallelism,
) -> Result<u64, Error> {
    let records = Records { input: &records, fields, empty_string: EmptyString::IsValue, batch_id: "batch" };
    from_records(records, vec![parquet::Output { fields, file }], parallelism)
}

/// The fields of two JSON objects together.
pub fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

#[track_caller]
pub fn assert_has_phrases(message: &str, phrases: &[&str]) {
    for &phrase in phrases {
        assert!(message.contains(phrase), "{phrase} is not in: {message}");
    }
}

/// The workbook as a file, whose first sheet is read. That sheet must have kept its default name.
pub fn xlsx(book: &mut rust_xlsxwriter::Workbook) -> File {
    let mut file = file(FileType::Excel, book.save_to_buffer().unwrap());
    file.parsing.sheet_name = Some("Sheet1".into());
    file
}

impl File {
    pub fn delimiter(mut self, delimiter: &str) -> Self {
        self.parsing.delimiter = Some(delimiter.into());
        self
    }

    pub fn encoding(mut self, encoding: &str) -> Self {
        self.parsing.encoding = Some(encoding.into());
        self
    }

    pub fn without_header(mut self) -> Self {
        self.parsing.has_header = Some(false);
        self
    }

    pub fn profile_with(&self, contract: Option<&Contract>) -> Result<Profile, Error> {
        profile(
            SourceFile { input: &self.bytes.as_slice(), parsing: &self.parsing.normalized(), contract },
            Parallelism::default(),
        )
    }

    pub fn profile(&self) -> Profile {
        self.profile_with(None).unwrap()
    }

    pub fn issue_kinds(&self) -> Vec<String> {
        self.profile().issues.into_iter().map(|issue| issue.kind).collect()
    }

    /// The profile's first issue of this kind, which it must have.
    #[track_caller]
    pub fn issue(&self, kind: &str) -> Issue {
        let issues = self.profile().issues;
        match issues.iter().find(|issue| issue.kind == kind) {
            Some(issue) => issue.clone(),
            None => panic!("{kind} is not in {issues:?}"),
        }
    }

    pub fn proposal(&self) -> Contract {
        let contract = proposal::propose(&self.profile(), "things");
        assert_eq!(contract_faults(&contract), []);
        contract
    }

    pub fn drift_from(&self, contract: &Contract) -> Vec<String> {
        let profile = self.profile_with(Some(contract)).unwrap();
        differences(&profile, contract)
    }

    pub fn outcome(
        &self,
        contract: &Contract,
        declared_rows: Option<u64>,
        records: &mut dyn RowFile,
        rejected: &mut dyn RowFile,
    ) -> Outcome {
        let validation = Validation {
            file_name: "report 2026-03.csv",
            input: &self.bytes.as_slice(),
            parsing: &self.parsing.normalized(),
            contract,
            declared_rows,
            parallelism: Parallelism::default(),
        };
        validate(validation, records, rejected).unwrap().outcome
    }

    /// Validates a file that has not drifted.
    pub fn check(
        &self,
        contract: &Contract,
        declared_rows: Option<u64>,
        records: &mut dyn RowFile,
        rejected: &mut dyn RowFile,
    ) -> Checked {
        match self.outcome(contract, declared_rows, records, rejected) {
            Outcome::Checked(checked) => *checked,
            Outcome::Drifted(refusal) => panic!("{refusal:?}"),
        }
    }

    /// Why a file that has not drifted is refused, if it is.
    pub fn refusal(&self, contract: &Contract, declared_rows: Option<u64>) -> Option<Refusal> {
        self.check(contract, declared_rows, &mut Vec::<u8>::new(), &mut Vec::<u8>::new()).refusal
    }

    /// Validates the file with any number of bad rows allowed, and checks that every record converts to Parquet.
    pub fn validate(&self, contract: &Contract) -> Output {
        let mut records = Vec::new();
        let mut rejected = Vec::new();
        let Checked { findings, .. } = self.check(&tolerant(contract), None, &mut records, &mut rejected);

        let converted = to_parquet(&records, &contract.fields(), &mut io::sink(), Parallelism::default());
        assert_eq!(converted.unwrap(), findings.accepted_rows);

        let values = json_lines(&records);
        let records = values.iter().map(short_form).collect();
        Output { records, values, rejected: json_lines(&rejected), findings }
    }

    /// Validates the file under its own proposal, from which it must not drift.
    pub fn read(&self) -> Output {
        let contract = self.proposal();
        assert_eq!(self.drift_from(&contract), Vec::<String>::new());
        self.validate(&contract)
    }

    /// Asserts that the file reads as these records, with no bad row.
    #[track_caller]
    pub fn assert_reads_as(&self, records: &[&str]) {
        let output = self.read();
        assert_eq!(output.rejected, Vec::<Value>::new());
        assert_eq!(output.records, records);
    }

    /// Asserts that the file is unreadable, with a message that has each of these phrases.
    #[track_caller]
    pub fn assert_refused(&self, phrases: &[&str]) {
        let message = match self.profile_with(None) {
            Err(Error::Unreadable(unreadable)) => unreadable.message,
            other => panic!("not refused: {other:?}"),
        };
        for &phrase in phrases {
            assert!(message.contains(phrase), "{phrase} is not in: {message}");
        }
    }
}

impl Output {
    /// The examples of all the errors, one to a line.
    pub fn messages(&self) -> String {
        let examples: Vec<String> =
            self.findings.errors.iter().flat_map(|group| group.examples.clone()).collect();
        examples.join("\n")
    }

    /// The warnings, one to a line.
    pub fn warnings(&self) -> String {
        self.findings.warnings.join("\n")
    }

    /// Describes each error as `row column rule`, with `-` in place of the column for a whole row's fault.
    pub fn errors(&self) -> Vec<String> {
        let mut errors = Vec::new();
        for row in &self.rejected {
            for error in row["errors"].as_array().unwrap() {
                let column = error["column"].as_str().unwrap_or("-");
                let rule = error["rule"].as_str().unwrap();
                errors.push(format!("{} {column} {rule}", row["row"]));
            }
        }
        errors
    }
}

fn json_lines(bytes: &[u8]) -> Vec<Value> {
    serde_json::Deserializer::from_slice(bytes).into_iter().map(Result::unwrap).collect()
}

fn short_form(record: &Value) -> String {
    let mut fields = Vec::new();
    for (name, value) in record.as_object().unwrap() {
        fields.push(match value {
            Value::String(text) => format!("{name}='{text}'"),
            other => format!("{name}={other}"),
        });
    }
    fields.join(" ")
}
