//! A ControlPlaneMachineSet and its Machines, read into one cloud's types.

use crate::cloud::{Cloud, Platform};
use crate::finding::{Finding, Report};
use crate::judge::platform_of;
use crate::machine_api::{
    CLUSTER_LABEL, ControlPlaneSpec, ControlPlaneState, MachineSpec, Object, ObjectKind, Selector,
};
use crate::plan;
use crate::source::read::{REQUIRED, read, report_duplicates};
use crate::source::{Dialect, Kind, Node, Origin};

pub const DOMAINS: &str = "spec.template.machines_v1beta1_machine_openshift_io.failureDomains";
pub const LABELS: &str = "spec.template.machines_v1beta1_machine_openshift_io.metadata.labels";
pub const TEMPLATE: &str = "spec.template.machines_v1beta1_machine_openshift_io.spec.providerSpec.value";
pub const MACHINE_SPEC: &str = "spec.providerSpec.value";

/// Faults are passed over here: the judge reports them.
pub struct Set<C: Cloud> {
    pub spec: ControlPlaneSpec,
    /// With the webhook's defaults.
    pub template: C::Spec,
    pub domains: Vec<C::Domain>,
    /// Paths of the template's values that could not be read.
    pub unread: Vec<String>,
}

impl<C: Cloud> Set<C> {
    pub fn read(root: Node) -> Self {
        let (spec, mut unheard) = (spec_of(root), Report::new(root));
        let mut template = read(&mut unheard, origin(root, TEMPLATE), Dialect::ProviderSpec).value;
        let unread = unheard.unreadable_below(origin(root, TEMPLATE));
        C::admit(&mut template, label(root, LABELS, CLUSTER_LABEL).unwrap_or_default(), true, &mut unheard);
        let domains = C::domains(&spec.template.machines.failure_domains).iter().map(|it| it.value.clone()).collect();
        Self { spec, template, domains, unread }
    }

    /// The template in each failure domain, or alone when there is none.
    pub fn places(&self) -> Vec<C::Spec> {
        plan::variants::<C>(&self.template, self.domains.iter())
    }
}

pub fn spec_of(root: Node) -> ControlPlaneSpec {
    read(&mut Report::new(root), origin(root, "spec"), Dialect::Kubernetes).value
}

pub fn replicas(spec: &ControlPlaneSpec) -> i64 {
    spec.replicas.set().map_or(3, |replicas| replicas.value)
}

pub fn is_active(spec: &ControlPlaneSpec) -> bool {
    spec.state.value == ControlPlaneState::Active
}

fn origin(root: Node, path: &str) -> Origin {
    root.find(path).map_or(Origin::NOWHERE, Origin::from)
}

/// The field to point a finding at, or the providerSpec where a set lacks it.
pub fn place_in(root: Node, path: &str) -> Origin {
    root.find(path).or(root.find(TEMPLATE)).unwrap_or(root).into()
}

pub fn label<'d>(object: Node<'d>, labels: &str, key: &str) -> Option<&'d str> {
    object.find(labels)?.entries().find(|(name, _)| name.text() == key).map(|(_, value)| value.text())
}

/// A Machine whose labels cannot be read may be selected, so it counts.
pub fn selects(selector: &Selector, machine: Node) -> bool {
    let is_garbled = |path| machine.find(path).is_some_and(|node| node.kind() != Kind::Mapping);
    ["metadata", "metadata.labels"].into_iter().any(is_garbled)
        || selector.first_miss(|key| label(machine, "metadata.labels", key)).is_none()
}

pub fn platform_at(object: Node, path: &str) -> Option<Platform> {
    platform_of(object.find(path)?)
}

pub struct Machine<C: Cloud> {
    pub name: String,
    pub created: String,
    pub deleting: bool,
    /// Its status has an error message.
    pub failed: bool,
    /// Its controller as `Kind/name`, unless that is a ControlPlaneMachineSet.
    pub other_owner: Option<String>,
    pub spec: C::Spec,
}

impl<C: Cloud> Machine<C> {
    /// Adds to `faults` only what makes the Machine unreadable. What it refers to may be why it is to be replaced.
    pub fn read(node: Node, faults: &mut Vec<Finding>) -> Self {
        let mut report = Report::new(node);
        report_duplicates(&mut report, node, Dialect::Kubernetes);
        let Object { metadata, .. } = read::<Object<MachineSpec>>(&mut report, node, Dialect::Kubernetes).value;
        report.require(&metadata.name);
        let mut spec = C::Spec::default();
        if platform_at(node, MACHINE_SPEC) == Some(C::PLATFORM) {
            spec = read(&mut report, origin(node, MACHINE_SPEC), Dialect::ProviderSpec).value;
        } else {
            let text = format!("this control-plane Machine has no providerSpec of kind {}", C::SPEC_KIND);
            report.add(&REQUIRED, node.find(MACHINE_SPEC).or(node.get("spec")).unwrap_or(node), text);
        }
        // The operator passes over a misspelt or misplaced key, as the comparison here does.
        let unreadable = |it: &Finding| it.is_error() && !["key-misspelt", "key-misplaced"].contains(&it.rule.id);
        faults.extend(report.finish().0.into_iter().filter(unreadable));
        C::admit(&mut spec, metadata.labels.text(CLUSTER_LABEL).unwrap_or_default(), false, &mut Report::new(node));
        let mut owners = node.find("metadata.ownerReferences").into_iter().flat_map(Node::items);
        let controller = owners.find(|owner| owner.get_text("controller").eq_ignore_ascii_case("true"));
        let other = controller.filter(|owner| owner.get_text("kind") != ObjectKind::ControlPlaneMachineSet.name());
        Self {
            name: metadata.name.value.clone(),
            created: metadata.creation_timestamp.value.clone(),
            deleting: metadata.deletion_timestamp.is_given(),
            failed: node.get("status").is_some_and(|status| !status.get_text("errorMessage").is_empty()),
            other_owner: other.map(|owner| format!("{}/{}", owner.get_text("kind"), owner.get_text("name"))),
            spec,
        }
    }

    /// Newest first.
    pub fn read_all<'d>(nodes: impl Iterator<Item = Node<'d>>, faults: &mut Vec<Finding>) -> Vec<(Node<'d>, Self)> {
        let mut machines: Vec<_> = nodes.map(|node| (node, Self::read(node, faults))).collect();
        machines.sort_by(|(_, a), (_, b)| (&b.created, &b.name).cmp(&(&a.created, &a.name)));
        let mut seen = std::collections::HashSet::new();
        machines.retain(|(_, machine)| seen.insert(machine.name.clone()));
        machines
    }
}
