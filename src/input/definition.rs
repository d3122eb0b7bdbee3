//! Something that shiftvet checks, and how much of it is in sight.

use std::sync::Arc;

use super::linked::ObjectName;
use crate::decode::Unknowns;
use crate::openshift::Kind;
use crate::yaml::{Node, Origin};

/// A whole document, or an object in a carrier.
#[derive(Clone)]
pub struct Definition<'d> {
    pub kind: Kind,
    pub node: Node<'d>,
    pub unknowns: Unknowns,
    pub caveat: Option<Caveat>,
    /// Its policy only informs, or is disabled. Something else may enforce it, so it is judged all the same.
    pub is_unenforced: bool,
    /// The carrier or the build that it comes from. Objects of different ones are not applied together.
    pub bundle: Option<Arc<str>>,
    /// A kustomization lists it, so an overlay that is not in sight may change it.
    pub is_resource: bool,
    /// For an install-config, the Secret by whose name Hive finds it.
    pub holder: Option<ObjectName>,
}

/// Why what is written may not be what reaches the cluster. Each reason names the way out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum Caveat {
    #[strum(to_string = "a `musthave` policy may leave fields out; check the whole object, or use `mustonlyhave`")]
    MustHave,
    #[strum(to_string = "it is a patch for an object that is not in sight; check the patched object")]
    LonePatch,
    #[strum(to_string = "a placeholder stands for whole lines of it; fill it with --var, or check the rendered file")]
    Gaps,
    #[strum(to_string = "PolicyGenerator patches it, and is never run; pipe what it generates to `shiftvet check -`")]
    Generated,
    #[strum(
        to_string = "it is a kustomize patch, and the result was not built; use --expand on an overlay that applies it"
    )]
    Patch,
    #[strum(to_string = "an overlay changes it, and the result was not built; use --expand")]
    Base,
    #[strum(to_string = "it is in a Helm chart, which was not built; use --expand")]
    Chart,
}

impl Caveat {
    /// Whether a tool could show the result, so that the run cannot pass without it.
    pub fn needs_build(self) -> bool {
        matches!(self, Self::Patch | Self::Base | Self::Chart | Self::Generated)
    }
}

impl<'d> Definition<'d> {
    pub fn new(kind: Kind, node: Node<'d>) -> Self {
        let placeholders = node.descendants().filter(|node| node.is_unknown()).map(|node| Origin::from(node).id());
        let unknowns = Unknowns { is_partial: node.has_gaps(), placeholders: placeholders.collect() };
        Self {
            kind,
            node,
            caveat: unknowns.is_partial.then_some(Caveat::Gaps),
            unknowns,
            is_unenforced: false,
            bundle: None,
            is_resource: false,
            holder: None,
        }
    }

    /// Whether it stands inside another object, which may deliver it to any cluster.
    pub fn is_carried(&self) -> bool {
        self.bundle.is_some() && self.node.parent().is_some()
    }

    pub fn with_caveat(mut self, caveat: Caveat) -> Self {
        self.unknowns.is_partial |= caveat != Caveat::Chart;
        // One that a build would lift says the most.
        if self.caveat.is_none_or(|earlier| !earlier.needs_build() && caveat.needs_build()) {
            self.caveat = Some(caveat);
        }
        self
    }

    /// Whether the text, as it is, is all that reaches the cluster.
    pub fn is_applied_as_written(&self) -> bool {
        let is_alone = self.caveat.is_none() && self.bundle.is_none() && !self.is_resource;
        is_alone && self.node.descendants().all(Node::is_as_written)
    }

    /// Whether it has what every object of its kind needs, and that a patch seldom repeats.
    pub fn looks_whole(&self) -> bool {
        let has = |path| self.node.find(path).is_some();
        match self.kind {
            Kind::InstallConfig => true,
            Kind::Machine => has("spec.providerSpec.value.kind"),
            Kind::MachineSet | Kind::Cpms | Kind::HealthCheck => has("spec.selector"),
            Kind::MachineAutoscaler => has("spec.scaleTargetRef") && has("spec.minReplicas") && has("spec.maxReplicas"),
            // All its fields may be left out.
            Kind::ClusterAutoscaler => has("metadata.name"),
            Kind::MachinePool => has("spec.clusterDeploymentRef") && has("spec.name") && has("spec.platform"),
            Kind::ClusterDeployment | Kind::ClusterPool => has("spec.baseDomain") && has("spec.platform"),
            Kind::ClusterImageSet => has("spec.releaseImage"),
        }
    }
}
