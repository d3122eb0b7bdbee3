//! What the API server and OpenShift's webhooks fill in and refuse.

use std::collections::HashSet;

use super::image::AMI_BY_FILTER;
use crate::clouds::aws::provider_spec::{DomainSubnet, HostPlacement, MarketType, ReferenceKind, Tenancy};
use crate::clouds::aws::{FailureDomain, Spec};
use crate::finding::Report;
use crate::finding::schema_rules::{NOT_ALLOWED, REQUIRED};
use crate::openshift::Kind;
use crate::openshift::machine_api::rules::machine::{INEFFECTIVE, REFUSED};
use crate::provider::Admission;
use crate::provider::compare::ClusterDefault;
use crate::yaml::{Field, List, Node, State};

// The webhook's instance types, by the cluster's architecture.
const DEFAULT_AMD64_TYPE: &str = "m5.large";
const DEFAULT_ARM64_TYPE: &str = "m6g.large";

impl Admission for Spec {
    fn check_admission(&mut self, _: &str, _: Kind, report: &mut Report) {
        check_spec(self, report);
        check_market(self, report);
        check_placement_group(self, report);
        if let Some(host) = self.placement.host.if_present() {
            check_host_placement(host, self.placement.tenancy.value, report);
        }
    }

    fn apply_webhook_defaults(&mut self, _: &str) {
        self.instance_type.default_to(DEFAULT_AMD64_TYPE);
        self.user_data_secret.default_name("worker-user-data");
        if self.credentials_secret.is_absent() {
            self.credentials_secret.default_name("aws-cloud-credentials");
        }
    }

    fn cluster_defaults(&self) -> Vec<ClusterDefault> {
        let mut defaults = Vec::new();
        if self.placement.region.is_blank() {
            defaults.push(ClusterDefault { path: "placement.region", could_be: |_| true });
        }
        if self.instance_type.origin.state == State::Derived {
            defaults.push(ClusterDefault {
                path: "instanceType",
                could_be: |name| name == DEFAULT_AMD64_TYPE || name == DEFAULT_ARM64_TYPE,
            });
        }
        defaults
    }

    fn check_domains(domains: &List<FailureDomain>, _: Option<Node>, report: &mut Report) {
        for domain in domains.iter() {
            let FailureDomain { placement, subnet } = &domain.value;
            if placement.is_absent() && subnet.is_absent() {
                report.add(&NOT_ALLOWED, domain, "is empty; it needs `placement` or `subnet`");
            }
            if placement.is_present() {
                report.require_present(&placement.availability_zone);
            }
            if subnet.is_present() {
                check_domain_subnet(subnet, report);
            }
        }
    }
}

/// It has the one key that its `type` names.
fn check_domain_subnet(subnet: &DomainSubnet, report: &mut Report) {
    if !report.require_present(&subnet.kind) {
        return;
    }
    let forms = [
        (ReferenceKind::Id, "ID", subnet.id.origin),
        (ReferenceKind::Arn, "ARN", subnet.arn.origin),
        (ReferenceKind::Filters, "Filters", subnet.filters.origin),
    ];
    for (kind, type_name, key) in forms {
        let is_named = kind == subnet.kind.value;
        if is_named && key.state == State::Absent {
            report.add(&REQUIRED, key, format!("is required when type is {type_name}"));
        } else if !is_named && key.state == State::Written {
            report.add(&NOT_ALLOWED, key, format!("is allowed only when type is {type_name}"));
        }
    }
    for filter in subnet.filters.iter() {
        report.require_present(&filter.name);
    }
}

