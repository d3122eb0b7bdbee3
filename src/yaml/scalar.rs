//! Unquoted scalars, as the Go YAML library under Kubernetes and the installer reads them (YAML 1.1).

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(&'a str),
}

impl<'a> Scalar<'a> {
    pub fn resolve(text: &'a str) -> Self {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Self::Bool(true),
            "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Self::Bool(false),
            _ if text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.')) => {
                number(&text.replace('_', "")).unwrap_or(Self::Text(text))
            }
            _ => Self::Text(text),
        }
    }

    /// `3.0` is a whole number too.
    pub fn as_int(self) -> Option<i64> {
        match self {
            Self::Int(value) => Some(value),
            Self::Float(value) if value.fract() == 0.0 && value.abs() < 9e18 => Some(value as i64),
            _ => None,
        }
    }

    /// What a string field receives. The library formats floats at 32 bits.
    pub fn to_text(self) -> String {
        match self {
            Self::Null => String::new(),
            Self::Bool(value) => value.to_string(),
            Self::Int(value) => value.to_string(),
            Self::Float(value) => (value as f32).to_string(),
            Self::Text(text) => text.to_owned(),
        }
    }
}

fn number(text: &str) -> Option<Scalar<'static>> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    let has_second_sign = digits.starts_with(['+', '-']);
    if !has_second_sign && let Ok(value) = i64::from_str_radix(digits, radix) {
        return Some(Scalar::Int(if text.starts_with('-') { -value } else { value }));
    }
    text.parse::<f64>().ok().filter(|value| value.is_finite()).map(Scalar::Float)
}

#[cfg(test)]
mod tests {
    use super::Scalar::{self, Bool, Float, Int, Null, Text};

    #[test]
    fn words_are_read_as_yaml_1_1_has_them() {
        for (text, expected) in
            [("no", Bool(false)), ("Y", Bool(true)), ("ON", Bool(true)), ("~", Null), ("nO", Text("nO"))]
        {
            assert_eq!(Scalar::resolve(text), expected);
        }
    }

    #[test]
    fn numbers_take_a_base_a_sign_and_underscores() {
        for (text, expected) in [
            ("010", Int(8)),
            ("0o17", Int(15)),
            ("-0x1F", Int(-31)),
            ("0b101", Int(5)),
            ("+1_000", Int(1000)),
            ("08", Float(8.0)),
            ("1e3", Float(1000.0)),
            (".5", Float(0.5)),
        ] {
            assert_eq!(Scalar::resolve(text), expected, "{text}");
        }
    }

    #[test]
    fn what_only_starts_like_a_number_is_text() {
        for text in ["4.20.1", "10.0.0.0/16", "1:30", "0x", "0x-1", "--1", "-", "1e999", "300s"] {
            assert_eq!(Scalar::resolve(text), Text(text));
        }
    }

    #[test]
    fn a_text_field_gets_the_value_and_not_its_spelling() {
        for (written, received) in [("4.10", "4.1"), ("010", "8"), ("no", "false"), ("1.23456789", "1.2345679")] {
            assert_eq!(Scalar::resolve(written).to_text(), received);
        }
    }

    #[test]
    fn a_float_is_a_whole_number_only_without_a_fraction_and_in_range() {
        assert_eq!([Float(3.0), Float(3.5), Float(1e30)].map(Scalar::as_int), [Some(3), None, None]);
    }
}
