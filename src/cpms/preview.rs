//! Makes a change, checks the resulting text as any other manifest, and forecasts what follows from it.

use serde_json::Value;

use super::generate::generate;
use super::input::{Input, Provenance};
use super::text::CpmsText;
use super::{change, patch};
use crate::check::cpms_update::{check_creation, check_update};
use crate::check::forecast::{Forecast, Forecaster};
use crate::check::{Context, Results, Verified, check_files};
use crate::clouds::{Facts, Listed, on_cloud, platform_at, platform_of};
use crate::error::{Result, refuse};
use crate::facts::Account;
use crate::finding::{Class, Finding, Report, suggest};
use crate::openshift::machine_api::paths::{CPMS_FAILURE_DOMAINS, CPMS_PROVIDER_SPEC};
use crate::openshift::{Platform, Release};
use crate::provider::ProviderSpec;
use crate::provider::rollout::change::{Change, ChangeNotes};
use crate::provider::rollout::{Cpms, ExistingMachine, place_in, selects};
use crate::yaml::Node;
use crate::yaml::edit::{self, Edit};

pub struct Proposal {
    /// The current set, if there is one.
    pub before: Option<String>,
    pub manifest: String,
    /// The file that the set came from, with the manifest in its place.
    whole_file: String,
    /// A merge patch for the current set.
    pub patch: Option<Value>,
    pub forecast: Forecast,
    pub notes: Vec<String>,
}

impl Proposal {
    pub fn in_its_file(&self, _: Verified) -> String {
        self.whole_file.clone()
    }

    /// What the user is to apply.
    pub fn result(&self, _: Verified, as_patch: bool) -> String {
        match &self.patch {
            Some(patch) if as_patch => format!("{patch:#}\n"),
            _ => self.manifest.clone(),
        }
    }
}

pub struct Preview<'a> {
    pub input: &'a Input<'a>,
    pub change: &'a Change,
    pub context: &'a Context,
    /// The release, if the user named it.
    pub release: Option<Release>,
}

/// The edits that make a change.
struct Edits {
    list: Vec<Edit>,
    /// Part of the change could not be made; a finding says why.
    incomplete: bool,
}

/// What a preview has found and noted so far.
struct Progress {
    results: Results,
    notes: Vec<String>,
}

