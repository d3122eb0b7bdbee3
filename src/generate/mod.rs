//! Machine manifests from a verified plan. Templates own the layout; every value goes through serde.

mod folder;

pub use folder::write_manifests;

use std::collections::BTreeMap;

use askama::Template;
use serde_json::Value;

use crate::check::{Context, Verified, check_files, schema_of};
use crate::clouds::{Facts, limits_of};
use crate::error::{Error, Result, refuse};
use crate::files;
use crate::finding::Class;
use crate::openshift::machine_api::{CLUSTER_LABEL, ROLE_LABEL, SET_LABEL, TYPE_LABEL};
use crate::openshift::{Kind, Role};
use crate::provider::{InstallPlan, PlannedMachineSet};
use crate::settings::HealthCheck;
use crate::yaml::{SourceFile, to_text};

pub const MASTER_PREFIX: &str = "99_openshift-cluster-api_master-machines-";
pub const SET_PREFIX: &str = "99_openshift-cluster-api_worker-machineset-";
pub const CONTROL_PLANE_FILE: &str = "99_openshift-machine-api_master-control-plane-machine-set.yaml";
pub const HEALTH_CHECK_PREFIX: &str = "99_shiftvet_machine-health-check-";
pub const OS_STREAM_LABEL: &str = "machineconfiguration.openshift.io/osstream";

pub struct Manifest {
    pub kind: Kind,
    /// Named as the installer names it, within `openshift/`.
    pub file: SourceFile,
}

#[derive(Template)]
#[template(path = "machine.yaml", escape = "none")]
struct MachinePage {
    name: String,
    labels: String,
    provider_spec: String,
}

#[derive(Template)]
#[template(path = "machine-set.yaml", escape = "none")]
struct MachineSetPage {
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
struct ControlPlanePage {
    labels: String,
    replicas: usize,
    selector: String,
    failure_domains: Option<String>,
    machine_labels: String,
    provider_spec: String,
}

#[derive(Template)]
#[template(path = "machine-health-check.yaml", escape = "none")]
struct HealthCheckPage {
    name: String,
    spec: String,
}

/// Whether a file of this name in `openshift/` is one that rendering makes.
pub fn is_rendered_name(name: &str) -> bool {
    let numbered = [MASTER_PREFIX, SET_PREFIX, HEALTH_CHECK_PREFIX].iter().any(|prefix| name.starts_with(prefix));
    name == CONTROL_PLANE_FILE || numbered && (name.ends_with(".yaml") || name.ends_with(".yml"))
}

/// Whether shiftvet once rendered this file under this name, edited since or not. A copy that the user made is not one.
pub fn was_rendered(name: &str, text: &str) -> bool {
    // Output from before stamps opens with the template's own comment.
    let has_own_name = is_numbered_name(name) || name == CONTROL_PLANE_FILE || name.starts_with(HEALTH_CHECK_PREFIX);
    files::is_stamped_as(name, text) || has_own_name && text.starts_with("# Rendered by shiftvet")
}

/// Whether it is the name of a master's or a MachineSet's file, as the installer numbers them.
pub fn is_numbered_name(name: &str) -> bool {
    let number = [MASTER_PREFIX, SET_PREFIX].iter().find_map(|prefix| name.strip_prefix(prefix)?.strip_suffix(".yaml"));
    number.is_some_and(|number| number.parse::<u32>().is_ok())
}

pub fn manifests(verified: Verified, health_checks: &[HealthCheck]) -> Result<Vec<Manifest>> {
    let plan = verified.plan()?;
    if plan.lacks_boot_image {
        refuse!(
            "these machines need the release's boot image: put openshift-install on PATH, or pass the output of \
             `openshift-install coreos print-stream-json` with --coreos-stream FILE"
        );
    }
    let mut manifests = Vec::new();
    for (index, spec) in plan.masters.iter().enumerate() {
        let page = MachinePage {
            name: to_text(&format!("{}-master-{index}", plan.infra_id))?,
            labels: plan.labels(plan.role_labels(Role::Master))?,
            provider_spec: to_text(spec)?,
        };
        manifests.push(Manifest::new(Kind::Machine, numbered(MASTER_PREFIX, index, plan.masters.len()), &page)?);
    }
    for (index, set) in plan.sets.iter().enumerate() {
        let name = numbered(SET_PREFIX, index, plan.sets.len());
        manifests.push(Manifest::new(Kind::MachineSet, name, &plan.machine_set(set)?)?);
    }
    if plan.masters.len() > 1 {
        manifests.push(Manifest::new(Kind::Cpms, CONTROL_PLANE_FILE.into(), &plan.control_plane()?)?);
    }
    for check in health_checks {
        let page = HealthCheckPage { name: to_text(&check.name)?, spec: to_text(&check.spec)? };
        manifests.push(Manifest::new(Kind::HealthCheck, format!("{HEALTH_CHECK_PREFIX}{}.yaml", check.name), &page)?);
    }
    manifests.chunk_by(|a, b| a.kind == b.kind).try_for_each(|alike| validate(alike, plan))?;
    Ok(manifests)
}

/// The index is padded to the width of the total.
fn numbered(prefix: &str, index: usize, total: usize) -> String {
    format!("{prefix}{index:0width$}.yaml", width = total.to_string().len())
}

impl Manifest {
    fn new(kind: Kind, name: String, page: &impl Template) -> Result<Self> {
        let text = page.render().map_err(|cause| Error::Refused(format!("cannot render {name}: {cause}")))?;
        Ok(Self { kind, file: SourceFile::new(&name, files::stamped(&name, &(text + "\n"))) })
    }

