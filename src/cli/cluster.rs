//! The flags that say which cluster to read.

use std::path::PathBuf;

use crate::input::cluster::Target;

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster options")]
pub struct ClusterFlags {
    /// The namespace that holds the machine objects
    #[arg(long, short, default_value = "openshift-machine-api", value_name = "NAME")]
    pub namespace: String,
    /// The kubeconfig context [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The kubeconfig [default: $KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
}

impl ClusterFlags {
    pub fn target(&self) -> Target {
        Target { namespace: self.namespace.clone(), context: self.context.clone(), kubeconfig: self.kubeconfig.clone() }
    }
}
