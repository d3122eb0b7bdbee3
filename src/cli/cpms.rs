//! `shiftvet cpms`

use std::path::{Path, PathBuf};

use super::cluster::ClusterFlags;
use super::shared::{Format, Shared, lock_folder, parse_name, policy};
use super::terminal;
use crate::check::{Context, Outcome, Results, Status};
use crate::cpms::input::{self, Input, Objects, Provenance};
use crate::cpms::preview::{Preview, Proposal};
use crate::cpms::show;
use crate::error::{Result, refuse};
use crate::files::{self, Allowed, Changes, is_same_file};
use crate::finding::Class;
use crate::input::cluster::client;
use crate::input::{discover, read_all};
use crate::openshift::Kind;
use crate::openshift::machine_api::StrategyKind;
use crate::output::json::{self, ControlPlaneChange};
use crate::output::text;
use crate::provider::Mode;
use crate::provider::rollout::change::Change;
use crate::yaml::SourceFile;
use crate::yaml::secrets::one_line;

const EXAMPLES: &str = "\
Examples:
  shiftvet cpms --type m6i.2xlarge > cpms.yaml
  shiftvet cpms cluster.yaml --zones 1,2,3 --facts facts.json --out cpms.yaml
  shiftvet cpms --edited cpms.yaml";

/// Change the control plane: print a checked ControlPlaneMachineSet, and forecast its rollout. Applies nothing
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Cpms {
    /// The ControlPlaneMachineSet and its Machines: files, folders, or - for standard input [default: the cluster]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The instance type, VM size or flavor
    #[arg(long = "type", value_name = "TYPE", value_parser = parse_name)]
    size: Option<String>,
    /// All the zones to spread the machines over
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', value_parser = parse_name)]
    zones: Vec<String>,
    /// OpenStack: the root volumes' zone, one for all zones or one for each
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', value_parser = parse_name)]
    volume_zones: Vec<String>,
    /// OpenStack: the root volumes' type, one for all zones or one for each
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', value_parser = parse_name, conflicts_with = "disk_type")]
    volume_types: Vec<String>,
    /// The root disk's size
    #[arg(long, value_name = "GIB", value_parser = clap::value_parser!(i32).range(1..))]
    disk_size: Option<i32>,
    /// The root disk's type
    #[arg(long, value_name = "TYPE", value_parser = parse_name)]
    disk_type: Option<String>,
    /// RollingUpdate or OnDelete
    #[arg(long, value_parser = parse_strategy)]
    strategy: Option<StrategyKind>,
    /// Make the set Active, which cannot be undone
    #[arg(long)]
    activate: bool,
    /// A ControlPlaneMachineSet edited by hand, to compare with the current one
    #[arg(long, value_name = "FILE")]
    edited: Option<PathBuf>,
    /// Give the change as a patch for `oc patch --type merge`
    #[arg(long)]
    patch: bool,
    /// Write the result here instead of to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    cluster: ClusterFlags,
}

fn parse_strategy(text: &str) -> Result<StrategyKind, &'static str> {
    match text.to_ascii_lowercase().replace('-', "").as_str() {
        "rollingupdate" => Ok(StrategyKind::RollingUpdate),
        "ondelete" => Ok(StrategyKind::OnDelete),
        _ => Err("expected RollingUpdate or OnDelete"),
    }
}

impl Cpms {
    pub fn run(mut self, shared: &Shared) -> Result<Status> {
        if self.out.as_ref().is_some_and(|out| out.as_os_str() == "-") {
            self.out = None;
        }
        let settings = shared.settings()?;
        let context = Context { mode: Mode::Choose, ..shared.context(&settings) };
        let mut fact_source = shared.fact_source()?;
        let (files, provenance) = self.read(shared)?;
        let edited_file = read_all(self.edited.as_slice())?;
        let mut faults = Vec::new();
        let given_documents = input::parse(&files, &mut faults)?;
        let edited_documents = input::parse(&edited_file, &mut faults)?;
        let given = Objects::find(&given_documents, &mut faults);
        let edited = if self.edited.is_some() { Some(Objects::find(&edited_documents, &mut faults)) } else { None };

        let mut allowed = Allowed::NamedByUser;
        let (results, proposal) = if faults.is_empty() {
            let input = Input::new(given, edited, provenance)?;
            if self.patch && input.current.is_none() {
                refuse!("--patch needs the current ControlPlaneMachineSet, and the input has none");
            }
            allowed = self.why_out_may_be_replaced(&input, files.iter().chain(&edited_file));
            let preview =
                Preview { input: &input, change: &self.change(), context: &context, release: shared.openshift_version };
            fact_source.settle(|facts| preview.run(facts))?
        } else {
            (Results::of_findings(faults), None)
        };
        let outcome = policy(&settings).for_some_objects().apply(results, &context, &fact_source)?;
        self.deliver(&outcome, proposal.as_ref(), allowed, shared)
    }

