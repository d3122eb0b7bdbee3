//! Feature sets, and the gates that keep preview fields out of an ordinary cluster.

use super::rules::CONFLICT;
use super::{InstallConfig, InstallerRun, TargetInstaller, releases};
use crate::finding::schema_rules::NOT_ALLOWED;
use crate::finding::{Report, rules, suggest};
use crate::openshift::{Release, Releases};
use crate::yaml::{Origin, Text};

rules! {
    GATED = Error "config-feature-gate" {
        finds: "A field that is a preview in the chosen release, without the feature set or gate that turns it on.",
        breaks: "The installer refuses the file.",
        fix: "Remove the field, or set the `featureSet` that the message names. Such a cluster can never be upgraded.",
    }
}

const TECH_PREVIEW: &str = "TechPreviewNoUpgrade";
const DEV_PREVIEW: &str = "DevPreviewNoUpgrade";
const CUSTOM: &str = "CustomNoUpgrade";
const FEATURE_SETS: [(&str, Releases); 4] = [
    (TECH_PREVIEW, Releases::ALL),
    (CUSTOM, Releases::ALL),
    (DEV_PREVIEW, Releases::since(Release(4, 16))),
    ("LatencySensitive", Releases::up_to(Release(4, 15))),
];
const OS_STREAMS: [&str; 2] = ["rhel-9", "rhel-10"];
const DEFAULT_OS_STREAM: &str = "rhel-10";

const DISK_SETUP_GATES: &[Gate] = &[Gate::Preview("MultiDiskSetup", Releases::since(releases::DISK_SETUP))];
const OS_STREAM_GATES: &[Gate] = &[
    Gate::Preview("OSStreams", Releases::only(releases::OS_STREAMS)),
    Gate::OnByDefault("OSStreams", Releases::since(releases::OS_STREAM_LABEL)),
];
const PKI_GATES: &[Gate] = &[Gate::Preview("ConfigurablePKI", Releases::since(releases::PKI))];

