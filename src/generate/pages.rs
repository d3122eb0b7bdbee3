//! What each template is filled with. Every member is YAML text already, so a user's value stays a value.

use std::collections::BTreeMap;

use askama::Template;
use serde_json::Value;

use crate::clouds::limits_of;
use crate::error::Result;
use crate::openshift::Role;
use crate::openshift::machine_api::{CLUSTER_LABEL, ROLE_LABEL, SET_LABEL, TYPE_LABEL};
use crate::provider::{InstallPlan, PlannedMachineSet};
use crate::settings::HealthCheck;
use crate::yaml::to_text;

pub const OS_STREAM_LABEL: &str = "machineconfiguration.openshift.io/osstream";

#[derive(Template)]
#[template(path = "machine.yaml", escape = "none")]
pub(super) struct MachinePage {
    name: String,
    labels: String,
    provider_spec: String,
}

#[derive(Template)]
#[template(path = "machine-set.yaml", escape = "none")]
pub(super) struct MachineSetPage {
    name: String,
    labels: String,
    replicas: i64,
    selector: String,
    machine_labels: String,
    /// On an edge pool, whose Nodes are also tainted.
    node_labels: Option<String>,
    provider_spec: String,
}

#[derive(Template)]
#[template(path = "control-plane-machine-set.yaml", escape = "none")]
pub(super) struct ControlPlanePage {
    labels: String,
    replicas: usize,
    selector: String,
    failure_domains: Option<String>,
    machine_labels: String,
    provider_spec: String,
}

#[derive(Template)]
#[template(path = "machine-health-check.yaml", escape = "none")]
pub(super) struct HealthCheckPage {
    name: String,
    spec: String,
}

impl MachinePage {
    pub fn new(plan: &InstallPlan, index: usize, provider_spec: &Value) -> Result<Self> {
        Ok(Self {
            name: to_text(&format!("{}-master-{index}", plan.infra_id))?,
            labels: with_os_stream(plan, role_labels(plan, Role::Master))?,
            provider_spec: to_text(provider_spec)?,
        })
    }
}

impl MachineSetPage {
    pub fn new(plan: &InstallPlan, set: &PlannedMachineSet<Value>) -> Result<Self> {
        let mut selector = cluster_label(plan);
        selector.insert(SET_LABEL, &set.name);
        let mut machine_labels = role_labels(plan, set.role);
        machine_labels.insert(SET_LABEL, &set.name);
        let has_role_labels = limits_of(plan.platform).labels_sets_with_role;
        let own_labels = if has_role_labels { role_labels(plan, set.role) } else { cluster_label(plan) };
        Ok(Self {
            name: to_text(&set.name)?,
            labels: with_os_stream(plan, own_labels)?,
            replicas: set.replicas.value,
            selector: to_text(&selector)?,
            machine_labels: with_os_stream(plan, machine_labels)?,
            node_labels: if set.role == Role::Edge { Some(to_text(&set.node_labels)?) } else { None },
            provider_spec: to_text(&set.spec)?,
        })
    }
}

impl ControlPlanePage {
    pub fn new(plan: &InstallPlan) -> Result<Self> {
        Ok(Self {
            labels: with_os_stream(plan, cluster_label(plan))?,
            replicas: plan.masters.len(),
            selector: to_text(&role_labels(plan, Role::Master))?,
            failure_domains: if plan.failure_domains.is_null() { None } else { Some(to_text(&plan.failure_domains)?) },
            machine_labels: with_os_stream(plan, role_labels(plan, Role::Master))?,
            provider_spec: to_text(&plan.template)?,
        })
    }
}

impl HealthCheckPage {
    pub fn new(health_check: &HealthCheck) -> Result<Self> {
        Ok(Self { name: to_text(&health_check.name)?, spec: to_text(&health_check.spec)? })
    }
}

type LabelSet<'a> = BTreeMap<&'static str, &'a str>;

fn cluster_label(plan: &InstallPlan) -> LabelSet<'_> {
    [(CLUSTER_LABEL, plan.infra_id.as_str())].into()
}

fn role_labels(plan: &InstallPlan, role: Role) -> LabelSet<'_> {
    [(CLUSTER_LABEL, plan.infra_id.as_str()), (ROLE_LABEL, role.name()), (TYPE_LABEL, role.name())].into()
}

/// The OS stream is on objects and templates, never in a selector.
fn with_os_stream<'a>(plan: &'a InstallPlan, mut labels: LabelSet<'a>) -> Result<String> {
    if let Some(stream) = &plan.os_stream {
        labels.insert(OS_STREAM_LABEL, stream);
    }
    to_text(&labels)
}
