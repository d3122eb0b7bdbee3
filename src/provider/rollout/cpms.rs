//! A ControlPlaneMachineSet, read into one cloud's types. The checker, the forecast and the audit all read it here.

use super::{ComparedSpec, ControlPlane};
use crate::decode::{Decoder, Strictness};
use crate::finding::Report;
use crate::openshift::Kind;
use crate::openshift::machine_api::{CLUSTER_LABEL, ControlPlaneMachines, ControlPlaneSpec, StrategyKind, paths};
use crate::provider::{Admission, Cloud, DecodedSpec, ProviderSpec};
use crate::yaml::{FieldPath, List, Location, Node, Origin};

pub struct Cpms<C: Cloud> {
    pub spec: ControlPlaneSpec,
    /// With the webhook's defaults.
    pub template: C::Spec,
    pub domains: List<C::FailureDomain>,
    /// The template's values that could not be read.
    pub unread: Vec<FieldPath>,
}

impl<C: Cloud> Cpms<C> {
    /// Decodes the cloud's parts of `spec`, and reports what the cluster would refuse in them.
    pub fn decode(spec: ControlPlaneSpec, decoder: &Decoder, report: &mut Report) -> Self {
        let machines = &spec.template.machines;
        let mut domains = decode_domains::<C>(machines, decoder, report);
        if domains.is_unknown() {
            // Any of a domain's fields may replace the template's.
            domains.value = vec![decoder.decode(domains.origin, report)];
        }
        let mut decoded = DecodedSpec::<C::Spec>::decode(machines.spec.provider_spec.payload.origin, decoder, report);
        if domains.is_unread() || !report.unreadable_below(&domains).is_empty() {
            decoded.doubt_failure_domain();
        }
        let DecodedSpec { spec: mut template, unread } = decoded;
        let infra_id = machines.metadata.labels.text(CLUSTER_LABEL).unwrap_or_default();
        template.check_admission(infra_id, Kind::Cpms, report);
        template.apply_webhook_defaults(infra_id);
        Self { spec, template, domains, unread }
    }

    /// For a set whose faults are the checker's to report.
    pub fn read(root: Node) -> Self {
        let mut report = Report::new(root);
        let decoder = Decoder::of::<ControlPlaneSpec>(root, Strictness::Kubernetes);
        let spec = decoder.decode(root.get("spec").map_or(Origin::NOWHERE, Origin::from), &mut report);
        Self::decode(spec.value, &decoder, &mut report)
    }

    /// The template in each failure domain, or alone when there is none.
    pub fn specs_by_domain(&self) -> Vec<C::Spec> {
        self.template.in_each_domain(self.domains.iter().map(|domain| &domain.value))
    }

    /// What the operator works from, given [`Self::specs_by_domain`] in the form that it compares.
    pub fn control_plane(&self, specs_by_domain: Vec<ComparedSpec>, template_at: Location) -> ControlPlane {
        ControlPlane {
            replicas: self.spec.machine_count(),
            active: self.spec.is_active(),
            on_delete: self.spec.strategy.kind.value == StrategyKind::OnDelete,
            selector: self.spec.selector.value.clone(),
            specs_by_domain,
            template_at,
        }
    }
}

/// The cloud's list of failure domains, with what the API server refuses in it reported.
pub fn decode_domains<C: Cloud>(
    machines: &ControlPlaneMachines,
    decoder: &Decoder,
    report: &mut Report,
) -> List<C::FailureDomain> {
    let domains = decoder.decode(machines.failure_domains.list(C::PLATFORM), report);
    if machines.failure_domains.has_valid_platform() {
        let template = machines.spec.provider_spec.payload.if_present().and_then(|payload| report.node(payload));
        let is_whole =
            |template: &Node| !decoder.unknowns.is_partial && !template.entries().any(|(key, _)| key.is_unknown());
        C::Spec::check_domains(&domains, template.filter(is_whole), report);
    }
    domains
}

/// The field of a set to point a finding at, or its providerSpec where it lacks that field.
pub fn place_in(root: Node, path: &str) -> Origin {
    root.find(path).or_else(|| root.find(paths::CPMS_PROVIDER_SPEC)).unwrap_or(root).into()
}
