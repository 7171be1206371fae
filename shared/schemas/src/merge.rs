//! Puts together the edits that two reviewers have made to one contract.
//!
//! The contracts are JSON, since an edited one may be unsound. An option that only one side changed takes that change.
//! One that both changed, each in its own way, is a clash.

use fleet_model::contract::Column;
use serde_json::{Map, Value};

/// Each of these is worked out from the rest when a contract is completed.
const COMPUTED: [&str; 3] = ["schema_hash", "revision", "model_revision"];
/// The lists whose items are told apart by name, and the option that holds that name.
const NAMED_LISTS: [(&str, &str); 3] =
    [("derived", "target_name"), ("checks", "name"), ("file_checks", "name")];
/// The options that name columns of the table.
pub const LOAD_RULE: [&str; 3] = ["primary_key", "event_time_column", "partition_by"];
/// An unset one of these means `true`.
const TRUE_UNLESS_SET: [&str; 2] = ["load", "has_header"];

pub struct Merged {
    /// Wherever the two sides clash, this has the first one's value.
    pub contract: Value,
    /// What it has taken from the second side.
    pub taken: Vec<Difference>,
    pub clashes: Vec<Difference>,
}

/// An option in which the two sides differ.
#[derive(Debug, PartialEq)]
pub struct Difference {
    /// The name of the column or the check that has the option, if one has.
    pub item: Option<String>,
    pub option: String,
    pub mine: Value,
    pub theirs: Value,
}

/// One thing as it was, and as each side has it now.
#[derive(Clone, Copy)]
struct Sides<'a> {
    ancestor: &'a Value,
    mine: &'a Value,
    theirs: &'a Value,
}

impl<'a> Sides<'a> {
    fn map(self, part_of: impl Fn(&'a Value) -> &'a Value) -> Self {
        Self { ancestor: part_of(self.ancestor), mine: part_of(self.mine), theirs: part_of(self.theirs) }
    }
}

pub fn merge(ancestor: &Value, mine: &Value, theirs: &Value) -> Merged {
    let sides = Sides { ancestor, mine, theirs };
    let mut merged = Merged { contract: Value::Null, taken: Vec::new(), clashes: Vec::new() };
    let mut contract = Map::new();
    // A side that has had the file read in another way has other columns, and a `source` that goes with them.
    let read_otherwise = merged.side_with_other_columns(sides);

    for name in option_names(sides) {
        let option = sides.map(|contract| &contract[name]);
        let named_list = NAMED_LISTS.iter().find(|(list, _)| *list == name);
        let value = match (name, read_otherwise, named_list) {
            _ if COMPUTED.contains(&name) && option.theirs != option.ancestor => option.theirs.clone(),
            ("columns", ..) => merged.columns(option, &read_otherwise.unwrap_or(mine)[name]),
            ("source", Some(side), _) => side[name].clone(),
            ("source", None, _) => merged.options(None, option),
            (.., Some((_, name_option))) => merged.named_items(name, name_option, option),
            _ => merged.value(None, name, option),
        };
        if !value.is_null() {
            contract.insert(name.to_owned(), value);
        }
    }
    merged.contract = Value::Object(contract);
    follow_renames(&mut merged.contract, [mine, theirs]);
    merged
}

/// One side may have put a column into the load rule that the other side has renamed.
fn follow_renames(merged: &mut Value, sides: [&Value; 2]) {
    let columns = merged["columns"].clone();
    let new_name_of = |name: &Value| {
        let mut former = sides.iter().map(|side| item_named(&side["columns"], "target_name", name));
        let column =
            item_named(&columns, "source_name", &former.find(|column| !column.is_null())?["source_name"]);
        column.get("target_name").cloned()
    };
    for name in names_in_load_rule(merged, &LOAD_RULE) {
        if item_named(&columns, "target_name", name).is_null()
            && let Some(new_name) = new_name_of(name)
        {
            *name = new_name;
        }
    }
}

/// The target names that these of the contract's [`LOAD_RULE`] options hold.
pub fn names_in_load_rule<'a>(contract: &'a mut Value, options: &[&str]) -> Vec<&'a mut Value> {
    let mut names = Vec::new();
    for (option, value) in contract.as_object_mut().into_iter().flatten() {
        match value {
            _ if !options.contains(&option.as_str()) => {}
            Value::Array(list) => names.extend(list),
            name => names.push(name),
        }
    }
    names
}

