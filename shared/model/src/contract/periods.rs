//! Finds the column that dates a file's rows, by which a period that is sent twice can be noticed.

use super::column::Column;
use super::document::Contract;
use super::types::Type;

impl Contract {
    /// The first date, or else the first timestamp. There is none unless rows that are sent
    /// again would be doubled. A sensitive column is passed over, since a warning shows its values.
    pub fn period_column(&self) -> Option<&Column> {
        if !self.load_strategy.doubles_resent_rows() {
            return None;
        }
        let dated = self.published().filter(|column| matches!(column.kind, Type::Date | Type::Timestamp));
        dated.filter(|column| !column.sensitive).min_by_key(|column| column.kind != Type::Date)
    }

    /// Names the options under which a period that is sent again replaces its rows, if the contract has a period.
    pub fn advice_on_periods(&self) -> Option<String> {
        let column = self.period_column()?;
        let name = &column.target_name;
        let partition = match column.kind {
            Type::Date => format!("[\"{name}\"]"),
            _ => format!("a column derived as CAST({name} AS DATE)"),
        };
        Some(format!("set `load_strategy` to `replace` and `partition_by` to {partition}"))
    }

    /// What a profile or a proposal says of a file with dates.
    pub fn note_on_periods(&self) -> Option<String> {
        let name = &self.period_column()?.target_name;
        let advice = self.advice_on_periods()?;
        Some(format!(
            "The rows have dates in {name}. If each file holds whole days, and a day may be sent again, {advice}. \
             Under `append`, such a day's rows would be there twice."
        ))
    }
}
