//! The credentials that this process holds, so that it knows one when a server says it back.
//!
//! Whoever reads or is issued a credential calls [`remember`]. Text is compared by its letters and digits alone, after
//! its escapes are undone, so a credential is known in any quoting, and by a part of it.

// A build without some clients has fewer credentials to hold.
#![cfg_attr(not(feature = "default"), allow(dead_code))]

use std::borrow::Cow;
use std::collections::{HashSet, VecDeque};
use std::sync::{LazyLock, PoisonError, RwLock};

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD as BASE64;
use regex::bytes::{Captures, Regex};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

const HIDDEN: &str = "<hidden>";
/// So many letters and digits in a row are taken for a part of a credential in a server's complaint. A credential that
/// is shorter is a stand-in's, and would match ordinary words.
const PIECE: usize = 8;
/// Anywhere else it takes this many, since hiding a real name would change the results.
const LONG_PIECE: usize = 16;
/// The webhook is issued new tokens for as long as it runs.
const MOST_HELD: usize = 64;

static HELD: RwLock<VecDeque<Credential>> = RwLock::new(VecDeque::new());

struct Credential {
    text: String,
    /// Every piece of it, as it is, in base64 and in hexadecimal.
    pieces: HashSet<[u8; PIECE]>,
    /// A password such as `openstack` may well be the name of a network too.
    could_be_a_name: bool,
}

/// What kind of text is searched.
#[derive(Clone, Copy, PartialEq)]
enum Search {
    /// A server's complaint, in which hiding too much does no harm.
    Complaint,
    Anything,
}

pub fn remember(secret: &str) {
    let secret = secret.trim();
    if secret.len() < PIECE {
        return;
    }
    let mut held = HELD.write().unwrap_or_else(PoisonError::into_inner);
    let known = held.iter().position(|credential| credential.text == secret);
    let credential = known.and_then(|index| held.remove(index)).unwrap_or_else(|| Credential::new(secret));
    held.push_front(credential);
    held.truncate(MOST_HELD);
}

/// Remembers the password in a URL, or the user if it stands alone. The URL need not be well formed.
pub fn remember_user_info(url: &str) {
    let after_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    if let Some((user_info, _)) = after_scheme.rsplit_once('@') {
        let secret = user_info.split_once(':').map_or(user_info, |(_, password)| password);
        remember(&String::from_utf8_lossy(&unescape(secret)));
    }
}

/// Remembers the passwords of the proxies that the libraries take from the environment by themselves.
pub fn remember_proxies() {
    for (name, value) in std::env::vars_os() {
        if ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].iter().any(|proxy| name.eq_ignore_ascii_case(proxy)) {
            remember_user_info(&value.to_string_lossy());
        }
    }
}

/// Whether a credential can be sent in an HTTP header. Some libraries panic on one that cannot.
pub fn fits_a_header(credential: &str) -> bool {
    credential.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ')
}

/// A setting that names a credential's file, unless it looks as if the credential itself was pasted there.
pub fn shown_path(setting: &str) -> &str {
    let has_extension = setting.rsplit_once('.').is_some_and(|(_, extension)| extension.len() <= 5);
    let is_path = !setting.contains('\n') && (setting.starts_with(['/', '~']) || has_extension);
    if is_path { setting } else { HIDDEN }
}

/// Any text, without the words that quote a credential.
pub fn hide(text: &str) -> Cow<'_, str> {
    hide_from(&HELD.read().unwrap_or_else(PoisonError::into_inner), text, Search::Anything)
}

/// A server's own words about a failure, without so much as a piece of a credential. Call it before shortening them.
pub fn hide_in_complaint(text: &str) -> String {
    hide_from(&HELD.read().unwrap_or_else(PoisonError::into_inner), text, Search::Complaint).into_owned()
}

/// What a server answered, without the credentials in its names and values.
pub fn hide_in_answer<T: Serialize + DeserializeOwned>(answer: T) -> Result<T, String> {
    let unusable = |_| "the reply quotes a credential".to_owned();
    let mut value = serde_json::to_value(&answer).map_err(unusable)?;
    if hide_in_json(&mut value) { serde_json::from_value(value).map_err(unusable) } else { Ok(answer) }
}

