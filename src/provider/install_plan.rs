//! A plan with its cloud's types turned into plain data, for the report and the renderers.

use std::collections::BTreeSet;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::installer_files::InstallerFiles;
use super::plan::Plan;
use super::{Cloud, Install, PlannedMachineSet, PlatformBlock, ProviderSpec, Shape};
use crate::finding::Report;
use crate::openshift::install_config::{MAX_REPLICAS, gates};
use crate::openshift::{Platform, Release, Role};
use crate::yaml::edit::Edit;
use crate::yaml::{Text, without_nulls};

pub struct InstallPlan {
    pub platform: Platform,
    pub release: Release,
    pub infra_id: String,
    /// The account that the install-config itself names, or empty.
    pub account_name: String,
    /// The value of the OS-stream label, in releases that have it.
    pub os_stream: Option<String>,
    /// Without its zone, if that is the implied one.
    pub bootstrap: Value,
    /// See [`super::Planner::implied_bootstrap_zone`].
    pub implied_bootstrap_zone: Option<String>,
    pub masters: Vec<Value>,
    pub template: Value,
    /// Null when the control plane has none.
    pub failure_domains: Value,
    pub sets: Vec<PlannedMachineSet<Value>>,
    pub creates: BTreeSet<String>,
    pub lacks_boot_image: bool,
    pub machines: Vec<PlannedMachine>,
    pub choices: Vec<Choice>,
    /// The pools whose machines can take long to start.
    pub slow_roles: BTreeSet<Role>,
}

/// The machines that a Hive MachinePool starts with.
pub struct PoolPlan {
    pub platform: Platform,
    pub machines: Vec<PlannedMachine>,
}

impl PoolPlan {
    pub fn new<S: ProviderSpec>(
        platform: Platform,
        name: &str,
        sets: &[PlannedMachineSet<S>],
        report: &Report,
    ) -> Self {
        Self { platform, machines: compute_machines(Role::Worker, name, sets, report) }
    }
}

/// What was chosen for a pool that left it open.
pub struct Choice {
    pub role: Role,
    pub size: Option<String>,
    pub zones: Option<Vec<String>>,
}

