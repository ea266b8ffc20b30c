//! Kubernetes quantities, as exact decimals: real values exceed 64 bits, and floats would merge distinct ones.

use std::cmp::Ordering;
use std::fmt;

use serde_json::Value;

use crate::base::limits::MAX_QUANTITY_DIGITS;

/// `digits` × 10^`exponent`. Each value has one representation, so equality is derived.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Quantity {
    negative: bool,
    /// Least significant first, with no zero at either end.
    digits: Vec<u8>,
    exponent: isize,
}

/// The plain decimal string that `normalize: Quantity` makes of a string or number; `None` if it does not parse.
pub fn normalize_quantity(value: &Value) -> Option<String> {
    let quantity = match value {
        Value::String(text) => Quantity::parse(text),
        Value::Number(number) => Quantity::parse(&number.to_string()),
        _ => None,
    };
    Some(quantity?.to_string())
}

impl Quantity {
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() > 2 * MAX_QUANTITY_DIGITS {
            return None;
        }
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (whole, rest) = split_digits(unsigned);
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let (power_of_ten, power_of_1024) = scale(suffix)?;
        let mut digits: Vec<u8> = whole.bytes().chain(fraction.bytes()).rev().map(|digit| digit - b'0').collect();
        for _ in 0..power_of_1024 {
            digits = carried(digits.iter().map(|digit| i32::from(*digit) * 1024));
        }
        let exponent = isize::from(power_of_ten) - fraction.len().cast_signed();
        let quantity = Self::new(text.starts_with('-'), digits, exponent);
        let plain_digits = quantity.magnitude().max(0) - quantity.exponent.min(0);
        (plain_digits <= MAX_QUANTITY_DIGITS.cast_signed()).then_some(quantity)
    }

    fn new(negative: bool, mut digits: Vec<u8>, exponent: isize) -> Self {
        let Some(lowest) = digits.iter().position(|digit| *digit != 0) else { return Self::default() };
        digits.drain(..lowest);
        while digits.pop_if(|digit| *digit == 0).is_some() {}
        Self { negative, digits, exponent: exponent + lowest.cast_signed() }
    }

    /// The number of digits before the point; negative for leading zeros after it.
    fn magnitude(&self) -> isize {
        self.digits.len().cast_signed() + self.exponent
    }

    fn digit(&self, power: isize) -> u8 {
        usize::try_from(power - self.exponent).ok().and_then(|index| self.digits.get(index)).copied().unwrap_or(0)
    }

    fn cmp_unsigned(&self, other: &Self) -> Ordering {
        let size = |quantity: &Self| (!quantity.digits.is_empty(), quantity.magnitude());
        size(self).cmp(&size(other)).then_with(|| self.digits.iter().rev().cmp(other.digits.iter().rev()))
    }

    pub fn sign(&self) -> i64 {
        if self.negative { -1 } else { i64::from(!self.digits.is_empty()) }
    }

    pub fn negated(&self) -> Self {
        Self::new(!self.negative, self.digits.clone(), self.exponent)
    }

    pub fn plus(&self, other: &Self) -> Self {
        let (larger, smaller) = if self.cmp_unsigned(other).is_ge() { (self, other) } else { (other, self) };
        let direction = if larger.negative == smaller.negative { 1 } else { -1 };
        let lowest = larger.exponent.min(smaller.exponent);
        let columns = (lowest..larger.magnitude())
            .map(|power| i32::from(larger.digit(power)) + direction * i32::from(smaller.digit(power)));
        Self::new(larger.negative, carried(columns), lowest)
    }

    pub fn as_integer(&self) -> Option<i64> {
        self.to_string().parse().ok()
    }

    pub fn as_float(&self) -> f64 {
        self.to_string().parse().unwrap_or(f64::NAN)
    }
}

pub(crate) fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

/// A suffix as powers of ten and of 1024.
fn scale(suffix: &str) -> Option<(i16, usize)> {
    const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    if let Some((_, power)) = DECIMAL.into_iter().zip((-9..).step_by(3)).find(|(known, _)| *known == suffix) {
        return Some((power, 0));
    }
    if let Some(index) = BINARY.iter().position(|known| *known == suffix) {
        return Some((0, index + 1));
    }
    Some((suffix.strip_prefix(['e', 'E'])?.parse().ok()?, 0))
}

/// The digits of a sum of columns that is not negative, least significant first.
fn carried(mut columns: impl Iterator<Item = i32>) -> Vec<u8> {
    let mut digits = Vec::new();
    let mut carry = 0;
    while let Some(column) = columns.next().or((carry > 0).then_some(0)) {
        digits.push((column + carry).rem_euclid(10).to_le_bytes()[0]);
        carry = (column + carry).div_euclid(10);
    }
    digits
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        let unsigned = self.cmp_unsigned(other);
        self.sign().cmp(&other.sign()).then(if self.negative { unsigned.reverse() } else { unsigned })
    }
}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::from(if self.negative { "-" } else { "" });
        for power in (self.exponent.min(0)..self.magnitude().max(1)).rev() {
            if power == -1 {
                text.push('.');
            }
            text.push(char::from(b'0' + self.digit(power)));
        }
        f.write_str(&text)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn spellings_normalize_to_exact_decimals() {
        for (text, plain) in [
            ("500m", "0.5"),
            (".5", "0.5"),
            ("5.", "5"),
            ("+1.5Gi", "1610612736"),
            ("1e3", "1000"),
            ("1E-3", "0.001"),
            ("1E", "1000000000000000000"),
            ("16Ei", "18446744073709551616"),
            ("18446744073709551617m", "18446744073709551.617"),
            ("-0.0", "0"),
            ("-100n", "-0.0000001"),
            ("007k", "7000"),
        ] {
            assert_eq!(Quantity::parse(text).unwrap().to_string(), plain, "{text}");
        }
    }

    #[test]
    fn other_text_is_no_quantity() {
        for text in
            ["", ".", "-", "Gi", "1K", "1 Gi", " 1", "1gi", "1e", "1e1.5", "1.2.3", "--1", "1e999", "1e99999", "١"]
        {
            assert_eq!(Quantity::parse(text), None, "{text}");
        }
    }

    proptest! {
        #[test]
        fn arithmetic_agrees_with_integers(a in -99_999..99_999_i64, b in -99..99_i64, shift in 0..4_u32) {
            let b = b * 10_i64.pow(shift);
            let milli = |n: i64| Quantity::parse(&format!("{n}m")).unwrap();
            prop_assert_eq!(milli(a).plus(&milli(b)), milli(a + b));
            prop_assert_eq!(milli(a).plus(&milli(b).negated()), milli(a - b));
            prop_assert_eq!(milli(a).cmp(&milli(b)), a.cmp(&b));
            prop_assert_eq!(Quantity::parse(&milli(a).to_string()), Some(milli(a)));
        }
    }
}
