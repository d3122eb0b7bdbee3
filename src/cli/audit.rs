//! `shiftvet audit`

use super::cluster::ClusterFlags;
use super::shared::Shared;
use crate::check::Status;
use crate::error::Result;

/// Judge the machine objects, autoscalers and Hive objects that a cluster already holds
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  shiftvet audit\n  shiftvet audit --context prod --events --format json")]
pub struct Audit {
    /// Record each finding as a Warning Event on its object
    #[arg(long)]
    events: bool,
    #[command(flatten)]
    cluster: ClusterFlags,
}

impl Audit {
    #[cfg(feature = "cluster")]
    pub fn run(self, shared: &Shared) -> Result<Status> {
        use super::shared::policy;
        use crate::audit;
        use crate::error::refuse;
        use crate::input::cluster::client::Cluster;
        use crate::openshift::Kind;

        let settings = shared.settings()?;
        let mut fact_source = shared.fact_source()?;
        let cluster = Cluster::connect(&self.cluster.target(), shared.access().timeout)?;
        let mut objects = cluster.list(&Kind::OBJECTS)?;
        let further = cluster.list_further()?;
        objects.extend(further.objects);
        if objects.is_empty() {
            refuse!("namespace {} holds no machine objects; name another with --namespace", cluster.namespace);
        }
        let outcome =
            audit::run(&objects, &further.unread, policy(&settings), shared.context(&settings), &mut fact_source)?;
        let status = shared.report(&outcome)?;
        if self.events {
            let recorded = audit::record_events(&cluster, &objects, outcome.findings())?;
            shared.say(&format!("Events recorded: {recorded}."))?;
        }
        Ok(status)
    }

    #[cfg(not(feature = "cluster"))]
    pub fn run(self, _: &Shared) -> Result<Status> {
        Err(crate::input::cluster::omitted())
    }
}
