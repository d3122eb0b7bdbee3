//! Machine manifests from a verified plan. Templates own the layout; every value goes through serde.

mod folder;
mod names;
mod pages;

pub use folder::write_manifests;
use names::numbered;
pub use names::{
    CONTROL_PLANE_FILE, HEALTH_CHECK_PREFIX, MASTER_PREFIX, SET_PREFIX, is_numbered_name, is_rendered_name,
    was_rendered,
};
pub use pages::OS_STREAM_LABEL;
use pages::{ControlPlanePage, HealthCheckPage, MachinePage, MachineSetPage};

use askama::Template;
use serde_json::Value;

use crate::check::{Context, Verified, check_files, schema_of};
use crate::clouds::Facts;
use crate::error::{Error, Result, refuse};
use crate::files;
use crate::finding::Class;
use crate::openshift::Kind;
use crate::provider::InstallPlan;
use crate::settings::HealthCheck;
use crate::yaml::SourceFile;

pub struct Manifest {
    pub kind: Kind,
    /// Named as the installer names it, within `openshift/`.
    pub file: SourceFile,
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
        let name = numbered(MASTER_PREFIX, index, plan.masters.len());
        manifests.push(Manifest::new(Kind::Machine, &name, &MachinePage::new(plan, index, spec)?)?);
    }
    for (index, set) in plan.sets.iter().enumerate() {
        let name = numbered(SET_PREFIX, index, plan.sets.len());
        manifests.push(Manifest::new(Kind::MachineSet, &name, &MachineSetPage::new(plan, set)?)?);
    }
    if plan.masters.len() > 1 {
        manifests.push(Manifest::new(Kind::Cpms, CONTROL_PLANE_FILE, &ControlPlanePage::new(plan)?)?);
    }
    for health_check in health_checks {
        let name = format!("{HEALTH_CHECK_PREFIX}{}.yaml", health_check.name);
        manifests.push(Manifest::new(Kind::HealthCheck, &name, &HealthCheckPage::new(health_check)?)?);
    }
    manifests.chunk_by(|a, b| a.kind == b.kind).try_for_each(|alike| validate(alike, plan))?;
    Ok(manifests)
}

impl Manifest {
    fn new(kind: Kind, name: &str, page: &impl Template) -> Result<Self> {
        let text = page.render().map_err(|cause| Error::Refused(format!("cannot render {name}: {cause}")))?;
        Ok(Self { kind, file: SourceFile::new(name, files::stamped(name, &(text + "\n"))) })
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
