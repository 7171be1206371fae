//! Chooses the version for a file that was sent as `auto`: one that it matches, or else a new one.

mod auto_file;
mod history;
mod matcher;
mod new_version;
mod readings;

use std::cmp::Reverse;

use fleet_engine::spellings::{self, Preference};
use fleet_formats::Result;
use fleet_model::names::quoted;
use fleet_model::{Parsing, ReasonCode, Refusal, Version};
use fleet_store::Objects;
use fleet_store::records::{Review, SchemaStatus, SchemaVersion};

use matcher::{Fit, Matcher};

pub use auto_file::AutoFile;
pub use history::History;
pub use readings::settled_under;

pub struct Choice {
    /// How the file is read under the chosen version.
    pub parsing: Parsing,
    pub version: Chosen,
}

pub enum Chosen {
    Existing(Version),
    New {
        /// The approved version that the file is most like.
        previous: Option<Version>,
        review: Review,
    },
    /// The file matches two versions that would give it other values.
    Neither(Refusal),
}

/// If the version has been `named`, only the reading is left to work out.
pub fn choose(
    objects: &dyn Objects,
    file: &AutoFile,
    history: &History,
    named: Option<&Version>,
) -> Result<Choice> {
    let Some(named) = named else { return choose_by_matching(objects, file, history) };
    let parsing = match history.version(named) {
        Some(known) => settled_under(known, file.parsing_like(Some(&known.source))?),
        None => file.parsing_like(None)?,
    };
    Ok(Choice { parsing, version: Chosen::Existing(named.clone()) })
}

fn choose_by_matching(objects: &dyn Objects, file: &AutoFile, history: &History) -> Result<Choice> {
    let mut versions: Vec<&SchemaVersion> = history.versions.iter().collect();
    versions
        .sort_by_key(|version| (version.status == SchemaStatus::Pending, Reverse(version.created_at_utc)));
    let untried = versions.iter().filter(|version| !history.left.contains(&version.id.schema_version));
    let (open, closed): (Vec<_>, Vec<_>) = untried.partition(|version| version.status.is_open());
    let mut matcher = Matcher::new(objects, file, history.last_workbook.as_ref())?;

    let mut best: Option<Fit> = None;
    let mut ambiguity = None;
    let mut outgrown = None;
    for (version, parsing) in matcher.read_alike(&open)? {
        let contract = matcher.contract_of(version)?;
        // Once one version matches, another can only win by spelling a column in its own way.
        let differences = best.as_ref().map(|best| spellings::differences(&best.contract, &contract));
        if differences.as_ref().is_some_and(Vec::is_empty) {
            continue;
        }
        let Some(fit) = matcher.fit(version, contract, parsing)? else { continue };
        if fit.gained_sheet.is_some() {
            outgrown.get_or_insert(fit);
            continue;
        }
        let (Some(own), Some(differences)) = (&best, differences) else {
            best = Some(fit);
            continue;
        };
        match spellings::prefer(matcher.source(own), &differences)? {
            Preference::Own => {}
            Preference::Rival => {
                best = Some(fit);
                ambiguity = None;
            }
            Preference::Ambiguous(column) => ambiguity = Some(ambiguous(own.version, version, &column)),
        }
    }

    match (best, ambiguity, outgrown) {
        (Some(fit), Some(refusal), _) => {
            Ok(Choice { parsing: fit.parsing, version: Chosen::Neither(refusal) })
        }
        (Some(fit), None, _) => {
            let version = Chosen::Existing(fit.version.id.schema_version.clone());
            Ok(Choice { parsing: matcher.settled(fit), version })
        }
        (None, _, Some(Fit { version, parsing, gained_sheet, .. })) => {
            let previous = version.approved_contract().map(|_| version.id.schema_version.clone());
            let parsing = Parsing { sheet_name: gained_sheet, ..parsing };
            Ok(Choice { parsing, version: Chosen::New { previous, review: Review::Always } })
        }
        (None, _, None) => {
            let new = new_version::plan(&mut matcher, &versions, &closed)?;
            Ok(Choice {
                parsing: new.parsing,
                version: Chosen::New { previous: new.previous, review: new.review },
            })
        }
    }
}

fn ambiguous(one: &SchemaVersion, other: &SchemaVersion, column: &str) -> Refusal {
    ReasonCode::MissingSchemaVersion.because(format!(
        "The file fits both version {} and version {}, which read the values in {} differently. Send it under one of \
         them, or ask the operator to replay it as that version.",
        one.id.schema_version,
        other.id.schema_version,
        quoted(column)
    ))
}