    /// What the text says when it is read again.
    pub fn value(&self) -> Result<Value> {
        crate::yaml::edit::value_of(&self.file.text)
    }
}

/// Holds manifests of one kind against their schema, and against the API server's rules.
fn validate(manifests: &[Manifest], plan: &InstallPlan) -> Result<()> {
    let Some(first) = manifests.first() else { return Ok(()) };
    let schema = jsonschema::validator_for(&schema_of(first.kind));
    let schema =
        schema.map_err(|cause| Error::Refused(format!("the {} schema is broken: {cause}", first.kind.name())))?;
    let context = Context { offline: true, creates: plan.creates.clone(), ..Context::new(plan.release) };
    for manifest in manifests {
        let name = &manifest.file.name;
        if let Err(error) = schema.validate(&manifest.value()?) {
            refuse!("{name} would break its schema at {}: {}", error.instance_path(), error.masked());
        }
        let results = check_files(std::slice::from_ref(&manifest.file), &context, &Facts::default());
        if let Some(finding) =
            results.findings.iter().find(|finding| finding.is_error() && finding.class == Class::Unreadable)
        {
            refuse!("{name} would be refused by the cluster: {}", finding.message);
        }
    }
    Ok(())
}

type LabelSet<'a> = BTreeMap<&'static str, &'a str>;

impl InstallPlan {
    fn role_labels(&self, role: Role) -> LabelSet<'_> {
        [(CLUSTER_LABEL, self.infra_id.as_str()), (ROLE_LABEL, role.name()), (TYPE_LABEL, role.name())].into()
    }

    fn cluster_label(&self) -> LabelSet<'_> {
        [(CLUSTER_LABEL, self.infra_id.as_str())].into()
    }

    /// The OS stream is on objects and templates, never in a selector.
    fn labels<'a>(&'a self, mut labels: LabelSet<'a>) -> Result<String> {
        labels.extend(self.os_stream.as_deref().map(|stream| (OS_STREAM_LABEL, stream)));
        to_text(&labels)
    }

    fn machine_set(&self, set: &PlannedMachineSet<Value>) -> Result<MachineSetPage> {
        let (mut selector, mut machine_labels) = (self.cluster_label(), self.role_labels(set.role));
        selector.insert(SET_LABEL, &set.name);
        machine_labels.insert(SET_LABEL, &set.name);
        let own = if limits_of(self.platform).labels_sets_with_role {
            self.role_labels(set.role)
        } else {
            self.cluster_label()
        };
        Ok(MachineSetPage {
            name: to_text(&set.name)?,
            labels: self.labels(own)?,
            replicas: set.replicas.value,
            selector: to_text(&selector)?,
            machine_labels: self.labels(machine_labels)?,
            node_labels: (set.role == Role::Edge).then(|| to_text(&set.node_labels)).transpose()?,
            provider_spec: to_text(&set.spec)?,
        })
    }

    fn control_plane(&self) -> Result<ControlPlanePage> {
        Ok(ControlPlanePage {
            labels: self.labels(self.cluster_label())?,
            replicas: self.masters.len(),
            selector: to_text(&self.role_labels(Role::Master))?,
            failure_domains: (!self.failure_domains.is_null()).then(|| to_text(&self.failure_domains)).transpose()?,
            machine_labels: self.labels(self.role_labels(Role::Master))?,
            provider_spec: to_text(&self.template)?,
        })
    }
}
