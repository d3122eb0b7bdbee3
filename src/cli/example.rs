//! `shiftvet example`

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::shared::lock_folder;
use super::terminal;
use crate::check::Status;
use crate::clouds::on_cloud;
use crate::error::Result;
use crate::files::{Allowed, Changes, Inputs, Owner};
use crate::openshift::Platform;
use crate::provider::Cloud;

/// Write out example inputs, with made-up facts to run them against
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  shiftvet example aws --out demo && shiftvet check demo/broken.yaml --facts demo/facts.json"
)]
pub struct Example {
    #[arg(ignore_case = true, value_parser = cloud_parser())]
    cloud: Platform,
    /// The folder to write to [default: examples/CLOUD]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace files of the same names
    #[arg(long)]
    force: bool,
}

fn cloud_parser() -> impl TypedValueParser<Value = Platform> {
    PossibleValuesParser::new(Platform::all().map(Platform::key))
        .try_map(|key| Platform::from_key(&key).ok_or("no such cloud"))
}

impl Example {
    pub fn run(self) -> Result<Status> {
        let folder = self.out.unwrap_or_else(|| PathBuf::from("examples").join(self.cloud.key()));
        let mut changes = Changes::protecting(Inputs::read_so_far()).forced(self.force);
        for file in on_cloud!(self.cloud, C => C::EXAMPLES) {
            // An example is there to be edited, so it is the user's from the start.
            changes.replace(folder.join(file.name), dated_today(file.text), Allowed::Owned(Owner::User));
        }
        changes.commit(&lock_folder(&folder)?)?;
        let folder = folder.display();
        terminal::print(&format!(
            "Wrote {folder}. Try:\n  shiftvet check {folder}/broken.yaml --facts {folder}/facts.json\n"
        ))?;
        Ok(Status::Passed)
    }
}

/// Made-up facts do not age, so they should not be warned about as old.
fn dated_today(text: &str) -> String {
    const KEY: &str = "\"recorded\": \"";
    let today = jiff::Timestamp::now().strftime("%Y-%m-%d").to_string();
    let Some((before, timestamp_and_rest)) = text.split_once(KEY) else { return text.to_owned() };
    let time_and_rest = timestamp_and_rest.get(today.len()..).unwrap_or_default();
    format!("{before}{KEY}{today}{time_and_rest}")
}
