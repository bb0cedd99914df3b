//! What kubectl, whose YAML is version 1.1, takes for a boolean or a number where we read text.

use crate::document::Value;

const BOOLEANS: [&str; 20] = [
    "y", "Y", "yes", "Yes", "YES", "n", "N", "no", "No", "NO", "on", "On", "ON", "off", "Off",
    "OFF", "True", "TRUE", "False", "FALSE",
];

/// Whether kubectl changes this text if it is not quoted. It does so in names too.
pub(super) fn is_misread(text: &str) -> bool {
    BOOLEANS.contains(&text) || is_number(text) && !is_plain_integer(text)
}

/// Whether a value has text or a name that is misread unless it is quoted.
pub fn may_be_misread(value: &Value) -> bool {
    value.as_str().is_some_and(is_misread)
        || value.items().iter().any(may_be_misread)
        || value.members().any(|(name, member)| is_misread(name) || may_be_misread(member))
}

fn is_number(text: &str) -> bool {
    if !text.starts_with(|c| matches!(c, '0'..='9' | '+' | '-' | '.')) {
        return false;
    }
    let digits = text.replace('_', "").to_ascii_lowercase();
    let unsigned = digits.strip_prefix(['+', '-']).unwrap_or(&digits);
    let radix = match unsigned.get(..2) {
        Some("0x") => 16,
        Some("0o") => 8,
        Some("0b") => 2,
        _ => return digits.parse::<f64>().is_ok_and(f64::is_finite),
    };
    u64::from_str_radix(&unsigned[2..], radix).is_ok()
}

/// As a name, such as `404`, it becomes the same text again.
fn is_plain_integer(text: &str) -> bool {
    text.parse::<i64>().is_ok_and(|number| number.to_string() == text)
}
