//! Go's durations, as the Machine API's schemas allow them: with no sign, and with digits on both sides of a point.

/// `ms` comes before `m`, which it starts with.
const UNITS: [&str; 7] = ["ns", "us", "µs", "ms", "s", "m", "h"];

/// One or more numbers, each with a unit: `1h30m`.
pub fn is_duration(text: &str) -> bool {
    let mut rest = text;
    while let Some(after) = after_number(rest).and_then(after_unit) {
        if after.is_empty() {
            return true;
        }
        rest = after;
    }
    false
}

fn after_number(text: &str) -> Option<&str> {
    let rest = after_digits(text)?;
    match rest.strip_prefix('.') {
        Some(fraction) => after_digits(fraction),
        None => Some(rest),
    }
}

fn after_digits(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    (rest.len() < text.len()).then_some(rest)
}

fn after_unit(text: &str) -> Option<&str> {
    UNITS.iter().find_map(|unit| text.strip_prefix(unit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_with_units_may_follow_each_other() {
        for text in ["300s", "0s", "1h30m", "1.5h", "5ms", "5m5s", "2µs1ns"] {
            assert!(is_duration(text), "{text}");
        }
    }

    #[test]
    fn days_signs_spaces_and_bare_numbers_are_refused() {
        for text in ["", "300", "1d", "1h30", "-5m", "5 m", "5M", "5min", ".5h", "1.h", "s"] {
            assert!(!is_duration(text), "{text}");
        }
    }
}
