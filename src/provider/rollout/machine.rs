//! A control-plane Machine that exists, read into one cloud's types.

use std::collections::HashSet;

use crate::decode::{Strictness, decode, report_duplicates};
use crate::finding::schema_rules::REQUIRED;
use crate::finding::{Class, Finding, Report};
use crate::openshift::machine_api::{CLUSTER_LABEL, MachineSpec, Object, Selector, label, paths};
use crate::openshift::{Kind, Platform};
use crate::provider::{Admission, Cloud, ProviderSpec};
use crate::yaml::{Node, NodeKind};

pub struct ExistingMachine<C: Cloud> {
    pub name: String,
    pub created: String,
    pub deleting: bool,
    /// Its status has an error message.
    pub failed: bool,
    /// Its controller as `Kind/name`, unless that is a ControlPlaneMachineSet.
    pub other_owner: Option<String>,
    pub spec: C::Spec,
}

/// Tells the cloud of a providerSpec.
type PlatformOf = fn(Node) -> Option<Platform>;

impl<C: Cloud> ExistingMachine<C> {
    /// Newest first, and each name once.
    pub fn read_all<'d>(
        nodes: impl Iterator<Item = Node<'d>>,
        platform_of: PlatformOf,
        faults: &mut Vec<Finding>,
    ) -> Vec<(Node<'d>, Self)> {
        let mut machines = Vec::new();
        for node in nodes {
            machines.push((node, Self::read(node, platform_of, faults)));
        }
        machines.sort_by(|(_, a), (_, b)| b.created.cmp(&a.created).then_with(|| b.name.cmp(&a.name)));
        let mut seen = HashSet::new();
        machines.retain(|(_, machine)| seen.insert(machine.name.clone()));
        machines
    }

    /// Adds to `faults` only what makes the Machine unreadable. What it refers to may be why it is to be replaced.
    fn read(node: Node, platform_of: PlatformOf, faults: &mut Vec<Finding>) -> Self {
        let mut report = Report::new(node);
        report_duplicates(&mut report, node, Strictness::Kubernetes);
        let metadata = decode::<Object<MachineSpec>>(node, Strictness::Kubernetes, &mut report).value.metadata;
        report.require(&metadata.name);
        let mut spec = match node.find(paths::MACHINE_PROVIDER_SPEC) {
            Some(written) if platform_of(written) == Some(C::PLATFORM) => {
                decode(written, Strictness::ProviderSpec, &mut report).value
            }
            other => {
                let text = format!("this control-plane Machine has no providerSpec of kind {}", C::Spec::KIND);
                report.add(&REQUIRED, other.or(node.get("spec")).unwrap_or(node), text);
                C::Spec::default()
            }
        };
        // The operator passes over a misspelt or misplaced key, as the comparison here does.
        faults.extend(
            report.into_findings().into_iter().filter(|finding| finding.is_error() && finding.class != Class::Key),
        );
        spec.apply_webhook_defaults(metadata.labels.text(CLUSTER_LABEL).unwrap_or_default());
        Self {
            name: metadata.name.value.clone(),
            created: metadata.creation_timestamp.value.clone(),
            deleting: metadata.deletion_timestamp.is_non_empty(),
            failed: node.get("status").is_some_and(|status| !status.get_text("errorMessage").is_empty()),
            other_owner: other_owner(node),
            spec,
        }
    }
}

fn other_owner(machine: Node) -> Option<String> {
    let mut owners = machine.find("metadata.ownerReferences")?.items();
    let controller = owners.find(|owner| owner.get_text("controller").eq_ignore_ascii_case("true"))?;
    let kind = controller.get_text("kind");
    if kind == Kind::Cpms.name() {
        return None;
    }
    Some(format!("{kind}/{}", controller.get_text("name")))
}

/// A Machine whose labels cannot be read may be selected, so it counts.
pub fn selects(selector: &Selector, machine: Node) -> bool {
    let is_malformed = |path| machine.find(path).is_some_and(|node| node.kind() != NodeKind::Mapping);
    if is_malformed("metadata") || is_malformed("metadata.labels") {
        return true;
    }
    selector.first_miss(|key| label(machine, "metadata.labels", key)).is_none()
}
