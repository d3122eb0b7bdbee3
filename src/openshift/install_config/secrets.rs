//! The pull secret, the SSH key and the trust bundle. They are examined, and no finding shows a part of one.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use rustls_pki_types::CertificateDer;
use serde_json::{Map, Value};

use super::{InstallConfig, InstallerRun, TargetInstaller, releases, ssh_key};
use crate::finding::{Report, rules};
use crate::openshift::Release;
use crate::yaml::Text;
use crate::yaml::placeholder::placeholders_in;

rules! {
    PULL_SECRET = Error "config-pull-secret" {
        finds: "A pull secret that is not JSON with `auths`, or has an entry without `auth`. An `auth` that is not base64 is a warning. A blank or placeholder secret passes.",
        breaks: "The installer refuses the file. With a bad `auth` it goes ahead, and the bootstrap loops.",
        fix: "Paste the whole secret again, in single quotes.",
    }
    SSH_KEY = Error "config-ssh-key" {
        finds: "An `sshKey` that is a path, a private key, or a public key that is cut or wrapped; with `fips`, one that is neither RSA nor ECDSA. A blank or placeholder key passes.",
        breaks: "The installer refuses the file.",
        fix: "Paste the one line of the `.pub` file.",
    }
    TRUST_BUNDLE = Error "config-trust-bundle" {
        finds: "An `additionalTrustBundle` that is not whole PEM certificates, with nothing after the last. A placeholder passes.",
        breaks: "The installer refuses the file.",
        fix: "Paste the certificates under `additionalTrustBundle: |`, indented, with their line breaks.",
    }
}

/// Like Go's, it does not mind the spare bits of the last character.
const BASE64: GeneralPurpose =
    GeneralPurpose::new(&STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));
const TRUST_POLICIES: [&str; 2] = ["Proxyonly", "Always"];

pub(super) fn check(config: &InstallConfig, installer: TargetInstaller, report: &mut Report) {
    // The installer quotes what it refuses, so it is given no such value.
    let is_final = |field: &Text| field.is_non_empty() && (installer.run == InstallerRun::Next || looks_meant(field));

    let pull_secret = &config.pull_secret;
    if pull_secret.is_non_empty() && installer.run != InstallerRun::ByHive {
        match registries_of(pull_secret) {
            Ok(registries) => check_auths_are_base64(pull_secret, &registries, report),
            Err(fault) if is_final(pull_secret) => {
                report.add(&PULL_SECRET, pull_secret, fault);
            }
            Err(_) => {}
        }
    }
    if is_final(&config.ssh_key) {
        check_ssh_key(config, installer.release, report);
    }
    let bundle = &config.additional_trust_bundle;
    if is_final(bundle)
        && let Err(fault) = read_certificates(bundle)
    {
        report.add(&TRUST_BUNDLE, bundle, fault);
    }
    if let Some(policy) = config.additional_trust_bundle_policy.if_non_empty() {
        report.allow(policy, TRUST_POLICIES.contains(&policy.as_str()), "Proxyonly or Always");
    }
}

/// Whether a part of the value is left out, or is yet to be filled in.
pub(super) fn has_gap(value: &str) -> bool {
    value.contains("...") || value.contains('…') || !placeholders_in(value).is_empty()
}

/// People commit placeholders of every shape, so only what none of them has shows that a value was meant.
fn looks_meant(value: &str) -> bool {
    const SHORTEST_RANDOM_RUN: usize = 20;
    let is_random = |run: &str| {
        let kinds = [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit];
        run.len() >= SHORTEST_RANDOM_RUN && kinds.iter().all(|is_of_kind| run.bytes().any(|byte| is_of_kind(&byte)))
    };
    let mut base64_runs = value.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c));
    (base64_runs.any(is_random) || is_key_path(value)) && !has_gap(value)
}

fn is_key_path(value: &str) -> bool {
    let value = value.trim();
    value.ends_with(".pub") && !value.contains(char::is_whitespace)
}

/// The entries of `auths`. The parser's own message may quote the text, so only its place is told.
fn registries_of(secret: &str) -> Result<Map<String, Value>, String> {
    let json: Value = serde_json::from_str(secret).map_err(|error| {
        if error.is_eof() {
            "is not JSON: it ends too soon, so it may be cut".to_owned()
        } else {
            format!("is not JSON, at line {} and column {} of its text", error.line(), error.column())
        }
    })?;
    let auths = json.as_object().into_iter().flatten().find(|(key, _)| key.eq_ignore_ascii_case("auths"));
    let Some(registries) = auths.and_then(|(_, auths)| auths.as_object()).filter(|auths| !auths.is_empty()) else {
        return Err("has no registries under the key `auths`".into());
    };
    if registries.values().any(|entry| entry.get("auth").is_none() && entry.get("credsStore").is_none()) {
        return Err("has a registry with neither `auth` nor `credsStore`".into());
    }
    Ok(registries.clone())
}

