//! What customers send and operators do in one run.

use fastrand::Rng;
use fleet_model::paths::Landing;
use fleet_model::{Digest, to_json};
use serde_json::json;

pub const VERSIONS: [&str; 3] = ["1.0", "1.1", "2.0"];
/// The entity that each version loads.
pub const ENTITIES: [&str; 3] = ["things", "things", "others"];
/// A package is dated from this second on, unless it is a correction that is dated back.
const FIRST_SECOND: u32 = 1000;
/// Begins every text value, followed by the tenant's id.
pub const MARK: &str = "cell-of-";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Strategy {
    Append,
    Replace,
    Merge,
    MergeByDay,
}

pub const STRATEGIES: [Strategy; 4] =
    [Strategy::Append, Strategy::Replace, Strategy::Merge, Strategy::MergeByDay];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Good,
    ManifestFirst,
    /// The customer overwrites the file after the manifest.
    Replaced,
    BadRow,
    Drifted,
    Unreadable,
    /// It is cut short, and so is not JSON.
    BadManifest,
    IncompleteManifest,
    NoManifest,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    pub key: u8,
    pub day: Option<u8>,
    pub text: String,
}

#[derive(Debug, Clone)]
pub struct Sent {
    pub tenant: usize,
    pub id: String,
    /// Of `received_at`, which gives the order.
    pub second: u32,
    pub version: usize,
    pub kind: Kind,
    pub corrects: Option<String>,
    pub rows: Vec<Row>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Deed {
    Approve(usize),
    Reject(usize),
    Retract(String),
    Replay(String),
    /// Puts the text of this version in upper case, makes its note a number, and reprocesses.
    Amend(usize),
    /// Amends the first version to `Strategy::Merge`, and does not reprocess.
    AmendToMerge,
    /// One that fails is run again or, without `is_repeated`, left to the sweep.
    Rebuild {
        is_repeated: bool,
    },
    Purge,
}

#[derive(Debug, Clone, Default)]
pub struct Story {
    pub tenants: Vec<Strategy>,
    pub sent: Vec<Sent>,
    pub deeds: Vec<(usize, Deed)>,
    /// Each deed waits ten minutes longer than the one before it.
    pub is_unhurried: bool,
}

pub fn tenant_id(tenant: usize) -> String {
    format!("t{tenant}")
}

pub fn contract(strategy: Strategy, version: usize, is_amended: bool) -> Vec<u8> {
    let columns = [("key", "integer"), ("day", "date"), ("text", "string"), ("note", "string")];
    let column = |(name, kind)| json!({"source_name": name, "target_name": name, "type": kind, "required": name == "key"});
    let mut contract =
        json!({"entity": ENTITIES[version], "columns": columns.map(column)[..3 + version.min(1)]});
    contract["load_strategy"] = json!(format!("{strategy:?}").to_lowercase().replace("byday", ""));
    if matches!(strategy, Strategy::Merge | Strategy::MergeByDay) {
        contract["primary_key"] = json!(["key"]);
    }
    if strategy == Strategy::MergeByDay {
        contract["event_time_column"] = json!("day");
    }
    if is_amended {
        contract["columns"][2]["case"] = json!("upper");
    }
    if is_amended && version > 0 {
        contract["columns"][3]["type"] = json!("integer");
    }
    to_json(&contract)
}

impl Sent {
    pub fn landing(&self) -> Landing {
        let (tenant, id, minute, second) =
            (tenant_id(self.tenant), &self.id, self.second / 60, self.second % 60);
        let key = format!(
            "fleet/landing/company_id=c/tenant_id={tenant}/dataset=things/upload_id={id}/\
             received_at=2026-05-01T00-{minute:02}-{second:02}Z/source/things.csv"
        );
        Landing::parse(&key).unwrap().0
    }

    pub fn file(&self) -> String {
        let (name, note) = [("", ""), (",note", ",7")][self.version.min(1)];
        let header = if self.kind == Kind::Drifted { "key,day,label" } else { "key,day,text" };
        let line = |Row { key, day, text }: &Row| {
            format!("{key},{},{text}{note}\n", day.map_or(String::new(), |day| format!("2026-04-{day:02}")))
        };
        let last = match self.kind {
            Kind::BadRow => format!("{},,{note}\n", self.rows[0].text),
            Kind::Unreadable => format!("9,,\"{}", self.rows[0].text),
            _ => String::new(),
        };
        format!("{header}{name}\n{}{last}", self.rows.iter().map(line).collect::<String>())
    }

    /// In the order in which the customer puts them.
    pub fn objects(&self) -> Vec<(String, Vec<u8>)> {
        let (landing, file) = (self.landing(), self.file());
        let mut manifest = json!({
            "manifest_version": "1.0", "company_id": "c", "tenant_id": landing.tenant_id, "dataset": "things",
            "upload_id": self.id, "created_at_utc": landing.received_at, "schema": {"version": VERSIONS[self.version]},
            "data_file": {
                "file_name": "things.csv", "relative_path": "source/things.csv", "file_type": "csv", "delimiter": ",",
                "encoding": "UTF-8", "has_header": true, "sha256": Digest::of(file.as_bytes()),
            },
        });
        if let Some(target) = &self.corrects {
            manifest["correction"] = json!({"is_correction": true, "correction_of_upload_id": target});
        }
        if self.kind == Kind::IncompleteManifest {
            manifest["data_file"]["delimiter"].take();
        }
        let data = |file: &str| (landing.file("source/things.csv"), file.as_bytes().to_vec());
        let manifest = (landing.manifest(), to_json(&manifest));
        match self.kind {
            Kind::ManifestFirst => vec![manifest, data(&file)],
            Kind::Replaced => vec![data(&file), manifest, data(&file.replace("-of-", "-never-"))],
            Kind::BadManifest => vec![data(&file), (manifest.0, manifest.1[..manifest.1.len() - 2].to_vec())],
            Kind::NoManifest => vec![data(&file)],
            _ => vec![data(&file), manifest],
        }
    }
}

impl Story {
    pub fn of(strategy: Strategy) -> Self {
        Self { tenants: vec![strategy], ..Self::default() }
    }

