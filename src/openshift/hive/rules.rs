//! What Hive refuses on every cloud.

use super::{ClusterPoolSpec, DeploymentSpec, Link, MachinePoolSpec};
use crate::finding::{Reason, Report, rules};
use crate::openshift::Platform;
use crate::openshift::install_config::MAX_REPLICAS;
use crate::openshift::machine_api::names::MAX_LABEL_LENGTH;
use crate::openshift::machine_api::rules::machine::check_taint;
use crate::openshift::machine_api::{Object, check_labels, is_duration};
use crate::openshift::platform::HivePlatforms;
use crate::yaml::{Field, Node, Text};

rules! {
    REFUSED = Error "hive-refused" {
        finds: "A MachinePool, ClusterDeployment, ClusterPool or ClusterImageSet that Hive's webhook refuses.",
        breaks: "`oc apply` fails.",
        fix: "Correct the field that the message names.",
    }
    LINK = Error "hive-link-broken" {
        class: Reference,
        finds: "A Secret without the key `install-config.yaml`. On a hub, also a ClusterDeployment or ClusterImageSet that does not exist.",
        breaks: "The install never starts, or the pool makes nothing, and no condition may say why.",
        fix: "Correct the name or the key.",
    }
    MISMATCH = Error "hive-mismatch" {
        finds: "An install-config or a MachinePool of another platform or region than its cluster.",
        breaks: "Hive stops the install with InstallConfigValidationFailed, or makes no MachineSet.",
        fix: "Give both the same platform and region.",
    }
    POOL_FAILS = Error "hive-pool-fails" {
        finds: "A MachinePool whose sets would name a zone, network or identity that the cluster will not have, or whose subnets do not fit its zones.",
        breaks: "Its Machines go to Failed, or Hive makes no set. A pool inherits nothing from the install-config.",
        fix: "Repeat in the pool what the message names.",
    }
    WORKERS_DIFFER = Warning "hive-workers-differ" {
        finds: "A `worker` MachinePool whose type, disk or zones are not those of the install-config's workers.",
        breaks: "In shared zones the install-config's type and disk stay. Sets in its other zones are deleted with their machines.",
        fix: "Give both the same type, disk and zones.",
    }
    IDLE = Warning "hive-pool-idle" {
        finds: "A MachinePool with neither `replicas` nor `autoscaling`, or whose maximum leaves a zone that it lists empty.",
        breaks: "It gets no machine there.",
        fix: "Set `replicas`, or raise `maxReplicas` to the number of zones.",
    }
}

/// What `spec.platform` names.
#[derive(Clone, Copy, PartialEq)]
pub enum NamedPlatform<'d> {
    Cloud(Platform),
    /// By its key.
    Other(&'d str),
    /// It is not known, or a finding says why there is none.
    None,
}

impl<'d> NamedPlatform<'d> {
    pub fn key(self) -> Option<&'d str> {
        match self {
            Self::Cloud(platform) => Some(platform.key()),
            Self::Other(key) => Some(key),
            Self::None => None,
        }
    }
}

pub fn named_platform<'d>(platforms: &Field<HivePlatforms>, report: &mut Report<'d>) -> NamedPlatform<'d> {
    let entries = report.node(platforms).filter(|_| platforms.is_written()).into_iter().flat_map(Node::entries);
    let keys: Vec<Node> = entries.filter(|(_, value)| !value.is_null()).map(|(key, _)| key).collect();
    match keys.as_slice() {
        _ if report.has_errors_at(platforms) || keys.iter().any(|key| key.is_unknown()) => NamedPlatform::None,
        [] if Platform::all().any(|platform| platforms.block(platform).state.is_unread()) => NamedPlatform::None,
        [] => {
            report.add(&REFUSED, platforms, "must name one platform").unresolved();
            NamedPlatform::None
        }
        [only] => Platform::from_key(only.text()).map_or(NamedPlatform::Other(only.text()), NamedPlatform::Cloud),
        [first, second, ..] => {
            report.add(&REFUSED, *second, format!("cannot stand beside platform {}", first.text())).unresolved();
            NamedPlatform::None
        }
    }
}

pub fn check_pool(pool: &Object<MachinePoolSpec>, report: &mut Report) {
    let spec = &pool.spec;
    let deployment = &spec.cluster_deployment_ref.name;
    let has_deployment = report.require(deployment);
    if report.require(&spec.name) && ["master", "w"].contains(&spec.name.as_str()) {
        report.add(&REFUSED, &spec.name, format!("{} is reserved", spec.name));
    }
    let name = &pool.metadata.name;
    let required = format!("{}-{}", deployment.value, spec.name.value);
    if has_deployment && spec.name.is_non_empty() && name.is_non_empty() && name.value != required {
        let text = format!("{name} must be the ClusterDeployment's name and the pool's, {}", name.with(required));
        report.add(&REFUSED, name, text).related(&spec.name, "the pool's name");
    }
    check_counts(spec, report);
    check_labels(&spec.labels, report);
    check_labels(&spec.machine_labels, report);
    spec.taints.iter().for_each(|taint| check_taint(taint, report));
}

