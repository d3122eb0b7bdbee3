//! `shiftvet example`

use std::path::PathBuf;

use super::output;
use super::shared::lock_folder;
use crate::cloud::Platform;
use crate::error::Result;
use crate::files::{Allowed, Changes, Inputs, Owner};
use crate::judge::Status;

/// Write out example inputs, with made-up facts to run them against
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  shiftvet example aws --out demo && shiftvet check demo/broken.yaml --facts demo/facts.json"
)]
pub struct Example {
    #[arg(ignore_case = true)]
    cloud: Platform,
    /// The folder to write to [default: examples/CLOUD]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace files of the same names
    #[arg(long)]
    force: bool,
}

macro_rules! files {
    ($cloud:literal) => {
        files!($cloud: "install-config.yaml", "existing-network.yaml", "broken.yaml", "cluster.yaml", "facts.json")
    };
    ($cloud:literal: $($name:literal),+) => {
        [$(($name, include_str!(concat!("../../examples/", $cloud, "/", $name)))),+]
    };
}

impl Example {
    pub fn run(self) -> Result<Status> {
        let folder = self.out.unwrap_or_else(|| PathBuf::from("examples").join(self.cloud.key()));
        let files = match self.cloud {
            Platform::Aws => files!("aws"),
            Platform::Azure => files!("azure"),
            Platform::OpenStack => files!("openstack"),
        };
        let mut changes = Changes::protecting(Inputs::read_so_far()).forced(self.force);
        for (name, text) in files {
            // An example is there to be edited, so it is the user's from the start.
            changes.replace(folder.join(name), dated_today(text), Allowed::Owned(Owner::User));
        }
        changes.commit(&lock_folder(&folder)?)?;
        let folder = folder.display();
        output::print(&format!(
            "Wrote {folder}. Try:\n  shiftvet check {folder}/broken.yaml --facts {folder}/facts.json\n"
        ))?;
        Ok(Status::Passed)
    }
}

/// Made-up facts do not age, so they should not be warned about as old.
fn dated_today(text: &str) -> String {
    const KEY: &str = "\"recorded\": \"";
    let today = jiff::Timestamp::now().strftime("%Y-%m-%d").to_string();
    let parts = text.split_once(KEY).and_then(|(before, rest)| Some((before, rest.get(today.len()..)?)));
    parts.map_or_else(|| text.to_owned(), |(before, after)| format!("{before}{KEY}{today}{after}"))
}