fn check_auths_are_base64(secret: &Text, registries: &Map<String, Value>, report: &mut Report) {
    let is_base64 = |auth: &str| BASE64.decode(auth.replace(['\r', '\n'], "")).is_ok();
    let mut auths = registries.values().filter_map(|entry| entry.get("auth"));
    if auths.any(|auth| !auth.as_str().is_some_and(is_base64)) {
        let draft = report.add(&PULL_SECRET, secret, "has an `auth` that is not base64, on which the bootstrap loops");
        draft.help("encode a user, a colon and a password, even made-up ones").warning();
    }
}

fn check_ssh_key(config: &InstallConfig, release: Release, report: &mut Report) {
    let field = &config.ssh_key;
    let Some(first_algorithm) = field.lines().find_map(ssh_key::algorithm_of) else {
        let fault = if field.contains("PRIVATE KEY") {
            "is a private key; use the public one, and replace the pair if this file was shared"
        } else if is_key_path(field) {
            "is the path of a key; it takes the file's text"
        } else {
            "holds no whole public key, with its type and its body on one line"
        };
        report.add(&SSH_KEY, field, fault);
        return;
    };
    // With FIPS, the installer reads the first key only.
    if config.fips.value {
        if !ssh_key::is_fips_approved(first_algorithm) {
            let draft = report.add(&SSH_KEY, field, "must be an RSA or ECDSA key with `fips: true`");
            draft.related(&config.fips, "set here");
        }
    } else if release >= releases::EVERY_SSH_KEY_VALIDATED
        && !config.fips.is_unread()
        && let Some(index) = field.lines().position(|line| !line.is_empty() && ssh_key::algorithm_of(line).is_none())
    {
        report.add(&SSH_KEY, field, format!("its line {} is not a whole public key, as every line must be", index + 1));
    }
}

/// Text before a certificate is passed over, as in Go.
fn read_certificates(bundle: &str) -> Result<(), String> {
    let mut count = 0;
    let mut body: Option<String> = None;
    let mut ends_with_certificate = false;
    for line in bundle.lines().map(str::trim_end) {
        ends_with_certificate = false;
        if is_boundary(line, "-----BEGIN ") {
            body = Some(String::new());
        } else if is_boundary(line, "-----END ")
            && let Some(body) = body.take()
        {
            count += 1;
            if !is_certificate(&body) {
                return Err(format!("its block {count} is not a whole certificate"));
            }
            ends_with_certificate = true;
        } else if let Some(body) = &mut body {
            body.extend(line.split_whitespace());
        }
    }
    if count == 0 {
        Err("holds no PEM certificate with its line breaks, and with BEGIN and END at the start of a line".into())
    } else if !ends_with_certificate {
        Err("goes on after its last whole certificate; even an empty line is refused".into())
    } else {
        Ok(())
    }
}

fn is_boundary(line: &str, start: &str) -> bool {
    line.strip_prefix(start).and_then(|rest| rest.strip_suffix("-----")).is_some_and(|label| !label.contains('-'))
}

fn is_certificate(base64: &str) -> bool {
    BASE64.decode(base64).is_ok_and(|der| webpki::anchor_from_trusted_cert(&CertificateDer::from(der)).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_random_run_or_the_path_of_a_key_shows_that_a_value_was_meant() {
        let random = "aB3".repeat(7);
        for value in [random.clone(), format!("{{\"auth\":\"{random}\""), "~/.ssh/id_rsa.pub\n".into()] {
            assert!(looks_meant(&value), "{value}");
        }
        for value in ["REDACTED", &"X".repeat(80), &random[..19], "the text of id_rsa.pub", "$HOME/id.pub"] {
            assert!(!looks_meant(value), "{value}");
        }
        for gap in ["...", "<rest>", "${REST}", "{{ rest }}"] {
            assert!(!looks_meant(&format!("{random}{gap}")), "{gap}");
        }
    }

    #[test]
    fn every_registry_needs_its_credentials() {
        assert!(registries_of(r#"{"Auths": {"a": {"auth": ""}, "b": {"credsStore": "c"}}}"#).is_ok());
        for secret in ["[]", r#"{"auths": {}}"#, r#"{"auths": {"a": null}}"#, r#"{"auths": {"a": {"Auth": "b"}}}"#] {
            assert!(registries_of(secret).is_err(), "{secret}");
        }
    }

    #[test]
    fn text_may_come_before_a_certificate_but_not_after_the_last() {
        let key = rcgen::KeyPair::generate().unwrap();
        let pem = rcgen::CertificateParams::default().self_signed(&key).unwrap().pem();
        for bundle in [pem.trim_end().to_owned(), format!("# one\n{pem}\n# two\n{pem}"), pem.replace('\n', "\r\n")] {
            assert_eq!(read_certificates(&bundle), Ok(()));
        }
        let without_a_line: Vec<&str> = pem.lines().take(2).chain(pem.lines().skip(3)).collect();
        let faulty = [format!("{pem}\n"), format!("{pem}{}", &pem[..99]), pem.replace('\n', " "), key.serialize_pem()];
        for bundle in faulty.into_iter().chain([without_a_line.join("\n"), format!(" {pem}")]) {
            assert!(read_certificates(&bundle).is_err(), "{bundle}");
        }
    }
}
