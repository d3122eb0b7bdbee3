//! `shiftvet machineset`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cluster::ClusterFlags;
use super::fleet::{FleetFlags, Part, Run, SourceFlags, Tree};
use super::made::{Destination, give_up};
use super::shared::{Shared, file_to_write, parse_name, policy};
use crate::check::changes::{self, Base, Relisted, Sides};
use crate::check::{Census, Context, Counting, Results, Status, check_files};
use crate::clouds::Facts;
use crate::error::{Result, refuse};
use crate::files::{Allowed, Owner};
use crate::finding::suggest;
use crate::input::cluster::{Snapshot, client};
use crate::make::Draft;
use crate::make::machine_sets::{self, Taint, Wishes};
use crate::provider::stream::Stream;
use crate::yaml::SourceFile;

const EXAMPLES: &str = "\
Examples:
  shiftvet machineset --name gpu --type g5.2xlarge --taint nvidia.com/gpu:NoSchedule --autoscale 0:4
  shiftvet machineset clusters/prod --name infra --role infra --replicas 3 --out clusters/prod/infra.yaml

Without PATH or --cluster, the workers are read from the cluster of the kubeconfig.";

/// Derive checked MachineSets, one for each zone, from a cluster's workers. Applies nothing
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("paths", |paths| paths.help("The cluster's manifests: files, folders, or - for standard input")))]
pub struct MachineSet {
    /// The sets are named INFRAID-NAME-ZONE
    #[arg(long, value_parser = parse_name)]
    name: String,
    /// The set to take after [default: the workers of each zone]
    #[arg(long, value_name = "SET")]
    from: Option<String>,
    /// The instance type, VM size or flavor
    #[arg(long = "type", value_name = "TYPE", value_parser = parse_name)]
    size: Option<String>,
    /// [default: the workers' zones that offer the type]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', value_parser = parse_name)]
    zones: Vec<String>,
    /// The machines of all the sets together [default: one in each zone, or the autoscaler's minimum]
    #[arg(long, value_name = "TOTAL", value_parser = clap::value_parser!(i32).range(0..))]
    replicas: Option<i32>,
    /// The role of the Machines and their Nodes, such as infra
    #[arg(long, value_parser = parse_role)]
    role: Option<String>,
    /// A label for the Nodes; may repeat
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = parse_label)]
    labels: Vec<(String, String)>,
    /// A taint for the Nodes; may repeat
    #[arg(long = "taint", value_name = "KEY[=VALUE]:EFFECT", value_parser = parse_taint)]
    taints: Vec<Taint>,
    /// Ask for spot machines
    #[arg(long)]
    spot: bool,
    /// The root disk's size
    #[arg(long, value_name = "GIB", value_parser = clap::value_parser!(i32).range(1..))]
    disk_size: Option<i32>,
    /// Give each set a MachineAutoscaler with these bounds
    #[arg(long, value_name = "MIN:MAX", value_parser = parse_bounds)]
    autoscale: Option<(i64, i64)>,
    /// The cluster's CoreOS stream, for the image of another architecture
    #[arg(long, value_name = "FILE")]
    coreos_stream: Option<PathBuf>,
    /// Write the result here instead of to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace the file of --out even if it holds something else than derived sets
    #[arg(long)]
    force: bool,
    /// Ask the cloud even for an account that has a facts file in shiftvet.yaml
    #[arg(long, conflicts_with = "facts")]
    live: bool,
    #[command(flatten)]
    fleet: FleetFlags,
    #[command(flatten)]
    cluster: ClusterFlags,
}

fn parse_role(text: &str) -> Result<String, &'static str> {
    if ["master", "control-plane"].iter().any(|role| role.eq_ignore_ascii_case(text.trim())) {
        return Err("a MachineSet cannot make control-plane machines; see `shiftvet cpms`");
    }
    parse_name(text)
}

fn parse_label(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("expected KEY=VALUE")
}

fn parse_taint(text: &str) -> Result<Taint, &'static str> {
    let (key_and_value, effect) = text.rsplit_once(':').ok_or("expected KEY:EFFECT or KEY=VALUE:EFFECT")?;
    let (key, value) = key_and_value.split_once('=').unwrap_or((key_and_value, ""));
    let value = Some(value.to_owned()).filter(|value| !value.is_empty());
    Ok(Taint { key: key.to_owned(), value, effect: effect.to_owned() })
}

fn parse_bounds(text: &str) -> Result<(i64, i64), &'static str> {
    let number = |text: &str| text.parse::<u16>().ok().map(i64::from);
    let bounds = text.split_once(':').and_then(|(least, most)| number(least).zip(number(most)));
    bounds.filter(|(least, most)| least <= most && *most > 0).ok_or("expected MIN:MAX, such as 0:4")
}

/// The cluster that gets the sets.
enum Home {
    Files(Box<Part>),
    Running(Box<Snapshot>),
}

