//! The fields of Hive's kinds. Doc comments become the schemas' descriptions.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::openshift::machine_api::Taint;
use crate::openshift::platform::HivePlatforms;
use crate::yaml::{Field, Flag, Int, List, Opaque, StringMap, Text};

/// Names another object.
#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub struct Link {
    /// The object's name.
    pub name: Text,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["clusterDeploymentRef", "name", "platform"]))]
pub struct MachinePoolSpec {
    /// The `metadata.name` of a ClusterDeployment in the same namespace.
    pub cluster_deployment_ref: Field<Link>,
    /// The pool named `worker` takes over the installer's MachineSets.
    pub name: Text,
    /// Nothing in it is inherited from the install-config.
    pub platform: Field<HivePlatforms>,
    /// Spread over the zones. Default: 0.
    pub replicas: Int,
    /// Instead of `replicas`. Each bound is spread over the zones.
    pub autoscaling: Field<Autoscaling>,
    /// For the Nodes.
    pub labels: StringMap,
    /// For the Machines.
    pub machine_labels: StringMap,
    /// For the Nodes.
    pub taints: List<Taint>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["minReplicas", "maxReplicas"]))]
pub struct Autoscaling {
    /// Of all the pool's zones together.
    pub min_replicas: Int,
    /// Of all the pool's zones together.
    pub max_replicas: Int,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["baseDomain", "clusterName", "platform"]))]
#[expect(dead_code, reason = "keys that do not affect machines are listed so that they count as known")]
pub struct DeploymentSpec {
    /// The same as the install-config's.
    pub base_domain: Text,
    /// The same as the install-config's `metadata.name`.
    pub cluster_name: Text,
    /// The cloud, and how to sign in to it.
    pub platform: Field<HivePlatforms>,
    /// Hive runs the installer.
    pub provisioning: Field<Provisioning>,
    /// The agent installer is run instead.
    pub cluster_install_ref: Field<Opaque>,
    /// Hive sets it after the install. Set it yourself to adopt a cluster.
    pub installed: Flag,
    pub cluster_metadata: Field<ClusterMetadata>,
    /// Whether Hive creates the public DNS zone.
    #[serde(rename = "manageDNS")]
    pub manage_dns: Flag,
    /// `Running` or `Hibernating`.
    pub power_state: Text,
    pub hibernate_after: Text,
    bound_service_account_signing_key_secret_ref: Field<Opaque>,
    certificate_bundles: List<Opaque>,
    cluster_pool_ref: Field<Opaque>,
    control_plane_config: Field<Opaque>,
    ingress: List<Opaque>,
    install_attempts_limit: Int,
    preserve_on_delete: Flag,
    /// The Secret with the pull secret.
    pull_secret_ref: Field<Link>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "keys that do not affect machines are listed so that they count as known")]
pub struct Provisioning {
    /// A Secret with the key `install-config.yaml`.
    pub install_config_secret_ref: Field<Link>,
    /// A ClusterImageSet.
    pub image_set_ref: Field<Link>,
    /// It wins over the ClusterImageSet's.
    pub release_image: Text,
    pub manifests_config_map_ref: Field<Link>,
    pub manifests_secret_ref: Field<Link>,
    pub customization_ref: Field<Link>,
    installer_env: List<Opaque>,
    installer_image_override: Text,
    ssh_known_hosts: List<String>,
    ssh_private_key_secret_ref: Field<Link>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "keys that do not affect machines are listed so that they count as known")]
pub struct ClusterMetadata {
    #[serde(rename = "infraID")]
    pub infra_id: Text,
    pub platform: Field<Opaque>,
    #[serde(rename = "clusterID")]
    cluster_id: Text,
    admin_kubeconfig_secret_ref: Field<Link>,
    admin_password_secret_ref: Field<Link>,
    #[serde(rename = "metadataJSONSecretRef")]
    metadata_json_secret_ref: Field<Link>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["baseDomain", "imageSetRef", "platform", "size"]))]
#[expect(dead_code, reason = "keys that do not affect machines are listed so that they count as known")]
pub struct ClusterPoolSpec {
    /// The domain below which each cluster gets its own.
    pub base_domain: Text,
    /// The cloud, and how to sign in to it.
    pub platform: Field<HivePlatforms>,
    /// A ClusterImageSet.
    pub image_set_ref: Field<Link>,
    /// A Secret with the key `install-config.yaml`. Default: three masters and three workers.
    pub install_config_secret_template_ref: Field<Link>,
    /// Unclaimed clusters to keep.
    pub size: Int,
    /// The most claimed and unclaimed clusters together.
    pub max_size: Int,
    /// The most installs at one time.
    pub max_concurrent: Int,
    /// Unclaimed clusters to leave running.
    pub running_count: Int,
    /// Unless it is set, each cluster gets a `worker` MachinePool of three, whatever the template says.
    pub skip_machine_pools: Flag,
    /// One entry for each cluster that may exist.
    pub inventory: List<Opaque>,
    pub customization_ref: Field<Link>,
    pub hibernate_after: Text,
    annotations: StringMap,
    labels: StringMap,
    claim_lifetime: Field<Opaque>,
    hibernation_config: Field<Opaque>,
    install_attempts_limit: Int,
    installer_env: List<Opaque>,
    /// The Secret with the pull secret.
    pull_secret_ref: Field<Link>,
}

impl MachinePoolSpec {
    /// What its sets start with.
    pub fn least(&self) -> &Int {
        if self.autoscaling.is_present() { &self.autoscaling.min_replicas } else { &self.replicas }
    }

    pub fn most(&self) -> &Int {
        if self.autoscaling.is_present() { &self.autoscaling.max_replicas } else { &self.replicas }
    }
}