/// What a field needs in some releases.
pub enum Gate {
    /// A preview feature set, or this gate.
    Preview(&'static str, Releases),
    /// This gate with `CustomNoUpgrade`, under which the installer takes every gate that is not listed for off.
    OnByDefault(&'static str, Releases),
    /// `TechPreviewNoUpgrade` itself.
    TechPreviewOnly(Releases),
}

impl Gate {
    fn applies_to(&self, release: Release) -> bool {
        let (Self::Preview(_, releases) | Self::OnByDefault(_, releases) | Self::TechPreviewOnly(releases)) = self;
        releases.contains(release)
    }

    /// Settings that are unknown, or have been reported, count as open.
    fn is_closed(&self, config: &InstallConfig, release: Release) -> bool {
        let feature_set = &config.feature_set;
        let is_valid = feature_set.is_empty() || feature_sets_of(release).any(|name| name == feature_set.as_str());
        if !self.applies_to(release) || feature_set.is_unread() || !is_valid {
            return false;
        }
        match (self, feature_set.as_str()) {
            (Self::TechPreviewOnly(_), name) => name != TECH_PREVIEW,
            (Self::Preview(gate, _) | Self::OnByDefault(gate, _), CUSTOM) => !may_be_listed_as_on(gate, config),
            (Self::Preview(..), name) => name != TECH_PREVIEW && name != DEV_PREVIEW,
            (Self::OnByDefault(..), _) => false,
        }
    }
}

/// Reports a field that is used, but whose gate is closed.
pub fn require(gates: &[Gate], field: Origin, config: &InstallConfig, installer: TargetInstaller, report: &mut Report) {
    let TargetInstaller { release, run } = installer;
    let Some(gate) = gates.iter().find(|gate| gate.is_closed(config, release)) else { return };
    // The installer writes a deprecated field, which has no gate, back as one that has.
    if run == InstallerRun::Done {
        return;
    }
    let (text, help) = match gate {
        Gate::Preview(name, _) | Gate::OnByDefault(name, _) if config.feature_set.as_str() == CUSTOM => (
            format!("needs the feature gate {name}, and with {CUSTOM} a gate that is not listed is off"),
            format!("add {name}=true to `featureGates`"),
        ),
        Gate::Preview(name, _) | Gate::OnByDefault(name, _) => (
            format!("is a preview in {release}, behind the feature gate {name}"),
            format!("remove it, or set `featureSet: {TECH_PREVIEW}`, which rules out upgrades"),
        ),
        Gate::TechPreviewOnly(_) => (
            format!("is a preview in {release}"),
            format!("remove it, or set `featureSet: {TECH_PREVIEW}`, which rules out upgrades"),
        ),
    };
    report.add(&GATED, field, text).related(&config.feature_set, "the feature set").help(help);
}

pub(super) fn check(config: &InstallConfig, installer: TargetInstaller, report: &mut Report) {
    check_feature_set(&config.feature_set, installer.release, report);
    check_listed_gates(config, report);
    for disk_setup in config.pools().filter_map(|pool| pool.disk_setup.if_non_empty()) {
        require(DISK_SETUP_GATES, disk_setup.origin, config, installer, report);
    }
    if let Some(stream) = config.os_image_stream.if_non_empty() {
        require(OS_STREAM_GATES, stream.origin, config, installer, report);
        report.allow(stream, OS_STREAMS.contains(&stream.as_str()), &suggest::alternatives(OS_STREAMS));
    }
    if let Some(pki) = config.pki.if_present() {
        require(PKI_GATES, pki.origin, config, installer, report);
    }
}

/// The value of the OS-stream label, if the installer writes one.
pub fn os_stream_label(config: &InstallConfig, release: Release) -> Option<String> {
    let is_off = OS_STREAM_GATES.iter().any(|gate| gate.is_closed(config, release));
    if release < releases::OS_STREAM_LABEL || is_off {
        return None;
    }
    Some(config.os_image_stream.if_non_empty().map_or(DEFAULT_OS_STREAM, |stream| stream.as_str()).to_owned())
}

fn feature_sets_of(release: Release) -> impl Iterator<Item = &'static str> {
    FEATURE_SETS.into_iter().filter(move |(_, releases)| releases.contains(release)).map(|(name, _)| name)
}

fn check_feature_set(feature_set: &Text, release: Release, report: &mut Report) {
    if !feature_set.is_non_empty() || feature_sets_of(release).any(|name| name == feature_set.as_str()) {
        return;
    }
    let draft = report.add(&NOT_ALLOWED, feature_set, format!("{feature_set} is not a feature set of {release}"));
    draft.help(suggest::choices(feature_set, "leave it out for the default; the others are", feature_sets_of(release)));
}

fn check_listed_gates(config: &InstallConfig, report: &mut Report) {
    let may_be_custom = config.feature_set.as_str() == CUSTOM || config.feature_set.is_unknown();
    if config.feature_gates.is_non_empty() && !may_be_custom {
        report.add(&CONFLICT, &config.feature_gates, format!("needs `featureSet: {CUSTOM}`"));
    }
    for entry in config.feature_gates.iter() {
        report.allow(entry, parse_entry(entry).is_some(), "Name=true or Name=false");
    }
}

/// The gate's name, and whether it is on. Go has more than two spellings of a boolean.
fn parse_entry(entry: &str) -> Option<(&str, bool)> {
    match entry.split_once('=')? {
        (name, "true" | "True" | "TRUE" | "t" | "T" | "1") => Some((name, true)),
        (name, "false" | "False" | "FALSE" | "f" | "F" | "0") => Some((name, false)),
        _ => None,
    }
}

fn may_be_listed_as_on(gate: &str, config: &InstallConfig) -> bool {
    let may_turn_it_on = |entry: &Text| parse_entry(entry).is_none_or(|listed| listed == (gate, true));
    config.feature_gates.is_unread() || config.feature_gates.iter().any(may_turn_it_on)
}