    /// Adds an upload of the last tenant, whose id is its number.
    pub fn send(mut self, kind: Kind, version: usize, corrects: Option<usize>) -> Self {
        let (tenant, number) = (self.tenants.len() - 1, self.sent.len());
        let rows = Self::rows(tenant, number, &mut Rng::with_seed(number as u64));
        let (id, corrects) = (format!("u{number}"), corrects.map(|target| format!("u{target}")));
        let second = FIRST_SECOND + number as u32 * 2;
        self.sent.push(Sent { tenant, id, second, version, kind, corrects, rows });
        self
    }

    /// Dates the last package before all that are not dated back. `rank` orders those that are.
    pub fn backdated(mut self, rank: u32) -> Self {
        self.sent.last_mut().unwrap().second = rank * 100 + self.sent.len() as u32 * 2;
        self
    }

    /// The package, the one that it corrects, and so on back to the original.
    pub fn ancestry<'a>(&'a self, sent: &'a Sent) -> impl Iterator<Item = &'a Sent> {
        std::iter::successors(Some(sent), |sent| {
            self.sent.iter().find(|other| Some(&other.id) == sent.corrects.as_ref())
        })
    }

    /// Adds other rows under the last upload's id.
    pub fn send_twin(mut self) -> Self {
        let first = self.sent.last().unwrap().clone();
        let rows = Self::rows(first.tenant, 100 + self.sent.len(), &mut Rng::with_seed(7));
        self.sent.push(Sent { second: first.second + 1, rows, ..first });
        self
    }

    pub fn purges(&self, tenant: usize) -> bool {
        self.deeds.contains(&(tenant, Deed::Purge))
    }

    pub fn then(mut self, deed: Deed) -> Self {
        self.deeds.push((self.tenants.len() - 1, deed));
        self
    }

    fn rows(tenant: usize, number: usize, random: &mut Rng) -> Vec<Row> {
        let (first, count) = (random.u8(..3), random.usize(1..=3));
        let row = |key| Row {
            key,
            day: Some(random.u8(0..=3)).filter(|day| *day > 0),
            text: format!("{MARK}{}-{number}-{key}", tenant_id(tenant)),
        };
        (first..).take(count).map(row).collect()
    }

    /// `is_rough` adds every kind of mistake and race to the good files, corrections and retractions.
    pub fn random(random: &mut Rng, tenants: usize, uploads: usize, is_rough: bool) -> Self {
        use Kind::*;
        let mut story = Self { is_unhurried: random.u8(..3) == 0, ..Self::default() };
        for tenant in 0..tenants {
            story.tenants.push(random.choice(STRATEGIES).unwrap());
            let mut targets = Vec::new();
            for _ in 0..random.usize(1..=uploads) {
                let rough = [
                    ManifestFirst,
                    ManifestFirst,
                    Replaced,
                    Replaced,
                    BadRow,
                    Drifted,
                    Unreadable,
                    BadManifest,
                    IncompleteManifest,
                    NoManifest,
                ];
                let kind = random.choice(rough).filter(|_| is_rough && random.u8(..5) < 2).unwrap_or(Good);
                let corrects = random.choice(targets.clone()).filter(|_| random.bool());
                let number = story.sent.len();
                story = story.send(kind, random.choice([0, 0, 0, 0, 1, 2]).unwrap(), corrects);
                if corrects.is_some() && random.bool() {
                    story = story.backdated(random.u32(..5));
                }
                story.sent[number].rows = Self::rows(tenant, number, random);
                if is_rough && kind == Good && corrects.is_none() && random.u8(..6) == 0 {
                    story = story.send_twin();
                }
                targets.extend(
                    [Good, BadRow, BadManifest, IncompleteManifest].contains(&kind).then_some(number),
                );
                let deed = [Deed::Retract, Deed::Replay].get(random.usize(..6));
                story.deeds.extend(deed.map(|deed| (tenant, deed(format!("u{number}")))));
            }
            for version in 0..VERSIONS.len() {
                let decisions = match random.u8(..10) {
                    0 if is_rough => vec![],
                    1 if is_rough => vec![Deed::Approve(version), Deed::Reject(version)],
                    2 => vec![Deed::Approve(version); 2],
                    3 | 4 => vec![Deed::Approve(version), Deed::Amend(version)],
                    _ => vec![Deed::Approve(version)],
                };
                story.deeds.extend(decisions.into_iter().map(|deed| (tenant, deed)));
            }
            for _ in 0..random.choice([0, 0, 0, 1, 2]).unwrap() {
                story.deeds.push((tenant, Deed::Rebuild { is_repeated: random.bool() }));
            }
            story.deeds.extend((is_rough && random.u8(..8) == 0).then_some((tenant, Deed::Purge)));
        }
        story
    }
}
