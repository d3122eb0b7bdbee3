//! Inside a cluster: reading its objects, recording events on them, and admitting changes to them.

#[cfg(feature = "cluster")]
pub mod audit;
#[cfg(feature = "cluster")]
pub mod client;
#[cfg(feature = "cluster")]
mod sign_in;
#[cfg(feature = "cluster")]
pub mod webhook;

use std::path::PathBuf;

/// Which cluster to read.
#[derive(clap::Args)]
#[command(next_help_heading = "Cluster options")]
pub struct Target {
    /// The namespace that holds the machine objects
    #[arg(long, short, default_value = "openshift-machine-api", value_name = "NAME")]
    namespace: String,
    /// The kubeconfig context [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The kubeconfig [default: $KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
}

/// A finding on one line, for an event or an admission response.
#[cfg(feature = "cluster")]
fn sentence(finding: &crate::finding::Finding) -> String {
    let field = finding.location.as_ref().map_or("", |at| at.field.as_str());
    // The message opens with the field's last key.
    let above = finding.message.split_once(": ").and_then(|(key, _)| field.strip_suffix(key)).unwrap_or_default();
    let help = finding.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
    crate::source::secrets::one_line(&format!("{above}{}{help} [{}]", finding.message, finding.rule.id))
}

/// Why a command that needs a cluster cannot run in this build.
#[cfg(not(feature = "cluster"))]
pub fn omitted() -> crate::error::Error {
    crate::error::Error::Refused("this build has no cluster support; build it with the Cargo feature `cluster`".into())
}

/// Stands where the client was left out of the build.
#[cfg(not(feature = "cluster"))]
pub mod client {
    use crate::{error::Result, machine_api::ObjectKind, source::SourceFile};

    pub fn read(_: &super::Target, _: &[ObjectKind], _: std::time::Duration) -> Result<Vec<SourceFile>> {
        Err(super::omitted())
    }
}
