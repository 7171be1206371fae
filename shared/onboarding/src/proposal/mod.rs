//! Drafts the contract for a new version from three things: the file's profile, the previous contract
//! and the customer's schema file. What was decided before is kept wherever the values allow.

mod renames;
mod schema_file;

use fleet_model::contract::{Column, Contract, Duplicates, LoadStrategy, Type};
use fleet_model::entity::widened;
use fleet_model::names::quoted;
use fleet_model::structure::Binding;
use fleet_model::{Dataset, Version};
use fleet_tabular::profile::{ColumnProfile, Profile};
use fleet_tabular::proposal::{TargetNames, propose};
use fleet_tabular::read::Source;
use fleet_tabular::{Issue, Result, contract_faults, misfits};
use serde::{Deserialize, Serialize};

pub use renames::{Rename, Sketch};

use renames::Pairing;
use schema_file::Declared;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proposal {
    pub contract: Contract,
    pub previous_version: Option<Version>,
    pub renames: Vec<Rename>,
    /// Those that are left to the reviewer. The contract has their columns as new ones.
    #[serde(default)]
    pub suggested_renames: Vec<Rename>,
    /// What was assumed, for the reviewer. No note holds a value.
    pub notes: Vec<String>,
    pub issues: Vec<Issue>,
    /// Kept, so that the next version's columns can be recognized by their values.
    pub sketches: Vec<Sketch>,
}

pub struct Previous {
    pub version: Version,
    pub contract: Contract,
    pub sketches: Vec<Sketch>,
}

pub fn draft(
    source: Source,
    profile: &Profile,
    dataset: &Dataset,
    previous: Option<&Previous>,
    schema_file: Option<&[u8]>,
) -> Result<Proposal> {
    let (fresh, mut notes) = (propose(profile, dataset.as_str()), Vec::new());
    let sketches: Vec<Sketch> = profile.columns.iter().map(Sketch::of).collect();
    let declared = schema_file::declarations(schema_file, profile, &mut notes);
    let Pairing { matched, applied: renames, suggested: suggested_renames } = match previous {
        Some(previous) => renames::pair(previous, &sketches),
        None => Pairing { matched: vec![None; sketches.len()], ..Pairing::default() },
    };
    notes.extend(renames.iter().map(Rename::note));
    notes.extend(suggested_renames.iter().map(Rename::suggestion));
    let earlier =
        |index: usize| previous.zip(matched[index]).map(|(previous, at)| &previous.contract.columns[at]);

    let mut names = TargetNames::new(fresh.columns.len());
    previous
        .iter()
        .flat_map(|previous| &previous.contract.columns)
        .for_each(|column| names.reserve(&column.target_name));
    let mut candidates = Vec::new();
    for (index, (inferred, column)) in fresh.columns.iter().zip(&profile.columns).enumerate() {
        let mut base = earlier(index)
            .cloned()
            .unwrap_or_else(|| Column { target_name: names.claim(&column.name, index), ..inferred.clone() });
        base.source_name = column.name.clone();
        base.required = declared[index].required.unwrap_or(base.required);
        candidates.push(readings(&base, column, &declared[index]));
    }
    let counts = match candidates.iter().any(|readings| readings.len() > 1) {
        true => misfits(source, &candidates)?,
        false => vec![vec![0]; candidates.len()],
    };
    let columns = candidates
        .iter()
        .zip(&counts)
        .zip(&profile.columns)
        .map(|((readings, counts), column)| choose(readings, counts, column, &mut notes))
        .collect();

    let mut contract = Contract { columns, ..fresh };
    if let Some(previous) = previous {
        carry_rules(&previous.contract, &matched, &mut contract, &mut notes);
    }
    let previous_version = previous.map(|previous| previous.version.clone());
    Ok(Proposal {
        contract,
        previous_version,
        renames,
        suggested_renames,
        notes,
        issues: Vec::new(),
        sketches,
    })
}

/// `base` with the type and reading options of `reading`. Rules that no longer make sense are dropped.
fn read_as(base: &Column, reading: &Column) -> Column {
    let Column { kind, precision, scale, decimal_separator, thousands_separator, .. } = *reading;
    let Column { formats, true_values, false_values, .. } = reading.clone();
    let column = Column {
        kind,
        precision,
        scale,
        decimal_separator,
        thousands_separator,
        formats,
        true_values,
        false_values,
        ..base.clone()
    };
    if is_sound(&column) {
        return column;
    }
    let Column { source_name, target_name, required, unique, ignore, sensitive, null_values, .. } =
        base.clone();
    Column { source_name, target_name, required, unique, ignore, sensitive, null_values, ..reading.clone() }
}