impl MachineSet {
    pub fn run(self, shared: &Shared) -> Result<Status> {
        let settings = shared.settings()?;
        let run = Run { tree: Tree::Head, ..Run::new(&self.fleet, shared, &settings) };
        let wishes = self.wishes()?;
        let file = file_to_write(self.out.as_deref());
        let allowed =
            if file.is_some_and(holds_other_text) { Allowed::Owned(Owner::User) } else { Allowed::NamedByUser };
        let destination = Destination { file, allowed, force: self.force, is_private: false };
        let home = self.read_home(&run)?;
        let (cluster, account, context) = match &home {
            Home::Files(part) => (part.cluster.as_ref(), part.account.as_deref(), part.context.clone()),
            Home::Running(snapshot) => {
                let context = shared.context(&settings).in_cluster(snapshot.cluster.clone());
                (None, None, Context { counting: Counting::Changes, ..context })
            }
        };
        let neighbours = clusters_of_account(&run, account)?;
        let mut source = SourceFlags { offline: false, live: self.live }.fact_source(&run, account)?;
        let attempt = source.settle(|facts| {
            let census = whole_census(match &home {
                Home::Files(part) => part.check(facts),
                Home::Running(snapshot) => check_files(&snapshot.files, &context, facts),
            })?;
            let draft = machine_sets::draft(&wishes, &census, &destination.name(), &context, facts);
            let of_fleet: Vec<Census> =
                neighbours.iter().map(|part| whole_census(part.check(facts))).collect::<Result<_>>()?;
            let mut running: Vec<_> = neighbours.iter().map(|part| part.cluster.as_ref()).zip(&of_fleet).collect();
            if running.iter().all(|(other, _)| *other != cluster) {
                running.push((cluster, &census));
            }
            Ok(draft.map(|draft| (judge(&draft, account, cluster, running, &context, facts), draft)))
        })?;
        let (results, draft) = match attempt {
            Ok(judged) => judged,
            Err(obstacle) => return give_up(obstacle),
        };
        let outcome = policy(&settings).for_some_objects().apply(results, &context, &source)?;
        destination.deliver(draft, &outcome, shared)
    }

    fn wishes(&self) -> Result<Wishes> {
        let stream = self.coreos_stream.as_deref().map(SourceFile::read).transpose()?;
        Ok(Wishes {
            name: self.name.clone(),
            from: self.from.clone(),
            size: self.size.clone(),
            zones: self.zones.clone(),
            replicas: self.replicas.map(i64::from),
            role: self.role.clone(),
            labels: self.labels.clone(),
            taints: self.taints.clone(),
            as_spot: self.spot,
            disk_size: self.disk_size.map(i64::from),
            autoscale: self.autoscale,
            stream: stream.map(|file| Stream::parse(&file.name, file.content())).transpose()?,
        })
    }

    fn read_home(&self, run: &Run) -> Result<Home> {
        if self.fleet.paths.is_empty() && self.fleet.clusters.is_empty() {
            return Ok(Home::Running(Box::new(client::snapshot(&self.cluster.target(), run.shared.access().timeout)?)));
        }
        if let Some(missing) = self.fleet.paths.iter().find(|path| path.as_os_str() != "-" && !path.exists()) {
            refuse!("cannot read {}: there is no such file", missing.display());
        }
        let mut parts = run.read(&run.chosen_clusters()?)?;
        if parts.iter().any(|part| part.cluster.is_some()) {
            parts.retain(|part| part.cluster.is_some());
        }
        match <[Part; 1]>::try_from(parts) {
            Ok([only]) => Ok(Home::Files(Box::new(only))),
            Err(parts) => {
                let names = suggest::list(parts.iter().filter_map(|part| part.cluster.as_ref()));
                refuse!("the sets are for one cluster, and the input is of {names}; choose with --cluster")
            }
        }
    }
}

fn holds_other_text(file: &Path) -> bool {
    let is_plain_file = file.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
    is_plain_file && !std::fs::read(file).is_ok_and(|bytes| bytes.starts_with(machine_sets::HEADING.as_bytes()))
}

/// What cannot be read may have the new sets' names, or their quota.
fn whole_census(mut results: Results) -> Result<Census> {
    if let Some(cause) = results.first_unreadable() {
        refuse!(
            "what the account's clusters hold is not known, since {cause}; mend that, or leave it out with --exclude"
        );
    }
    Ok(Census::take_from(&mut results))
}

/// All that the settings put in the account, whole.
fn clusters_of_account(run: &Run, account: Option<&str>) -> Result<Vec<Part>> {
    let clusters =
        run.settings.fleet.clusters.iter().filter(|cluster| account.is_some() && cluster.account.as_deref() == account);
    clusters.map(|cluster| run.read_part(Some(cluster), &cluster.paths, Default::default())).collect()
}

/// As `plan` would judge adding the draft to what is `running`.
fn judge(
    draft: &Draft,
    account: Option<&str>,
    cluster: Option<&Arc<str>>,
    running: Vec<(Option<&Arc<str>>, &Census)>,
    context: &Context,
    facts: &Facts,
) -> Results {
    let mut results = check_files(std::slice::from_ref(&draft.file), context, facts);
    let (base, before) = (&Results::default(), &Census::default());
    let sides = Sides {
        against: Base::Revision,
        cluster,
        context,
        relisted: Relisted::default(),
        base,
        before,
        head: &mut results,
    };
    changes::compare(account, vec![sides], running.into_iter(), facts);
    results
}