fn check_counts(spec: &Field<MachinePoolSpec>, report: &mut Report) {
    let (least, most) = (&spec.autoscaling.min_replicas, &spec.autoscaling.max_replicas);
    if spec.autoscaling.is_present() {
        report.require_present(least);
        report.require_present(most);
    }
    for count in [&spec.replicas, least, most] {
        report.within(&REFUSED, count, 0, MAX_REPLICAS);
    }
    if spec.replicas.is_present() && spec.autoscaling.is_present() {
        report
            .add(&REFUSED, &spec.replicas, "cannot stand beside `autoscaling`")
            .related(&spec.autoscaling, "given too");
    } else if least.is_present() && most.is_present() && least.value > most.value {
        report.add(&REFUSED, least, format!("{least} is above the maximum, {most}")).related(most, "the maximum");
    } else if spec.is_present() && spec.replicas.is_absent() && spec.autoscaling.is_absent() {
        report.add(&IDLE, &spec.replicas, "is not set, and neither is `autoscaling`, so the pool gets no machine");
    }
}

pub fn check_deployment(deployment: &Object<DeploymentSpec>, report: &mut Report) {
    let spec = &deployment.spec;
    report.require(&spec.base_domain);
    report.require(&spec.cluster_name);
    for name in [&deployment.metadata.name, &spec.cluster_name] {
        check_name_length(name, report);
    }
    let state = &spec.power_state;
    report.allow(state, ["", "Running", "Hibernating"].contains(&state.as_str()), "Running or Hibernating");
    check_hibernate_after(&spec.hibernate_after, report);

    let provisioning = &spec.provisioning;
    if spec.installed.value {
        report.require(&spec.cluster_metadata.infra_id);
    } else if spec.installed.is_unread() {
        // It may be adopted.
    } else if provisioning.is_present() && spec.cluster_install_ref.is_present() {
        report.add(&REFUSED, provisioning, "cannot stand beside `clusterInstallRef`");
    } else if provisioning.is_absent() && spec.cluster_install_ref.is_absent() {
        report.missing(
            &REFUSED,
            provisioning.origin,
            "unless the cluster is `installed`, or has a `clusterInstallRef`",
        );
    } else if provisioning.is_present() {
        report.require_reference(&REFUSED, &provisioning.install_config_secret_ref.name, "to name the install-config");
        if provisioning.release_image.is_blank() {
            report.require_as(&REFUSED, &provisioning.image_set_ref.name, "unless there is a `releaseImage`");
        }
    }
    let manifests = [&provisioning.manifests_config_map_ref, &provisioning.manifests_secret_ref];
    if manifests.iter().all(|link| link.is_present()) {
        report.add(&REFUSED, manifests[1], "cannot stand beside `manifestsConfigMapRef`");
    }
    for link in manifests.into_iter().chain([&provisioning.customization_ref]) {
        list_unread_link(link, report);
    }
}

pub fn check_cluster_pool(pool: &Object<ClusterPoolSpec>, report: &mut Report) {
    let spec = &pool.spec;
    check_name_length(&pool.metadata.name, report);
    report.require(&spec.base_domain);
    report.require(&spec.image_set_ref.name);
    report.require_present(&spec.size);
    for count in [&spec.size, &spec.running_count] {
        report.within(&REFUSED, count, 0, i64::MAX);
    }
    check_hibernate_after(&spec.hibernate_after, report);
    list_unread_link(&spec.customization_ref, report);
    if spec.inventory.is_non_empty() {
        report.not_checked("what the inventory patches in the install-config", NOT_FOLLOWED, &spec.inventory);
    }
}

/// `image` is the `releaseImage` of a ClusterImageSet.
pub fn check_release_image(image: Option<Node>, report: &mut Report) {
    let Some(image) = image.filter(|image| !image.text().is_empty()) else {
        report.add(&REFUSED, image.unwrap_or(report.subject), "a ClusterImageSet needs a `releaseImage`");
        return;
    };
    let is_digest = |hex: &str| hex.len() == 64 && hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    let digest = image.text().split_once("@sha256:").filter(|_| !image.is_unknown());
    if digest.is_some_and(|(_, hex)| !is_digest(hex)) {
        report.add(&REFUSED, image, "has a digest that is not 64 hexadecimal digits");
    }
}

const NOT_FOLLOWED: Reason = Reason::Limitation("added manifests and customizations are not applied");

fn list_unread_link(link: &Field<Link>, report: &mut Report) {
    if link.name.is_non_empty() {
        report.not_checked(format!("what {} adds to the install", link.name), NOT_FOLLOWED, link);
    }
}

fn check_name_length(name: &Text, report: &mut Report) {
    if name.is_present() && name.len() > MAX_LABEL_LENGTH {
        report.add(&REFUSED, name, format!("is longer than {MAX_LABEL_LENGTH} characters"));
    }
}

fn check_hibernate_after(time: &Text, report: &mut Report) {
    report.allow(time, is_duration(time), "a duration such as 8h; there is no unit for days");
}
