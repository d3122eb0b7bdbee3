//! A new MachineSet around its providerSpec, with nothing of its model that belongs to that one alone.

use serde_json::{Map, Value, json};

use super::machine_sets::Wishes;
use crate::openshift::Kind;
use crate::openshift::machine_api::{CLUSTER_LABEL, NAMESPACE, ROLE_LABEL, SET_LABEL, TYPE_LABEL};

const NODE_ROLE: &str = "node-role.kubernetes.io/";
const ACCELERATOR_LABEL: &str = "cluster-api/accelerator";
const CAPACITY_LABELS: &str = "capacity.cluster-autoscaler.kubernetes.io/labels";

/// How the labels and annotations start that tools and controllers write. They would claim, prune or scale the copy.
const MARKS: [&str; 24] = [
    "app.kubernetes.io/instance",
    "app.kubernetes.io/managed-by",
    "applyset.kubernetes.io/",
    "apps.open-cluster-management.io/",
    "argocd.argoproj.io/installation-id",
    "argocd.argoproj.io/instance",
    "argocd.argoproj.io/tracking-id",
    "autoscaling.openshift.io/",
    "capacity.cluster-autoscaler.kubernetes.io/cpu",
    "capacity.cluster-autoscaler.kubernetes.io/gpu",
    "capacity.cluster-autoscaler.kubernetes.io/memory",
    "config.k8s.io/",
    "config.kubernetes.io/",
    "helm.sh/chart",
    "helm.toolkit.fluxcd.io/name",
    "hive.openshift.io/",
    "internal.config.kubernetes.io/",
    "kubectl.kubernetes.io/",
    "kustomize.toolkit.fluxcd.io/name",
    "machine.openshift.io/GPU",
    "machine.openshift.io/cluster-api-autoscaler-node-group-",
    "machine.openshift.io/memoryMb",
    "machine.openshift.io/vCPU",
    "meta.helm.sh/",
];

/// Node labels that tell the type.
const TYPE_LABELS: [&str; 4] =
    ["node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type", "kubernetes.io/arch", ACCELERATOR_LABEL];

type Labels = Map<String, Value>;

pub struct NewSet<'a> {
    pub name: String,
    pub infra_id: &'a str,
    pub model: &'a Value,
    pub provider_spec: Value,
    pub has_new_type: bool,
    pub has_new_zone: bool,
    /// The model of its GPUs, as a label's value.
    pub accelerator: Option<String>,
    pub replicas: i64,
}

fn without_marks(labels: &Value) -> Labels {
    let mut own = labels.as_object().cloned().unwrap_or_default();
    own.retain(|key, _| !MARKS.iter().any(|mark| key.starts_with(mark)));
    own
}

/// Empty maps and lists are left out.
fn mapping<const N: usize>(members: [(&str, Value); N]) -> Value {
    let is_empty = |value: &Value| value.is_null() || *value == json!({}) || *value == json!([]);
    members.into_iter().filter(|(_, value)| !is_empty(value)).collect()
}