fn is_sound(column: &Column) -> bool {
    let column = Column { ignore: false, target_name: "column".into(), ..column.clone() };
    contract_faults(&Contract { entity: "entity".into(), columns: vec![column], ..Contract::default() })
        .is_empty()
}

/// The ways in which the column could be read, the most wanted first. The last is the inferred one.
fn readings(base: &Column, profile: &ColumnProfile, declared: &Declared) -> Vec<Column> {
    let stated = declared.reading(&profile.inferred).map(|reading| {
        match reading.kind == base.kind && declared.is_type_alone() {
            true => base.clone(),
            false => read_as(base, &reading),
        }
    });
    let wanted = stated.filter(is_sound).unwrap_or_else(|| base.clone());
    // The same type in another spelling, or one that the curated column can widen to. Where the values
    // leave a choice, as between day first and month first, it is the reviewer's.
    let choices: Vec<&Column> = profile.choices.iter().filter(|choice| choice.kind == wanted.kind).collect();
    let evident = if let [only] = choices[..] { only } else { &profile.inferred };
    let respelled = widened(wanted.data_type(), evident.data_type()).map(|wider| {
        let Column { kind, precision, scale, .. } = Column::new("", "", wider);
        read_as(base, &Column { kind, precision, scale, ..evident.clone() })
    });
    let mut readings: Vec<Column> =
        [wanted].into_iter().chain(respelled).chain([read_as(base, &profile.inferred)]).collect();
    readings.dedup();
    readings
}

fn choose(readings: &[Column], misfits: &[u64], profile: &ColumnProfile, notes: &mut Vec<String>) -> Column {
    let (wanted, name) = (&readings[0], quoted(&profile.name));
    let fitting =
        readings.iter().zip(misfits).find(|(_, misfits)| **misfits == 0).map(|(reading, _)| reading);
    let fitting = fitting.unwrap_or(&readings[readings.len() - 1]);
    if wanted.ignore || fitting == wanted {
        return wanted.clone();
    }
    // A few values that fit no type are mistakes in the file, not a change of type.
    if fitting.kind == Type::String && misfits[0] * 10 <= profile.values {
        notes.push(format!(
            "Column {name} is read as {}, but {} of its values do not fit.",
            wanted.data_type(),
            misfits[0]
        ));
        return wanted.clone();
    }
    notes.push(match fitting.data_type() == wanted.data_type() {
        true => format!(
            "Column {name} is spelled in another way than expected, and is read as it is spelled now."
        ),
        false => format!(
            "Column {name} is proposed as {}, because its values do not fit {}.",
            fitting.data_type(),
            wanted.data_type()
        ),
    });
    fitting.clone()
}

/// Takes over the previous contract's entity, its rules for the file, and its optional fields.
fn carry_rules(
    previous: &Contract,
    matched: &[Option<usize>],
    contract: &mut Contract,
    notes: &mut Vec<String>,
) {
    let has_optional_fields = contract.source.as_ref().is_some_and(|source| !source.file_type.is_grid());
    let present = Binding::of(contract);
    for (index, column) in previous.columns.iter().enumerate() {
        let is_absent = !matched.contains(&Some(index)) && present.find(&column.source_name).is_none();
        if is_absent && has_optional_fields && !previous.requires(column) {
            contract.columns.push(column.clone());
        }
    }
    let (columns, source) = (std::mem::take(&mut contract.columns), contract.source.take());
    *contract = Contract { columns, source, ..previous.clone() };
    let is_gone = |name: &String| !contract.published().any(|column| column.target_name == *name);
    if let Some(name) = previous.primary_key.iter().find(|name| is_gone(name)) {
        notes.push(format!(
            "The key column {name} is not in the file, so the proposal has no key. Choose one."
        ));
        (contract.primary_key, contract.event_time_column, contract.duplicates) =
            (Vec::new(), None, Duplicates::Reject);
        if contract.load_strategy == LoadStrategy::Merge {
            contract.load_strategy = LoadStrategy::Append;
        }
    } else if let Some(name) = previous.event_time_column.as_ref().filter(|name| is_gone(name)) {
        notes.push(format!("The event time column {name} is not in the file, so the last batch would win."));
        contract.event_time_column = None;
    }
}