    fn read(&self, shared: &Shared) -> Result<(Vec<SourceFile>, Provenance)> {
        if self.paths.is_empty() {
            let kinds = [Kind::Cpms, Kind::Machine];
            return Ok((client::read(&self.cluster.target(), &kinds, shared.access().timeout)?, Provenance::Cluster));
        }
        let mut paths = discover(&self.paths, |_| false)?.files;
        if let Some(edited) = &self.edited {
            // A folder may hold the edited set as well.
            paths.retain(|path| self.paths.contains(path) || !is_same_file(edited, path));
        }
        let has_folder = self.paths.iter().any(|path| path.is_dir());
        let provenance = if has_folder { Provenance::Folders } else { Provenance::Files };
        Ok((read_all(&paths)?, provenance))
    }

    fn change(&self) -> Change {
        Change {
            size: self.size.clone(),
            zones: self.zones.clone(),
            volume_zones: self.volume_zones.clone(),
            volume_types: self.volume_types.clone(),
            disk_size: self.disk_size.map(i64::from),
            disk_type: self.disk_type.clone(),
            strategy: self.strategy,
            activate: self.activate,
        }
    }

    /// The writer refuses any input but the one that is edited.
    fn why_out_may_be_replaced<'f>(&self, input: &Input, mut files: impl Iterator<Item = &'f SourceFile>) -> Allowed {
        if let Some(out) = &self.out
            && !self.patch
            && let Some(edited) =
                files.find(|file| input.can_overwrite(&file.name) && is_same_file(Path::new(&*file.name), out))
        {
            return Allowed::Edit { was: edited.text.clone() };
        }
        Allowed::NamedByUser
    }

    fn deliver(
        &self,
        outcome: &Outcome,
        proposal: Option<&Proposal>,
        allowed: Allowed,
        shared: &Shared,
    ) -> Result<Status> {
        let status = outcome.status();
        let result = match (proposal, outcome.verified()) {
            (Some(proposal), Some(verified)) if matches!(allowed, Allowed::Edit { .. }) => {
                Some(proposal.in_its_file(verified))
            }
            (Some(proposal), Some(verified)) => Some(proposal.result(verified, self.patch)),
            _ => None,
        };
        if status == Status::Passed && result.is_none() {
            refuse!("the change cannot be made, and the finding that says why is suppressed");
        }
        let delivery = match (result, &self.out) {
            (None, _) => Delivery::Withheld,
            (Some(result), None) => Delivery::ToPrint(result),
            (Some(result), Some(out)) => {
                write(out, result, allowed)?;
                Delivery::Written(out)
            }
        };
        // A set that is wrong has no rollout. A lack of quota is explained by it, though.
        let cpms_is_invalid = outcome.errors().any(|error| error.class != Class::Quota);
        self.print(outcome, if cpms_is_invalid { None } else { proposal }, &delivery, shared)?;
        Ok(status)
    }

    fn print(
        &self,
        outcome: &Outcome,
        proposal: Option<&Proposal>,
        delivery: &Delivery,
        shared: &Shared,
    ) -> Result<()> {
        let forecast = proposal.map(show::text).unwrap_or_default();
        let write_note = delivery.note();
        match shared.format {
            Format::Text => {
                match delivery {
                    Delivery::ToPrint(patch) if self.patch => terminal::print_json(patch)?,
                    Delivery::ToPrint(manifest) => terminal::print_verbatim(manifest)?,
                    Delivery::Withheld | Delivery::Written(_) => {}
                }
                if shared.quiet {
                    terminal::note(&text::findings_only(outcome).collect::<String>());
                    return Ok(());
                }
                let problems = text::problems(outcome);
                let summary = text::summary(outcome);
                terminal::note(&format!("{forecast}{problems}{summary}\n{write_note}"));
            }
            Format::Json => {
                let is_accepted = !matches!(delivery, Delivery::Withheld);
                let report = json::document(outcome, Some(json_change(proposal, is_accepted)));
                terminal::print_document(&report)?;
            }
            Format::Sarif | Format::Github | Format::Markdown => {
                shared.report(outcome)?;
                terminal::note(&format!("{forecast}{write_note}"));
            }
        }
        Ok(())
    }
}

/// What becomes of the resulting manifest or patch.
enum Delivery<'a> {
    Withheld,
    ToPrint(String),
    Written(&'a Path),
}

impl Delivery<'_> {
    fn note(&self) -> String {
        match self {
            Self::Withheld => "Nothing was written.\n".to_owned(),
            Self::ToPrint(_) => String::new(),
            Self::Written(out) => format!("Wrote {}. Nothing was applied.\n", one_line(&out.to_string_lossy())),
        }
    }
}

fn write(out: &Path, text: String, allowed: Allowed) -> Result<()> {
    let mut changes = Changes::protecting(files::Inputs::read_so_far());
    changes.replace(out, text, allowed);
    changes.commit(&lock_folder(files::folder_of(out))?)?;
    Ok(())
}

/// Only a change that is accepted comes with something to apply.
fn json_change(proposal: Option<&Proposal>, is_accepted: bool) -> ControlPlaneChange<'_> {
    let Some(proposal) = proposal else { return ControlPlaneChange::default() };
    ControlPlaneChange {
        manifest: if is_accepted { Some(&proposal.manifest) } else { None },
        patch: if is_accepted { proposal.patch.as_ref() } else { None },
        rollout: &proposal.forecast.rollout,
        quota: &proposal.forecast.quota,
        notes: &proposal.notes,
    }
}
