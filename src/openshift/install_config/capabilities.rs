//! The optional components of a cluster, and those that it cannot do without.

use super::InstallConfig;
use super::rules::CONFLICT;
use crate::finding::schema_rules::{NOT_ALLOWED, REQUIRED};
use crate::finding::{Report, rules, suggest};
use crate::openshift::Release;
use crate::yaml::Text;

rules! {
    MISSING = Error "config-capability-missing" {
        finds: "`capabilities` that leave out a component which the release, the cloud or another capability needs.",
        breaks: "The installer refuses the file.",
        fix: "Add it to `additionalEnabledCapabilities`. An older baseline lacks all that came after it.",
    }
}

/// Who cannot do without a capability.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    AnyPlatform,
    Cloud,
}

const MACHINE_API: &str = "MachineAPI";
const MARKETPLACE: &str = "marketplace";
const OLM: &str = "OperatorLifecycleManager";

/// Each with the first baseline that has it. Until that release it is no capability, and is always installed.
const CAPABILITIES: [(&str, Release, Option<Needs>); 17] = [
    ("baremetal", Release(4, 11), None),
    (MACHINE_API, Release(4, 11), None),
    (MARKETPLACE, Release(4, 11), None),
    ("openshift-samples", Release(4, 11), None),
    ("Console", Release(4, 12), None),
    ("CSISnapshot", Release(4, 12), None),
    ("Insights", Release(4, 12), None),
    ("Storage", Release(4, 12), None),
    ("NodeTuning", Release(4, 13), None),
    ("Build", Release(4, 14), None),
    ("DeploymentConfig", Release(4, 14), None),
    ("ImageRegistry", Release(4, 14), None),
    ("CloudCredential", Release(4, 15), Some(Needs::Cloud)),
    (OLM, Release(4, 15), None),
    ("CloudControllerManager", Release(4, 16), Some(Needs::Cloud)),
    ("Ingress", Release(4, 16), Some(Needs::AnyPlatform)),
    ("OperatorLifecycleManagerV1", Release(4, 18), None),
];
const FIRST_BASELINE: Release = Release(4, 11);
const LAST_BASELINE: Release = Release(4, 18);

pub(super) fn check(config: &InstallConfig, release: Release, platform: Needs, report: &mut Report) {
    let Some(capabilities) = config.capabilities.if_present() else { return };
    let (baseline, additional) = (&capabilities.baseline_capability_set, &capabilities.additional_enabled_capabilities);
    let in_baseline = read_baseline(baseline, release, report);
    let mut are_all_known = !additional.is_unread();
    for name in additional.iter() {
        are_all_known &= check_name(name, release, report);
    }
    let Some(mut enabled) = in_baseline.filter(|_| are_all_known) else { return };
    enabled.extend(additional.iter().map(|name| name.as_str()));

    if platform == Needs::Cloud && !enabled.contains(&MACHINE_API) {
        let text = format!("{baseline} leaves out {MACHINE_API}, without which the installer creates no machines");
        let draft = report.add(&CONFLICT, baseline, text);
        draft.help(format!("add {MACHINE_API} to `additionalEnabledCapabilities`"));
    }
    let is_missing = |name: &str| names_up_to(release).any(|known| known == name) && !enabled.contains(&name);
    let required =
        CAPABILITIES.iter().filter(|(_, _, needs)| [Some(platform), Some(Needs::AnyPlatform)].contains(needs));
    let missing: Vec<&str> = required.map(|(name, ..)| *name).filter(|name| is_missing(name)).collect();
    if !missing.is_empty() {
        let names = suggest::list(missing);
        let draft = report.add(&MISSING, baseline, format!("{baseline} leaves out {names}, which {release} needs"));
        draft.help(format!("add {names} to `additionalEnabledCapabilities`"));
    }
    if enabled.contains(&MARKETPLACE) && is_missing(OLM) {
        let listed = additional.iter().find(|name| name.as_str() == MARKETPLACE);
        let draft = report.add(&MISSING, listed.unwrap_or(baseline), format!("{MARKETPLACE} is on, and needs {OLM}"));
        draft.about(OLM).help(format!("add {OLM} to `additionalEnabledCapabilities`"));
    }
}

fn names_up_to(release: Release) -> impl Iterator<Item = &'static str> {
    CAPABILITIES.into_iter().filter(move |(_, since, _)| *since <= release).map(|(name, ..)| name)
}

/// The capabilities of the baseline, if the release has it.
fn read_baseline(baseline: &Text, release: Release, report: &mut Report) -> Option<Vec<&'static str>> {
    if !report.require_as(&REQUIRED, baseline, "in `capabilities`; vCurrent has every one") {
        return None;
    }
    let last = release.min(LAST_BASELINE);
    let mut numbered = (FIRST_BASELINE.1..=last.1).map(|minor| Release(last.0, minor));
    let level = match baseline.as_str() {
        "None" => return Some(Vec::new()),
        "vCurrent" => Some(release),
        name => numbered.find(|level| name == format!("v{level}")),
    };
    report.allow(baseline, level.is_some(), &format!("None, vCurrent, or one from v{FIRST_BASELINE} to v{last}"));
    Some(names_up_to(level?).collect())
}

/// Returns whether the release has such a capability.
fn check_name(name: &Text, release: Release, report: &mut Report) -> bool {
    let is_known = names_up_to(release).any(|known| known == name.as_str());
    if !is_known && !name.is_unread() {
        let draft = report.add(&NOT_ALLOWED, name, format!("{name} is not a capability of {release}"));
        draft.help(suggest::choices(name, "it has", names_up_to(release)));
        if let Some(meant) = names_up_to(release).find(|known| known.eq_ignore_ascii_case(name)) {
            draft.fix(meant);
        }
    }
    is_known
}
