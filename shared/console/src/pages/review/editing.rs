//! Makes the change that a button asks for in the reviewer's contract. Nothing is saved.

use fleet_model::contract::{Contract, Derived, Part};
use fleet_service::review::{self, Question, Reading, ReviewedFile, State, Subject};
use fleet_service::{Error, Fleet};
use serde_json::{Value, json};

use super::edit::Edit;
use super::state::{Notice, Review};
use super::{form, mapping};
use crate::call::Call;
use crate::pages::parts::items;
use crate::problem::{Problem, Result};

pub fn apply(call: &Call, review: &mut Review, edit: Edit) -> Result<()> {
    let fleet = call.fleet();
    match edit {
        Edit::Accept { question, choice } => {
            let (question, _) = find_question(fleet, review, &question)?;
            accept(fleet, review, &question, choice)?;
        }
        Edit::Decline { question } => decline(fleet, review, &question)?,
        Edit::Add(part) => {
            let added = blank(part, &review.contract);
            add(&mut review.contract, part, added);
        }
        Edit::Remove(part) => remove(&mut review.contract, part),
        Edit::Derive(name) => {
            let model = mapping::model_of(fleet, &review.contract)?;
            let wanted = model.as_ref().and_then(|model| model.column(&name)).ok_or_else(out_of_date)?;
            add(&mut review.contract, Part::Derived(0), json!(Derived::new(&name, wanted.data_type(), "")));
        }
        Edit::ReadAgain(reading) => read_again(fleet, review, reading)?,
        // The clash has been resolved as the review caught up.
        Edit::Resolve(_) => {}
        Edit::Discard => {
            review.discard_edits(call)?;
            review.notices.clear();
        }
    }
    Ok(())
}

fn out_of_date() -> Problem {
    Problem::conflict("The page is out of date. Load it again, and your edits will come back.")
}

/// Returns the question, and the contract as far as it can be read.
fn find_question(fleet: &Fleet, review: &Review, id: &str) -> Result<(Question, Contract)> {
    let contract = review.examine(fleet)?.contract;
    let questions = review::questions(fleet, &review.version, &contract)?;
    let question = questions.into_iter().find(|question| question.id == id).ok_or_else(out_of_date)?;
    Ok((question, contract))
}

fn accept(fleet: &Fleet, review: &mut Review, question: &Question, choice: usize) -> Result<()> {
    let contract = &mut review.contract;
    match &question.subject {
        Subject::Reading { issue, .. } => {
            let reading = issue.choices.get(choice).ok_or_else(out_of_date)?;
            mapping::take_reading(contract, Part::Column(question.column), reading);
        }
        Subject::Rename(rename) => {
            let predecessor = review::predecessor(fleet, &review.version)?.unwrap_or_default();
            form::rename(contract, question.column, &rename.target_name);
            if let Some(old) = predecessor.columns.iter().find(|old| old.target_name == rename.target_name) {
                continue_column(contract, question.column, json!(old));
            }
        }
        Subject::ModelMatch(found) => {
            let model = mapping::model_of(fleet, contract)?.ok_or_else(out_of_date)?;
            let wanted = model.column(&found.model_column).ok_or_else(out_of_date)?;
            mapping::map(contract, &model, wanted, Some(question.column));
        }
    }
    Ok(())
}

/// A renamed column keeps the rules and the type that it had. The rows on the page show whether its values still fit.
fn continue_column(contract: &mut Value, index: usize, mut old: Value) {
    let Some(column) = contract.pointer_mut(&form::pointer_of(Part::Column(index))) else { return };
    old["source_name"] = column["source_name"].clone();
    if column["sensitive"] == true {
        old["sensitive"] = json!(true);
    }
    *column = old;
}

/// If the question had another answer, the column goes back to what was proposed.
fn decline(fleet: &Fleet, review: &mut Review, id: &str) -> Result<()> {
    let (question, examined) = find_question(fleet, review, id)?;
    review.version = review::decline(fleet, &review.version, &examined, id)?;
    let column = &examined.columns[question.column];
    let proposed = review::proposal(fleet, &review.version, &examined)?.map(|proposal| proposal.contract);
    let proposed = proposed.iter().flat_map(|it| &it.columns).find(|it| it.source_name == column.source_name);
    let Some(proposed) = proposed.filter(|_| question.state == State::Settled) else { return Ok(()) };

    let contract = &mut review.contract;
    match &question.subject {
        Subject::Reading { .. } => {}
        Subject::Rename(rename) if rename.target_name == column.target_name => {
            form::rename(contract, question.column, &proposed.target_name);
        }
        Subject::ModelMatch(found) if found.model_column == column.target_name => {
            if let Some(model) = mapping::model_of(fleet, contract)? {
                mapping::unmap(contract, &model, question.column);
            }
        }
        Subject::Rename(_) | Subject::ModelMatch(_) => return Ok(()),
    }
    mapping::take_reading(contract, Part::Column(question.column), &json!(proposed));
    Ok(())
}

