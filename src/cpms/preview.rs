//! Makes a change, judges the resulting text as any other manifest, and forecasts what follows from it.

use serde_json::Value;

use super::change;
use super::generate::generate;
use super::input::{Input, Provenance};
use super::text::{CpmsText, merge_patch};
use crate::check::cpms_update::check_update;
use crate::check::forecast::{Forecast, Forecaster};
use crate::check::{Context, Results, Verified, check_files};
use crate::clouds::{Facts, Listed, on_cloud, platform_at, platform_of};
use crate::error::{Error, Result};
use crate::finding::{Class, Finding, Report, suggest};
use crate::openshift::machine_api::paths::{CPMS_FAILURE_DOMAINS, CPMS_PROVIDER_SPEC};
use crate::openshift::{Platform, Release};
use crate::provider::ProviderSpec;
use crate::provider::rollout::change::{Change, ChangeNotes};
use crate::provider::rollout::{Cpms, ExistingMachine, place_in, selects};
use crate::yaml::edit;

pub struct Proposal {
    /// The current set, if there is one.
    pub before: Option<String>,
    pub manifest: String,
    /// A merge patch for the current set.
    pub patch: Option<Value>,
    pub forecast: Forecast,
    pub notes: Vec<String>,
}

impl Proposal {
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

impl Preview<'_> {
    /// There is no proposal when the change could not be made; the verdict then says why.
    pub fn run(&self, facts: &Facts) -> Result<(Results, Option<Proposal>)> {
        let Input { current, edited, machines, .. } = self.input;
        let start = edited.as_ref().or(current.as_ref()).cloned().map_or_else(|| generate(machines), Ok)?;
        let changed = match start.read(|root| platform_at(root, CPMS_PROVIDER_SPEC))? {
            Some(platform) => on_cloud!(platform, C => self.run_on::<C>(&start, facts)),
            None => Err(Error::Refused(format!(
                "{} is for an unsupported platform; shiftvet knows {}",
                start.file,
                Platform::supported()
            ))),
        };
        // A set that cannot be changed may simply be malformed, and findings say that better.
        let (results, proposal) = changed.or_else(|error| {
            let offline = Context { offline: true, ..self.context.clone() };
            let results = self.check(&start, &start, &offline, &Facts::default())?;
            if results.findings.iter().any(Finding::is_error) { Ok((results, None)) } else { Err(error) }
        })?;
        Ok((results, proposal))
    }

    fn check(&self, start: &CpmsText, result: &CpmsText, context: &Context, facts: &Facts) -> Result<Results> {
        let mut results = check_files(&[result.source()], context, facts);
        self.input.current.as_ref().unwrap_or(start).read(|current| {
            result.read(|root| {
                let mut report = Report::new(root);
                check_update(current, &mut report);
                results.absorb(report, context);
            })
        })??;
        Ok(results)
    }

    fn run_on<C: Listed>(&self, start: &CpmsText, facts: &Facts) -> Result<(Results, Option<Proposal>)> {
        let (input, mut own, mut notes) = (self.input, Results::default(), self.input.notes.clone());
        let set = start.read(Cpms::<C>::read)?;
        let current = input.current.as_ref().unwrap_or(start).read(Cpms::<C>::read)?;
        let selected = input.machines.iter().copied().filter(|machine| selects(&current.spec.selector, *machine));
        let machines: Vec<_> = ExistingMachine::<C>::read_all(selected, platform_of, &mut own.findings)
            .into_iter()
            .map(|it| it.1)
            .collect();
        let readable = own.findings.is_empty();
        let scope = set.specs_by_domain().first().map(|place| place.scope(&self.context.account_name));
        let account = C::accounts(facts).get(scope.unwrap_or_default());

        let (edits, incomplete) = start.read(|root| {
            let mut report = Report::new(root);
            let mut remarks = ChangeNotes {
                report: &mut report,
                at: place_in(root, CPMS_FAILURE_DOMAINS),
                notes: &mut notes,
                incomplete: false,
            };
            let made = (change::edits(self.change, &set, &machines, &account.facts, &mut remarks), remarks.incomplete);
            own.absorb(report, self.context);
            made
        })?;
        let result = start.edited(&edits?)?;
        let mut results = own.merge(self.check(start, &result, self.context, facts)?);
        // Text that does not fit its schema cannot be forecast, and no suppression hides these findings.
        let malformed = results.findings.iter().any(|it| it.is_error() && it.class == Class::Unreadable);
        if incomplete || !readable || malformed {
            return Ok((results, None));
        }

        let forecast = result.read(|root| {
            let (mut report, set) = (Report::new(root), Cpms::<C>::read(root));
            let mut forecaster =
                Forecaster { facts: &account.facts, release: self.release, report: &mut report, notes: &mut notes };
            if input.current.is_none() {
                forecaster.check_creation(&set, &machines, input.provenance == Provenance::Cluster);
            }
            let forecast = forecaster.forecast(&current, &set, &machines);
            results.absorb(report, self.context);
            forecast
        })?;
        if input.current.is_none() && input.edited.is_none() {
            notes.push("There was no ControlPlaneMachineSet, so this one is generated from the Machines.".into());
        }
        let lost = edit::lost_comments(&start.source(), &result.without_server_fields()?.text());
        if !lost.is_empty() {
            notes.push(format!("Comments cannot be kept where their entries go: see line {}.", suggest::list(lost)));
        }
        Ok((results, Some(self.propose(&result, forecast, notes)?)))
    }

    fn propose(&self, result: &CpmsText, forecast: Forecast, mut notes: Vec<String>) -> Result<Proposal> {
        let (mut before, mut patch) = (None, None);
        if let Some(current) = &self.input.current {
            let changes = merge_patch(&current.patchable()?, &result.patchable()?);
            if removes_a_key(&changes) {
                notes
                    .push("The change removes a key, which `oc apply` may leave. Use `oc replace`, or --patch.".into());
            }
            (before, patch) = (Some(current.without_server_fields()?.text()), Some(changes));
        }
        Ok(Proposal { before, manifest: result.without_server_fields()?.text(), patch, forecast, notes })
    }
}

fn removes_a_key(patch: &Value) -> bool {
    patch.is_null() || patch.as_object().is_some_and(|fields| fields.values().any(removes_a_key))
}
