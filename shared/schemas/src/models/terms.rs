//! Writes a model's key, strategy, rules and checks into a contract, so that the contract alone says all of it.

use fleet_engine::names_in_expressions;
use fleet_model::contract::{Check, Column, Contract, Derived, Fault, LoadStrategy, Part};
use fleet_model::entity::{TableRule, widened};
use fleet_model::models::{Model, ModelColumn};
use fleet_store::records::ModelRevision;
use serde_json::{Value, json};

/// Returns the ways in which the contract does not fit. `earlier` is the revision whose terms it has so far, if any.
/// Taking the same terms twice changes nothing.
pub fn take_terms(contract: &mut Contract, current: &ModelRevision, earlier: Option<&Model>) -> Vec<Fault> {
    let model = &current.model;
    if let Some(earlier) = earlier {
        drop_terms(contract, earlier, model);
    }
    contract.model = Some(model.name.clone());
    contract.model_revision = Some(current.revision);

    let mut faults = Vec::new();
    let as_contract = model.as_contract();
    let checked_names = names_in_expressions(&as_contract);
    for (index, wanted) in model.columns.iter().enumerate() {
        let name = wanted.name();
        let given = contract.valued_mut().find(|column| column.target_name == name);
        let mut problems = Vec::new();
        match given {
            Some(column) => problems = take_rules(column, wanted),
            None if model.needs(wanted) => problems.push(format!(
                "{name} is required, as {}. Make it a column's `target_name`, or derive it",
                wanted.data_type()
            )),
            None if checked_names.contains(&name) => contract.derived.push(stand_in_for(wanted)),
            None => {}
        }
        for problem in problems {
            faults.push(Fault::new(problem).in_part(Part::ModelColumn(index)));
        }
    }

    faults.extend(take_load_rule(contract, model));
    faults.extend(take_checks(&mut contract.checks, &model.checks));
    faults.extend(take_checks(&mut contract.file_checks, &model.file_checks));
    let lead_in = format!("model {}: ", model.name);
    faults.into_iter().map(|fault| fault.led_in_by(&lead_in)).collect()
}

/// An optional column that the contract lacks is null for the model's checks.
fn stand_in_for(column: &ModelColumn) -> Derived {
    let mut stand_in = Derived::new(column.name(), column.data_type(), "NULL");
    stand_in.column.load = Some(false);
    stand_in
}

fn is_stand_in(derived: &Derived) -> bool {
    derived.expression == "NULL" && derived.column.load == Some(false)
}

fn is_set(value: &Value) -> bool {
    !matches!(value, Value::Null | Value::Bool(false))
}

/// Changes a column as JSON, where each rule is found by its name.
fn edit(column: &mut Column, change: impl FnOnce(&mut Value)) {
    let mut fields = json!(column);
    change(&mut fields);
    if let Ok(changed) = serde_json::from_value(fields) {
        *column = changed;
    }
}

/// Takes out what the `earlier` revision put in. A column that was once sensitive stays so.
fn drop_terms(contract: &mut Contract, earlier: &Model, current: &Model) {
    contract.derived.retain(|derived| !is_stand_in(derived) || earlier.column(derived.name()).is_none());
    contract.checks.retain(|check| !earlier.checks.contains(check));
    contract.file_checks.retain(|check| !earlier.file_checks.contains(check));
    if contract.table_rule() == earlier.table_rule() {
        contract.set_table_rule(TableRule::default());
    }
    if contract.delete_when == earlier.delete_when {
        contract.delete_when = None;
    }

    for column in contract.valued_mut() {
        let Some(old) = earlier.column(&column.target_name) else { continue };
        let old_rules = json!(old.column);
        let was_sensitive = column.sensitive;
        edit(column, |fields| {
            if let Some(fields) = fields.as_object_mut() {
                fields.retain(|name, value| {
                    !Column::value_rule_names().any(|rule| rule == name) || *value != old_rules[name]
                });
            }
        });
        column.sensitive = was_sensitive;

        if let Some(new) = current.column(old.name())
            && column.data_type() == old.data_type()
            && widened(old.data_type(), new.data_type()) == Some(new.data_type())
        {
            column.set_type(new.data_type());
        }
    }
}

fn take_rules(column: &mut Column, wanted: &ModelColumn) -> Vec<String> {
    let name = wanted.name();
    if !column.is_published() {
        return vec![format!(
            "{name} has `load: false`. Load it, or give it a name that the model does not have"
        )];
    }
    if column.data_type() != wanted.data_type() {
        return vec![format!("{name} must be {}, and is {}", wanted.data_type(), column.data_type())];
    }

    let mut faults = Vec::new();
    let rules = json!(wanted.column);
    edit(column, |fields| {
        for rule in Column::value_rule_names().filter(|rule| is_set(&rules[rule])) {
            if is_set(&fields[rule]) && fields[rule] != rules[rule] {
                faults.push(format!(
                    "the `{rule}` of {name} is {}. Leave it out, and write a check if this file needs a stricter one",
                    rules[rule]
                ));
            }
            fields[rule] = rules[rule].clone();
        }
    });
    faults
}