impl Merged {
    fn value(&mut self, item: Option<&str>, option: &str, sides: Sides) -> Value {
        let Sides { ancestor, mine, theirs } = sides;
        if is_same(option, theirs, ancestor) || is_same(option, theirs, mine) {
            return mine.clone();
        }
        let difference = Difference {
            item: item.map(str::to_owned),
            option: option.to_owned(),
            mine: mine.clone(),
            theirs: theirs.clone(),
        };
        if is_same(option, mine, ancestor) {
            self.taken.push(difference);
            return theirs.clone();
        }
        self.clashes.push(difference);
        mine.clone()
    }

    fn options(&mut self, item: Option<&str>, sides: Sides) -> Value {
        let mut options = Map::new();
        for name in option_names(sides) {
            let value = self.value(item, name, sides.map(|object| &object[name]));
            if !value.is_null() {
                options.insert(name.to_owned(), value);
            }
        }
        // One side may have set an option of the type that the other side has replaced.
        if let Some(Ok(kind)) = options.get("type").cloned().map(serde_json::from_value) {
            let foreign = Column::options_foreign_to(kind);
            options.retain(|name, _| !foreign.contains(&name.as_str()));
        }
        Value::Object(options)
    }

    fn side_with_other_columns<'a>(&mut self, sides: Sides<'a>) -> Option<&'a Value> {
        let names_of = |contract: &Value| -> Value {
            items(&contract["columns"]).iter().map(|column| column["source_name"].clone()).collect()
        };
        let ancestor = names_of(sides.ancestor);
        let mine = names_of(sides.mine);
        let theirs = names_of(sides.theirs);
        if mine == theirs {
            return None;
        }
        let names = self.value(None, "columns", Sides { ancestor: &ancestor, mine: &mine, theirs: &theirs });
        Some(if names == mine { sides.mine } else { sides.theirs })
    }

    /// The result has the columns of `listed`, which is one side's list.
    fn columns(&mut self, lists: Sides, listed: &Value) -> Value {
        let mut columns = Vec::new();
        for column in items(listed) {
            let name = &column["source_name"];
            let sides = lists.map(|list| item_named(list, "source_name", name));
            if sides.mine.is_null() || sides.theirs.is_null() {
                columns.push(column.clone());
            } else {
                columns.push(self.options(name.as_str(), sides));
            }
        }
        Value::Array(columns)
    }

    /// The items keep the first side's order, and those that only the second has come last.
    fn named_items(&mut self, list: &str, name_option: &str, lists: Sides) -> Value {
        if lists.theirs == lists.ancestor {
            return lists.mine.clone();
        }
        let is_only_theirs =
            |item: &&Value| item_named(lists.mine, name_option, &item[name_option]).is_null();
        let mut merged = Vec::new();
        for item in items(lists.mine).iter().chain(items(lists.theirs).iter().filter(is_only_theirs)) {
            let name = &item[name_option];
            let sides = lists.map(|list| item_named(list, name_option, name));
            if sides.mine.is_null() || sides.theirs.is_null() {
                merged.push(self.value(name.as_str(), list, sides));
            } else {
                merged.push(self.options(name.as_str(), Sides { mine: item, ..sides }));
            }
        }
        merged.retain(|item| !item.is_null());
        Value::Array(merged)
    }
}

fn option_names(sides: Sides<'_>) -> Vec<&str> {
    let mut names = Vec::new();
    for object in [sides.mine, sides.theirs].into_iter().filter_map(Value::as_object) {
        for name in object.keys() {
            if !names.contains(&name.as_str()) {
                names.push(name.as_str());
            }
        }
    }
    names
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn item_named<'a>(list: &'a Value, name_option: &str, name: &Value) -> &'a Value {
    items(list).iter().find(|item| item[name_option] == *name).unwrap_or(&Value::Null)
}

