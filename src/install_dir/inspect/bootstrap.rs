//! Checks the bootstrap of an install directory. It has no Machine, so its providerSpec is put together from the first
//! master's and from its own Cluster API files, where the findings then point.

use serde_json::Value;

use super::{DISAGREES, Inspector, RECONCILE};
use crate::check::check_provider_spec;
use crate::clouds::Listed;
use crate::finding::Report;
use crate::install_dir::cluster_api::{ClusterApiMachine, mapped_value, own_path, set_or_remove};
use crate::install_dir::file::at;
use crate::openshift::Role;
use crate::provider::ProviderSpec;
use crate::provider::installer_files::{FieldMapping, InstallerFiles};
use crate::yaml::edit::Edit;
use crate::yaml::{Document, is_zero};

impl Inspector<'_> {
    /// Returns the bootstrap as a providerSpec.
    pub(super) fn check_bootstrap<C: Listed>(&mut self, bootstrap: ClusterApiMachine, master: &Value) -> Value {
        let mut provider_spec = bootstrap.as_provider_spec(C::PLATFORM, master);
        let mut mappings = bootstrap.mappings(C::PLATFORM, master);
        mappings.extend(C::Spec::derive_zone(&mut provider_spec, C::accounts(self.facts)));
        self.imply_zone::<C>(&mut provider_spec, master);
        let has_errors = self.check_own_values::<C>(bootstrap, &provider_spec, &mappings);
        if !has_errors {
            self.report_differences::<C>(bootstrap, master);
        }
        provider_spec
    }

    /// Where the implied zone is not known, the master's stands in for it.
    fn imply_zone<C: Listed>(&self, provider_spec: &mut Value, master: &Value) {
        let path = C::Spec::DOMAIN_FIELDS[0];
        if let Some(implied) = &self.plan.implied_bootstrap_zone
            && is_zero(at(provider_spec, path))
        {
            let zone = if implied.is_empty() { at(master, path).clone() } else { implied.as_str().into() };
            Edit::set(path, zone).apply_to(provider_spec);
        }
    }

    /// Returns whether there are errors in them.
    fn check_own_values<C: Listed>(
        &mut self,
        bootstrap: ClusterApiMachine,
        provider_spec: &Value,
        mappings: &[FieldMapping],
    ) -> bool {
        let mut provider_spec = provider_spec.clone();
        for (own, in_spec) in C::Spec::BOOTSTRAPS_OWN {
            set_or_remove(*in_spec, at(bootstrap.infrastructure.spec(), *own)).apply_to(&mut provider_spec);
        }
        // A file that cannot be parsed has been reported.
        let Ok(composed) = Document::from_value(&bootstrap.infrastructure.source.name, &provider_spec) else {
            return false;
        };
        let Some(mut infrastructure) = bootstrap.infrastructure.document() else { return false };
        let Some(mut paired) = bootstrap.paired.document() else { return false };
        infrastructure.number = 1;
        paired.number = 2;

        let mut report = Report::new(composed.root()).among([&infrastructure, &paired]);
        check_provider_spec::<C>(Role::Master, self.context, self.facts, &mut report);
        // Any other finding is the master's own, and has been reported there.
        report.move_findings("in the bootstrap, ", |path| {
            let mapping = mappings.iter().find(|mapping| path.starts_with(mapping.provider_spec.as_str()))?;
            let document = if mapping.is_in_machine_file { &paired } else { &infrastructure };
            Some(document.root().nearest(&own_path(mapping)))
        });
        let has_errors = report.has_errors();
        self.results.absorb(report, self.context);
        has_errors
    }

    fn report_differences<C: Listed>(&mut self, bootstrap: ClusterApiMachine, master: &Value) {
        for mapping in bootstrap.differences(C::PLATFORM, master) {
            // The bootstrap is free to lie elsewhere.
            if C::Spec::DOMAIN_FIELDS.contains(&mapping.provider_spec.as_str()) {
                continue;
            }
            let own = bootstrap.value(&mapping);
            let text =
                format!("the bootstrap has {} {own}, and the masters {}", mapping.own, mapped_value(&mapping, master));
            self.report_at(bootstrap.file_with(&mapping), own_path(&mapping), |node, report| {
                report.add(&DISAGREES, node, text).help(format!("unless that is meant, {RECONCILE}")).warning();
            });
        }
    }
}
