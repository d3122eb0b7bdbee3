//! `shiftvet audit`

use super::shared::Shared;
use crate::cluster::{self, Target};
use crate::error::Result;
use crate::judge::Status;

/// Judge the machine objects that a cluster already holds
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  shiftvet audit\n  shiftvet audit --context prod --events --format json")]
pub struct Audit {
    /// Record each finding as a Warning Event on its object
    #[arg(long)]
    events: bool,
    #[command(flatten)]
    target: Target,
}

impl Audit {
    #[cfg(feature = "cluster")]
    pub fn run(self, shared: &Shared) -> Result<Status> {
        use cluster::{audit, client};

        use crate::judge::{Outcome, judge};

        let (settings, mut oracle) = (shared.settings()?, shared.oracle()?);
        let cluster = client::Cluster::connect(&self.target, shared.access().timeout)?;
        let objects = cluster.list(&crate::machine_api::ObjectKind::ALL)?;
        if objects.is_empty() {
            crate::error::refuse!(
                "namespace {} holds no machine objects; name another with --namespace",
                cluster.namespace
            );
        }
        let files = objects.iter().map(client::source).collect::<Result<Vec<_>>>()?;
        let options = shared.options();
        let verdict = oracle
            .settle(|facts| Ok(judge(&files, &options, facts).merge(audit::check_headroom(&files, &options, facts))))?;
        let mut outcome = Outcome::new(verdict, &options, &oracle, &settings)?;
        audit::excuse_replaceable(&objects, &mut outcome.findings);
        let status = shared.report(&outcome)?;
        if self.events {
            shared.say(&format!("Events recorded: {}.", audit::record(&cluster, &objects, &outcome.findings)?))?;
        }
        Ok(status)
    }

    #[cfg(not(feature = "cluster"))]
    pub fn run(self, _: &Shared) -> Result<Status> {
        Err(cluster::omitted())
    }
}
