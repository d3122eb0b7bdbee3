//! Judges one Machine API object.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{Judge, MAX_POOL_ZONES, MAX_SPREAD, TypedObject, foreign};
use crate::cloud::{Cloud, Platform, on_cloud};
use crate::finding::{Report, suggest};
use crate::machine_api::compare::Comparable;
use crate::machine_api::rules::control_plane::{self, DOMAINS};
use crate::machine_api::rules::fleet::{Detail, Digest};
use crate::machine_api::rules::health_check;
use crate::machine_api::rules::machine::{self, REFUSED, STALLS, WRONG_KIND};
use crate::machine_api::{
    CLUSTER_LABEL, ControlPlaneSpec, ControlPlaneState, FailureDomains, GROUP, HealthCheckSpec, Labels, MachineSetSpec,
    MachineSpec, Object, ObjectKind, ObjectMeta, StrategyKind,
};
use crate::plan::{self, Request, Role};
use crate::release::Release;
use crate::rollout::change::Changeable;
use crate::rollout::{ControlPlane, Member, Variant};
use crate::source::read::{NOT_ALLOWED, read, report_duplicates};
use crate::source::{Dialect, Field, Kind, Node, StringMap, Text};

/// A Machine, or the template of one.
struct Machine<'a> {
    labels: &'a StringMap,
    spec: &'a MachineSpec,
    /// In a ControlPlaneMachineSet.
    domains: Option<&'a FailureDomains>,
    /// The object's metadata, if it is a Machine itself.
    own: Option<&'a ObjectMeta>,
}

