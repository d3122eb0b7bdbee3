//! A plan with its cloud's types turned into plain data, for the report and the renderers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};

use super::{Install, Plan, Role, Shape};
use crate::cloud::{Cloud, Platform};
use crate::finding::Report;
use crate::install_config::MAX_REPLICAS;
use crate::release::Release;
use crate::render::yaml::without_nulls;
use crate::source::{State, Text};

pub struct Blueprint {
    pub platform: Platform,
    pub release: Release,
    pub infra_id: String,
    /// The value of the OS-stream label, in releases that have it.
    pub os_stream: Option<String>,
    pub bootstrap: Value,
    pub masters: Vec<Value>,
    pub template: Value,
    /// Null when the control plane has none.
    pub failure_domains: Value,
    pub sets: Vec<SetBlueprint>,
    pub creates: BTreeSet<String>,
    pub lacks_boot_image: bool,
    pub machines: Vec<PlannedMachine>,
    pub choices: Vec<Choice>,
}

/// What was chosen for a pool that left it open.
pub struct Choice {
    pub role: Role,
    pub size: Option<String>,
    pub zones: Option<Vec<String>>,
}

impl Choice {
    fn new(role: Role, shapes: Vec<Shape>) -> Option<Self> {
        let chosen = |field: &Text| (field.is_given() && !field.is_written()).then(|| field.value.clone());
        let (size, zones) =
            (chosen(&shapes.first()?.size), shapes.iter().map(|shape| chosen(&shape.zone)).collect::<Option<_>>());
        (size.is_some() || zones.is_some()).then_some(Self { role, size, zones })
    }
}

pub struct SetBlueprint {
    pub name: String,
    pub role: Role,
    pub replicas: i64,
    pub spec: Value,
    pub node_labels: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Serialize)]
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
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Origins {
    #[serde(rename = "type")]
    pub size: String,
    pub zone: String,
    pub disk: String,
}

impl Blueprint {
    pub fn new<C: Cloud>(install: &Install, plan: Plan<C>, report: &Report) -> Self {
        let variants = plan.master_variants();
        let count = install.config.control_plane.replicas.clamp(0, MAX_REPLICAS) as usize;
        let masters: Vec<&C::Spec> = variants.iter().cycle().take(count).collect();

        let row = |name: String, role: Role, spec: &C::Spec| planned::<C>(name, role, spec, report);
        let mut machines = vec![row("bootstrap".into(), Role::Bootstrap, &plan.bootstrap)];
        if install.bootstrap_size.is_some() {
            machines[0].origins.size = "--bootstrap-type".into();
        }
        machines
            .extend(masters.iter().enumerate().map(|(index, spec)| row(format!("master-{index}"), Role::Master, spec)));
        for role in [Role::Worker, Role::Edge] {
            let sets = plan.sets.iter().filter(|set| set.role == role);
            let rows = sets
                .flat_map(|set| std::iter::repeat_n(row(String::new(), role, &set.spec), set.replicas.value as usize));
            let named = rows.take(MAX_REPLICAS as usize).enumerate();
            machines
                .extend(named.map(|(index, row)| PlannedMachine { name: format!("{}-{index}", role.name()), ..row }));
        }

        // An edge pool may have another type in each zone, which install-config cannot say.
        let workers = plan.sets.iter().filter(|set| set.role == Role::Worker).map(|set| C::shape(&set.spec));
        let choices = [
            Choice::new(Role::Master, variants.iter().map(C::shape).collect()),
            Choice::new(Role::Worker, workers.collect()),
        ];
        let failure_domains = match plan.domains.as_slice() {
            [] => Value::Null,
            domains => json!({"platform": C::PLATFORM.name(), C::PLATFORM.key(): without_nulls(&domains)}),
        };
        let sets = plan.sets.into_iter().map(|set| SetBlueprint {
            spec: without_nulls(&set.spec),
            name: set.name,
            role: set.role,
            replicas: set.replicas.value,
            node_labels: set.node_labels,
        });
        let stream = install.config.os_image_stream.given().map_or("rhel-10", |stream| stream.as_str());
        Self {
            platform: C::PLATFORM,
            release: install.release,
            infra_id: install.infra_id.to_owned(),
            os_stream: (install.release >= Release(5, 0)).then(|| stream.to_owned()),
            bootstrap: without_nulls(&plan.bootstrap),
            masters: masters.into_iter().map(without_nulls).collect(),
            template: without_nulls(&plan.template),
            failure_domains,
            sets: sets.collect(),
            creates: plan.creates,
            lacks_boot_image: plan.lacks_boot_image,
            choices: choices.into_iter().flatten().collect(),
            machines,
        }
    }
}

fn planned<C: Cloud>(name: String, role: Role, spec: &C::Spec, report: &Report) -> PlannedMachine {
    let shape = C::shape(spec);
    let origin = |field: &Text| match field.origin.state {
        State::Written => {
            let path = report.path(field);
            path.rsplit_once('[').filter(|_| path.ends_with(']')).map_or(path.as_str(), |(list, _)| list).to_owned()
        }
        State::Absent | State::Derived | State::Invalid => "default".to_owned(),
    };
    let origins = Origins { size: origin(&shape.size), zone: origin(&shape.zone), disk: origin(&shape.disk) };
    let file = report.document.chunk.file.name.clone();
    PlannedMachine { name, role, size: shape.size.value, zone: shape.zone.value, disk: shape.disk.value, origins, file }
}
