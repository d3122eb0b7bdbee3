//! Go's durations, as the Machine API's schemas allow them: with no sign, and with digits on both sides of a point.

/// With their length in seconds. `ms` comes before `m`, which it starts with.
const UNITS: [(&str, f64); 7] =
    [("ns", 1e-9), ("us", 1e-6), ("µs", 1e-6), ("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];

pub fn is_duration(text: &str) -> bool {
    seconds_in(text).is_some()
}

/// One or more numbers, each with a unit: `1h30m`.
pub fn seconds_in(text: &str) -> Option<f64> {
    let mut seconds = 0.0;
    let mut rest = text;
    loop {
        let after = after_number(rest)?;
        let number: f64 = rest[..rest.len() - after.len()].parse().ok()?;
        let (unit, length) = UNITS.iter().find(|(unit, _)| after.starts_with(unit))?;
        seconds += number * length;
        rest = &after[unit.len()..];
        if rest.is_empty() {
            return Some(seconds);
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_with_units_may_follow_each_other() {
        for text in ["300s", "0s", "1h30m", "1.5h", "5ms", "5m5s", "2µs1ns"] {
            assert!(is_duration(text), "{text}");
        }
        assert_eq!(seconds_in("1.5h2m500ms"), Some(5520.5));
    }

    #[test]
    fn days_signs_spaces_and_bare_numbers_are_refused() {
        for text in ["", "300", "1d", "1h30", "-5m", "5 m", "5M", "5min", ".5h", "1.h", "s"] {
            assert!(!is_duration(text), "{text}");
        }
    }
}
