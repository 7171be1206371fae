use fleet_model::contract::{self, Contract};
use fleet_model::report::Findings;
use fleet_model::{FileType, Parsing};
use fleet_tabular::profile::{Profile, profile};
use fleet_tabular::read::Source;
use fleet_tabular::{Error, contract_faults, parquet, proposal, validate};
use serde_json::Value;

pub struct File {
    pub bytes: Vec<u8>,
    pub parsing: Parsing,
}

pub struct Output {
    /// Without quotes around names, and with single quotes around text.
    pub records: Vec<String>,
    pub values: Vec<Value>,
    pub rejected: Vec<Value>,
    pub findings: Findings,
}

pub fn file(file_type: FileType, bytes: impl AsRef<[u8]>) -> File {
    File {
        bytes: bytes.as_ref().into(),
        parsing: Parsing { has_header: Some(true), ..Parsing::of(file_type) },
    }
}

pub fn csv(bytes: impl AsRef<[u8]>) -> File {
    file(FileType::Csv, bytes).delimiter(",").encoding("UTF-8")
}

/// A file of one column, named `v`.
pub fn column(values: &[&str]) -> File {
    csv(format!("v\n{}\n", values.join("\n"))).delimiter("|")
}

pub fn contract(json: Value) -> Contract {
    let (contract, faults) = contract::read(json.to_string().as_bytes());
    assert_eq!([faults, contract_faults(&contract)].concat(), Vec::<String>::new());
    contract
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

    pub fn profile_with(&self, contract: Option<&Contract>) -> Result<Profile, Error> {
        profile(Source { input: &&self.bytes[..], parsing: &self.parsing.normalized(), contract })
    }

    pub fn profile(&self) -> Profile {
        self.profile_with(None).unwrap()
    }

    pub fn issues(&self) -> Vec<String> {
        self.profile().issues.into_iter().map(|issue| issue.kind).collect()
    }

    pub fn proposal(&self) -> Contract {
        let contract = proposal::propose(&self.profile(), "things");
        assert_eq!(contract_faults(&contract), Vec::<String>::new());
        contract
    }

    pub fn under(&self, contract: &Contract) -> Output {
        let open = || Ok((Vec::new(), Vec::new()));
        let done = validate::validate(&&self.bytes[..], &self.parsing.normalized(), contract, open).unwrap();
        let converted = parquet::from_records(
            &&done.records[..],
            &contract.fields(),
            parquet::EmptyString::IsValue,
            "batch",
            Vec::new(),
        );
        assert_eq!(converted.unwrap(), done.findings.accepted_rows);
        let lines = |bytes: &[u8]| {
            serde_json::Deserializer::from_slice(bytes).into_iter().map(Result::unwrap).collect()
        };
        let values: Vec<Value> = lines(&done.records);
        let brief = |record: &Value| {
            let fields = record.as_object().unwrap().iter().map(|(name, value)| match value {
                Value::String(text) => format!("{name}='{text}'"),
                other => format!("{name}={other}"),
            });
            fields.collect::<Vec<_>>().join(" ")
        };
        Output {
            records: values.iter().map(brief).collect(),
            values,
            rejected: lines(&done.rejected),
            findings: done.findings,
        }
    }

    /// Under its own proposal, from which it must not drift.
    pub fn read(&self) -> Output {
        let contract = self.proposal();
        assert_eq!(self.profile_with(Some(&contract)).unwrap().drift(&contract), Vec::<String>::new());
        self.under(&contract)
    }

    #[track_caller]
    pub fn gives(&self, records: &[&str]) {
        let output = self.read();
        assert_eq!(output.rejected, Vec::<Value>::new());
        assert_eq!(output.records, records);
    }

    #[track_caller]
    pub fn is_refused(&self, words: &[&str]) {
        match self.profile_with(None) {
            Err(Error::Unreadable(message)) => {
                assert!(words.iter().all(|word| message.contains(word)), "{message}")
            }
            other => panic!("not refused: {other:?}"),
        }
    }
}

impl Output {
    /// `row column rule` for each error.
    pub fn errors(&self) -> Vec<String> {
        let of_row = |row: &Value| {
            let describe = |error: &Value| {
                format!(
                    "{} {} {}",
                    row["row"],
                    error["column"].as_str().unwrap_or("-"),
                    error["rule"].as_str().unwrap()
                )
            };
            row["errors"].as_array().unwrap().iter().map(describe).collect::<Vec<_>>()
        };
        self.rejected.iter().flat_map(of_row).collect()
    }
}
