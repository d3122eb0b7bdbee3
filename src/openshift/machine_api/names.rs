//! Kubernetes' rules for names.

/// Of a label's value, and of its key after the domain.
pub const MAX_LABEL_LENGTH: usize = 63;
pub const MAX_SUBDOMAIN_LENGTH: usize = 253;

/// Text of `allowed` bytes, with a letter or digit at each end.
fn is_word(text: &str, allowed: impl Fn(u8) -> bool) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(u8::is_ascii_alphanumeric)
        && bytes.last().is_some_and(u8::is_ascii_alphanumeric)
        && bytes.iter().all(|&byte| allowed(byte))
}

/// A lower-case RFC 1123 subdomain.
pub fn is_subdomain(text: &str) -> bool {
    text.len() <= MAX_SUBDOMAIN_LENGTH
        && text.split('.').all(|label| is_word(label, |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')))
}

fn is_name_part(text: &str) -> bool {
    is_word(text, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.'))
}

pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || (text.len() <= MAX_LABEL_LENGTH && is_name_part(text))
}

pub fn is_label_key(text: &str) -> bool {
    is_qualified(text, MAX_LABEL_LENGTH)
}

/// A name with an optional `domain/` before it, such as a label's key.
pub fn is_qualified(text: &str, longest_name: usize) -> bool {
    let is_name = |name: &str| name.len() <= longest_name && is_name_part(name);
    match text.split_once('/') {
        Some((domain, name)) => is_subdomain(domain) && is_name(name),
        None => is_name(text),
    }
}

/// Any version, in the usual five groups.
pub fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subdomain_is_lower_case_words_between_dots() {
        for text in ["a", "0a-b.example.com", &"a".repeat(253)] {
            assert!(is_subdomain(text), "{text}");
        }
        for text in ["", "A", "a_b", "-a", "a-", "a..b", "a.", "é", &"a".repeat(254)] {
            assert!(!is_subdomain(text), "{text}");
        }
    }

    #[test]
    fn a_label_key_has_at_most_one_domain_which_does_not_count_for_its_length() {
        for text in ["Team_1.a", &format!("example.com/{}", "a".repeat(63))] {
            assert!(is_label_key(text), "{text}");
        }
        for text in ["", "/a", "a/", "a/b/c", "Example.com/a", &"a".repeat(64)] {
            assert!(!is_label_key(text), "{text}");
        }
    }

    #[test]
    fn a_label_value_may_be_empty_but_has_no_domain() {
        assert_eq!(["", "A_b.c", "a/b", "_a"].map(is_label_value), [true, true, false, false]);
    }

    #[test]
    fn a_uuid_needs_its_dashes_and_hexadecimal_digits() {
        assert!(is_uuid("0A1b2c3d-0000-1111-2222-333344445555"));
        assert!(!is_uuid("0a1b2c3d000011112222333344445555") && !is_uuid("0a1b2c3g-0000-1111-2222-333344445555"));
    }
}