impl Judge<'_> {
    /// `None` for an object of another kind.
    pub(super) fn manifest(self, object: TypedObject, report: &mut Report) -> Option<Digest> {
        let node = report.subject;
        let kind = kind_of(object, report)?;
        report_duplicates(report, node, Dialect::Kubernetes);
        let name = node.find("metadata.name");
        let mut digest = Digest {
            kind,
            platform: None,
            name: name.map_or("", Node::text).into(),
            file: node.document.chunk.file.name.clone(),
            position: name.unwrap_or(node).position(),
            labels: Labels::default(),
            machines: 1,
            detail: None,
        };
        match kind {
            ObjectKind::Machine => {
                let Object { metadata, spec, .. } = &read_object::<MachineSpec>(kind, report);
                self.machine(
                    &Machine { labels: &metadata.labels, spec, domains: None, own: Some(metadata) },
                    &mut digest,
                    report,
                );
            }
            ObjectKind::MachineSet => self.machine_set(&read_object(kind, report).spec, &mut digest, report),
            ObjectKind::ControlPlaneMachineSet => {
                self.control_plane(&read_object(kind, report).spec, &mut digest, report)
            }
            ObjectKind::MachineHealthCheck => {
                let spec = read_object::<HealthCheckSpec>(kind, report).spec;
                digest.detail = health_check::check(&spec, report).map(|watch| Box::new(Detail::Watch(watch)));
            }
        }
        Some(digest)
    }

    fn machine_set(self, spec: &Field<MachineSetSpec>, digest: &mut Digest, report: &mut Report) {
        report.within(&STALLS, &spec.replicas, 0, i64::MAX);
        digest.machines = spec.replicas.set().map_or(1, |replicas| replicas.max(0));
        if spec.template.is_absent() {
            let missing = if spec.is_absent() { spec.origin } else { spec.template.origin };
            return report.missing(&STALLS, missing, "for a machine to be created");
        }
        let labels = &spec.template.metadata.labels;
        machine::check_selector(&spec.selector, labels, report);
        self.machine(&Machine { labels, spec: &spec.template.spec, domains: None, own: None }, digest, report);
    }

    fn control_plane(self, spec: &Field<ControlPlaneSpec>, digest: &mut Digest, report: &mut Report) {
        if !control_plane::check(spec, report) {
            return;
        }
        let template = &spec.template.machines;
        let labels = &template.metadata.labels;
        if spec.selector.is_set() && labels.is_set() && !report.is_unresolved_at(labels) {
            machine::check_selector(&spec.selector, labels, report);
        }
        digest.machines = if spec.replicas.value == 5 { 5 } else { 3 };
        let machine = Machine { labels, spec: &template.spec, domains: Some(&template.failure_domains), own: None };
        let variants = self.machine(&machine, digest, report);
        if !variants.is_empty() && !spec.selector.is_empty() {
            digest.detail = Some(Box::new(Detail::ControlPlane(ControlPlane {
                replicas: digest.machines as usize,
                active: spec.state.value == ControlPlaneState::Active,
                on_delete: spec.strategy.kind.value == StrategyKind::OnDelete,
                selector: spec.selector.value.clone(),
                variants,
                template_at: report.locate(&template.spec.provider_spec.payload),
            })));
        }
    }

    /// Returns the machines that a ControlPlaneMachineSet would make.
    fn machine(self, machine: &Machine, digest: &mut Digest, report: &mut Report) -> Vec<Variant> {
        digest.labels = Labels::new(machine.labels);
        machine::check_machine(machine.labels, machine.spec, report);
        let value = &machine.spec.provider_spec.payload;
        if value.is_absent() {
            report.missing(&STALLS, value.origin, "for a machine to be created");
        }
        let Some(node) = value.set().and_then(|value| report.document.node(value.origin.id)) else { return Vec::new() };
        if node.kind() != Kind::Mapping {
            report.add(&REFUSED, node, "must be a mapping").unresolved();
            return Vec::new();
        }
        let Some(platform) = platform_of(node) else {
            foreign::check(node, machine.domains, report);
            return Vec::new();
        };
        digest.platform = Some(platform);
        on_cloud!(platform, C => self.provider_spec::<C>(machine, node, digest, report))
    }

    fn provider_spec<C: Changeable>(
        self,
        machine: &Machine,
        node: Node,
        digest: &mut Digest,
        report: &mut Report,
    ) -> Vec<Variant> {
        let in_set = machine.domains.is_some();
        let mut spec: Field<C::Spec> = read(report, node, Dialect::ProviderSpec);
        let unread = unread_fields::<C>(node, machine.domains, report);
        match node.get("kind") {
            Some(kind) if kind.scalar().is_some() && kind.text() != C::SPEC_KIND => {
                // Only the control-plane operator goes by the kind.
                let draft = report.add(
                    &REFUSED,
                    kind,
                    format!("{:?} is not a providerSpec kind; did you mean {}?", kind.text(), C::SPEC_KIND),
                );
                draft.fix(C::SPEC_KIND).warning_if(!in_set);
            }
            _ => {}
        }
        C::admit(&mut spec, machine.labels.text(CLUSTER_LABEL).unwrap_or_default(), in_set, report);
        let role = if in_set { Role::Master } else { machine::role(machine.labels) };
        machine::check_user_data(role, C::user_data(&spec), report);

        let specs = match machine.domains {
            Some(domains) if C::domains(domains).len() * node.subtree().len() > MAX_SPREAD => {
                let text = format!("is over the limit: its length times the providerSpec's may come to {MAX_SPREAD}");
                report.add(&NOT_ALLOWED, C::domains(domains), text);
                return Vec::new();
            }
            Some(domains) => spread::<C>(&spec, domains, report),
            None => vec![spec.value],
        };
        let pool_zones: Vec<Text> = specs.iter().take(MAX_POOL_ZONES).map(|spec| C::shape(spec).zone).collect();
        for spec in &specs {
            let account = C::accounts(self.facts).get(C::spec_scope(spec, &self.options.os_cloud));
            let request =
                Request { role, spec, architecture: None, creates: &self.options.creates, pool_zones: &pool_zones };
            C::judge(&request, &account.facts, report);
        }

        let variant = |spec: &C::Spec, reduce: fn(&C::Spec, Release) -> Comparable| {
            let mut comparable = reduce(spec, self.options.release);
            comparable.pass_over(&unread);
            Variant::new::<C>(spec, comparable)
        };
        if let (Some(metadata), Role::Master, [spec]) = (machine.own, role, specs.as_slice()) {
            digest.detail = Some(Box::new(Detail::Member(Member {
                name: metadata.name.value.clone(),
                created: metadata.creation_timestamp.value.clone(),
                deleting: metadata.deletion_timestamp.is_given(),
                variant: variant(spec, Comparable::existing::<C>),
            })));
        }
        specs.iter().filter(|_| in_set).map(|spec| variant(spec, Comparable::desired::<C>)).collect()
    }
}

