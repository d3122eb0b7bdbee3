//! `shiftvet render --install-dir`, which is also the second half of `prepare`.

use super::render::write_nothing;
use super::shared::{Shared, examine};
use crate::error::{Result, refuse};
use crate::facts::Oracle;
use crate::installer::{Directory, harden, inspect, mend, plan_difference};
use crate::judge::{self, Options, Outcome, Status};

use crate::render::manifests;
use crate::settings::Settings;
use crate::source::SourceFile;
use crate::source::edit::value_of;

pub const NO_CLUSTER_API: &str = "--bootstrap-type needs Cluster API files, and this release has none: it builds the bootstrap like the first master";

/// `config` is the user's own file, if it was named. A directory `made_earlier` may have been made from another.
pub fn render(
    shared: &Shared,
    directory: &Directory,
    config: Option<&SourceFile>,
    made_earlier: bool,
    options: Options,
    oracle: &mut Oracle,
) -> Result<Status> {
    if let Some((why, help)) = directory.defects().first() {
        refuse!("{why}; {help}");
    }
    if options.bootstrap_size.is_some() && !directory.has_cluster_api() {
        refuse!("{NO_CLUSTER_API}");
    }
    let mut options =
        Options { infra_id: Some(directory.infra_id.clone()), precedent: directory.precedent(), ..options };
    // The consumed config states the architecture that the installer took for its default.
    let consumed = value_of(&directory.config.text)?;
    let architecture =
        consumed["controlPlane"]["architecture"].as_str().and_then(crate::install_config::Architecture::parse);
    options.architectures.0 = architecture.unwrap_or(options.architectures.0);
    if let Some(own) = config.filter(|_| made_earlier).and_then(|config| value_of(&config.text).ok()) {
        refuse_other(directory, directory.setting_difference(&own))?;
    }

    let settings = shared.settings()?;
    let outcome = examine(std::slice::from_ref(config.unwrap_or(&directory.config)), &options, oracle, &settings)?;
    let Some(verified) = outcome.verified() else { return write_nothing(shared, &outcome) };
    if config.is_some() {
        let theirs =
            oracle.settle(|facts| Ok(judge::judge(std::slice::from_ref(&directory.config), &options, facts)))?;
        refuse_other(
            directory,
            theirs
                .blueprints
                .first()
                .map_or(Some("the platform".into()), |theirs| plan_difference(verified.blueprint(), theirs)),
        )?;
    }
    let mended = mend(directory, verified, &manifests(verified, &settings.health_checks)?)?;

    // What mending leaves alone, such as the user's own MachineSets, has to hold too.
    let verdict = oracle.settle(|facts| Ok(inspect(&mended.directory, &options, facts)))?;
    let mut after = Outcome::new(
        verdict,
        &options,
        oracle,
        &Settings { suppressions: settings.suppressions.clone(), ..Settings::default() },
    )?;
    harden(&mut after, directory);
    let accepted = |rule: &str| {
        outcome.suppressed.contains(&rule)
            || rule.ends_with("-not-found") && outcome.findings.iter().any(|it| it.rule.id == rule)
    };
    after.findings.retain(|finding| finding.is_error() && !accepted(finding.rule.id));
    if !after.findings.is_empty() {
        return write_nothing(shared, &after);
    }

    mended.changes.apply()?;
    shared.report(&outcome)?;
    let path = directory.path.display();
    match mended.notes.as_slice() {
        [] => shared.say(&format!("{path} already agrees with the plan; nothing was changed."))?,
        notes => shared.say(&format!("Changed in {path}:\n  {}", notes.join("\n  ")))?,
    }
    Ok(Status::Passed)
}

pub fn refuse_other(directory: &Directory, difference: Option<String>) -> Result<()> {
    let Some(difference) = difference else { return Ok(()) };
    refuse!(
        "{} belongs to another install-config: they differ in {difference}. Name the config that it was made from, or start again in an empty directory",
        directory.path.display()
    )
}