/// Returns whether there was anything to hide.
pub fn hide_in_json(value: &mut Value) -> bool {
    let mut changed = false;
    match value {
        Value::String(text) => {
            if let Cow::Owned(hidden) = hide(text) {
                *text = hidden;
                changed = true;
            }
        }
        Value::Array(items) => {
            for item in items {
                changed |= hide_in_json(item);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                changed |= hide_in_json(field);
            }
            if fields.keys().any(|key| hide(key) != **key) {
                let old = std::mem::take(fields);
                fields.extend(old.into_iter().map(|(key, field)| (hide(&key).into_owned(), field)));
                changed = true;
            }
        }
        _ => {}
    }
    changed
}

fn hide_from<'a>(held: &VecDeque<Credential>, text: &'a str, search: Search) -> Cow<'a, str> {
    if held.is_empty() || text.len() < PIECE {
        return text.into();
    }
    let passage = Passage::new(text);
    let quoted: Vec<&Credential> = held.iter().filter(|credential| credential.is_in(&passage, search)).collect();
    if quoted.is_empty() {
        return text.into();
    }
    let has_a_piece = |text: &str| {
        let passage = Passage::new(text);
        quoted.iter().any(|credential| credential.is_in(&passage, Search::Complaint))
    };
    let mut hidden = String::new();
    for word_and_space in text.split_inclusive(char::is_whitespace) {
        let (word, space) = word_and_space.split_at(word_and_space.trim_end().len());
        hidden.push_str(if has_a_piece(word) { HIDDEN } else { word });
        hidden.push_str(space);
    }
    // A credential with spaces in it, or one that the server has wrapped, is in no single word.
    if has_a_piece(&hidden) { HIDDEN.to_owned().into() } else { hidden.into() }
}

impl Credential {
    fn new(secret: &str) -> Self {
        let bytes = secret.as_bytes();
        let mut spellings = vec![secret.to_owned(), bytes.iter().map(|byte| format!("{byte:02x}")).collect()];
        // Its base64 depends on how many bytes stand before it, as the user does in basic authentication.
        spellings.extend((0..3).map(|skipped| BASE64.encode(&bytes[skipped..])));
        let mut pieces = HashSet::<[u8; PIECE]>::new();
        for spelling in spellings {
            pieces.extend(letters_and_digits(spelling.as_bytes()).array_windows::<PIECE>());
        }

        let has = |class: fn(&u8) -> bool| bytes.iter().any(class);
        let has_symbol = has(|byte| !byte.is_ascii_alphanumeric() && !b" ._-".contains(byte));
        let signs_of_chance = [
            secret.len() >= LONG_PIECE,
            has(u8::is_ascii_digit),
            has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase),
        ];
        let could_be_a_name = !has_symbol && signs_of_chance.into_iter().filter(|sign| *sign).count() < 2;
        Self { text: secret.to_owned(), pieces, could_be_a_name }
    }

    fn is_in(&self, passage: &Passage, search: Search) -> bool {
        let shortest = match search {
            Search::Complaint => PIECE,
            Search::Anything if self.could_be_a_name => return false,
            Search::Anything => LONG_PIECE,
        };
        let is_whole_in = |text: &[u8]| memchr::memmem::find(text, self.text.as_bytes()).is_some();
        is_whole_in(passage.text.as_bytes())
            || is_whole_in(&passage.unescaped)
            || passage.readings.iter().any(|letters| self.shares_a_run(letters, shortest))
    }

    fn shares_a_run(&self, letters: &[u8], length: usize) -> bool {
        let mut pieces_in_a_row = 0;
        for piece in letters.array_windows::<PIECE>() {
            pieces_in_a_row = if self.pieces.contains(piece) { pieces_in_a_row + 1 } else { 0 };
            if pieces_in_a_row + PIECE > length {
                return true;
            }
        }
        false
    }
}

/// Text that is made ready for searching.
struct Passage<'a> {
    text: &'a str,
    unescaped: Vec<u8>,
    /// Its letters and digits, also as written, since a password may itself look like an escape.
    readings: Vec<Vec<u8>>,
}

impl<'a> Passage<'a> {
    fn new(text: &'a str) -> Self {
        let unescaped = unescape(text);
        let mut readings = vec![letters_and_digits(text.as_bytes()), letters_and_digits(&unescaped)];
        readings.dedup();
        Self { text, unescaped, readings }
    }
}

