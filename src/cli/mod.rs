//! The command line: one file a command. The exit code is chosen here.

mod audit;
mod catalogue;
mod check;
mod cluster;
mod correct;
mod cpms;
mod example;
mod explain;
mod facts;
mod fleet;
mod init;
mod inputs;
mod list;
mod machineset;
mod made;
mod plan;
mod prepare;
mod render;
mod revisions;
mod running;
mod schema;
mod shared;
mod terminal;
mod webhook;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::check::Status;
use crate::error::Result;
use crate::files::standby;
use crate::output::table;
use crate::yaml::secrets::{printable, scrub};

const EXIT_CODES: &str = "\
Exit codes:
  0  No errors (warnings allowed)
  1  The input is wrong
  2  shiftvet could not run
  3  No error was found, but a reference could not be verified";

/// Check that every machine of an OpenShift cluster can be created, before anything is built
#[derive(Parser)]
#[command(name = "shiftvet", version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    shared: shared::Shared,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Check),
    Plan(plan::Plan),
    Prepare(prepare::Prepare),
    Render(render::Render),
    Facts(facts::Record),
    Webhook(webhook::Webhook),
    Audit(audit::Audit),
    Cpms(cpms::Cpms),
    #[command(name = "machineset")]
    MachineSet(machineset::MachineSet),
    Init(init::Init),
    List(list::List),
    Explain(explain::Explain),
    Example(example::Example),
    /// Print a JSON Schema, for editors and other tools
    #[command(after_help = "Example:\n  shiftvet schema install-config > install-config.schema.json")]
    Schema {
        #[arg(ignore_case = true)]
        kind: schema::SchemaKind,
    },
    /// Print shell completions
    #[command(after_help = "Example:\n  source <(shiftvet completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

pub fn run() -> ExitCode {
    if let Some(folder) = standby::assigned_folder() {
        return if standby::watch(&folder).is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    }
    if let Some(columns) = terminal::width() {
        table::set_width(columns);
    }
    let result = match Cli::try_parse() {
        Ok(cli) => cli.run(),
        Err(message) => show_usage(&message),
    };
    let status = result.unwrap_or_else(|error| {
        terminal::note(&format!("error: {}\n", printable(&error.to_string())));
        Status::CouldNotRun
    });
    ExitCode::from(status as u8)
}

/// clap does not print for itself, since its errors quote the arguments.
fn show_usage(message: &clap::Error) -> Result<Status> {
    let text = message.render().ansi().to_string();
    if message.use_stderr() {
        terminal::note(&scrub(&text));
        return Ok(Status::CouldNotRun);
    }
    terminal::print(&text)?;
    Ok(Status::Passed)
}

impl Cli {
    fn run(self) -> Result<Status> {
        let text = match self.command {
            Command::Check(command) => return command.run(&self.shared),
            Command::Plan(command) => return command.run(&self.shared),
            Command::Prepare(command) => return command.run(&self.shared),
            Command::Example(command) => return command.run(),
            Command::Render(command) => return command.run(&self.shared),
            Command::Facts(command) => return command.run(&self.shared),
            Command::Webhook(command) => return command.run(&self.shared),
            Command::Audit(command) => return command.run(&self.shared),
            Command::Cpms(command) => return command.run(&self.shared),
            Command::MachineSet(command) => return command.run(&self.shared),
            Command::Init(command) => return command.run(&self.shared),
            Command::List(command) => return command.run(&self.shared),
            Command::Explain(command) => command.text(self.shared.format)?,
            Command::Schema { kind } => kind.text(),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "shiftvet", &mut script);
                String::from_utf8_lossy(&script).into_owned()
            }
        };
        // None of these holds anything from the user or a server.
        terminal::print_verbatim(&text)?;
        Ok(Status::Passed)
    }
}
