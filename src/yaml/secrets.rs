//! Keeping secrets out of the output.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::{Node, credentials, inert};

const WORDS: [&str; 8] = ["pullsecret", "sshkey", "publickey", "password", "token", "auth", "auths", "proxy"];

/// Whether `node` stands under a key whose value must not be shown.
pub fn holds_secret(node: Node) -> bool {
    let keys = std::iter::successors(Some(node), |node| node.parent()).filter_map(Node::key);
    keys.map(|key| key.text().to_ascii_lowercase()).any(|key| WORDS.iter().any(|word| key.ends_with(word)))
}

/// Whether a line of text may hold a secret, going by its words.
pub fn names_secret(line: &str) -> bool {
    let lower = line.to_ascii_lowercase();
    ["secre", "ssh", "passw", "token", "auth", "prox"].iter().any(|word| lower.contains(word)) || line.len() > 200
}

/// A value up to the first secret entry that an open quote or a block scalar has swallowed.
pub fn before_secret(value: &str) -> &str {
    let ends_key = |at: &usize| {
        let key = value[..*at].trim_end_matches(['"', '\'', ' ']).to_ascii_lowercase();
        WORDS.iter().any(|word| key.ends_with(word))
    };
    value.match_indices(':').map(|(at, _)| at).find(ends_key).map_or(value, |at| &value[..at])
}

/// Keeps a line's indentation, first key and punctuation, which is what a syntax error is about.
pub fn mask_values(line: &str) -> String {
    let body = line.trim_start_matches([' ', '\t', '-']);
    let key = body.split_once(':').filter(|(key, rest)| {
        let is_word = key.len() <= 32 && key.chars().all(|c| c.is_ascii_alphabetic());
        is_word && rest.chars().next().is_none_or(char::is_whitespace)
    });
    let (kept, rest) = line.split_at(line.len() - body.len() + key.map_or(0, |(key, _)| key.len()));
    kept.chars().chain(rest.chars().map(|c| if " \t:,[]{}\"'".contains(c) { c } else { '*' })).collect()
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
    const HINTS: [&str; 7] = ["auth", "@", "ssh-", "ecdsa-", "BEGIN ", "eyJ", "pullSecret:"];
    static SECRET: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let patterns = [
            r#"\\?"auths?\\?" *:[^\n]*"#,
            r"pullSecret: +[{'\\][^\n]*",
            r"//[^/ \n]*:[^ \n]*@",
            r"(ssh-(rsa|dss|ed25519)|ecdsa-sha2-[a-z0-9]+) +[A-Za-z0-9+/=]+",
            r"-----BEGIN [^\n]*",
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
