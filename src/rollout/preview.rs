//! Makes a change, judges the resulting text as any other manifest, and forecasts what follows from it.

use serde_json::Value;

use super::change::{Change, Changeable, Remarks};
use super::forecast::{Forecast, Forecaster};
use super::generate::generate;
use super::input::{Input, Provenance};
use super::manifest::{Manifest, merge_patch};
use super::rules::check_update;
use super::set::{DOMAINS, Machine, Set, TEMPLATE, place_in, platform_at, selects};
use crate::cloud::on_cloud;
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::finding::{Class, Finding, Report, suggest};
use crate::judge::{Options, Verdict, Verified, judge};
use crate::release::Release;
use crate::source::edit;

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
    pub options: &'a Options,
    /// The release, if the user named it.
    pub release: Option<Release>,
}

impl Preview<'_> {
    /// There is no proposal when the change could not be made; the verdict then says why.
    pub fn run(&self, facts: &Facts) -> Result<(Verdict, Option<Proposal>)> {
        let Input { current, edited, machines, .. } = self.input;
        let start = edited.as_ref().or(current.as_ref()).cloned().map_or_else(|| generate(machines), Ok)?;
        let changed = match start.read(|root| platform_at(root, TEMPLATE))? {
            Some(platform) => on_cloud!(platform, C => self.run_on::<C>(&start, facts)),
            None => Err(Error::Refused(format!(
                "{} is for an unsupported platform; shiftvet knows AWS, Azure and OpenStack",
                start.file
            ))),
        };
        // A set that cannot be changed may simply be malformed, and findings say that better.
        let (mut verdict, proposal) = changed.or_else(|error| {
            let offline = Options { offline: true, ..self.options.clone() };
            let verdict = self.judge(&start, &start, &offline, &Facts::default())?;
            if verdict.findings.iter().any(Finding::is_error) { Ok((verdict, None)) } else { Err(error) }
        })?;
        // Their byte ranges are those of a text that is in no file.
        verdict.findings.iter_mut().for_each(|finding| finding.fix = None);
        Ok((verdict, proposal))
    }

    fn judge(&self, start: &Manifest, result: &Manifest, options: &Options, facts: &Facts) -> Result<Verdict> {
        let mut verdict = judge(&[result.source()], options, facts);
        self.input.current.as_ref().unwrap_or(start).read(|current| {
            result.read(|root| {
                let mut report = Report::new(root);
                check_update(current, &mut report);
                verdict.absorb(report, options);
            })
        })??;
        Ok(verdict)
    }

    fn run_on<C: Changeable>(&self, start: &Manifest, facts: &Facts) -> Result<(Verdict, Option<Proposal>)> {
        let (input, mut own, mut notes) = (self.input, Verdict::default(), self.input.notes.clone());
        let set = start.read(Set::<C>::read)?;
        let current = input.current.as_ref().unwrap_or(start).read(Set::<C>::read)?;
        let selected = input.machines.iter().copied().filter(|machine| selects(&current.spec.selector, *machine));
        let machines: Vec<_> = Machine::<C>::read_all(selected, &mut own.findings).into_iter().map(|it| it.1).collect();
        let readable = own.findings.is_empty();
        let scope = set.places().first().map(|place| C::spec_scope(place, &self.options.os_cloud));
        let account = C::accounts(facts).get(scope.unwrap_or_default());

        let (edits, incomplete) = start.read(|root| {
            let mut report = Report::new(root);
            let mut remarks =
                Remarks { report: &mut report, at: place_in(root, DOMAINS), notes: &mut notes, incomplete: false };
            let made = (self.change.edits(&set, &machines, &account.facts, &mut remarks), remarks.incomplete);
            own.absorb(report, self.options);
            made
        })?;
        let result = start.edited(&edits?)?;
        let mut verdict = own.merge(self.judge(start, &result, self.options, facts)?);
        // Text that does not fit its schema cannot be forecast, and no suppression hides these findings.
        let malformed = verdict.findings.iter().any(|it| it.is_error() && it.class == Class::Unreadable);
        if incomplete || !readable || malformed {
            return Ok((verdict, None));
        }

        let forecast = result.read(|root| {
            let (mut report, set) = (Report::new(root), Set::<C>::read(root));
            let mut forecaster =
                Forecaster { facts: &account.facts, release: self.release, report: &mut report, notes: &mut notes };
            if input.current.is_none() {
                forecaster.check_creation(&set, &machines, input.provenance == Provenance::Cluster);
            }
            let forecast = forecaster.forecast(&current, &set, &machines);
            verdict.absorb(report, self.options);
            forecast
        })?;
        if input.current.is_none() && input.edited.is_none() {
            notes.push("There was no ControlPlaneMachineSet, so this one is generated from the Machines.".into());
        }
        let lost = edit::lost_comments(&start.source().text, &result.without_server_fields()?.text());
        if !lost.is_empty() {
            notes.push(format!("Comments cannot be kept where their entries go: see line {}.", suggest::list(lost)));
        }
        Ok((verdict, Some(self.propose(&result, forecast, notes)?)))
    }

    fn propose(&self, result: &Manifest, forecast: Forecast, mut notes: Vec<String>) -> Result<Proposal> {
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