impl Preview<'_> {
    /// There is no proposal when the change could not be made; the results then say why.
    pub fn run(&self, facts: &Facts) -> Result<(Results, Option<Proposal>)> {
        let start = match self.input.set_to_change() {
            Some(set) => set.clone(),
            None => generate(&self.input.machines)?,
        };
        let platform = start.read(|root| platform_at(root, CPMS_PROVIDER_SPEC))?;
        let error = match self.run_on_platform(platform, &start, facts) {
            Ok(previewed) => return Ok(previewed),
            Err(error) => error,
        };
        // A set that cannot be changed may simply be malformed, and findings say that better.
        let offline = Context { offline: true, ..self.context.clone() };
        let results = self.check(&start, &start, &offline, &Facts::default())?;
        if results.findings.iter().any(Finding::is_error) { Ok((results, None)) } else { Err(error) }
    }

    fn run_on_platform(
        &self,
        platform: Option<Platform>,
        start: &CpmsText,
        facts: &Facts,
    ) -> Result<(Results, Option<Proposal>)> {
        let Some(platform) = platform else {
            refuse!("{} is for an unsupported platform; shiftvet knows {}", start.file, Platform::supported());
        };
        on_cloud!(platform, C => self.run_on::<C>(start, facts))
    }

    fn run_on<C: Listed>(&self, start: &CpmsText, facts: &Facts) -> Result<(Results, Option<Proposal>)> {
        let cpms = start.read(Cpms::<C>::read)?;
        let current = self.current_or(start).read(Cpms::<C>::read)?;
        let mut progress = Progress { results: Results::default(), notes: self.input.notes.clone() };
        let machines = self.machines_of(&current, &mut progress.results.findings);
        let has_unreadable_machine = !progress.results.findings.is_empty();
        let scope = cpms.specs_by_domain().first().map(|spec| spec.scope(&self.context.account_name));
        let account = C::accounts(facts).get(scope.unwrap_or_default());

        let edits = start.read(|root| self.edits(root, &cpms, &machines, &account.facts, &mut progress))??;
        let result = start.edited(&edits.list)?;
        progress.results = progress.results.merge(self.check(start, &result, self.context, facts)?);
        // Text that does not fit its schema cannot be forecast, and no suppression hides these findings.
        let is_malformed =
            progress.results.findings.iter().any(|finding| finding.is_error() && finding.class == Class::Unreadable);
        if edits.incomplete || has_unreadable_machine || is_malformed {
            return Ok((progress.results, None));
        }

        let forecast = result.read(|root| self.forecast(root, &current, &machines, &account, &mut progress))?;
        let proposal = self.propose(start, &result, forecast, progress.notes)?;
        Ok((progress.results, Some(proposal)))
    }

    /// Where the cluster has no set, the change is measured from the one that it starts with.
    fn current_or<'s>(&'s self, start: &'s CpmsText) -> &'s CpmsText {
        self.input.current.as_ref().unwrap_or(start)
    }

    fn machines_of<C: Listed>(&self, cpms: &Cpms<C>, faults: &mut Vec<Finding>) -> Vec<ExistingMachine<C>> {
        let selected = self.input.machines.iter().copied().filter(|machine| selects(&cpms.spec.selector, *machine));
        let machines = ExistingMachine::read_all(selected, platform_of, faults);
        machines.into_iter().map(|(_, machine)| machine).collect()
    }

    fn edits<C: Listed>(
        &self,
        root: Node,
        cpms: &Cpms<C>,
        machines: &[ExistingMachine<C>],
        facts: &C::Facts,
        progress: &mut Progress,
    ) -> Result<Edits> {
        let mut report = Report::new(root);
        let at = place_in(root, CPMS_FAILURE_DOMAINS);
        let mut notes = ChangeNotes { report: &mut report, at, notes: &mut progress.notes, incomplete: false };
        let list = change::edits(self.change, cpms, machines, facts, &mut notes)?;
        let incomplete = notes.incomplete;
        progress.results.absorb(report, self.context);
        Ok(Edits { list, incomplete })
    }

    /// Checks `result` by itself, and as an update of the current set.
    fn check(&self, start: &CpmsText, result: &CpmsText, context: &Context, facts: &Facts) -> Result<Results> {
        let mut results = check_files(&[result.source()], context, facts);
        self.current_or(start).read(|current| {
            result.read(|root| {
                let mut report = Report::new(root);
                check_update(current, &mut report);
                results.absorb(report, context);
            })
        })??;
        Ok(results)
    }

    fn forecast<C: Listed>(
        &self,
        result: Node,
        current: &Cpms<C>,
        machines: &[ExistingMachine<C>],
        account: &Account<C::Facts>,
        progress: &mut Progress,
    ) -> Forecast {
        let mut report = Report::new(result);
        let cpms = Cpms::<C>::read(result);
        if self.input.current.is_none() {
            let may_exist = self.input.provenance != Provenance::Cluster;
            check_creation(&cpms, machines, may_exist, &mut report);
        }
        let mut forecaster = Forecaster {
            facts: &account.facts,
            release: self.release,
            report: &mut report,
            notes: &mut progress.notes,
        };
        let mut forecast = forecaster.forecast(current, &cpms, machines);
        forecast.check_quota(account, &mut report);
        progress.results.absorb(report, self.context);
        forecast
    }

    fn propose(
        &self,
        start: &CpmsText,
        result: &CpmsText,
        forecast: Forecast,
        mut notes: Vec<String>,
    ) -> Result<Proposal> {
        if self.input.set_to_change().is_none() {
            notes.push("There was no ControlPlaneMachineSet, so this one is generated from the Machines.".into());
        }
        let cleaned = result.without_server_fields()?;
        let (manifest, whole_file) = (cleaned.text(), cleaned.whole_file());
        let lost = edit::lost_comments(&start.source(), &manifest);
        if !lost.is_empty() {
            notes.push(format!("Comments cannot be kept where their entries go: see line {}.", suggest::list(lost)));
        }
        let Some(current) = &self.input.current else {
            return Ok(Proposal { before: None, manifest, whole_file, patch: None, forecast, notes });
        };
        let patch = patch::between(&current.value()?, &result.value()?);
        if patch::removes_a_key(&patch) {
            notes.push("The change removes a key, which `oc apply` may leave. Use `oc replace`, or --patch.".into());
        }
        let before = current.without_server_fields()?.text();
        Ok(Proposal { before: Some(before), manifest, whole_file, patch: Some(patch), forecast, notes })
    }
}
