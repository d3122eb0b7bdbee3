//! A model's providerSpec in another zone, or with another type. What need not change stays as it is written.

use serde_json::Value;

use super::machine_sets::Wishes;
use super::{Attempt, Obstacle, refusal};
use crate::decode::{Strictness, decode};
use crate::error::Result;
use crate::finding::Report;
use crate::openshift::Release;
use crate::openshift::install_config::Architecture;
use crate::provider::rollout::change::{Change, ChangeContext, ChangeNotes, Changeable};
use crate::provider::tailor::{Copy, Tailor};
use crate::provider::{Cloud, MachineType, Offerings, ProviderSpec};
use crate::yaml::edit::Edit;
use crate::yaml::{Document, FieldPath, Origin, without_nulls};

/// Runs `use_it` on the typed form of a providerSpec.
pub fn with_report<C: Cloud, T>(written: &Value, use_it: impl FnOnce(C::Spec, Report) -> T) -> Result<T> {
    let name = "the providerSpec".into();
    let document = Document::from_value(&name, written)?;
    let spec = decode(document.root(), Strictness::ProviderSpec, &mut Report::new(document.root())).value;
    Ok(use_it(spec, Report::new(document.root())))
}

pub fn typed<C: Cloud>(written: &Value) -> Result<C::Spec> {
    with_report::<C, _>(written, |spec, _| spec)
}

pub fn zone_of<C: Cloud>(written: &Value, facts: &C::Facts) -> Result<String> {
    with_report::<C, _>(written, |spec, report| C::Spec::zone(&spec, facts, &report))
}

pub fn find_type<'f, F: Offerings>(name: &str, facts: &'f F) -> Option<&'f F::MachineType> {
    facts
        .machine_types()
        .ok()?
        .into_iter()
        .find(|(listed, _)| listed.eq_ignore_ascii_case(name))
        .map(|(_, found)| found)
}

pub struct Copier<'a, C: Cloud> {
    pub wishes: &'a Wishes,
    pub release: Release,
    pub facts: &'a C::Facts,
    /// All the cluster's machines, which show how it pairs things with zones.
    pub others: &'a [C::Spec],
}

pub struct Copied {
    pub written: Value,
    pub new_architecture: Option<Architecture>,
}

impl<C: Cloud> Copier<'_, C> {
    pub fn copy(&self, model: &Value, zone: &str) -> Attempt<Copied> {
        let (old, mut written) = (typed::<C>(model)?, model.clone());
        if zone_of::<C>(model, self.facts)? != zone {
            let moved = without_nulls(&self.moved(model, zone)?);
            let was = without_nulls(&old);
            for field in C::Spec::DOMAIN_FIELDS.iter().map(|field| FieldPath::from(*field)) {
                match field.value_in(&moved) {
                    same if same == field.value_in(&was) => {}
                    Value::Null => Edit::remove(field).apply_to(&mut written),
                    new => Edit::set(field, new.clone()).apply_to(&mut written),
                }
            }
        }
        let change = Change { size: self.wishes.size.clone(), disk_size: self.wishes.disk_size, ..Change::default() };
        for (path, value) in C::Spec::resize(&self.context(&change, std::slice::from_ref(&old), &old))? {
            Edit::set(path, value).apply_to(&mut written);
        }
        let spec = typed::<C>(&written)?;
        let architecture = |spec: &C::Spec| find_type(&spec.shape().size, self.facts)?.architecture();
        // A type that no list has is a custom one, or a retired one.
        let old_architecture = architecture(&old).unwrap_or(Architecture::Amd64);
        let new_architecture = architecture(&spec).filter(|new| *new != old_architecture);
        let Self { wishes, release, facts, .. } = *self;
        let copy = Copy {
            model: &old,
            spec: &spec,
            as_spot: wishes.as_spot,
            new_architecture,
            stream: wishes.stream.as_ref(),
            release,
            facts,
        };
        C::Spec::tailor(&copy)?.iter().for_each(|edit| edit.apply_to(&mut written));
        Ok(Copied { written, new_architecture })
    }

    fn context<'c>(
        &'c self,
        change: &'c Change,
        in_use: &'c [C::Spec],
        template: &'c C::Spec,
    ) -> ChangeContext<'c, C::Spec> {
        ChangeContext { change, template, specs_by_domain: in_use, machines: Vec::new(), facts: self.facts }
    }

    fn moved(&self, model: &Value, zone: &str) -> Attempt<C::Spec> {
        with_report::<C, _>(model, |mut spec, mut report| {
            if self.others.iter().any(|other| other.shape().zone.value == zone && spec.take_place_of(other)) {
                return Ok(spec);
            }
            let mut notes =
                ChangeNotes { report: &mut report, at: Origin::NOWHERE, notes: &mut Vec::new(), incomplete: false };
            let change = Change::default();
            let moved = C::Spec::spec_for_new_zone(
                zone,
                &self.context(&change, std::slice::from_ref(&spec), &spec),
                &mut notes,
            );
            let (findings, mut unverified) = report.finish();
            moved.ok_or_else(|| match (findings.first(), unverified.pop()) {
                (None, Some(open)) => Obstacle::Unanswered(Box::new(open)),
                (finding, _) => {
                    let why = finding.map_or("its place there is not known", |finding| &finding.message);
                    refusal(format!(
                        "cannot make a set in {zone}: {why}; write one for that zone by hand, and name it with --from"
                    ))
                }
            })
        })?
    }
}