pub fn read_again(fleet: &Fleet, review: &mut Review, reading: Reading) -> Result<()> {
    let draft = review.examine(fleet)?.contract;
    match contract_of_reading(fleet, review, &draft, reading) {
        Ok(contract) => {
            review.notices.extend(losses(&draft, &contract));
            review.contract = json!(contract);
        }
        Err(Error::Invalid(problem)) => review.notices.push(Notice::Refused(problem)),
        Err(error) => return Err(error.into()),
    }
    Ok(())
}

fn losses(before: &Contract, after: &Contract) -> Vec<Notice> {
    let mut notices = Vec::new();
    if after.primary_key.is_empty() && !before.primary_key.is_empty() && after.model.is_none() {
        notices.push(Notice::LostKey(before.primary_key.clone()));
    }
    let kept = after.source_names();
    let lost = before
        .columns
        .iter()
        .filter(|column| column.sensitive && !kept.contains(&column.source_name.as_str()));
    let lost: Vec<String> = lost.map(|column| column.source_name.clone()).collect();
    if !lost.is_empty() {
        notices.push(Notice::LostSensitive(lost));
    }
    notices
}

fn contract_of_reading(
    fleet: &Fleet,
    review: &mut Review,
    draft: &Contract,
    reading: Reading,
) -> fleet_service::Result<Contract> {
    // What cannot be read of the contract would be lost.
    if !form::faults_of_fields(&review.contract).is_empty() {
        return Err(Error::Invalid("Mend the marked fields first.".into()));
    }
    let file = ReviewedFile::find(fleet, &review.version, review.upload.as_ref())?;
    let file = file.ok_or_else(|| Error::Invalid("Fleet no longer has a file of this version.".into()))?;
    file.read_again(fleet, &review.version, draft, &mut review.left, reading)
}

fn blank(part: Part, contract: &Value) -> Value {
    let first_column = &contract["columns"][0]["source_name"];
    let name_for = |stem: &str, option: &str| {
        let list = contract.pointer(form::list_pointer(part).unwrap_or_default()).map_or(&[][..], items);
        let is_free = |name: &String| list.iter().all(|item| item[option] != *name);
        (1..).map(|number| format!("{stem}_{number}")).find(is_free)
    };
    match part {
        Part::TotalRow => json!({"column": first_column, "pattern": "Total", "sums": []}),
        Part::SkipRule(_) => json!({"column": first_column, "pattern": "Subtotal.*"}),
        Part::Unpivot => json!({"columns": "", "names_to": "Name", "values_to": "Value"}),
        Part::NamedFields => json!({"element": "field", "name": "name"}),
        Part::Derived(_) => {
            json!({"target_name": name_for("derived", "target_name"), "type": "string", "expression": ""})
        }
        Part::Check(_) | Part::FileCheck(_) => json!({"name": name_for("check", "name"), "expression": ""}),
        Part::Contract | Part::Source | Part::Column(_) | Part::ModelColumn(_) => Value::Null,
    }
}

/// Only the parts that [`blank`] can make are added and removed.
fn add(contract: &mut Value, part: Part, added: Value) {
    let list_pointer = form::list_pointer(part);
    let pointer = list_pointer.map_or_else(|| form::pointer_of(part), str::to_owned);
    let Some((parent, name)) = pointer.rsplit_once('/').filter(|_| !added.is_null()) else { return };
    let Some(Value::Object(options)) = contract.pointer_mut(parent) else { return };
    if list_pointer.is_none() {
        options.entry(name).or_insert(added);
    } else if let Value::Array(list) = options.entry(name).or_insert(json!([])) {
        list.push(added);
    }
}

fn remove(contract: &mut Value, part: Part) {
    let pointer = form::pointer_of(part);
    let Some((parent, last)) = pointer.rsplit_once('/').filter(|_| !blank(part, contract).is_null()) else {
        return;
    };
    let removed = match (contract.pointer_mut(parent), last.parse::<usize>()) {
        (Some(Value::Array(list)), Ok(index)) if index < list.len() => list.remove(index),
        (Some(Value::Object(options)), _) => options.shift_remove(last).unwrap_or_default(),
        _ => return,
    };
    if let Some(Value::Array(key)) = contract.get_mut("primary_key") {
        key.retain(|name| *name != removed["target_name"]);
    }
}
