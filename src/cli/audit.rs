//! `shiftvet audit`

use std::path::PathBuf;

use jiff::Timestamp;

use super::cluster::ClusterFlags;
use super::shared::{Shared, policy};
use crate::audit::{self, Holdings};
use crate::check::{Context, Status};
use crate::clouds::FactSource;
use crate::error::{Result, refuse};
use crate::input::cluster::gap;
use crate::input::must_gather::MustGather;
use crate::input::{discover, read_all};
use crate::openshift::Kind;
use crate::openshift::cluster::CONFIG_GROUP;
use crate::settings::Settings;
use crate::yaml::SourceFile;

/// Judge what a cluster holds, and say why a Machine has failed or is stuck
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  shiftvet audit\n  shiftvet audit --context prod --events --format json\n  \
    shiftvet audit must-gather.local.4417 --offline")]
pub struct Audit {
    /// Exports, a must-gather folder, or - for standard input [default: the cluster]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Judge only what the objects show, and ask no cloud
    #[arg(long, conflicts_with = "facts")]
    offline: bool,
    /// Record each finding as a Warning Event on its object
    #[arg(long, conflicts_with = "paths")]
    events: bool,
    #[command(flatten)]
    cluster: ClusterFlags,
}

impl Audit {
    pub fn run(self, shared: &Shared) -> Result<Status> {
        let settings = shared.settings()?;
        let context = Context { offline: self.offline, ..shared.context(&settings) };
        let mut source = if self.offline { FactSource::offline() } else { shared.fact_source()? };
        if self.paths.is_empty() {
            return self.run_on_cluster(shared, &settings, context, &mut source);
        }
        shared.report(&audit::run(&self.read_files()?, policy(&settings), context, &mut source)?)
    }

    fn read_files(&self) -> Result<Holdings> {
        let mut holdings =
            Holdings { definitions: Vec::new(), evidence: Vec::new(), now: Timestamp::now(), gaps: Vec::new() };
        let mut others = Vec::new();
        for path in &self.paths {
            match MustGather::at(path, &self.cluster.namespace)? {
                Some(_) if self.paths.len() > 1 => {
                    refuse!("{} is a must-gather, which has a time of its own; give it alone", path.display())
                }
                Some(gathered) => add_must_gather(&mut holdings, gathered)?,
                None => others.push(path.clone()),
            }
        }
        let files = if others.is_empty() { Vec::new() } else { read_all(&discover(&others, |_| false)?.files)? };
        for file in files {
            let is_named = others.iter().any(|path| path.as_os_str() == &*file.name || path.as_os_str() == "-");
            let kept = if is_named || may_hold_definitions(&file) {
                &mut holdings.definitions
            } else {
                &mut holdings.evidence
            };
            kept.push(file);
        }
        Ok(holdings)
    }

    #[cfg(feature = "cluster")]
    fn run_on_cluster(
        &self,
        shared: &Shared,
        settings: &Settings,
        context: Context,
        source: &mut FactSource,
    ) -> Result<Status> {
        use crate::check::Sight;
        use crate::input::cluster::Snapshot;
        use crate::input::cluster::client::Cluster;

        let cluster = Cluster::connect(&self.cluster.target(), shared.access().timeout)?;
        let (Snapshot { files, cluster: described, unread_kinds, gaps }, objects) = cluster.snapshot()?;
        if objects.is_empty() {
            refuse!("namespace {} holds no machine objects; name another with --namespace", cluster.namespace);
        }
        let mut holdings = Holdings { definitions: files, evidence: Vec::new(), now: Timestamp::now(), gaps };
        let context = Context { sight: Sight::Cluster, unread_kinds, ..context.in_cluster(described) };
        let mut outcome = audit::run(&holdings, policy(settings), context.clone(), source)?;
        // A healthy cluster's events are many, and of no use.
        if outcome.findings().iter().any(|finding| crate::check::stuck::RULES.contains(&finding.rule)) {
            for (what, listed) in cluster.list_evidence() {
                match listed {
                    Ok(files) => holdings.evidence.extend(files),
                    Err(why) => holdings.gaps.push(gap(what, why)),
                }
            }
            outcome = audit::run(&holdings, policy(settings), context, source)?;
        }
        let status = shared.report(&outcome)?;
        if self.events {
            let recorded = audit::events::record_events(&cluster, &objects, outcome.findings())?;
            shared.say(&format!("Events recorded: {recorded}."))?;
        }
        Ok(status)
    }

    #[cfg(not(feature = "cluster"))]
    fn run_on_cluster(&self, _: &Shared, _: &Settings, _: Context, _: &mut FactSource) -> Result<Status> {
        Err(crate::input::cluster::omitted())
    }
}

/// An event names the API of its object, too.
fn may_hold_definitions(file: &SourceFile) -> bool {
    let is_only_events = file.text.contains("involvedObject") && !file.text.contains("providerSpec");
    Kind::served().any(|kind| file.text.contains(kind.group())) && !is_only_events
}

fn add_must_gather(holdings: &mut Holdings, gathered: MustGather) -> Result<()> {
    match gathered.taken {
        Some(taken) => holdings.now = taken,
        None => holdings
            .gaps
            .push(gap("when the must-gather was taken", "it has no `timestamp`, so ages run to now".into())),
    }
    for path in gathered.files {
        let is_evidence =
            !path.components().rev().take(3).any(|part| part.as_os_str().to_string_lossy().ends_with(".openshift.io"));
        let is_evidence = is_evidence || path.components().any(|part| part.as_os_str() == CONFIG_GROUP);
        match SourceFile::read(&path) {
            Ok(file) if is_evidence => holdings.evidence.push(file),
            Err(why) if is_evidence => holdings.gaps.push(gap(&path.to_string_lossy(), why.to_string())),
            file => holdings.definitions.push(file?),
        }
    }
    Ok(())
}
