//! Every rule, for `explain`, SARIF and the manual.

use super::{Rule, suppress};
use crate::cloud::{Platform, aws, azure, openstack};
use crate::machine_api::rules::{control_plane, fleet, health_check, machine};
use crate::{facts, install_config, judge, source};

/// Rules by topic.
pub fn groups() -> Vec<(&'static str, Vec<&'static Rule>)> {
    vec![
        (
            "Any input",
            [judge::RULES, source::read::RULES, source::read::KEY_RULES, suppress::RULES, facts::file::RULES].concat(),
        ),
        ("Install-config", install_config::rules::RULES.to_vec()),
        ("Manifests", [machine::RULES, control_plane::RULES, fleet::RULES, health_check::RULES].concat()),
        ("Control-plane changes", crate::rollout::rules::RULES.to_vec()),
        ("Install directories", crate::installer::RULES.to_vec()),
        ("AWS", aws::all_rules()),
        ("Azure", azure::all_rules()),
        ("OpenStack", openstack::all_rules()),
    ]
}

pub fn all() -> impl Iterator<Item = &'static Rule> {
    groups().into_iter().flat_map(|(_, rules)| rules)
}

pub fn find(id: &str) -> Option<&'static Rule> {
    all().find(|rule| rule.id == id)
}

/// Whether a rule may stay silent only because the cloud was not asked.
pub fn asks_cloud(id: &str) -> bool {
    id == install_config::rules::DISK_TOO_SMALL.id
        || id == facts::file::OLD.id
        || Platform::ALL.iter().any(|platform| id.starts_with(platform.key()))
}