impl NewSet<'_> {
    pub fn machine_set(&self, wishes: &Wishes) -> Value {
        let template = &self.model["spec"]["template"];
        let selected = json!({CLUSTER_LABEL: self.infra_id, SET_LABEL: self.name});
        let mut machine_labels = self.labels_like(&template["metadata"]["labels"], wishes);
        machine_labels.extend(selected.as_object().cloned().unwrap_or_default());
        if let Some(role) = &wishes.role {
            machine_labels.extend([ROLE_LABEL, TYPE_LABEL].map(|key| (key.to_owned(), role.as_str().into())));
        }
        let machine = mapping([
            ("authoritativeAPI", template["spec"]["authoritativeAPI"].clone()),
            ("lifecycleHooks", template["spec"]["lifecycleHooks"].clone()),
            ("metadata", self.node_metadata(wishes)),
            ("providerSpec", json!({"value": self.provider_spec})),
            ("taints", self.taints(wishes).into()),
        ]);
        let annotations = without_marks(&template["metadata"]["annotations"]);
        let metadata = mapping([("labels", machine_labels.into()), ("annotations", annotations.into())]);
        let of_model = |key| (key, self.model["spec"][key].clone());
        let spec = mapping([
            of_model("authoritativeAPI"),
            of_model("deletePolicy"),
            of_model("minReadySeconds"),
            ("replicas", self.replicas.into()),
            ("selector", json!({"matchLabels": selected})),
            ("template", json!({"metadata": metadata, "spec": machine})),
        ]);
        let kind = Kind::MachineSet;
        json!({"apiVersion": kind.api_version(), "kind": kind.name(), "metadata": self.metadata(wishes), "spec": spec})
    }

    pub fn autoscaler(&self, (least, most): (i64, i64)) -> Value {
        let (kind, target) = (Kind::MachineAutoscaler, Kind::MachineSet);
        json!({
            "apiVersion": kind.api_version(),
            "kind": kind.name(),
            "metadata": {"name": self.name, "namespace": self.namespace()},
            "spec": {
                "minReplicas": least,
                "maxReplicas": most,
                "scaleTargetRef": {"apiVersion": target.api_version(), "kind": target.name(), "name": self.name},
            },
        })
    }

    /// Whether the model's value for this Node label would be untrue of the new set.
    fn outdates(&self, key: &str) -> bool {
        let tells_zone = key.ends_with("/zone") && (key.starts_with("topology.") || key.starts_with("failure-domain."));
        (self.has_new_zone && tells_zone) || (self.has_new_type && TYPE_LABELS.contains(&key))
    }

    fn namespace(&self) -> &str {
        self.model["metadata"]["namespace"].as_str().unwrap_or(NAMESPACE)
    }

    fn metadata(&self, wishes: &Wishes) -> Value {
        let metadata = &self.model["metadata"];
        let mut annotations = without_marks(&metadata["annotations"]);
        // The controller puts the type's architecture among these.
        if let Some(Value::String(labels)) = annotations.remove(CAPACITY_LABELS) {
            let is_own = |label: &&str| {
                let key = label.split('=').next().unwrap_or_default().trim();
                key != "kubernetes.io/arch" && !self.outdates(key)
            };
            let own: Vec<&str> = labels.split(',').filter(is_own).collect();
            annotations.extend((!own.is_empty()).then(|| (CAPACITY_LABELS.to_owned(), own.join(",").into())));
        }
        mapping([
            ("name", self.name.as_str().into()),
            ("namespace", self.namespace().into()),
            ("labels", self.labels_like(&metadata["labels"], wishes).into()),
            ("annotations", annotations.into()),
        ])
    }

    /// The model's, with the new name and role where it has the old.
    fn labels_like(&self, models: &Value, wishes: &Wishes) -> Labels {
        let mut labels = without_marks(models);
        for (key, new) in
            [(SET_LABEL, Some(&self.name)), (ROLE_LABEL, wishes.role.as_ref()), (TYPE_LABEL, wishes.role.as_ref())]
        {
            if let (Some(value), Some(new)) = (labels.get_mut(key), new) {
                *value = new.as_str().into();
            }
        }
        labels
    }

    fn node_metadata(&self, wishes: &Wishes) -> Value {
        let (template, metadata) =
            (&self.model["spec"]["template"], &self.model["spec"]["template"]["spec"]["metadata"]);
        let mut labels = without_marks(&metadata["labels"]);
        if let Some(role) = &wishes.role {
            labels.remove(&format!(
                "{NODE_ROLE}{}",
                template["metadata"]["labels"][ROLE_LABEL].as_str().unwrap_or_default()
            ));
            labels.insert(format!("{NODE_ROLE}{role}"), "".into());
        }
        labels.retain(|key, _| !self.outdates(key));
        // A ClusterAutoscaler's limits on GPUs go by it.
        if let Some(model) = self.accelerator.as_ref().filter(|_| wishes.autoscale.is_some()) {
            labels.entry(ACCELERATOR_LABEL).or_insert(model.as_str().into());
        }
        labels.extend(wishes.labels.iter().map(|(key, value)| (key.clone(), value.as_str().into())));
        mapping([("labels", labels.into()), ("annotations", without_marks(&metadata["annotations"]).into())])
    }

    fn taints(&self, wishes: &Wishes) -> Vec<Value> {
        let mut taints = self.model["spec"]["template"]["spec"]["taints"].as_array().cloned().unwrap_or_default();
        for taint in &wishes.taints {
            taints.retain(|other| other["key"] != taint.key || other["effect"] != taint.effect);
            taints.push(json!(taint));
        }
        taints
    }
}