impl Choice {
    fn new<C: Cloud>(role: Role, shapes: Vec<Shape>) -> Option<Self> {
        let chosen = |field: &Text| (field.is_non_empty() && !field.is_written()).then(|| field.value.clone());
        let size = chosen(&shapes.first()?.size).filter(|_| C::Spec::PINS_DEFAULT_TYPE);
        let zones: Option<Vec<String>> = shapes.iter().map(|shape| chosen(&shape.zone)).collect();
        (size.is_some() || zones.is_some()).then_some(Self { role, size, zones })
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PlannedMachine {
    pub name: String,
    pub role: Role,
    #[serde(rename = "type")]
    pub size: String,
    /// Empty where the cloud chooses.
    pub zone: String,
    pub disk: String,
    pub origins: Origins,
    pub file: Arc<str>,
}

/// For each value, the field that gave it, or "default".
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Origins {
    #[serde(rename = "type")]
    pub size: String,
    pub zone: String,
    pub disk: String,
}

impl InstallPlan {
    pub fn new<C: Cloud>(
        install: &Install<C>,
        plan: Plan<C>,
        implied_bootstrap_zone: Option<String>,
        report: &Report,
    ) -> Self {
        let control_plane = &plan.control_plane;
        let specs_by_domain = control_plane.specs_by_domain();
        let master_count = install.config.control_plane.replicas.clamp(0, MAX_REPLICAS) as usize;
        let masters: Vec<&C::Spec> = specs_by_domain.iter().cycle().take(master_count).collect();

        let mut bootstrap = PlannedMachine::new("bootstrap".into(), Role::Bootstrap, &control_plane.bootstrap, report);
        if install.bootstrap_size.is_some() {
            bootstrap.origins.size = "--bootstrap-type".into();
        }
        let mut machines = vec![bootstrap];
        for (index, spec) in masters.iter().enumerate() {
            machines.push(PlannedMachine::new(format!("master-{index}"), Role::Master, *spec, report));
        }
        for role in [Role::Worker, Role::Edge] {
            machines.extend(compute_machines(role, role.name(), &plan.sets, report));
        }

        // An edge pool may have another type in each zone, which install-config cannot say.
        let workers = plan.sets.iter().filter(|set| set.role == Role::Worker);
        let choices = [
            Choice::new::<C>(Role::Master, specs_by_domain.iter().map(ProviderSpec::shape).collect()),
            Choice::new::<C>(Role::Worker, workers.map(|set| set.spec.shape()).collect()),
        ];
        let mut domains: Vec<&C::FailureDomain> = control_plane.domains.iter().collect();
        if C::INSTALL.sorts_failure_domains.contains(install.release) {
            domains.sort_by_cached_key(|domain| control_plane.template.in_domain(domain).shape().zone.value);
        }
        let failure_domains = match domains.as_slice() {
            [] => Value::Null,
            domains => json!({"platform": C::PLATFORM.name(), C::PLATFORM.key(): without_nulls(&domains)}),
        };
        let specs = plan.sets.iter().map(|set| (set.role, &set.spec)).chain([(Role::Master, &control_plane.template)]);
        let slow_roles = specs.filter(|(_, spec)| spec.traits().starts_slowly).map(|(role, _)| role).collect();
        let sets = plan.sets.into_iter().map(|set| PlannedMachineSet {
            spec: without_nulls(&set.spec),
            name: set.name,
            role: set.role,
            replicas: set.replicas,
            node_labels: set.node_labels,
        });
        Self {
            platform: C::PLATFORM,
            release: install.release,
            infra_id: install.infra_id.to_owned(),
            account_name: install.platform.scope("").name,
            os_stream: gates::os_stream_label(install.config, install.release),
            bootstrap: without_implied_zone(&control_plane.bootstrap, implied_bootstrap_zone.as_ref()),
            implied_bootstrap_zone,
            masters: masters.into_iter().map(without_nulls).collect(),
            template: without_nulls(&control_plane.template),
            failure_domains,
            sets: sets.collect(),
            creates: plan.creates,
            lacks_boot_image: plan.lacks_boot_image,
            choices: choices.into_iter().flatten().collect(),
            machines,
            slow_roles,
        }
    }

    /// Whether the pool of this role left its zones to the installer.
    pub fn has_default_zones(&self, role: Role) -> bool {
        self.choices.iter().any(|choice| choice.role == role && choice.zones.is_some())
    }
}

/// The installer's files then need no edit.
fn without_implied_zone<S: ProviderSpec>(bootstrap: &S, implied: Option<&String>) -> Value {
    let mut value = without_nulls(bootstrap);
    if implied == Some(&bootstrap.shape().zone.value) {
        Edit::remove(S::DOMAIN_FIELDS[0]).apply_to(&mut value);
    }
    value
}

/// The machines of one role, numbered across their sets.
fn compute_machines<S: ProviderSpec>(
    role: Role,
    name: &str,
    sets: &[PlannedMachineSet<S>],
    report: &Report,
) -> Vec<PlannedMachine> {
    let mut machines = Vec::new();
    for set in sets.iter().filter(|set| set.role == role) {
        let model = PlannedMachine::new(String::new(), role, &set.spec, report);
        let count = set.replicas.value.min(MAX_REPLICAS - machines.len() as i64);
        for _ in 0..count {
            machines.push(PlannedMachine { name: format!("{name}-{}", machines.len()), ..model.clone() });
        }
    }
    machines
}

impl PlannedMachine {
    fn new(name: String, role: Role, spec: &impl ProviderSpec, report: &Report) -> Self {
        let Shape { size, zone, disk } = spec.shape();
        let origin = |field: &Text| {
            if field.is_written() { report.path(field).without_last_index().to_string() } else { "default".to_owned() }
        };
        let origins = Origins { size: origin(&size), zone: origin(&zone), disk: origin(&disk) };
        let file = report.subject.document.source.name().clone();
        Self { name, role, size: size.value, zone: zone.value, disk: disk.value, origins, file }
    }
}