fn letters_and_digits(text: &[u8]) -> Vec<u8> {
    let kept = text.iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    kept.map(u8::to_ascii_lowercase).collect()
}

/// Undoes the escapes of URLs, JSON and XML. Each proxy on the way may have added a layer.
fn unescape(text: &str) -> Vec<u8> {
    const LAYERS: usize = 3;
    static ESCAPE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let patterns = [
            r"(?:%|\\x)(?<byte>[[:xdigit:]]{2})",
            r"\\u(?<json>[[:xdigit:]]{4})",
            r"&#[xX](?<hex>[[:xdigit:]]{1,6});",
            r"&#(?<decimal>[0-9]{1,7});",
            r"&(?<entity>amp|lt|gt|quot|apos);",
            r#"\\(?<itself>[\\/"'])"#,
        ];
        Regex::new(&patterns.join("|")).ok()
    });
    let mut bytes = text.as_bytes().to_vec();
    if text.contains(['%', '\\', '&'])
        && let Some(escape) = &*ESCAPE
    {
        for _ in 0..LAYERS {
            bytes = escape.replace_all(&bytes, meaning).into_owned();
        }
    }
    bytes
}

fn meaning(escape: &Captures) -> Vec<u8> {
    let part = |name: &str| str::from_utf8(escape.name(name)?.as_bytes()).ok();
    if let Some(digits) = part("byte") {
        return u8::from_str_radix(digits, 16).into_iter().collect();
    }
    let number = |name: &str, radix: u32| char::from_u32(u32::from_str_radix(part(name)?, radix).ok()?);
    let character = match part("entity") {
        Some("amp") => Some('&'),
        Some("lt") => Some('<'),
        Some("gt") => Some('>'),
        Some("quot") => Some('"'),
        Some(_) => Some('\''),
        None => number("json", 16).or(number("hex", 16)).or(number("decimal", 10)),
    };
    character.map_or_else(|| part("itself").unwrap_or_default().to_owned(), String::from).into_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOKEN: &str = "gAAAAB7e41/d9b25a+f3a8=60e1d4c97b";

    fn hidden(secret: &str, text: &str, search: Search) -> String {
        hide_from(&VecDeque::from([Credential::new(secret)]), text, search).into_owned()
    }

    #[test]
    fn a_credential_is_known_in_any_spelling() {
        let each = |escape: fn(u8) -> String| TOKEN.bytes().map(escape).collect::<String>();
        let spellings = [
            TOKEN.to_owned(),
            TOKEN.to_lowercase(),
            TOKEN.replace('/', "\\/"),
            TOKEN.replace('/', "%252F"),
            TOKEN[..24].to_owned(),
            each(|byte| format!("%{byte:02X}")),
            each(|byte| format!("\\u{byte:04x}")),
            each(|byte| format!("&#{byte};")),
            each(|byte| format!("{byte:02X}")),
            BASE64.encode(TOKEN),
            BASE64.encode(format!("me:x{TOKEN}")),
            BASE64.encode(format!("user:{TOKEN}")),
        ];
        for spelling in spellings {
            for search in [Search::Complaint, Search::Anything] {
                assert_eq!(hidden(TOKEN, &format!("bad token={spelling}, sorry"), search), "bad <hidden> sorry");
            }
        }
    }

    #[test]
    fn a_credential_that_spans_words_hides_them_all() {
        assert_eq!(hidden("my dog has 4 legs", "no: my dog has 4 legs", Search::Anything), HIDDEN);
        assert_eq!(hidden(TOKEN, "gAAAAB7\ne41/d9b\n25a+f3a\n8=60e1d", Search::Anything), HIDDEN);
    }

    #[test]
    fn a_password_of_symbols_is_known_whole() {
        assert_eq!(hidden("p@$$&w0!", "not p@$$&amp;w0! here", Search::Anything), "not <hidden> here");
    }

    #[test]
    fn a_name_is_not_taken_for_a_password_that_it_resembles() {
        for password in ["production", "openshift4", "OpenShift-4!", "openshift-production"] {
            let name = "openshift4-openshift-production-net";
            assert_eq!(hidden(password, name, Search::Anything), name);
            assert_eq!(hidden(password, &format!("bad {password}"), Search::Complaint), "bad <hidden>");
        }
    }
}
