//! Judges the bootstrap of an install directory. It has no Machine, so one is made of its Cluster API files, and
//! what the rules find in that is traced back.

use serde_json::{Value, json};

use super::cluster_api::{Link, Pair};
use super::directory::at;
use super::inspect::{DISAGREES, Inspector, MEND};
use crate::cloud::{Platform, aws};
use crate::facts::Facts;
use crate::judge;
use crate::machine_api::{ObjectKind, ROLE_LABEL};
use crate::source::SourceFile;

/// Values in which the bootstrap is free to differ from the first master.
const PLACEMENT: [&str; 5] =
    ["subnet", "zone", "availabilityZone", "rootVolume.availabilityZone", "rootVolume.volumeType"];

/// Returns the bootstrap as a providerSpec.
pub(super) fn check(inspector: &mut Inspector, pair: Pair, master: &Value, facts: &Facts) -> Value {
    let platform = inspector.platform;
    let mut spec = pair.as_provider_spec(platform, master);
    let mut links = pair.links(platform, master);
    if platform == Platform::Aws && spec["placement"].is_object() {
        spec["placement"]["availabilityZone"] = aws::cluster_api::zone_of_subnet(&spec, facts).into();
        links.push(Link::new("subnet", "placement.availabilityZone"));
    }
    let machine = json!({
        "apiVersion": ObjectKind::Machine.api_version(),
        "kind": ObjectKind::Machine.name(),
        "metadata": {"name": "bootstrap", "labels": {ROLE_LABEL: "master"}},
        "spec": {"providerSpec": {"value": spec}},
    });
    let mut verdict =
        judge::judge(&[SourceFile::new(&pair.infrastructure.file.name, machine.to_string())], inspector.options, facts);

    let mut faulty = false;
    for finding in std::mem::take(&mut verdict.findings) {
        let field = finding.location.as_ref().map(|at| at.field.replace('[', ".").replace(']', "")).unwrap_or_default();
        // Anything else is the master's own, and has been reported there.
        let path = field.trim_start_matches("spec.providerSpec.value.");
        let Some(link) = links.iter().find(|link| format!("{path}.").starts_with(&format!("{}.", link.provider_spec)))
        else {
            continue;
        };
        faulty |= finding.is_error();
        inspector.within(pair.holder(link), &format!("spec.{}", link.own), |node, report| {
            let text = finding.message.split_once(": ").map_or("", |(_, text)| text);
            report
                .add(finding.rule, node, format!("in the bootstrap, {text}"))
                .maybe_help(finding.help.clone())
                .warning_if(!finding.is_error());
        });
    }
    inspector.verdict.take_unverified(verdict);

    for link in pair
        .differences(platform, master)
        .iter()
        .filter(|link| !faulty && !PLACEMENT.contains(&link.provider_spec.as_str()))
    {
        inspector.within(pair.holder(link), &format!("spec.{}", link.own), |node, report| {
            let text = format!(
                "the bootstrap has {} {}, and the masters {}",
                link.own,
                pair.value(link),
                at(master, &link.provider_spec)
            );
            report.add(&DISAGREES, node, text).help(format!("unless that is meant, {MEND}")).warning();
        });
    }
    spec
}
