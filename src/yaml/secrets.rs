//! Keeping secrets out of the output.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::{Node, credentials, inert};

/// How the keys of secrets end, in lower case. The settings' `vars` may fill in any of the others, and a private key
/// gets pasted beside its certificate.
const KEY_ENDINGS: [&str; 10] =
    ["pullsecret", "sshkey", "publickey", "password", "token", "auth", "auths", "proxy", "vars", "trustbundle"];

fn is_secret_key(key: &str) -> bool {
    let last = |length: usize| &key.as_bytes()[key.len().saturating_sub(length)..];
    KEY_ENDINGS.iter().any(|ending| last(ending.len()).eq_ignore_ascii_case(ending.as_bytes()))
}

/// Whether `node` stands under a key whose value must not be shown.
pub fn holds_secret(node: Node) -> bool {
    node.self_and_ancestors().filter_map(Node::key).any(|key| is_secret_key(key.text()))
}

/// Whether a line of text may hold a secret, going by its words and its length.
pub fn names_secret(line: &str) -> bool {
    const WORD_STEMS: [&str; 6] = ["secre", "ssh", "passw", "token", "auth", "prox"];
    const LONGEST_ORDINARY_LINE: usize = 200;
    let lower = line.to_ascii_lowercase();
    line.len() > LONGEST_ORDINARY_LINE || WORD_STEMS.iter().any(|stem| lower.contains(stem))
}

/// A value up to the first secret in it: a login, a line of a key, or an entry that an open quote or a block scalar
/// has swallowed.
pub fn before_secret(value: &str) -> &str {
    let is_secret = |word: &&str| is_login(word) || is_line_of_key(word.trim_end());
    let harmless = value.split_inclusive(char::is_whitespace).take_while(|word| !is_secret(word));
    before_secret_entry(&value[..harmless.map(str::len).sum()])
}

/// `user:password@host`, as people write a registry. In a URL, [`scrub`] hides less.
fn is_login(word: &str) -> bool {
    let has_password = |(user_info, host): (&str, &str)| user_info.contains(':') && !host.starts_with("sha256:");
    !word.contains("://") && word.split_once('@').is_some_and(has_password)
}

fn is_line_of_key(word: &str) -> bool {
    const SHORTEST_LINE: usize = 60;
    let has = |class: fn(&u8) -> bool| word.as_bytes().iter().any(class);
    word.len() >= SHORTEST_LINE
        && !has(|byte| !byte.is_ascii_alphanumeric() && !b"+/=".contains(byte))
        && has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_digit)
        && !word.contains("resourceGroups/")
}

fn before_secret_entry(value: &str) -> &str {
    for (colon, _) in value.match_indices(':') {
        let before_colon = &value[..colon];
        if is_secret_key(before_colon.trim_end_matches(['"', '\'', ' '])) {
            return before_colon;
        }
    }
    value
}

/// Keeps a line's indentation, first key and punctuation, which is what a syntax error is about.
pub fn mask_values(line: &str) -> String {
    let content = line.trim_start_matches([' ', '\t', '-']);
    let indentation = line.len() - content.len();
    let (kept, rest) = line.split_at(indentation + leading_key(content).len());
    let mask = |c: char| if " \t:,[]{}\"'".contains(c) { c } else { '*' };
    kept.chars().chain(rest.chars().map(mask)).collect()
}

/// Empty unless the text opens with a short word and a colon. Anything else could be a part of a secret.
fn leading_key(text: &str) -> &str {
    const LONGEST_KEY: usize = 32;
    let Some((key, rest)) = text.split_once(':') else { return "" };
    let is_word = key.len() <= LONGEST_KEY && key.chars().all(|c| c.is_ascii_alphabetic());
    let colon_ends_key = rest.chars().next().is_none_or(char::is_whitespace);
    if is_word && colon_ends_key { key } else { "" }
}

/// The last guard, for a secret that a slip of indentation or quoting has moved into an ordinary field, and for
/// the credentials of this run.
pub fn scrub(text: &str) -> Cow<'_, str> {
    match credentials::hide(text) {
        Cow::Borrowed(text) => hide_by_shape(text),
        Cow::Owned(text) => hide_by_shape(&text).into_owned().into(),
    }
}

fn hide_by_shape(text: &str) -> Cow<'_, str> {
    // Every match holds one of these, so most runs never compile the patterns.
    const HINTS: [&str; 7] = ["auth", "@", "ssh-", "ecdsa-", "BEGIN ", "eyJ", "pullSecret:"];
    static SECRET: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let patterns = [
            // A pull secret, as JSON or as an entry.
            r#"\\?"auths?\\?" *:[^\n]*"#,
            r"pullSecret: +[{'\\][^\n]*",
            // A password in a URL.
            r"//[^/ \n]*:[^ \n]*@",
            r"(ssh-(rsa|dss|ed25519)|ecdsa-sha2-[a-z0-9]+) +[A-Za-z0-9+/=]+",
            r"-----BEGIN [^\n]*",
            // JSON in base64, as in a token.
            r"eyJ[A-Za-z0-9+/=._-]{16,}",
        ];
        Regex::new(&patterns.join("|")).ok()
    });
    if !HINTS.iter().any(|hint| text.contains(hint)) {
        return text.into();
    }
    SECRET.as_ref().map_or("<hidden>".into(), |secret| secret.replace_all(text, "<hidden>"))
}

/// Text that is safe for a terminal or a log: no secrets, and no control characters but line breaks.
pub fn printable(text: &str) -> String {
    scrub(text).chars().map(|c| if c.is_control() && c != '\n' { '\u{fffd}' } else { c }).collect()
}

/// Like [`printable`], for text that must neither start a line of its own nor hold a CI command.
pub fn one_line(text: &str) -> String {
    inert::within_line(&printable(text).replace('\n', "\\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_cut_at_the_first_secret_entry_in_it() {
        assert_eq!(before_secret("a b: c 'pullSecret': x sshKey: z"), "a b: c 'pullSecret'");
        assert_eq!(before_secret("https://example.com:443"), "https://example.com:443");
    }

    #[test]
    fn a_value_is_cut_at_a_login_or_a_key_but_not_at_a_digest() {
        assert_eq!(before_secret("from me:p/w@mirror.example.com/a"), "from ");
        assert_eq!(before_secret(&format!("Always {}\n", "Qm7Z+k4/".repeat(8))), "Always ");
        let image = format!("mirror:5000/release@sha256:{}", "0a".repeat(32));
        assert_eq!(before_secret(&image), image);
    }

    #[test]
    fn masking_keeps_only_a_plain_key_and_punctuation() {
        assert_eq!(mask_values("  - name: [ab, 'c']"), "  - name: [**, '*']");
        assert_eq!(mask_values("user:pass"), "****:****");
    }

    #[test]
    fn secrets_are_known_by_their_shape_in_any_text() {
        assert_eq!(scrub("via http://me:pw@proxy:80"), "via http:<hidden>proxy:80");
        assert_eq!(scrub("key ssh-ed25519 AAAA= here"), "key <hidden> here");
        assert_eq!(scrub("me@example.com"), "me@example.com");
    }
}
