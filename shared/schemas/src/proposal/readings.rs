//! Chooses how a proposal reads one column, between what was wanted for it and what its values show.

use fleet_engine::contract_faults;
use fleet_engine::profile::ColumnProfile;
use fleet_model::contract::{Column, Contract, Type};
use fleet_model::entity::widened;
use fleet_model::names::quoted;

use super::schema_file::Declared;

/// If at most one value in this many fits no type, those values are taken for mistakes in the file.
pub const VALUES_PER_MISTAKE: u64 = 10;

/// The ways in which the column could be read, the most wanted first. The last is the inferred one.
pub(super) fn candidates(base: &Column, profile: &ColumnProfile, declared: &Declared) -> Vec<Column> {
    let wanted = declared_reading(base, profile, declared).unwrap_or_else(|| base.clone());
    let respelled = respelled_reading(base, &wanted, profile);

    let mut readings = vec![wanted];
    if let Some(respelled) = respelled {
        readings.push(respelled);
    }
    readings.push(read_as(base, &profile.inferred));
    readings.dedup();
    readings
}

/// The reading that the customer's schema file asks for, if it asks for a sound one.
fn declared_reading(base: &Column, profile: &ColumnProfile, declared: &Declared) -> Option<Column> {
    let reading = declared.reading(&profile.inferred)?;
    let adds_nothing = reading.kind == base.kind && declared.is_type_alone();
    let column = if adds_nothing { base.clone() } else { read_as(base, &reading) };
    is_sound(&column).then_some(column)
}

/// The wanted type as the file spells it now, or a type that the curated column can widen to.
fn respelled_reading(base: &Column, wanted: &Column, profile: &ColumnProfile) -> Option<Column> {
    // Where the values leave a choice, as between day first and month first, that choice is the reviewer's.
    let choices: Vec<&Column> = profile.choices.iter().filter(|choice| choice.kind == wanted.kind).collect();
    let evident = if let [only] = choices[..] { only } else { &profile.inferred };
    let wider = Column::new("", "", widened(wanted.data_type(), evident.data_type())?);
    let reading =
        Column { kind: wider.kind, precision: wider.precision, scale: wider.scale, ..evident.clone() };
    Some(read_as(base, &reading))
}

/// Gives `base` the type and the spelling of `reading`. Rules that would then make no sense are dropped.
pub(crate) fn read_as(base: &Column, reading: &Column) -> Column {
    let with_all_rules = Column {
        kind: reading.kind,
        precision: reading.precision,
        scale: reading.scale,
        decimal_separator: reading.decimal_separator,
        thousands_separator: reading.thousands_separator,
        currency: reading.currency.clone(),
        negative: reading.negative,
        percent: reading.percent,
        formula_text: reading.formula_text,
        formats: reading.formats.clone(),
        true_values: reading.true_values.clone(),
        false_values: reading.false_values.clone(),
        ..base.clone()
    };
    if is_sound(&with_all_rules) {
        return with_all_rules;
    }
    Column {
        source_name: base.source_name.clone(),
        target_name: base.target_name.clone(),
        required: base.required,
        unique: base.unique,
        ignore: base.ignore,
        load: base.load,
        sensitive: base.sensitive,
        fill_down: base.fill_down,
        null_values: base.null_values.clone(),
        ..reading.clone()
    }
}

fn is_sound(column: &Column) -> bool {
    let column = Column { ignore: false, load: None, target_name: "column".into(), ..column.clone() };
    let contract = Contract { entity: "entity".into(), columns: vec![column], ..Contract::default() };
    contract_faults(&contract).is_empty()
}

/// Takes the first of `readings` that every value fits. `misfits` counts, for each, the values that do not.
pub(super) fn choose(
    readings: &[Column],
    misfits: &[u64],
    profile: &ColumnProfile,
    notes: &mut Vec<String>,
) -> Column {
    let wanted = &readings[0];
    let inferred_index = readings.len() - 1;
    let fitting = &readings[misfits.iter().position(|count| *count == 0).unwrap_or(inferred_index)];
    if wanted.ignore || fitting == wanted {
        return wanted.clone();
    }

    let name = quoted(&profile.name);
    let wanted_type = wanted.data_type();
    let fitting_type = fitting.data_type();
    if fitting.kind == Type::String && misfits[0] * VALUES_PER_MISTAKE <= profile.values {
        notes.push(format!(
            "Column {name} is read as {wanted_type}, but {} of its values do not fit.",
            misfits[0]
        ));
        return wanted.clone();
    }
    if fitting_type == wanted_type {
        notes.push(format!(
            "Column {name} is spelled in another way than expected, and is read as it is spelled now."
        ));
    } else {
        notes.push(format!(
            "Column {name} is proposed as {fitting_type}, because its values do not fit {wanted_type}."
        ));
    }
    fitting.clone()
}