/// An option that is left out is the same as one that is switched off or empty.
fn is_same(option: &str, a: &Value, b: &Value) -> bool {
    let is_unset = |value: &Value| match value {
        Value::Null => true,
        Value::Bool(flag) => *flag == TRUE_UNLESS_SET.contains(&option),
        Value::Array(items) => items.is_empty(),
        _ => false,
    };
    a == b || (is_unset(a) && is_unset(b))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn orders(change: impl Fn(&mut Value)) -> Value {
        let mut contract = json!({
            "entity": "orders",
            "source": {"file_type": "excel", "sheet_name": "May"},
            "columns": [
                {"source_name": "Id", "target_name": "id", "type": "string", "required": false},
                {"source_name": "Sum", "target_name": "sum", "type": "string"},
            ],
            "checks": [{"name": "a", "expression": "true"}, {"name": "b", "expression": "true"}],
        });
        change(&mut contract);
        contract
    }

    fn options_of(differences: &[Difference]) -> Vec<&str> {
        differences.iter().map(|difference| difference.option.as_str()).collect()
    }

    #[test]
    fn changes_to_different_options_are_both_kept() {
        let mine = |it: &mut Value| {
            it["columns"][0]["target_name"] = json!("number");
            it["checks"][0]["expression"] = json!("false");
        };
        let theirs = |it: &mut Value| {
            it["columns"][0]["sensitive"] = json!(true);
            it["columns"][1]["load"] = json!(false);
            it["source"]["skip_notes"] = json!(true);
            it["checks"][1] = json!({"name": "c", "expression": "true"});
        };

        let merged = merge(&orders(|_| ()), &orders(mine), &orders(theirs));

        let both = orders(|it| {
            mine(it);
            theirs(it);
        });
        assert_eq!(merged.contract, both);
        assert_eq!(options_of(&merged.taken), ["skip_notes", "sensitive", "load", "checks", "checks"]);
        assert_eq!(merged.clashes, []);
    }

    #[test]
    fn two_values_for_one_option_clash_and_the_first_side_keeps_its_own() {
        let mine = orders(|it| it["columns"][1]["type"] = json!("date"));
        let theirs = orders(|it| {
            it["columns"][1]["type"] = json!("float");
            it["columns"][1]["currency"] = json!("€");
        });

        let merged = merge(&orders(|_| ()), &mine, &theirs);

        assert_eq!(merged.contract, mine);
        assert_eq!(options_of(&merged.clashes), ["type"]);
    }

    #[test]
    fn a_key_follows_a_column_that_the_other_side_has_renamed() {
        let mine = orders(|it| it["columns"][0]["target_name"] = json!("number"));
        let theirs = orders(|it| it["primary_key"] = json!(["id"]));

        assert_eq!(merge(&orders(|_| ()), &mine, &theirs).contract["primary_key"], json!(["number"]));
    }

    #[test]
    fn the_same_change_on_both_sides_is_no_news() {
        let mine = orders(|it| {
            it["columns"][0] = json!({"source_name": "Id", "target_name": "n", "type": "string"})
        });
        let theirs = orders(|it| it["columns"][0]["target_name"] = json!("n"));

        let merged = merge(&orders(|_| ()), &mine, &theirs);

        assert!(merged.taken.is_empty() && merged.clashes.is_empty());
    }

    #[test]
    fn another_sheet_brings_its_source_and_its_columns_and_keeps_the_edits_to_those_that_stay() {
        let mine = orders(|it| it["columns"][0]["required"] = json!(true));
        let theirs = orders(|it| {
            it["source"]["sheet_name"] = json!("June");
            it["columns"][1] = json!({"source_name": "Total", "target_name": "total", "type": "integer"});
        });

        let merged = merge(&orders(|_| ()), &mine, &theirs);

        let mut expected = theirs.clone();
        expected["columns"][0]["required"] = json!(true);
        assert_eq!(merged.contract, expected);
        assert_eq!(options_of(&merged.taken), ["columns"]);
    }
}
