//! What a cluster shows of itself besides its definitions: the time, its sets, certificate requests and events.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use rustls_pki_types::CertificateSigningRequestDer;
use rustls_pki_types::pem::PemObject;
use serde_json::Value;

use crate::facts::Scope;
use crate::input::list::objects_in;
use crate::openshift::cluster::RunningCluster;
use crate::openshift::{Kind, Platform};
use crate::provider::quota::QuotaRow;
use crate::yaml::{Node, SourceFile};

const FIRST_REQUEST_SIGNER: &str = "kubernetes.io/kube-apiserver-client-kubelet";
const NODE_PREFIX: &[u8] = b"system:node:";

#[derive(Default)]
pub struct Observed {
    /// Ages run to this.
    pub now: Timestamp,
    /// What the exports of an Infrastructure and a ClusterVersion say.
    cluster: RunningCluster,
    infra_ids: HashSet<String>,
    /// Those of the MachineSets and ControlPlaneMachineSets.
    set_uids: HashSet<String>,
    /// A set has a status, and so comes from a cluster.
    has_running_set: bool,
    has_machines: bool,
    /// The providerSpecs of the Machines that want an instance, and how many have each.
    without_instance: HashMap<Value, i64>,
    /// The quotas that are too low for those, in each account that has been asked about.
    shortages: Mutex<HashMap<(Platform, Scope), Vec<QuotaRow>>>,
    /// The time and name of each node's newest request that nobody has approved.
    pending_requests: HashMap<String, (String, String)>,
    /// The time and text of each Machine's last Warning event.
    warnings: HashMap<String, (String, String)>,
}

impl Observed {
    pub fn of<'f>(files: impl IntoIterator<Item = &'f SourceFile>, now: Timestamp) -> Self {
        let mut observed = Self { now, ..Self::default() };
        for document in files.into_iter().flat_map(SourceFile::documents).filter_map(|text| text.parse().ok()) {
            objects_in(document.root(), &mut Vec::new()).into_iter().for_each(|object| observed.add(object.node));
        }
        observed
    }

    /// The items of a typed list may leave out their kind, so requests and events are known by their fields.
    fn add(&mut self, object: Node) {
        let text = |path| object.find(path).map_or("", Node::text);
        let keep_newest = |by_name: &mut HashMap<String, _>, name: String, time: &str, what: &str| {
            let (kept, new): (&mut (String, String), _) =
                (by_name.entry(name).or_default(), (time.to_owned(), what.to_owned()));
            *kept = new.max(std::mem::take(kept));
        };
        if [Kind::MachineSet, Kind::Cpms].iter().any(|kind| kind.name() == text("kind")) {
            self.set_uids.extend(object.find("metadata.uid").map(|uid| uid.text().to_owned()));
            self.has_running_set |= !["", "0"].contains(&text("status.replicas"));
        } else if let Some(spec) = object.find("spec.providerSpec.value") {
            self.has_machines = true;
            if text("spec.providerID").is_empty()
                && text("metadata.deletionTimestamp").is_empty()
                && text("status.phase") != "Running"
            {
                *self.without_instance.entry(spec.to_json()).or_default() += 1;
            }
        } else if ["status.infrastructureName", "status.desired.version"].into_iter().any(|path| !text(path).is_empty())
        {
            self.infra_ids.extend(object.find("status.infrastructureName").map(|id| id.text().to_owned()));
            self.cluster.learn(&object.to_json());
        } else if text("spec.signerName") == FIRST_REQUEST_SIGNER {
            let is_pending = object.find("status.conditions").is_none_or(|all| all.items().next().is_none());
            if let Some(node) = node_of_request(text("spec.request")).filter(|_| is_pending) {
                keep_newest(
                    &mut self.pending_requests,
                    node,
                    text("metadata.creationTimestamp"),
                    text("metadata.name"),
                );
            }
        } else if text("involvedObject.kind") == Kind::Machine.name()
            && text("type") == "Warning"
            && text("source.component") != "shiftvet"
        {
            keep_newest(
                &mut self.warnings,
                text("involvedObject.name").to_owned(),
                text("lastTimestamp"),
                text("message"),
            );
        }
    }

    /// The set that controls a Machine, as `Kind/name`, if that set is there.
    pub fn owner_of(&self, machine: Node) -> Option<String> {
        let is_controller =
            |owner: &Node| owner.get_text("controller") == "true" && self.set_uids.contains(owner.get_text("uid"));
        let owner = machine.find("metadata.ownerReferences")?.items().find(is_controller)?;
        Some(format!("{}/{}", owner.get_text("kind"), owner.get_text("name")))
    }

    /// `None` if nothing describes one, or the exports are of several.
    pub fn cluster(&self) -> Option<&RunningCluster> {
        Some(&self.cluster).filter(|cluster| cluster.is_described() && self.infra_ids.len() <= 1)
    }

    pub fn lacks_machines(&self) -> bool {
        self.has_running_set && !self.has_machines
    }

    pub fn specs_without_instance(&self) -> impl Iterator<Item = (&Value, i64)> {
        self.without_instance.iter().map(|(spec, count)| (spec, *count))
    }

    /// They are worked out once, since any number of Machines may ask.
    pub(super) fn shortages(
        &self,
        account: (Platform, Scope),
        work_out: impl FnOnce() -> Vec<QuotaRow>,
    ) -> Vec<QuotaRow> {
        self.shortages.lock().unwrap_or_else(PoisonError::into_inner).entry(account).or_insert_with(work_out).clone()
    }

    /// For when the facts have changed.
    pub fn forget_shortages(&self) {
        self.shortages.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }

    pub fn pending_request(&self, node: &str) -> Option<&str> {
        self.pending_requests.get(node).map(|(_, name)| name.as_str())
    }

    pub fn last_warning(&self, machine: &str) -> Option<&str> {
        self.warnings.get(machine).map(|(_, text)| text.as_str())
    }
}

/// The subject's common name is plain text in the DER, after its length.
fn node_of_request(encoded: &str) -> Option<String> {
    let request = CertificateSigningRequestDer::from_pem_slice(&BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    let start = memchr::memmem::find(&request, NODE_PREFIX)?;
    let length = usize::from(*request.get(start.checked_sub(1)?)?);
    Some(String::from_utf8_lossy(request.get(start + NODE_PREFIX.len()..start + length)?).into_owned())
}
