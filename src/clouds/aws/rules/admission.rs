//! What the API server and OpenShift's webhooks fill in and refuse.

use std::collections::HashSet;

use crate::clouds::aws::provider_spec::{MarketType, ReferenceKind, Tenancy};
use crate::clouds::aws::{FailureDomain, Spec};
use crate::finding::Report;
use crate::finding::schema_rules::{NOT_ALLOWED, REQUIRED};
use crate::openshift::Kind;
use crate::openshift::machine_api::rules::machine::{INEFFECTIVE, REFUSED};
use crate::provider::Admission;
use crate::provider::compare::ClusterDefault;
use crate::yaml::{List, Node, State};

/// The webhook's instance types for amd64 and arm64 clusters.
const DEFAULT_TYPES: [&str; 2] = ["m5.large", "m6g.large"];

impl Admission for Spec {
    fn check_admission(&mut self, _: &str, _: Kind, report: &mut Report) {
        check_spec(self, report);
        check_market(self, report);
        check_placement(self, report);
    }

    fn apply_webhook_defaults(&mut self, _: &str) {
        self.instance_type.default_to(DEFAULT_TYPES[0]);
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
                could_be: |kind| DEFAULT_TYPES.iter().any(|name| kind == name),
            });
        }
        defaults
    }

    fn check_domains(domains: &List<FailureDomain>, _: Option<Node>, report: &mut Report) {
        for domain in domains.iter() {
            let (placement, subnet) = (&domain.placement, &domain.subnet);
            if placement.is_absent() && subnet.is_absent() {
                report.add(&NOT_ALLOWED, domain, "is empty; it needs `placement` or `subnet`");
            }
            if placement.is_present() {
                report.require_present(&placement.availability_zone);
            }
            if !subnet.is_present() || !report.require_present(&subnet.kind) {
                continue;
            }
            let forms = [
                (ReferenceKind::Id, "ID", subnet.id.origin),
                (ReferenceKind::Arn, "ARN", subnet.arn.origin),
                (ReferenceKind::Filters, "Filters", subnet.filters.origin),
            ];
            for (kind, name, at) in forms {
                match (kind == subnet.kind.value, at.state) {
                    (true, State::Absent) => _ = report.add(&REQUIRED, at, format!("is required when type is {name}")),
                    (false, State::Written) => {
                        _ = report.add(&NOT_ALLOWED, at, format!("is allowed only when type is {name}"))
                    }
                    _ => {}
                }
            }
            subnet.filters.iter().for_each(|filter| _ = report.require_present(&filter.name));
        }
    }
}

fn check_spec(spec: &Spec, report: &mut Report) {
    if spec.instance_type.is_blank() {
        report.add(
            &INEFFECTIVE,
            &spec.instance_type,
            "is not set, so the webhook picks m5.large, or m6g.large on arm64",
        );
    }
    // The installer itself names a copied image by a filter.
    if spec.ami.filters.is_blank() {
        report.require_reference(&REFUSED, &spec.ami.id, "");
    }
    let profile = &spec.iam_instance_profile;
    for unusable in [&spec.ami.arn, &profile.arn].into_iter().filter(|arn| arn.is_non_empty()) {
        report.add(&INEFFECTIVE, unusable, "is ignored here; use `id`");
    }
    if profile.id.is_blank() && profile.arn.is_blank() {
        report.add(
            &INEFFECTIVE,
            &profile.id,
            "is not set, so the Node has no AWS permissions, and may not join the cluster",
        );
    }
    for key in spec.block_devices.iter().map(|device| &device.ebs.kms_key).filter(|key| key.filters.is_non_empty()) {
        report.add(&INEFFECTIVE, &key.filters, "is ignored here; use `id` or `arn`");
    }
    let mut names = HashSet::new();
    for tag in spec.tags.iter().filter(|tag| tag.name.is_present() && !names.insert(tag.name.as_str())) {
        report.add(&INEFFECTIVE, &tag.name, format!("tag {} is a duplicate; only the first counts", tag.name));
    }
    for balancer in spec.load_balancers.iter() {
        report.require_as(&REFUSED, &balancer.name, "");
        report.require_present(&balancer.kind);
    }
}

fn is_id(text: &str, prefix: &str, lengths: &[usize]) -> bool {
    text.strip_prefix(prefix).is_some_and(|hex| {
        lengths.contains(&hex.len()) && hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    })
}

fn check_market(spec: &mut Spec, report: &mut Report) {
    let (market, spot, reservation) = (&spec.market_type, &spec.spot_market_options, &mut spec.capacity_reservation_id);
    let is_spot = market.value == MarketType::Spot || market.is_absent() && spot.is_present();
    if spot.is_present() && market.is_present() && !is_spot {
        report.add(&REFUSED, market, format!("{:?} cannot stand beside `spotMarketOptions`", market.value));
    }
    if market.value == MarketType::CapacityBlock {
        report.require_as(&REFUSED, reservation, "with marketType CapacityBlock");
    }
    if reservation.is_non_empty() && !is_id(reservation, "cr-", &[17]) {
        report
            .add(&REFUSED, &*reservation, format!("{reservation} is not `cr-` and 17 hexadecimal digits"))
            .nonexistent();
        reservation.invalidate();
    } else if reservation.is_non_empty() && is_spot {
        report.add(&REFUSED, &*reservation, format!("{reservation} cannot be used by a spot instance"));
    }
}

fn check_placement(spec: &Spec, report: &mut Report) {
    if report.within(&REFUSED, &spec.placement_group_partition, 1, 7) {
        report.require_as(&REFUSED, &spec.placement_group_name, "with `placementGroupPartition`");
    }
    let Some(host) = spec.placement.host.if_present() else { return };
    let (affinity, dedicated) = (&host.affinity, &host.dedicated_host);
    if spec.placement.tenancy.value != Tenancy::Host {
        report.add(&REFUSED, host, "needs `tenancy: host`");
    }
    if report.require_as(&REFUSED, affinity, "") {
        report.allow(
            affinity,
            ["AnyAvailable", "DedicatedHost"].contains(&affinity.as_str()),
            "AnyAvailable or DedicatedHost",
        );
    }
    let (strategy, id) = (&dedicated.allocation_strategy, &dedicated.id);
    match strategy.as_str() {
        _ if dedicated.is_absent() && affinity.as_str() != "DedicatedHost" => {}
        "" | "UserProvided" => {
            _ = report.require_as(&REFUSED, id, "")
                && report.allow(id, is_id(id, "h-", &[8, 17]), "`h-` and 8 or 17 hexadecimal digits")
        }
        "Dynamic" if id.is_non_empty() || affinity.as_str() == "AnyAvailable" => {
            report.add(&REFUSED, strategy, "Dynamic takes no `id`, and needs affinity DedicatedHost");
        }
        other => _ = report.allow(strategy, other == "Dynamic", "UserProvided or Dynamic"),
    }
}
