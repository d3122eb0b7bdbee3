//! shiftvet checks that every machine of an OpenShift cluster can be created, before anything is built.
//! The command line is the only public interface; docs/architecture.md describes the rest.

mod audit;
mod check;
mod cli;
mod clouds;
mod common;
mod cpms;
mod decode;
mod error;
mod facts;
mod files;
mod finding;
mod fix;
mod generate;
mod input;
mod install_dir;
mod make;
#[cfg(feature = "net")]
mod net;
mod openshift;
mod output;
mod process;
mod provider;
mod settings;
mod substrings;
#[cfg(feature = "cluster")]
mod webhook;
mod yaml;

// Checking a fleet is mostly small allocations on several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::run()
}