/// Paths of the providerSpec's values that could not be read. A machine whose failure domain is in doubt may be
/// mapped to any, so then all of a domain's fields count.
fn unread_fields<C: Changeable>(spec: Node, domains: Option<&FailureDomains>, report: &Report) -> Vec<String> {
    let mut unread = report.unreadable_below(spec);
    let touches_domain = |path: &String| {
        C::DOMAIN_FIELDS.iter().any(|field| path.starts_with(field) || field.starts_with(path.as_str()))
    };
    let domains_unread = domains.is_some_and(|domains| {
        let listed = C::domains(domains);
        listed.is_invalid() || !report.unreadable_below(listed).is_empty()
    });
    if domains_unread || unread.iter().any(touches_domain) {
        unread.extend(C::DOMAIN_FIELDS.iter().map(|field| (*field).to_owned()));
    }
    unread
}

/// The template in each of its failure domains.
fn spread<C: Cloud>(template: &C::Spec, domains: &FailureDomains, report: &mut Report) -> Vec<C::Spec> {
    let platform = &domains.platform;
    if Platform::ALL.iter().any(|other| *other != C::PLATFORM && other.name() == platform.as_str()) {
        report
            .add(&REFUSED, platform, format!("is {platform}, but the providerSpec is for {}", C::PLATFORM.name()))
            .unresolved();
    }
    let listed = C::domains(domains);
    let specs = plan::variants::<C>(template, listed.iter().map(|domain| &domain.value));
    let mut seen = HashMap::new();
    for (domain, spec) in listed.iter().zip(&specs) {
        let first = *seen.entry(C::domain_key(spec)).or_insert(domain.origin);
        if first != domain.origin {
            report
                .add(&DOMAINS, domain, "is a duplicate of an earlier failure domain, and adds nothing")
                .related(first, "first here");
        }
    }
    specs
}

fn read_object<S: DeserializeOwned + JsonSchema + Default + 'static>(
    kind: ObjectKind,
    report: &mut Report,
) -> Object<S> {
    let object: Field<Object<S>> = read(report, report.subject, Dialect::Kubernetes);
    machine::check_object(kind, &object, report);
    object.value
}

/// Recognises our kinds through slips of spelling, so that a slip is an error and not a skipped document.
pub fn kind_of(object: TypedObject, report: &mut Report) -> Option<ObjectKind> {
    let TypedObject { node, api_version: version, kind: name, typed_by_list } = object;
    let group = version.split('/').next().unwrap_or_default();
    let names = ObjectKind::ALL.map(ObjectKind::name);
    let exact = names.into_iter().find(|known| *known == name);
    let ours = is_our_group(version);
    let meant = match exact {
        // Cluster API has a Machine and a MachineSet too, and only its own name their cluster.
        _ if !ours && node.find("spec.clusterName").is_some() => return None,
        Some(exact)
            if ours
                || !version.contains('/')
                || node.find("spec.template.spec.providerSpec").or(node.find("spec.providerSpec")).is_some()
                    && group.contains("openshift") =>
        {
            Some(exact)
        }
        _ if ours => suggest::misspelling_of(name, names),
        _ => return None,
    };
    // A wrong kind that comes from a list has been reported there.
    if meant.is_none() && !typed_by_list {
        let help = suggest::choices(name, "its kinds are", names);
        match node.get("kind") {
            Some(kind) => report.add(&WRONG_KIND, kind, format!("{GROUP} has no kind {name:?}")).help(help),
            None => report.add(&WRONG_KIND, node, "this object has no `kind`").help(help),
        };
    }
    ObjectKind::ALL.into_iter().find(|kind| Some(kind.name()) == meant)
}

/// Whether an `apiVersion` names the Machine API's group, or a slip for it.
pub(super) fn is_our_group(api_version: &str) -> bool {
    let group = api_version.split('/').next().unwrap_or_default();
    group == GROUP || suggest::misspelling_of(group, [GROUP]).is_some()
}

/// The cloud of a providerSpec. The webhooks go by the cluster's platform, so `kind` may be missing or misspelt.
pub fn platform_of(spec: Node) -> Option<Platform> {
    let kind = spec.get_text("kind");
    let sizes = ["instanceType", "vmSize", "flavor"];
    let exact = Platform::ALL.into_iter().find(|platform| platform.spec_kind() == kind);
    exact.or_else(|| {
        let by_prefix = |platform: Platform| kind.to_ascii_lowercase().starts_with(platform.key());
        let fits =
            |(platform, size): &(Platform, &str)| by_prefix(*platform) || kind.is_empty() && spec.get(size).is_some();
        Platform::ALL.into_iter().zip(sizes).find(fits).map(|(platform, _)| platform)
    })
}
