//! Spells Parquet's values as cells, and gives the column type that holds each of its types.

use std::fmt::{Display, Write};

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type, Float16Type, Float32Type,
    Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, Time32MillisecondType, Time64MicrosecondType,
    Time64NanosecondType, TimestampMicrosecondType, TimestampMillisecondType, TimestampNanosecondType,
    UInt8Type, UInt16Type, UInt32Type, UInt64Type,
};
use arrow_array::{Array, ArrowPrimitiveType};
use arrow_schema::{DataType as Arrow, TimeUnit};
use fleet_model::contract::DataType;
use fleet_model::limits;
use jiff::SignedDuration;
use jiff::civil::{DateTime, Time, date};

use crate::chunk::Kind;
use crate::json::write_string;

const SECONDS_PER_DAY: i64 = 86_400;
const UUID_BYTES: i32 = 16;

/// A decimal that no warehouse could hold is kept as text.
pub fn type_of(arrow: &Arrow) -> DataType {
    match *arrow {
        Arrow::Boolean => DataType::Boolean,
        Arrow::UInt64 => DataType::Decimal { precision: 20, scale: 0 },
        Arrow::Decimal32(precision, scale)
        | Arrow::Decimal64(precision, scale)
        | Arrow::Decimal128(precision, scale)
        | Arrow::Decimal256(precision, scale) => match u8::try_from(scale) {
            Ok(scale) if precision <= limits::DECIMAL_DIGITS && scale <= limits::DECIMAL_PLACES => {
                DataType::Decimal { precision, scale }
            }
            _ => DataType::String,
        },
        Arrow::Date32 => DataType::Date,
        Arrow::Time32(_) | Arrow::Time64(_) => DataType::Time,
        Arrow::Timestamp(..) => DataType::Timestamp,
        _ if arrow.is_integer() => DataType::Integer,
        _ if arrow.is_floating() => DataType::Float,
        _ if arrow.is_nested() => DataType::Json,
        _ => DataType::String,
    }
}

/// Appends the value at `index`, which is not null, and returns its kind.
pub fn write(array: &dyn Array, index: usize, out: &mut String) -> Kind {
    let start = out.len();
    write_value(array, index, out).unwrap_or_else(|what_it_is| {
        out.truncate(start);
        out.push_str(what_it_is);
        Kind::Broken
    })
}

/// The error says what is there in place of a usable value.
type Written = Result<Kind, &'static str>;

fn write_value(array: &dyn Array, index: usize, out: &mut String) -> Written {
    match array.data_type() {
        Arrow::Null => Ok(Kind::Text),
        Arrow::Utf8View => {
            out.push_str(array.as_string_view().value(index));
            Ok(Kind::Text)
        }
        Arrow::BinaryView => write_bytes(array.as_binary_view().value(index), out),
        Arrow::FixedSizeBinary(UUID_BYTES) => write_uuid(array.as_fixed_size_binary().value(index), out),
        Arrow::FixedSizeBinary(_) => write_bytes(array.as_fixed_size_binary().value(index), out),
        Arrow::Boolean => append(array.as_boolean().value(index), Kind::Boolean, out),
        Arrow::Date32 => {
            let seconds = i64::from(at::<Date32Type>(array, index)) * SECONDS_PER_DAY;
            append(after_epoch(SignedDuration::from_secs(seconds))?.date(), Kind::Date, out)
        }
        Arrow::Time32(_) | Arrow::Time64(_) => {
            let time = Time::midnight().checked_add(duration_at(array, index)?);
            append(time.map_err(|_| "a time outside the day")?, Kind::Time, out)
        }
        Arrow::Timestamp(_, zone) => {
            let zone = if zone.is_some() { "Z" } else { "" };
            append(format_args!("{}{zone}", after_epoch(duration_at(array, index)?)?), Kind::Timestamp, out)
        }
        Arrow::List(_) => write_list(&array.as_list::<i32>().value(index), out),
        Arrow::Map(..) => {
            let entries = array.as_map().value(index);
            write_map(entries.column(0), entries.column(1), out)
        }
        Arrow::Struct(_) => write_struct(array, index, out),
        _ => write_number(array, index, out),
    }
}

fn at<T: ArrowPrimitiveType>(array: &dyn Array, index: usize) -> T::Native {
    array.as_primitive::<T>().value(index)
}

fn append(value: impl Display, kind: Kind, out: &mut String) -> Written {
    write!(out, "{value}").expect("writing to a string cannot fail");
    Ok(kind)
}

fn write_number(array: &dyn Array, index: usize, out: &mut String) -> Written {
    let number: &dyn Display = match array.data_type() {
        Arrow::Int8 => &at::<Int8Type>(array, index),
        Arrow::Int16 => &at::<Int16Type>(array, index),
        Arrow::Int32 => &at::<Int32Type>(array, index),
        Arrow::Int64 => &at::<Int64Type>(array, index),
        Arrow::UInt8 => &at::<UInt8Type>(array, index),
        Arrow::UInt16 => &at::<UInt16Type>(array, index),
        Arrow::UInt32 => &at::<UInt32Type>(array, index),
        Arrow::UInt64 => &at::<UInt64Type>(array, index),
        Arrow::Decimal32(..) => &array.as_primitive::<Decimal32Type>().value_as_string(index),
        Arrow::Decimal64(..) => &array.as_primitive::<Decimal64Type>().value_as_string(index),
        Arrow::Decimal128(..) => &array.as_primitive::<Decimal128Type>().value_as_string(index),
        Arrow::Decimal256(..) => &array.as_primitive::<Decimal256Type>().value_as_string(index),
        Arrow::Float16 => return write_float(at::<Float16Type>(array, index).to_f32(), out),
        Arrow::Float32 => return write_float(at::<Float32Type>(array, index), out),
        Arrow::Float64 => return write_float(at::<Float64Type>(array, index), out),
        _ => return Err("a value of a type that Fleet does not read, such as an interval"),
    };
    append(number, Kind::Number, out)
}

