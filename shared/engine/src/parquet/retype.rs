//! Changes the types of Arrow columns without changing their values, for a reader that lacks some type.

use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Time64MicrosecondType};
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_schema::{DataType, SchemaRef};
use fleet_formats::iso::write_time;
use fleet_formats::{Error, Result};

use super::error::io_error;
use super::scan::after_epoch;

/// Gives the rows the types of `schema`. A time may become text, and a decimal may gain precision.
pub fn retype(rows: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    let mut columns = Vec::with_capacity(rows.num_columns());
    for (column, field) in rows.columns().iter().zip(schema.fields().iter()) {
        columns.push(retype_column(column, field.data_type())?);
    }
    RecordBatch::try_new(Arc::clone(schema), columns).map_err(io_error)
}

pub(super) fn retype_column(column: &ArrayRef, wanted: &DataType) -> Result<ArrayRef> {
    match (column.data_type(), wanted) {
        (present, _) if present == wanted => Ok(Arc::clone(column)),
        (DataType::Time64(_), DataType::Utf8) => Ok(times_as_text(column)),
        (DataType::Decimal128(precision, scale), DataType::Decimal128(wanted_precision, wanted_scale))
            if precision < wanted_precision && scale == wanted_scale =>
        {
            let decimals = column.as_primitive::<Decimal128Type>().clone();
            Ok(Arc::new(decimals.with_data_type(wanted.clone())))
        }
        (present, _) => Err(Error::Fault(format!("a column of {present} cannot be written as {wanted}"))),
    }
}

fn times_as_text(column: &ArrayRef) -> ArrayRef {
    let mut texts = StringBuilder::new();
    let mut text = Vec::new();
    for micros in column.as_primitive::<Time64MicrosecondType>() {
        let Some(micros) = micros else {
            texts.append_null();
            continue;
        };
        text.clear();
        write_time(after_epoch(micros).time(), &mut text);
        texts.append_value(String::from_utf8_lossy(&text));
    }
    Arc::new(texts.finish())
}

#[cfg(test)]
mod tests {
    use arrow_array::{Decimal128Array, StringArray, Time64MicrosecondArray};

    use super::*;

    fn decimals(precision: u8, scale: i8) -> ArrayRef {
        let values = Decimal128Array::from(vec![Some(-9_999_999_999_999_999_999), None]);
        Arc::new(values.with_data_type(DataType::Decimal128(precision, scale)))
    }

    #[test]
    fn a_time_becomes_text_with_all_its_digits() {
        let times: ArrayRef =
            Arc::new(Time64MicrosecondArray::from(vec![Some(0), None, Some(86_399_000_001)]));
        let expected = StringArray::from(vec![Some("00:00:00"), None, Some("23:59:59.000001")]);
        assert_eq!(retype_column(&times, &DataType::Utf8).unwrap().as_string::<i32>(), &expected);
    }

    #[test]
    fn a_decimal_may_gain_precision_and_nothing_else() {
        let widened = retype_column(&decimals(19, 2), &DataType::Decimal128(20, 2)).unwrap();
        assert_eq!(&widened, &decimals(20, 2));

        for wanted in [DataType::Decimal128(18, 2), DataType::Decimal128(20, 3), DataType::Utf8] {
            assert!(matches!(retype_column(&decimals(19, 2), &wanted), Err(Error::Fault(_))), "{wanted}");
        }
    }
}