fn check_spec(spec: &Spec, report: &mut Report) {
    if spec.instance_type.is_blank() {
        let text = format!("is not set, so the webhook picks {DEFAULT_AMD64_TYPE}, or {DEFAULT_ARM64_TYPE} on arm64");
        report.add(&INEFFECTIVE, &spec.instance_type, text);
    }
    if spec.ami.filters.is_blank() {
        report.require_reference(&REFUSED, &spec.ami.id, "");
    } else if spec.ami.id.is_blank() {
        let text = "names the image by filters, and the webhook refuses a Machine without `ami.id`";
        report.add(&AMI_BY_FILTER, &spec.ami, text).help("give the image's id");
    }
    let profile = &spec.iam_instance_profile;
    for unusable in [&spec.ami.arn, &profile.arn].into_iter().filter(|arn| arn.is_non_empty()) {
        report.add(&INEFFECTIVE, unusable, "is ignored here; use `id`");
    }
    if profile.id.is_blank() && profile.arn.is_blank() {
        let text = "is not set, so the Node has no AWS permissions, and may not join the cluster";
        report.add(&INEFFECTIVE, &profile.id, text);
    }
    for key in spec.block_devices.iter().map(|device| &device.ebs.kms_key).filter(|key| key.filters.is_non_empty()) {
        report.add(&INEFFECTIVE, &key.filters, "is ignored here; use `id` or `arn`");
    }
    let mut names = HashSet::new();
    for name in spec.tags.iter().filter_map(|tag| tag.name.if_present()) {
        let is_new = names.insert(name.as_str());
        if !is_new {
            report.add(&INEFFECTIVE, name, format!("tag {name} is a duplicate; only the first counts"));
        }
    }
    for balancer in spec.load_balancers.iter() {
        report.require_as(&REFUSED, &balancer.name, "");
        report.require_present(&balancer.kind);
    }
}

/// Whether the text is the prefix and one of these numbers of hexadecimal digits.
fn is_id(text: &str, prefix: &str, lengths: &[usize]) -> bool {
    let Some(digits) = text.strip_prefix(prefix) else { return false };
    lengths.contains(&digits.len()) && digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn check_market(spec: &mut Spec, report: &mut Report) {
    let Spec { market_type: market, spot_market_options: spot, capacity_reservation_id: reservation, .. } = spec;
    let is_spot = market.value == MarketType::Spot || (market.is_absent() && spot.is_present());
    if spot.is_present() && market.is_present() && !is_spot {
        report.add(&REFUSED, &*market, format!("{:?} cannot stand beside `spotMarketOptions`", market.value));
    }
    if market.value == MarketType::CapacityBlock {
        report.require_as(&REFUSED, reservation, "with marketType CapacityBlock");
    }
    if reservation.is_non_empty() && !is_id(reservation, "cr-", &[17]) {
        let text = format!("{reservation} is not `cr-` and 17 hexadecimal digits");
        report.add(&REFUSED, &*reservation, text).nonexistent();
        reservation.invalidate();
    } else if reservation.is_non_empty() && is_spot {
        report.add(&REFUSED, &*reservation, format!("{reservation} cannot be used by a spot instance"));
    }
}

fn check_placement_group(spec: &Spec, report: &mut Report) {
    if report.within(&REFUSED, &spec.placement_group_partition, 1, 7) {
        report.require_as(&REFUSED, &spec.placement_group_name, "with `placementGroupPartition`");
    }
}

fn check_host_placement(host: &Field<HostPlacement>, tenancy: Tenancy, report: &mut Report) {
    let HostPlacement { affinity, dedicated_host } = &host.value;
    if tenancy != Tenancy::Host {
        report.add(&REFUSED, host, "needs `tenancy: host`");
    }
    if report.require_as(&REFUSED, affinity, "") {
        let is_known = matches!(affinity.as_str(), "AnyAvailable" | "DedicatedHost");
        report.allow(affinity, is_known, "AnyAvailable or DedicatedHost");
    }
    if dedicated_host.is_absent() && affinity.as_str() != "DedicatedHost" {
        return;
    }
    let id = &dedicated_host.id;
    let strategy = &dedicated_host.allocation_strategy;
    match strategy.as_str() {
        "" | "UserProvided" => {
            if report.require_as(&REFUSED, id, "") {
                report.allow(id, is_id(id, "h-", &[8, 17]), "`h-` and 8 or 17 hexadecimal digits");
            }
        }
        "Dynamic" => {
            if id.is_non_empty() || affinity.as_str() == "AnyAvailable" {
                report.add(&REFUSED, strategy, "Dynamic takes no `id`, and needs affinity DedicatedHost");
            }
        }
        _ => {
            report.allow(strategy, false, "UserProvided or Dynamic");
        }
    }
}
