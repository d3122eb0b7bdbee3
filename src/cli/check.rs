//! `shiftvet check`

use std::path::PathBuf;

use super::shared::{Shared, examine, read_all};
use crate::error::Result;
use crate::facts::Oracle;
use crate::judge::{Options, Status};
use crate::source::input::discover;

/// Judge install-configs and machine manifests
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  shiftvet check install-config.yaml\n  kustomize build . | shiftvet check - --facts facts.json"
)]
pub struct Check {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run only the rules that need no cloud
    #[arg(long, conflicts_with = "facts")]
    offline: bool,
}

impl Check {
    pub fn run(self, shared: &Shared) -> Result<Status> {
        let settings = shared.settings()?;
        let files = read_all(&discover(&self.paths, |_| false)?)?;
        let mut oracle = if self.offline { Oracle::offline() } else { shared.oracle()? };
        let options = Options { offline: self.offline, ..shared.options() };
        shared.report(&examine(&files, &options, &mut oracle, &settings)?)
    }
}
