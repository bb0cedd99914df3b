//! Finds numbers that would not come back as they are written. Those are mostly ids, versions and
//! telephone numbers without their quotes.

use super::{Position, TextError};
use crate::document::Value;

pub const ALTERED_NUMBER: &str = "this number would not come back as it is written; quote it if \
    it is text, or else write it with no plus sign, no needless zero and at most 15 digits";

/// YAML makes a number of any text that looks like one, so the spelling must survive too.
pub(super) fn is_altered_in_yaml(written: &str, number: &Value) -> bool {
    if written == number.to_json() {
        return false;
    }
    let is_scientific = ["e-", "e+", "E-", "E+"].iter().any(|it| written.contains(it));
    let is_plain_fraction =
        written.contains('.') && !written.contains(['e', 'E']) && !written.ends_with(['0', '.']);
    let starts_with_digit =
        written.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
    !(starts_with_digit && (is_scientific || is_plain_fraction) && keeps_value(written, number))
}

/// The first number in valid JSON that loses digits. There a number is never text by mistake, and
/// programs write `1.0` for 1.
pub(super) fn first_altered_in_json(text: &str) -> Option<Position> {
    let (bytes, mut index, mut in_string) = (text.as_bytes(), 0, false);
    while let Some(byte) = bytes.get(index) {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => index += 1,
            b'-' | b'0'..=b'9' if !in_string => {
                let mut tokens =
                    text[index..].split(|c| !matches!(c, '0'..='9' | '-' | '+' | '.' | 'e' | 'E'));
                let written = tokens.next()?;
                if !keeps_value(written, &Value::from_json(written.as_bytes()).ok()?) {
                    return TextError::after(&text[..index], "").position;
                }
                index += written.len() - 1;
            }
            _ => {}
        }
        index += 1;
    }
    None
}

fn keeps_value(written: &str, number: &Value) -> bool {
    decimal(written) == decimal(&number.to_json())
}

/// The significant digits of a number, and the power of ten of the last one.
fn decimal(text: &str) -> Option<(String, i64)> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = [whole.trim_start_matches('-'), fraction].concat();
    let digits = all.trim_matches('0');
    if digits.is_empty() {
        return Some((String::new(), 0));
    }
    let zeros = all.len() - all.trim_end_matches('0').len();
    let exponent = i64::from(exponent.parse::<i32>().ok()?);
    Some((digits.into(), exponent + zeros as i64 - fraction.len() as i64))
}
