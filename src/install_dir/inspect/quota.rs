//! Whether the account has room for all machines of the directory at once.

use std::sync::Arc;

use serde_json::Value;

use super::Inspector;
use crate::check::INSTALL_PEAK;
use crate::clouds::Listed;
use crate::decode::{Strictness, decode};
use crate::finding::Report;
use crate::install_dir::file::InstallFile;
use crate::openshift::Kind;
use crate::provider::quota::Ledger;
use crate::provider::{Cloud, MachineRules, ProviderSpec};
use crate::yaml::{Document, Field};

impl Inspector<'_> {
    /// Without a providerSpec of its own, the bootstrap is like the first master.
    pub(super) fn check_quota<C: Listed>(&mut self, bootstrap: Option<&Value>) {
        let masters = self.masters.iter().map(|master| master.file);
        let files: Vec<&InstallFile> = masters.chain(self.directory.objects(Kind::MachineSet)).collect();
        let Some(largest) = files.iter().max_by_key(|file| machine_count(file)) else { return };

        let mut counted_specs: Vec<(C::Spec, i64)> = Vec::new();
        for file in &files {
            if let Some(spec) = decode_quietly::<C>(file.provider_spec()) {
                counted_specs.push((spec, machine_count(file)));
            }
        }
        let bootstrap = bootstrap.or(self.masters.first().map(|first| first.file.provider_spec()));
        if let Some(spec) = bootstrap.and_then(decode_quietly::<C>) {
            counted_specs.push((spec, 1));
        }

        let Some((first, _)) = counted_specs.first() else { return };
        let account = C::accounts(self.facts).get(first.scope(&self.context.account_name));
        let mut rows = Vec::new();
        self.report_at(largest, "spec.replicas", |replicas, report| {
            let mut ledger = Ledger::default();
            for (spec, count) in &counted_specs {
                ledger.claim(&spec.quota_uses(&account.facts), *count, replicas.into());
            }
            rows = ledger.balance(INSTALL_PEAK, &account.facts, report);
        });
        self.results.install_quota.extend(rows.into_iter().map(|row| row.of_account(&account)));
    }
}

fn machine_count(file: &InstallFile) -> i64 {
    file.replicas().unwrap_or(1).clamp(0, i32::MAX.into())
}

/// Whatever is wrong with it has been reported where it is written.
fn decode_quietly<C: Cloud>(provider_spec: &Value) -> Option<C::Spec> {
    let name = Arc::default();
    let document = Document::from_value(&name, provider_spec).ok()?;
    let spec: Field<C::Spec> = decode(document.root(), Strictness::ProviderSpec, &mut Report::new(document.root()));
    Some(spec.value)
}
