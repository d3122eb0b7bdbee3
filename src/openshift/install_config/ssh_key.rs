//! Lines of `authorized_keys`, as far as the installer reads them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

/// Each algorithm, and the number of values that follow its name in a key.
const ALGORITHMS: [(&str, usize); 8] = [
    ("ssh-rsa", 2),
    ("ssh-dss", 4),
    ("ssh-ed25519", 1),
    ("ecdsa-sha2-nistp256", 2),
    ("ecdsa-sha2-nistp384", 2),
    ("ecdsa-sha2-nistp521", 2),
    ("sk-ecdsa-sha2-nistp256@openssh.com", 3),
    ("sk-ssh-ed25519@openssh.com", 2),
];
const CERTIFICATE: &str = "ssh certificate";

/// The algorithm of the key on this line, if it holds a whole one.
pub fn algorithm_of(line: &str) -> Option<&'static str> {
    if line.trim_start().starts_with('#') {
        return None;
    }
    // The key follows its type, and options may come before that.
    let mut words = line.split_whitespace().skip(1);
    words.find_map(|word| algorithm_of_key(&BASE64_STANDARD.decode(word).ok()?))
}

pub(super) fn is_fips_approved(algorithm: &str) -> bool {
    algorithm == "ssh-rsa" || algorithm.starts_with("ecdsa-")
}

/// A key is a row of values, each after its length.
fn algorithm_of_key(key: &[u8]) -> Option<&'static str> {
    let (name, mut rest) = split_value(key)?;
    if name.ends_with(b"-cert-v01@openssh.com") {
        return Some(CERTIFICATE);
    }
    let (algorithm, value_count) = ALGORITHMS.into_iter().find(|(known, _)| known.as_bytes() == name)?;
    for _ in 0..value_count {
        (_, rest) = split_value(rest)?;
    }
    rest.is_empty().then_some(algorithm)
}

fn split_value(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u32::from_be_bytes(*length) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ed25519() -> String {
        BASE64_STANDARD.encode([&[0, 0, 0, 11], &b"ssh-ed25519"[..], &[0, 0, 0, 32], &[7; 32]].concat())
    }

    #[test]
    fn options_and_a_comment_may_surround_a_key() {
        let key = ed25519();
        for line in [format!("ssh-ed25519 {key}\r"), format!("  from=\"a b\",no-pty\tssh-ed25519 {key} a comment")] {
            assert_eq!(algorithm_of(&line), Some("ssh-ed25519"), "{line}");
        }
        for line in [key.clone(), format!("{key} me"), format!("# ssh-ed25519 {key}"), format!("ssh-ed25519 {key}AAAA")]
        {
            assert_eq!(algorithm_of(&line), None, "{line}");
        }
    }

    #[test]
    fn a_key_that_is_cut_anywhere_is_none() {
        let key = ed25519();
        assert!((0..key.len()).all(|length| algorithm_of(&format!("ssh-ed25519 {}", &key[..length])).is_none()));
    }
}
