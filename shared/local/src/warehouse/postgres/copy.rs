//! Sends the rows of a Parquet file to a table, in the binary format of PostgreSQL's COPY.

use std::fs::File;
use std::io::Write;

use fleet_engine::parquet::{Stored, scan};
use fleet_etl::Failure;
use fleet_store::Error;
use postgres::Client;

use super::error::{StepError, StepResult};

/// The signature, and then neither flags nor an extension.
const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const TRAILER: i16 = -1;
const NULL_LENGTH: i32 = -1;
const BYTES_PER_WRITE: usize = 128 << 10;

/// PostgreSQL counts from the start of 2000, and Parquet from the start of 1970.
const EPOCH_DAYS: i32 = 10_957;
const EPOCH_MICROS: i64 = EPOCH_DAYS as i64 * 86_400_000_000;

/// A NUMERIC is a list of groups of four digits, which are counted from the decimal point.
const GROUP_DIGITS: u8 = 4;
const GROUP_BASE: u128 = 10_000;
const NEGATIVE: i16 = 0x4000;

/// The table must have the file's columns, in the same order.
pub fn copy(client: &mut Client, table: &str, file: File) -> StepResult<()> {
    let mut writer = client.copy_in(&format!("COPY {table} FROM STDIN (FORMAT binary)"))?;
    let mut buffer = HEADER.to_vec();
    let mut is_cut_off = false;
    let scanned = scan(file, |row| {
        buffer.extend((row.len() as i16).to_be_bytes());
        for value in row {
            write_value(*value, &mut buffer);
        }
        if buffer.len() >= BYTES_PER_WRITE {
            writer.write_all(&buffer).inspect_err(|_| is_cut_off = true)?;
            buffer.clear();
        }
        Ok(())
    });
    if !is_cut_off {
        scanned.map_err(Error::from)?;
        buffer.extend(TRAILER.to_be_bytes());
        is_cut_off = writer.write_all(&buffer).is_err();
    }

    // This gives the server's reason, if it has refused a row.
    writer.finish()?;
    if is_cut_off {
        return Err(StepError::Failed(Failure::Transient("the connection to PostgreSQL was lost".into())));
    }
    Ok(())
}

fn write_value(value: Stored, out: &mut Vec<u8>) {
    let mut write = |bytes: &[u8]| {
        out.extend((bytes.len() as i32).to_be_bytes());
        out.extend_from_slice(bytes);
    };
    match value {
        Stored::Null => out.extend(NULL_LENGTH.to_be_bytes()),
        Stored::Text(text) => write(text.as_bytes()),
        Stored::Integer(integer) => write(&integer.to_be_bytes()),
        Stored::Float(float) => write(&float.to_be_bytes()),
        Stored::Boolean(flag) => write(&[flag.into()]),
        Stored::Date { days } => write(&(days - EPOCH_DAYS).to_be_bytes()),
        Stored::Time { micros } => write(&micros.to_be_bytes()),
        Stored::Timestamp { micros } => write(&(micros - EPOCH_MICROS).to_be_bytes()),
        Stored::Decimal { units, scale } => {
            let words = numeric_words(units, scale);
            out.extend((2 * words.len() as i32).to_be_bytes());
            out.extend(words.iter().flat_map(|word| word.to_be_bytes()));
        }
    }
}

/// The number of groups, the power of the first, the sign, the scale, and then the groups.
fn numeric_words(units: i128, scale: u8) -> Vec<i16> {
    let mut groups: Vec<i16> = Vec::with_capacity(16);
    let mut rest = units.unsigned_abs();

    // The last group is filled up with zeros, unless the scale is a whole number of groups.
    let odd_digits = scale % GROUP_DIGITS;
    if odd_digits > 0 {
        let divisor = 10_u128.pow(odd_digits.into());
        groups.push((rest % divisor * (GROUP_BASE / divisor)) as i16);
        rest /= divisor;
    }
    while rest > 0 {
        groups.push((rest % GROUP_BASE) as i16);
        rest /= GROUP_BASE;
    }

    let count = groups.len() as i16;
    let power = count - 1 - i16::from(scale.div_ceil(GROUP_DIGITS));
    groups.extend([scale.into(), if units < 0 { NEGATIVE } else { 0 }, power, count]);
    groups.reverse();
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decimal_is_divided_into_groups_at_its_point() {
        let cases: [(i128, u8, &[i16]); 4] = [
            (1_234_550, 2, &[3, 1, 0, 2, 1, 2345, 5000]),
            (-5, 6, &[1, -2, NEGATIVE, 6, 500]),
            (10_000, 0, &[2, 1, 0, 0, 1, 0]),
            (0, 0, &[0, -1, 0, 0]),
        ];
        for (units, scale, expected) in cases {
            assert_eq!(numeric_words(units, scale), expected, "{units} at scale {scale}");
        }
    }
}
