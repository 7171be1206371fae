//! A number format that spells a code, such as `00000-0000` for a postal code or `000-00-0000` for an id.

use std::sync::Arc;

const MAX_DIGITS: usize = 15;
const MAX_CODE_BYTES: usize = 64;

/// The mask as it is shown for zero, such as `00000-0000`.
#[derive(Clone)]
pub struct ZeroMask(Arc<str>);

impl ZeroMask {
    /// Returns `None` unless the code starts and ends with a zero, and has only zeros and separators between.
    pub fn from_code(code: &str) -> Option<Self> {
        let code = code.strip_suffix(";@").unwrap_or(code);
        // A point is a separator only if it is escaped, and a bare slash makes a fraction.
        let bare = code.replace("\\.", "").replace("\".\"", "").replace("\\/", "");
        if code.len() > MAX_CODE_BYTES || !bare.chars().all(|c| "0- \\\"".contains(c)) {
            return None;
        }

        let mask = code.replace(['\\', '"'], "");
        let has_separator = mask.contains(|c| c != '0');
        // `0 000` groups the thousands of an amount.
        let groups_thousands = mask.split(' ').skip(1).all(|group| group == "000") && mask.contains(' ');
        let is_mask = mask.starts_with('0') && mask.ends_with('0') && has_separator && !groups_thousands;
        if is_mask { Some(Self(mask.into())) } else { None }
    }

    /// Returns what Excel shows for a cell that stores `stored`, if that is a whole number and not negative.
    pub fn show(&self, stored: &str) -> Option<String> {
        let number: f64 = stored.parse().ok()?;
        if number < 0.0 || number.fract() != 0.0 || number >= 10_f64.powi(MAX_DIGITS as i32) {
            return None;
        }

        // The digits fill the mask from the right, and any that are left over stand before it.
        let mut digits = (number as u64).to_string();
        let mut shown: Vec<char> = self.0.chars().collect();
        for place in shown.iter_mut().rev().filter(|place| **place == '0') {
            *place = digits.pop().unwrap_or('0');
        }
        digits.extend(shown);
        Some(digits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_keeps_its_zeros_and_an_amounts_format_is_no_mask() {
        let cases = [
            ("000\\-00\\-0000", "1234567", Some("001-23-4567")),
            ("00\"-\"00", "123456", Some("1234-56")),
            ("00\\.00\\.00", "10203", Some("01.02.03")),
            ("000\\ 00", "1234", Some("012 34")),
            ("00\\-00", "1.5", None),
            ("0.00", "1", None),
            ("0\\ 000", "1234", None),
            ("0/00", "1", None),
            ("0\\ ", "1", None),
        ];
        for (code, stored, expected) in cases {
            assert_eq!(
                ZeroMask::from_code(code).and_then(|mask| mask.show(stored)).as_deref(),
                expected,
                "{code}"
            );
        }
    }
}
