//! The list of all rules, for `explain`, the manual and the policy.

use std::sync::LazyLock;

use crate::check::{changes, cpms_update, fleet, neighbours, own_cluster, results, stuck, suppress};
use crate::clouds::{on_cloud, recording};
use crate::decode::{keys, reader};
use crate::finding::{Catalogue, Rule, Topic, schema_rules};
use crate::openshift::machine_api::rules::{control_plane, copies, health_check, machine, windows};
use crate::openshift::{Platform, autoscaling, hive, install_config};
use crate::provider::Cloud;
use crate::provider::rollout::change;
use crate::{input, install_dir};

pub static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let any_input = [
        input::RULES,
        results::RULES,
        schema_rules::RULES,
        reader::RULES,
        keys::RULES,
        suppress::RULES,
        recording::RULES,
    ];
    let mut topics = vec![
        topic("Any input", &any_input),
        topic("Install-config", install_config::RULES),
        topic(
            "Manifests",
            &[
                machine::RULES,
                windows::RULES,
                control_plane::RULES,
                fleet::RULES,
                neighbours::RULES,
                health_check::RULES,
            ],
        ),
        topic("A set and its cluster", &[copies::RULES, own_cluster::RULES]),
        topic("Machines in a cluster", &[stuck::RULES]),
        topic("Autoscalers", &[autoscaling::rules::RULES, autoscaling::capacity::RULES]),
        topic("Hive", &[hive::rules::RULES]),
        topic("Control-plane changes", &[cpms_update::RULES, change::RULES]),
        topic("Pull requests", &[changes::RULES]),
        topic("Install directories", &[install_dir::RULES]),
    ];
    let mut needing_facts = vec![
        &install_config::rules::DISK_TOO_SMALL,
        &install_config::rules::NETWORK_OVERLAP,
        &recording::OLD,
        &machine::NO_EGRESS,
        &own_cluster::NETWORK,
        &own_cluster::ARCHITECTURE,
        &hive::rules::POOL_FAILS,
        &hive::rules::WORKERS_DIFFER,
        &autoscaling::rules::CAPPED,
        &autoscaling::capacity::CAPACITY,
    ];
    for platform in Platform::all() {
        let of_cloud = topic(platform.name(), on_cloud!(platform, C => C::RULES));
        needing_facts.extend(&of_cloud.rules);
        topics.push(of_cloud);
    }
    Catalogue { topics, needing_facts }
});

fn topic(name: &'static str, files: &[&[&'static Rule]]) -> Topic {
    Topic { name, rules: files.concat() }
}
