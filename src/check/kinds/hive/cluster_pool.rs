//! What Hive writes for each cluster of a ClusterPool: an install-config if there is no template, and a worker pool.
//! They are checked like any others, and all that is found in them points at the ClusterPool.

use serde_json::{Map, Value, json};

use super::cluster::Owner;
use crate::finding::Report;
use crate::input::Definition;
use crate::openshift::Kind;
use crate::openshift::hive::WORKER_POOL;
use crate::openshift::hive::rules::REFUSED;
use crate::provider::Cloud;
use crate::provider::hive::HivePlatform;
use crate::yaml::placeholder::Filling;
use crate::yaml::{Document, Origin, SourceFile};

/// No document that was read has these.
pub const FIRST_IMPLIED_NUMBER: u16 = Origin::NO_DOCUMENT - 2;

/// The install-config, then the MachinePool.
#[derive(Default)]
pub(super) struct Implied([Option<SourceFile>; 2]);

impl Implied {
    pub fn of<C: Cloud>(owner: &Owner, report: &mut Report) -> Self {
        let Owner::Pool(pool) = owner else { return Self::default() };
        let Some(block) = report.node(pool.spec.platform.block(C::PLATFORM)) else { return Self::default() };
        let on_its_cloud = |block: Value| json!({C::PLATFORM.key(): block});
        let mut implied = Self::default();

        let template = &pool.spec.install_config_secret_template_ref.name;
        match C::HivePlatform::default_install_pool().map(on_its_cloud) {
            _ if !template.is_blank() => {}
            None => report.missing(&REFUSED, template.origin, &format!("on {}", C::PLATFORM.name())),
            Some(machines) => {
                let copied = C::HivePlatform::COPIED_KEYS
                    .iter()
                    .filter_map(|key| Some(((*key).to_owned(), block.get(key)?.to_json())));
                let config = json!({
                    "apiVersion": "v1",
                    "controlPlane": {"name": "master", "platform": machines},
                    "compute": [{"name": WORKER_POOL, "platform": machines}],
                    "platform": on_its_cloud(copied.collect::<Map<_, _>>().into()),
                });
                implied.0[0] = Some(block.pinned_text(config.to_string()));
            }
        }

        let skips = &pool.spec.skip_machine_pools;
        match C::HivePlatform::default_machine_pool().map(on_its_cloud) {
            _ if !skips.is_blank() => {}
            None => {
                let text = format!(
                    "must be true on {}, where Hive refuses the worker pool that it writes",
                    C::PLATFORM.name()
                );
                report.add(&REFUSED, skips, text);
            }
            Some(machines) => {
                let workers = json!({
                    "apiVersion": Kind::MachinePool.api_version(),
                    "kind": Kind::MachinePool.name(),
                    "metadata": {"name": format!("cluster-{WORKER_POOL}")},
                    "spec": {"clusterDeploymentRef": {"name": "cluster"}, "name": WORKER_POOL, "replicas": 3, "platform": machines},
                });
                implied.0[1] = Some(block.pinned_text(workers.to_string()));
            }
        }
        implied
    }

    pub fn documents(&self) -> [Option<Document<'_>>; 2] {
        [0, 1].map(|index| {
            let mut document = self.0[index].as_ref()?.documents().next()?.parse_filled(|_| Filling::Unknown).ok()?;
            document.number = FIRST_IMPLIED_NUMBER + index as u16;
            Some(document)
        })
    }

    pub fn definitions<'d>(
        [config, pool]: &'d [Option<Document<'d>>; 2],
    ) -> (Option<Definition<'d>>, Option<Definition<'d>>) {
        let definition =
            |kind, document: &'d Option<Document<'d>>| Some(Definition::new(kind, document.as_ref()?.root()));
        (definition(Kind::InstallConfig, config), definition(Kind::MachinePool, pool))
    }
}
