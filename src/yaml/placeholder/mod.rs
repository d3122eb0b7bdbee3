//! Placeholders, which other tools replace before the text is read as YAML.

mod fill;
mod scan;

pub use fill::{Filling, Unfilled};
pub use scan::{Form, Placeholder, bare_markers_in, placeholders_in};

pub fn has_statements(text: &str) -> bool {
    (text.contains("{{") || text.contains('%')) && placeholders_in(text).iter().any(|found| found.form.is_statement())
}

/// Whether two texts differ whatever their placeholders stand for: they have the same ones, and other text around.
pub fn surely_differ(a: &str, b: &str) -> bool {
    let spellings = |text| placeholders_in(text).into_iter().map(|found| found.spelling).collect::<Vec<&str>>();
    a != b && spellings(a) == spellings(b)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_placeholders_can_be_compared() {
        assert!(surely_differ("${INFRA}-a", "${INFRA}-b"));
        assert!(!surely_differ("${INFRA}-a", "${INFRA}-a"));
        assert!(!surely_differ("${INFRA}-a", "${OTHER}-b"));
        assert!(!surely_differ("${INFRA}-a", "lab-a"));
    }
}