/// Writes the fewest digits that give the same value in the float's own width, so 0.1 stays 0.1.
fn write_float<F: Display + std::fmt::LowerExp + Into<f64> + Copy>(value: F, out: &mut String) -> Written {
    let size = value.into().abs();
    if !size.is_finite() {
        // As text it is a bad value, unless the column's `null_values` list it.
        return append(value, Kind::Text, out);
    }
    if size == 0.0 || (1e-20..1e30).contains(&size) {
        return append(value, Kind::Number, out);
    }
    append(format_args!("{value:e}"), Kind::Number, out)
}

/// Older writers do not mark their text as such.
fn write_bytes(bytes: &[u8], out: &mut String) -> Written {
    out.push_str(std::str::from_utf8(bytes).map_err(|_| "bytes that are not text")?);
    Ok(Kind::Text)
}

fn write_uuid(bytes: &[u8], out: &mut String) -> Written {
    for (position, byte) in bytes.iter().enumerate() {
        let dash = if matches!(position, 4 | 6 | 8 | 10) { "-" } else { "" };
        append(format_args!("{dash}{byte:02x}"), Kind::Text, out)?;
    }
    Ok(Kind::Text)
}

/// The time since midnight, or since 1970.
fn duration_at(array: &dyn Array, index: usize) -> Result<SignedDuration, &'static str> {
    use TimeUnit::{Microsecond, Millisecond, Nanosecond};
    Ok(match array.data_type() {
        Arrow::Time32(Millisecond) => {
            SignedDuration::from_millis(at::<Time32MillisecondType>(array, index).into())
        }
        Arrow::Time64(Microsecond) => SignedDuration::from_micros(at::<Time64MicrosecondType>(array, index)),
        Arrow::Time64(Nanosecond) => SignedDuration::from_nanos(at::<Time64NanosecondType>(array, index)),
        Arrow::Timestamp(Millisecond, _) => {
            SignedDuration::from_millis(at::<TimestampMillisecondType>(array, index))
        }
        Arrow::Timestamp(Microsecond, _) => {
            SignedDuration::from_micros(at::<TimestampMicrosecondType>(array, index))
        }
        Arrow::Timestamp(Nanosecond, _) => {
            SignedDuration::from_nanos(at::<TimestampNanosecondType>(array, index))
        }
        _ => return Err("a time in a unit that Parquet does not have"),
    })
}

fn after_epoch(elapsed: SignedDuration) -> Result<DateTime, &'static str> {
    let moment = date(1970, 1, 1).at(0, 0, 0, 0).checked_add(elapsed).ok();
    moment.filter(|moment| moment.year() > 0).ok_or("a date outside the years 1 to 9999")
}

fn write_list(items: &dyn Array, out: &mut String) -> Written {
    write_joined(['[', ']'], items.len(), out, |index, out| write_json(items, index, out))
}

fn write_map(keys: &dyn Array, values: &dyn Array, out: &mut String) -> Written {
    write_joined(['{', '}'], keys.len(), out, |index, out| {
        let start = out.len();
        write_value(keys, index, out)?;
        quote_from(start, out);
        out.push(':');
        write_json(values, index, out)
    })
}

fn write_struct(array: &dyn Array, index: usize, out: &mut String) -> Written {
    let group = array.as_struct();
    write_joined(['{', '}'], group.num_columns(), out, |position, out| {
        let start = out.len();
        out.push_str(group.fields()[position].name());
        quote_from(start, out);
        out.push(':');
        write_json(group.column(position), index, out)
    })
}

/// Writes `count` items between `brackets`, and gives up as soon as they are longer than a row may be.
fn write_joined(
    brackets: [char; 2],
    count: usize,
    out: &mut String,
    mut write_item: impl FnMut(usize, &mut String) -> Written,
) -> Written {
    let start = out.len();
    out.push(brackets[0]);
    for index in 0..count {
        if index > 0 {
            out.push(',');
        }
        write_item(index, out)?;
        if out.len() - start > limits::RECORD_BYTES {
            return Err("a nested value that is longer than a row may be");
        }
    }
    out.push(brackets[1]);
    Ok(Kind::Json)
}

fn write_json(array: &dyn Array, index: usize, out: &mut String) -> Written {
    if array.is_null(index) || *array.data_type() == Arrow::Null {
        return append("null", Kind::Json, out);
    }
    let start = out.len();
    if !matches!(write_value(array, index, out)?, Kind::Json | Kind::Number | Kind::Boolean) {
        quote_from(start, out);
    }
    Ok(Kind::Json)
}

/// Makes a JSON string of what `out` has from `start` on.
fn quote_from(start: usize, out: &mut String) {
    let mut string = Vec::new();
    write_string(&out[start..], &mut string);
    out.truncate(start);
    out.push_str(&String::from_utf8_lossy(&string));
}