/// A contract that leaves a part of the rule at its default takes the model's.
fn take_load_rule(contract: &mut Contract, model: &Model) -> Vec<Fault> {
    let mut faults = Vec::new();
    let mut refuse = |field: &str, value: Value| {
        faults.push(Fault::at(field, format!("the `{field}` is {value}. Leave it out")))
    };
    if ![LoadStrategy::default(), model.load_strategy].contains(&contract.load_strategy) {
        refuse("load_strategy", json!(model.load_strategy));
    }
    if !contract.primary_key.is_empty() && contract.primary_key != model.primary_key {
        refuse("primary_key", json!(model.primary_key));
    }
    if contract.event_time_column.is_some() && contract.event_time_column != model.event_time_column {
        refuse("event_time_column", json!(model.event_time_column));
    }
    if !contract.partition_by.is_empty() && contract.partition_by != model.partition_by {
        refuse("partition_by", json!(model.partition_by));
    }
    if contract.history && !model.history {
        refuse("history", json!(model.history));
    }
    // Senders mark their deletes in ways of their own, so a contract may have a condition where the model has none.
    if let Some(condition) = &model.delete_when
        && contract.delete_when.get_or_insert_with(|| condition.clone()) != condition
    {
        refuse("delete_when", json!(condition));
    }

    // A rule that names an absent column would only repeat the fault of that column.
    let rule = model.table_rule();
    let is_published = |name: &str| contract.published().any(|column| column.target_name == name);
    if model.columns.iter().all(|column| !rule.uses(column.name()) || is_published(column.name())) {
        contract.set_table_rule(rule);
    }
    faults
}

fn take_checks(own: &mut Vec<Check>, of_model: &[Check]) -> Vec<Fault> {
    let mut faults = Vec::new();
    for check in of_model {
        match own.iter().find(|own| own.name == check.name) {
            None => own.push(check.clone()),
            Some(same) if same == check => {}
            Some(_) => faults.push(Fault::new(format!(
                "the check {} is the model's. Give the contract's another name",
                check.name
            ))),
        }
    }
    faults
}

#[cfg(test)]
mod tests {
    use fleet_engine::contract_faults;
    use fleet_model::artifacts::Actor;

    use super::*;

    fn staff(revision: u32, change: impl Fn(&mut Value)) -> ModelRevision {
        let mut model = json!({
            "name": "staff",
            "load_strategy": "merge",
            "primary_key": ["id"],
            "columns": [
                {"name": "id", "type": "string"},
                {"name": "pay", "type": "decimal", "precision": 9, "scale": 2, "min": 0, "sensitive": true},
                {"name": "bonus", "type": "integer"},
            ],
            "checks": [{"name": "modest", "expression": "bonus < pay"}],
        });
        change(&mut model);
        let audit = Actor { name: "ops".into(), reason: None }.did("apply", Default::default());
        ModelRevision { revision, model: serde_json::from_value(model).unwrap(), audit }
    }

    fn payroll(change: impl Fn(&mut Value)) -> Contract {
        let mut contract = json!({"entity": "payroll", "columns": [
            {"source_name": "Nr", "target_name": "id", "type": "string"},
            {"source_name": "Lohn", "target_name": "pay", "type": "decimal", "precision": 9, "scale": 2, "max": 99},
        ]});
        change(&mut contract);
        serde_json::from_value(contract).unwrap()
    }

    #[test]
    fn a_contract_takes_the_models_terms_and_keeps_its_own() {
        let model = staff(1, |_| ());
        let mut contract = payroll(|_| ());

        assert_eq!(take_terms(&mut contract, &model, None), []);

        assert_eq!(contract_faults(&contract), []);
        assert_eq!(contract.table_rule(), model.model.table_rule());
        assert_eq!(contract.checks, model.model.checks);
        let pay = &contract.columns[1];
        assert_eq!((&pay.min, &pay.max, pay.sensitive), (&Some(json!(0)), &Some(json!(99)), true));
        assert_eq!(contract.published().count(), 2);

        let mut again = contract.clone();
        assert_eq!(take_terms(&mut again, &model, Some(&model.model)), []);
        assert_eq!(again, contract);
    }

    #[test]
    fn the_terms_of_a_later_revision_replace_those_of_an_earlier_one() {
        let first = staff(1, |_| ());
        let second = staff(2, |model| {
            model["columns"][1] = json!({"name": "pay", "type": "decimal", "precision": 12, "scale": 2});
            model["checks"] = json!([]);
            model["load_strategy"] = json!("replace");
        });
        let mut contract = payroll(|_| ());
        take_terms(&mut contract, &first, None);

        assert_eq!(take_terms(&mut contract, &second, Some(&first.model)), []);

        let pay = &contract.columns[1];
        assert_eq!(
            (&pay.min, &pay.max, pay.precision, pay.sensitive),
            (&None, &Some(json!(99)), Some(12), true)
        );
        assert!(contract.checks.is_empty() && contract.derived.is_empty());
        assert_eq!((contract.load_strategy, contract.model_revision), (LoadStrategy::Replace, Some(2)));
    }

    #[test]
    fn what_a_contract_says_against_its_model_is_a_fault() {
        let cases = [
            (payroll(|it| it["columns"][0]["ignore"] = json!(true)), "id is required"),
            (payroll(|it| it["columns"][1]["load"] = json!(false)), "pay has `load: false`"),
            (
                payroll(|it| it["columns"][1]["scale"] = json!(3)),
                "pay must be decimal(9,2), and is decimal(9,3)",
            ),
            (payroll(|it| it["columns"][1]["min"] = json!(5)), "the `min` of pay is 0"),
            (payroll(|it| it["primary_key"] = json!(["pay"])), "the `primary_key` is [\"id\"]"),
            (payroll(|it| it["load_strategy"] = json!("replace")), "the `load_strategy` is \"merge\""),
            (
                payroll(|it| it["checks"] = json!([{"name": "modest", "expression": "true"}])),
                "the check modest",
            ),
        ];
        for (mut contract, expected) in cases {
            let faults = take_terms(&mut contract, &staff(1, |_| ()), None);
            assert!(matches!(&faults[..], [only] if only.to_string().contains(expected)), "{faults:?}");
        }
    }
}
