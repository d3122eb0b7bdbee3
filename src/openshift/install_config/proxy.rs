//! The cluster's proxy. Its URLs may hold a password, so no finding quotes one.

use std::net::IpAddr;

use ipnet::IpNet;
use url::{Host, Url};

use super::secrets::has_gap;
use super::{InstallConfig, InstallerRun};
use crate::finding::schema_rules::{NOT_ALLOWED, REQUIRED};
use crate::finding::{Report, suggest};
use crate::openshift::machine_api::names::is_subdomain;
use crate::yaml::Text;

pub(super) fn check(config: &InstallConfig, run: InstallerRun, report: &mut Report) {
    let Some(proxy) = config.proxy.if_present() else { return };
    if proxy.http_proxy.is_blank() && proxy.https_proxy.is_blank() {
        report.add(&REQUIRED, proxy, "needs `httpProxy` or `httpsProxy`").help("without a proxy, remove the block");
    }
    let is_final = |field: &Text| field.is_non_empty() && (run == InstallerRun::Next || !has_gap(field));
    for (field, schemes) in [(&proxy.http_proxy, &["http"][..]), (&proxy.https_proxy, &["http", "https"])] {
        if !is_final(field) {
            continue;
        }
        match host_of(field, schemes) {
            Ok(Host::Ipv4(address)) => check_address(config, field, address.into(), report),
            Ok(Host::Ipv6(address)) => check_address(config, field, address.into(), report),
            Ok(Host::Domain(_)) => {}
            Err(fault) => {
                report.add(&NOT_ALLOWED, field, fault);
            }
        }
    }
    if is_final(&proxy.no_proxy)
        && let Some(fault) = no_proxy_fault(&proxy.no_proxy)
    {
        report.add(&NOT_ALLOWED, &proxy.no_proxy, fault);
    }
}

/// Go escapes nothing for the user, so it refuses URLs that a browser would take.
fn host_of(url: &str, schemes: &[&str]) -> Result<Host, String> {
    let with_scheme = url.split_once("://").filter(|(scheme, _)| schemes.contains(&&*scheme.to_ascii_lowercase()));
    let Some((_, rest)) = with_scheme else {
        return Err(format!(
            "must start with {}",
            suggest::alternatives(schemes.iter().map(|name| format!("{name}://")))
        ));
    };
    if rest.rsplit_once('@').is_some_and(|(user_info, _)| !is_escaped(user_info)) {
        return Err("its user or password has a character that must be escaped, as %2F is for a slash".into());
    }
    let parsed = Url::parse(url).ok().filter(|_| !url.contains(char::is_whitespace));
    let host = parsed.and_then(|url| Some(url.host()?.to_owned()));
    host.ok_or_else(|| "is not a URL with a host, and a number for any port".into())
}

fn is_escaped(user_info: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._:~!$&'()*+,;=%@".contains(c);
    let starts_with_byte = |text: &str| text.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    user_info.chars().all(is_allowed) && user_info.split('%').skip(1).all(starts_with_byte)
}

fn check_address(config: &InstallConfig, field: &Text, address: IpAddr, report: &mut Report) {
    let networking = &config.networking;
    let join_range = &networking.ovn_kubernetes_config.ipv4.internal_join_subnet;
    let join_range = join_range.parse::<IpNet>().map(|range| join_range.with(range));
    let mut inner_ranges = networking.pods().known.into_iter().chain(networking.services().known).chain(join_range);
    if let Some(range) = inner_ranges.find(|range| range.contains(&address)) {
        let text = format!("the proxy's address lies in {} of `{}`", range.value, report.path(&range));
        report.add(&NOT_ALLOWED, field, text).related(&range, "the range").help("move the range");
    }
}

fn no_proxy_fault(list: &str) -> Option<String> {
    if list == "*" {
        return None;
    }
    if list.contains(' ') {
        return Some("has a space; separate the entries with commas alone".into());
    }
    let (index, entry) = list.split(',').map(str::trim).enumerate().find(|(_, entry)| !is_destination(entry))?;
    let fault = if entry.is_empty() {
        "is empty"
    } else if entry.contains('*') {
        "has a wildcard; a domain that starts with a dot covers all below it"
    } else {
        "is not an address, a range or a lower-case domain, without a scheme or port"
    };
    Some(format!("entry {} {fault}", index + 1))
}

fn is_destination(entry: &str) -> bool {
    let domain = entry.strip_prefix('.').unwrap_or(entry);
    let domain = domain.strip_suffix('.').unwrap_or(domain);
    is_subdomain(domain) || entry.parse::<IpNet>().is_ok() || entry.parse::<IpAddr>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_keeps_to_the_characters_that_go_takes() {
        for url in ["http://a:p%2Fw@host:3128", "HTTP://a:p@w!$@host", "http://host:3128/", "http://[fd00::1]:80"] {
            assert!(host_of(url, &["http"]).is_ok(), "{url}");
        }
        for password in ["p/w", "12/w", "p?w", "p#w", "p w", "100%", "%zz", "p\\w", "pä"] {
            assert!(host_of(&format!("http://a:{password}@host:3128"), &["http"]).is_err(), "{password}");
        }
        for url in ["host:3128", "https://host", "http://host:port", "http://", "http://host\n"] {
            assert!(host_of(url, &["http"]).is_err(), "{url}");
        }
    }

    #[test]
    fn a_star_stands_only_alone() {
        for list in ["*", ".example.com,example.org.,10.0.0.1/8,fd00::1,localhost\n"] {
            assert_eq!(no_proxy_fault(list), None);
        }
        for list in ["*,a", "*.a", "a, b", "a,", "Example.com", "a:80", "http://a"] {
            assert!(no_proxy_fault(list).is_some(), "{list}");
        }
    }
}
